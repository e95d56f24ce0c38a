"""Submissions to DDIExtraction 2013: a line `SENTENCE|DRUG|DRUG|1|TYPE` or `…|0|null` for every pair of drugs.

The lines hold nothing but the corpus's ids, such as DDI-MedLine.d1.s0.e0, so they are read against the input.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

from scorer.documents import Document, Relation
from scorer.files import File, natural_order, split_lines
from scorer.metrics.ddi import NO_TYPE, TYPES, as_type
from scorer.problems import InputError, Log, Official, Reading, quoted, some, unknown

_SENTENCE = r"(?i:DDI-(?:DrugBank|MedLine))\.d[0-9]+\.s[0-9]+"
_DRUG = re.compile(rf"{_SENTENCE}\.e[0-9]+")
_PLAIN = re.compile(
    rf"{_SENTENCE}(?:\|{_DRUG.pattern}){{2}}\|[01]\|(?i:{'|'.join(TYPES)}|{NO_TYPE})(?:\|.*)?"
)
_SEPARATOR = re.compile(r"[|\t,;]")
_DECISIONS = dict.fromkeys(("1", "1.0", "true"), True) | dict.fromkeys(("0", "0.0", "false"), False)
_EXPECTED = "Expected SENTENCE|DRUG|DRUG|1|TYPE, or 0|null at the end."

_Ids = frozenset[str]
"""The ids of a pair's two drugs, in lower case: the official scorer heeds neither order nor case."""


class _Answer(NamedTuple):
    line: int
    label: str | None
    """None for no interaction."""


def _pairs(document: Document) -> Iterator[tuple[int, int]]:
    """The positions of every two entities in one sentence, in the corpus's order."""
    entities = document.entities
    sentences = defaultdict(list)
    for position in sorted(range(len(entities)), key=lambda n: natural_order(entities[n].id)):
        if entities[position].id:
            sentences[_parent(entities[position].id)].append(position)
    return (pair for own in sentences.values() for pair in combinations(own, 2))


def _parent(id: str) -> str:
    return id.rpartition(".")[0]


def _cells(line: str) -> list[str]:
    """No id or type holds a separator or a quotation mark, so whichever a spreadsheet wrote will do."""
    return [cell.strip().strip('"') for cell in _SEPARATOR.split(line)]


def document_ids(file: File) -> list[str]:
    lines = filter(str.strip, split_lines(file.decode().text))
    sentences = dict.fromkeys(line.partition("|")[0] for line in lines)
    return list(dict.fromkeys(_parent(_cells(sentence)[0]) for sentence in sentences))


def read(file: File, expected: Sequence[Document] | None) -> Reading:
    if expected is None:
        raise InputError(f"{file.name}: these lines hold no text and no offsets. Give the corpus's XML.")
    reading = Reading()
    log = reading.log(file.name)
    answers = _answers(file, log)
    listed, omitted = len(answers), []
    for document in expected:
        relations = []
        for source, target in _pairs(document):
            ids = document.entities[source].id, document.entities[target].id
            if (answer := answers.pop(frozenset(map(str.lower, ids)), None)) is None:
                omitted.append("|".join(ids))
            elif answer.label:
                relations.append(Relation(answer.label, source, target))
        reading.documents.append(replace(document, relations=tuple(relations)))
    if answers and len(answers) == listed:
        log.refuse(None, "no pair is one of the input's. Check the split.", Official.MISREADS)
        return reading
    _report_unknown_pairs(answers, {document.id.lower() for document in expected}, log)
    if omitted:
        cause = (
            f"{len(omitted)} pairs have no line: {some(omitted, 2)}. Their interactions count as missed here, "
            "and the official scorer would forget them. List every pair."
        )
        log.repair(None, cause, Official.MISREADS)
    return reading


def _report_unknown_pairs(answers: dict[_Ids, _Answer], documents: set[str], log: Log) -> None:
    for ids, answer in answers.items():
        cause = f"the input has no pair {'|'.join(sorted(ids))}"
        if not answer.label:
            log.note(answer.line, f"{cause}.")
        elif any(_parent(_parent(id)) in documents for id in ids):
            log.refuse(answer.line, f"{cause}. Name two drugs of one sentence.", Official.MISREADS)
        else:
            log.repair(answer.line, f"{cause}, nor its document. Remove the line.", Official.MISREADS)


