"""Mentions as BIO tags, and back."""

from collections.abc import Iterable, Sequence

from systems.text.sentences import Mention

OUTSIDE = "O"


def tag_set(mentions: Sequence[Mention]) -> list[str]:
    """`O`, and the tags of each label. A label that is all but always one word has no `I-` tag."""
    tags = [OUTSIDE]
    for label in sorted({mention.label for mention in mentions}):
        long = [len(mention.words) > 1 for mention in mentions if mention.label == label]
        tags += [f"B-{label}", f"I-{label}"] if sum(long) > 0.02 * len(long) else [f"B-{label}"]
    return tags


def encode(mentions: Iterable[Mention], length: int, allowed: Sequence[str]) -> list[str]:
    """One tag a word. Of a discontinuous or overlapping mention, the first stretch of free words is tagged."""
    tags = [OUTSIDE] * length
    for mention in sorted(mentions, key=lambda m: (m.last - m.first >= len(m.words), m.first, -m.last)):
        free = [word for word in mention.words if tags[word] == OUTSIDE]
        for rank, word in enumerate(free):
            tag = f"{'I' if rank else 'B'}-{mention.label}"
            if word != free[0] + rank or tag not in allowed:
                break
            tags[word] = tag
    return tags


def may_follow(previous: str, tag: str) -> bool:
    return not tag.startswith("I-") or previous[2:] == tag[2:]


def decode(tags: Sequence[str], confidences: Sequence[float]) -> list[Mention]:
    """An `I-` tag that continues nothing opens nothing."""
    mentions = []
    for first, tag in enumerate(tags):
        if tag.startswith("B-"):
            end = first + 1
            while end < len(tags) and tags[end] == f"I-{tag[2:]}":
                end += 1
            confidence = float(sum(confidences[first:end])) / (end - first)
            mentions.append(Mention(tag[2:], tuple(range(first, end)), confidence))
    return mentions
