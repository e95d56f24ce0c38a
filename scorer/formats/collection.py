"""eHealth-KD collections: a `.txt` with one sentence a line, and a brat `.ann`. A sentence is a document."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import accumulate
from operator import add

from scorer.documents import Document, Entity, Relation
from scorer.files import Decoded, File, with_line_feeds
from scorer.formats import quotes, standoff
from scorer.formats.excerpt import relevant_lines
from scorer.formats.matching import moved_onto, pair_sentences
from scorer.metrics.ehealthkd import cut_at_spaces, official_order
from scorer.problems import InputError, Log, Official, Reading

# Below this size an excerpt saves nothing worth the faults that it would overlook.
_EXCERPT_FROM = 200_000
# Real submissions lose or swap these, and their published scores stand.
_INVISIBLE = str.maketrans({"\xa0": " ", "\u200b": None})


class _Text:
    """The sentences of a `.txt`, and where each starts under the ways that offsets get counted."""

    def __init__(self, decoded: Decoded) -> None:
        self.raw = decoded.text
        self.mark = "\ufeff" if decoded.has_mark else ""
        self.lines = self.raw.splitlines()
        self.stripped = list(map(str.strip, self.lines))
        self.sentences = list(filter(None, self.stripped))
        self.line_numbers: Sequence[int] = range(1, len(self.lines) + 1)
        self.official = "\n".join(self.sentences)
        if len(self.sentences) < len(self.lines):
            self.line_numbers = [number for number, line in enumerate(self.stripped, 1) if line]
            self.official = "\n".join(line.strip() for line in self.lines if line)

    def forms(self) -> list[str]:
        with_feeds = with_line_feeds(self.raw).rstrip()
        forms = [self.official, with_feeds, self.raw.rstrip()]
        return forms + [self.mark + form for form in forms if self.mark]

    @cached_property
    def official_starts(self) -> list[int]:
        return list(map(add, accumulate(map(len, self.sentences), initial=0), range(len(self.sentences))))

    def starts(self, form: str) -> list[int]:
        if form is self.official and len(self.sentences) == len(self.lines):
            return self.official_starts
        starts, cursor = [], 0
        for sentence in self.sentences:
            starts.append(form.index(sentence, cursor))
            cursor = starts[-1] + len(sentence)
        return starts


def read(
    text_file: File,
    annotations: File | None,
    expected: Sequence[Document] | None = None,
    *,
    quick: bool = False,
) -> Reading:
    """Reads a collection. `expected` is the input that it answers, and gives the sentences their ids.

    With `quick`, only the sentences that have gold entities are returned, and lines about the others may
    go unchecked.
    """
    reading = Reading()
    text_log = reading.log(text_file.name)
    text = _Text(_decode(text_file, text_log, mark=Official.MISREADS))
    _check_blank_lines(text, text_log)
    if expected is None:
        ids = {position: str(position + 1) for position in range(len(text.sentences))}
        answered = {}
    else:
        pairs = pair_sentences([d.text for d in expected], text.sentences, text.line_numbers, text_log)
        answered = {
            found: expected[i] for i, found in sorted(pairs.items()) if not quick or expected[i].entities
        }
        ids = {found: document.id for found, document in answered.items()}

    placed: dict[int, tuple[list[Entity], list[Relation]]] = {}
    if annotations is not None:
        log = reading.log(annotations.name)
        content = with_line_feeds(_decode(annotations, log, mark=Official.STOPS).text)
        placed = _annotations(content, text, text_log, log, reading, set(ids) if quick else None)

    for position, id in ids.items():
        entities, relations = placed.get(position, ((), ()))
        document = Document(id, text.sentences[position], "xx", (), tuple(entities), tuple(relations), True)
        if position in answered and answered[position].text != document.text:
            document = _respaced(document, answered[position].text, text.line_numbers[position], text_log)
        reading.documents.append(document)
    return reading


def _decode(file: File, log: Log, mark: Official) -> Decoded:
    decoded = file.decode()
    if decoded.encoding != "utf_8":
        log.repair(
            None, f"the file is {decoded.encoding.replace('_', '-')}. Save it as UTF-8.", Official.STOPS
        )
    elif decoded.has_mark:
        log.repair(1, "the file starts with a byte-order mark. Save it without one.", mark)
    return decoded


def _check_blank_lines(text: _Text, log: Log) -> None:
    if len(text.sentences) < len(text.lines) and text.sentences:
        for number in range(1, text.line_numbers[-1]):
            if text.lines[number - 1].isspace():
                log.repair(number, "a line of spaces counts as a sentence. Remove it.", Official.MISREADS)


def _annotations(
    content: str, text: _Text, text_log: Log, log: Log, reading: Reading, wanted: set[int] | None
) -> dict[int, tuple[list[Entity], list[Relation]]]:
    if wanted is not None and len(content) > _EXCERPT_FROM and len(wanted) < len(text.sentences) / 2:
        # An excerpt is trusted only while it is faultless; otherwise every line gets its turn.
        trial = Reading()
        starts = text.starts(text.official)
        ranges = [(starts[i] - 1, starts[i] + len(text.sentences[i])) for i in sorted(wanted)]
        lines = relevant_lines(content, ranges)
        placed = _place(lines, text, trial.log(text_log.file), trial.log(log.file), trial)
        if not any(problem.is_fault for problem in trial.problems):
            reading.problems.extend(trial.problems)
            reading.is_excerpt = True
            return placed
    every_line = content.removesuffix("\n").split("\n") if content else []
    return _place(enumerate(every_line, 1), text, text_log, log, reading)


def _place(
    lines: Iterable[tuple[int, str]], text: _Text, text_log: Log, log: Log, reading: Reading
) -> dict[int, tuple[list[Entity], list[Relation]]]:
    """Entities and relations by the position of their sentence."""
    parsed = standoff.Parser(log).parse(lines)
    reading.passed_over += parsed.passed_over
    for number, cause in parsed.beyond_2020:
        log.repair(number, cause, Official.STOPS)
    counting = quotes.counting(text.forms(), parsed.mentions)
    form = counting.text
    starts = text.starts(form)
    if form.removeprefix(text.mark) != text.official:
        _report_shift(text, form, text_log)
    if counting.unit:
        log.repair(None, f"the offsets count {counting.unit.name}. Count characters.", Official.MISREADS)
    counting.note_misquotes(log)

    ends = list(map(add, starts, map(len, text.sentences)))
    placed: dict[int, tuple[list[Entity], list[Relation]]] = defaultdict(lambda: ([], []))
    where: dict[str, tuple[int, int]] = {}
    for line, id, label, spans, _ in counting.mentions:
        position = bisect_right(ends, spans[0][0])
        if position == len(ends):
            log.refuse(line, f"{id} starts at {spans[0][0]}, beyond the text's end. Check its offsets.")
            continue
        offset = starts[position]
        relative = [(start - offset, end - offset) for start, end in spans]
        if position and len(relative) > 1:  # the official scorer never sorts in the first sentence
            relative.sort(key=lambda span: span[0])
        if not 0 <= relative[0][0] <= relative[-1][1] <= ends[position] - offset and len(relative) == 1:
            log.note(line, f"{id} does not lie within one sentence.")
        entities = placed[position][0]
        entities.append(Entity(label, tuple(relative)))
        here = position, len(entities) - 1
        if (earlier := where.get(id)) and earlier[0] == position:
            sentence = text.sentences[position]
            here = min(earlier, here, key=lambda at: official_order(cut_at_spaces(entities[at[1]], sentence)))
        where[id] = here
    for line, label, source, target, _, _ in parsed.arcs:
        if source not in where or target not in where:
            continue
        if where[source][0] == where[target][0]:
            placed[where[source][0]][1].append(Relation(label, where[source][1], where[target][1]))
        else:
            log.repair(
                line, f"{source} and {target} are in different sentences. Drop the relation.", Official.STOPS
            )
    return placed


def _report_shift(text: _Text, form: str, log: Log) -> None:
    if "\r\n" in form:
        log.repair(1, "the offsets count carriage returns. Count each line end as one.", Official.MISREADS)
    for number, (line, stripped) in enumerate(zip(text.lines, text.stripped, strict=True), 1):
        if not line or line != stripped:
            fault = "white space around this sentence" if line else "this empty line"
            log.repair(number, f"the offsets count {fault}. Remove it and count again.", Official.MISREADS)


def _respaced(document: Document, wanted: str, line: int, log: Log) -> Document:
    moved = moved_onto(document, wanted)
    if moved.entities == document.entities or document.text.translate(_INVISIBLE) == wanted.translate(
        _INVISIBLE
    ):
        return document
    cause = "spacing or punctuation differs from the input's, which shifts entities. Use the input's text."
    log.repair(line, cause, Official.MISREADS)
    return moved


def write(documents: Sequence[Document]) -> tuple[str, str]:
    """The contents of the `.txt` and of the `.ann`."""
    for document in documents:
        if document.text.strip().splitlines() != [document.text]:
            raise InputError(
                f"document {document.id} is not one line of text, as a collection needs. Use brat."
            )
    return "".join(f"{document.text}\n" for document in documents), "".join(standoff.lines_of(documents))
