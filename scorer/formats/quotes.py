"""What the text columns of an `.ann` reveal: which form of the text its offsets count, and in which unit."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from scorer.documents import Span
from scorer.formats.standoff import SPACES_FOR_BREAKS, Mention
from scorer.formats.units import UTF8, UTF16, Unit
from scorer.problems import Log, quoted

_VOTERS = 200


class Counting(NamedTuple):
    text: str
    """The form of the text that the offsets count."""
    mentions: Sequence[Mention]
    """With offsets in code points."""
    misquoted: Sequence[Mention]
    """Those whose text column is not what their offsets cover."""
    unit: Unit | None = None
    """What the file counted, if not code points."""

    def note_misquotes(self, log: Log) -> None:
        for mention in self.misquoted:
            covered = _covered(mention, self.text)
            cause = f"{mention.id} covers {quoted(covered)}, not {quoted(mention.quote or '')}."
            log.note(mention.line, f"{cause} Only the offsets count.")


def counting(forms: Sequence[str], mentions: Sequence[Mention]) -> Counting:
    """The first form of a text (with or without CRs, say) in code points, unless another way fits better."""
    forms = list(dict.fromkeys(forms))
    text = _best_form(forms, mentions)
    best = Counting(text, mentions, _misquoted(mentions, text))
    if not best.misquoted:
        return best
    suspects = _sample(best.misquoted)
    for unit in (UTF16, UTF8):
        for form in forms:
            convert = unit.to_code_points(form)
            # Another unit must explain most of the misquotes, since a few can fit by chance.
            if len(_misquoted(_recounted(suspects, convert), form)) * 2 < len(suspects):
                recounted = _recounted(mentions, convert)
                misquoted = _misquoted(recounted, form)
                if len(misquoted) * 2 < len(best.misquoted):
                    best = Counting(form, recounted, misquoted, unit)
    return best


def _best_form(forms: Sequence[str], mentions: Sequence[Mention]) -> str:
    """The text columns decide. Where they cannot, spans that fall on word boundaries do."""
    if len(forms) == 1:
        return forms[0]
    voters = _sample(mentions)

    def fit(text: str) -> tuple[int, int]:
        return sum(_quotes(m, text) for m in voters), sum(_is_whole_words(m.spans[0], text) for m in voters)

    return max(forms, key=fit)


def _sample(mentions: Sequence[Mention]) -> Sequence[Mention]:
    """From the end, where offsets have drifted most."""
    return mentions[:: -(len(mentions) // _VOTERS + 1)]


def _recounted(mentions: Sequence[Mention], convert: Callable[[int], int]) -> list[Mention]:
    return [m._replace(spans=tuple((convert(a), convert(b)) for a, b in m.spans)) for m in mentions]


def _covered(mention: Mention, text: str) -> str:
    return " ".join([text[start:end] for start, end in mention.spans])


def _quotes(mention: Mention, text: str) -> bool:
    covered = _covered(mention, text)
    return covered == mention.quote or covered.translate(SPACES_FOR_BREAKS) == mention.quote


def _misquoted(mentions: Sequence[Mention], text: str) -> list[Mention]:
    return [m for m in mentions if (covered := _covered(m, text)) != m.quote and _differs(m.quote, covered)]


def _differs(quote: str | None, covered: str) -> bool:
    if quote is None or sorted(covered.split()) == sorted(quote.split()):
        return False
    # brat allows a comment after a further tab, and before version 1.3 put no space between fragments.
    return covered != quote.partition("\t")[0] and covered.replace(" ", "") != quote.replace(" ", "")


def _is_whole_words(span: Span, text: str) -> bool:
    start, end = span
    inside, around = text[start:end], text[max(start - 1, 0) : start] + text[end : end + 1]
    return bool(inside) and inside == inside.strip() and not any(map(str.isalnum, around))