def _answers(file: File, log: Log) -> dict[_Ids, _Answer]:
    decoded = file.decode()
    if decoded.has_mark:
        log.repair(1, "the file starts with a byte-order mark. Save it as UTF-8 without one.", Official.STOPS)
    lines = split_lines(decoded.text)
    answers: dict[_Ids, _Answer] = {}
    for number, line in enumerate(lines if lines[-1] else lines[:-1], 1):
        cells = _cells(line.lower())
        if not any(cells) or line.startswith("#"):
            log.repair(number, "the line holds no pair. Remove it.", Official.STOPS)
        elif parsed := _parse(number, line, cells, log):
            ids, answer = parsed
            first = answers.setdefault(ids, answer)
            if first.label != answer.label:
                cause = f"line {first.line} gives this pair another answer. Keep one."
                log.refuse(number, cause, Official.MISREADS)
            elif first is not answer:
                cause = f"this pair is also on line {first.line}, and would count twice. Remove one."
                log.repair(number, cause, Official.MISREADS)
    return answers


def _parse(number: int, line: str, cells: list[str], log: Log) -> tuple[_Ids, _Answer] | None:
    if len(cells) < 4 or cells[3] not in _DECISIONS:
        log.refuse(number, f"cannot read {quoted(line, 120)}. {_EXPECTED}")
        return None
    _, first, second, decision, written, *_ = *cells, ""
    label, interacts = as_type(written), _DECISIONS[decision]
    if interacts and label not in (*TYPES, NO_TYPE):
        log.refuse(number, unknown("type", label, TYPES))
        return None
    if len(cells) == 4:
        log.repair(number, f"the column with the type is missing. {_EXPECTED}", Official.STOPS)
    elif not _PLAIN.fullmatch(line):
        log.repair(number, f"the line is not written plainly. {_EXPECTED}", Official.STOPS)
    elif not interacts and label != NO_TYPE:
        log.repair(number, f"a 0 with a type would count against {label}. Write 0|null.", Official.MISREADS)
    return frozenset((first, second)), _Answer(number, label if interacts else None)


def _labels(document: Document) -> dict[tuple[int, int], str | None]:
    """The answer for each pair. Of two relations between the same drugs, the surer one stands."""
    by_sureness = sorted(document.relations, key=lambda relation: relation.confidence or 0)
    labels = {frozenset((r.source, r.target)): as_type(r.label) for r in by_sureness}
    return {pair: labels.get(frozenset(pair)) for pair in _pairs(document)}


def write(documents: Iterable[Document]) -> Iterator[str]:
    for document in documents:
        _refuse_unwritable(document)
        for pair, label in _labels(document).items():
            first, second = (document.entities[position].id for position in pair)
            yield f"{_parent(first)}|{first}|{second}|{f'1|{label}' if label else f'0|{NO_TYPE}'}\n"


def _refuse_unwritable(document: Document) -> None:
    for entity in document.entities:
        if not _DRUG.fullmatch(entity.id):
            has = f"the id {quoted(entity.id)}" if entity.id else "no id"
            raise InputError(
                f"in document {document.id}, a drug has {has}, and ddi-pairs needs ids such as DDI-MedLine.d1.s0.e0. "
                "For the DDI corpus, `submit ddi-2013 FILE` supplies them. For another, use JSON Lines."
            )
    for relation in document.relations:
        if as_type(relation.label) not in (*TYPES, NO_TYPE):
            raise InputError(
                f"in document {document.id}, ddi-pairs has an {unknown('type', relation.label, TYPES)}"
            )


def is_pairs(text: str) -> bool:
    return bool(_PLAIN.match(text.lstrip()))


def losses(document: Document) -> Iterator[tuple[str, int]]:
    written = sum(map(bool, _labels(document).values()))
    yield "relations other than one for each pair of the corpus's drugs", len(document.relations) - written
