"""Finding entities by their text."""

import re
from collections.abc import Iterable, Sequence

from systems.text.sentences import Mention, Sentence

# A number with a unit: "41 mg/dl", "< 0,5 U/l", "12%", "3.2mg".
_UNIT = r"(?:[mµμnpfkd]?(?:g|gr|l|mol|eq|ui?|iu)|[mc]m[23]?|cc|mmhg|[lrb]pm|[º°]c)"
# A bare number matches too, and is dropped. To try 109,113,65,… again after each comma would take squared time.
_MEASUREMENT = re.compile(
    rf"(?:[<>] ?)?\b\d+(?:[.,']\d+)*( ?(?:%|(?:{_UNIT}|[^\W\d]*(?:/\w+)+)(?:/\w+)*(?!\w)))?", re.IGNORECASE
)


def phrase(sentence: Sentence, mention: Mention) -> str:
    return " ".join(sentence.text[slice(*sentence.spans[word])].lower() for word in mention.words)


class Lexicon:
    """Each lower-cased entity text, with the label that it had last."""

    def __init__(self, labels: dict[str, str]) -> None:
        self.labels = labels
        split = [text.split(" ") for text in labels]
        self.openings = {" ".join(words[:n]) for words in split for n in range(1, len(words) + 1)}

    @classmethod
    def of(cls, sentences: Iterable[Sentence]) -> Lexicon:
        return cls(
            {
                phrase(sentence, mention): mention.label
                for sentence in sentences
                for mention in sentence.mentions
            }
        )

    def find(self, sentence: Sentence) -> list[Mention]:
        """Every whole-word occurrence, overlaps included."""
        words = [word.lower() for word in sentence.words] if self.labels else []
        found = []
        for first in range(len(words)):
            end = first + 1
            while end <= len(words) and (text := " ".join(words[first:end])) in self.openings:
                if text in self.labels:
                    found.append(Mention(self.labels[text], tuple(range(first, end))))
                end += 1
        return found


def longest_first(mentions: Sequence[Mention]) -> list[Mention]:
    """Without the mentions that overlap a longer one."""
    taken: set[int] = set()
    kept = []
    for mention in sorted(mentions, key=lambda mention: -len(mention.words)):
        if taken.isdisjoint(mention.words):
            taken.update(mention.words)
            kept.append(mention)
    return sorted(kept, key=lambda mention: mention.first)


def with_measurements(sentence: Sentence, label: str) -> list[Mention]:
    """The sentence's mentions and its number-and-unit patterns, without overlaps. Given mentions stay as they are."""
    if sentence.document.given == "entities":
        return sentence.mentions
    found = (
        sentence.words_within(match.span()) for match in _MEASUREMENT.finditer(sentence.text) if match[1]
    )
    return longest_first(sentence.mentions + [Mention(label, tuple(words)) for words in found if words])
