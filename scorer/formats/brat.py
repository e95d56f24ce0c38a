"""Ordinary brat projects: for each whole document a `.txt`, and an `.ann` or BioNLP's `.a1` and `.a2`."""

from bisect import bisect_left
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate
from pathlib import PurePosixPath

from scorer.documents import Document, Entity, Relation
from scorer.files import File, Tree, composed, is_clutter, split_lines, with_line_feeds
from scorer.formats import brat_lines, brat_sets, quotes
from scorer.formats.brat_files import Files, by_document
from scorer.formats.brat_schema import CONFIGURATION, Schema
from scorer.formats.brat_writing import annotation_file
from scorer.formats.matching import essence, moved_onto, note_mismatched_ids
from scorer.formats.standoff import Arc, Mention
from scorer.problems import InputError, Log, Official, Reading


def file_pairs(tree: Tree, reading: Reading) -> dict[PurePosixPath, tuple[File, File]]:
    """Each `.txt` with its `.ann`, by their path without the ending."""
    halves = {path: file for path, file in tree.items() if path.suffix.lower() in (".txt", ".ann")}
    return {stem: (own.text, own.annotations[0]) for stem, own in by_document(halves, reading).items()}


def read(tree: Tree, expected: Sequence[Document] | None = None, like: Sequence[Document] = ()) -> Reading:
    """Reads every document. `expected` is the input that they answer, if they are a prediction.

    `like` are documents from the corpus's other folders, whose relations these must follow.
    """
    reading = Reading()
    found = by_document(tree, reading, may_be_blind=expected is None)
    schema = Schema(expected or (), like)
    for path, file in tree.items():
        if path.name == CONFIGURATION:
            schema.configure(file)
    inputs = {document.id: document.text for document in expected or ()}
    shared = _wrapping_folders(list(found), inputs)
    documents = []
    for stem, files in found.items():
        document = _read_document("/".join(stem.parts[shared:]), files, schema, reading)
        wanted = inputs.get(document.id, document.text)
        documents.append(
            document if wanted == document.text else _on(wanted, document, reading.log(files.text.name))
        )
    reading.documents = schema.applied_to(documents)
    if expected is not None and found:
        folder = next(iter(found.values())).text.name.rpartition("/")[0] or "."
        note_mismatched_ids(reading.log(folder), list(inputs), [d.id for d in documents])
    return reading


def _on(text: str, document: Document, log: Log) -> Document:
    """A prediction on the text of its input."""
    moved = moved_onto(document, text)
    if moved.text != text or essence(composed(text)) != essence(composed(document.text)):
        log.refuse(None, "this text is not the input's. Use the input's text unchanged.", Official.MISREADS)
    return moved


def _wrapping_folders(stems: Sequence[PurePosixPath], known_ids: Container[str]) -> int:
    """How many leading folders are no part of the ids, so that a zip of a folder reads as the folder does."""
    depth = 0
    while len({stem.parts[depth] if depth + 1 < len(stem.parts) else None for stem in stems}) == 1:
        if depth + 1 == len(stems[0].parts) or any("/".join(s.parts[depth:]) in known_ids for s in stems):
            break
        depth += 1
    return depth


def _read_document(id: str, files: Files, schema: Schema, reading: Reading) -> Document:
    # The files refer to each other's ids, so they are read as one, and each problem is traced back after.
    contents = [split_lines(file.decode().text) for file in files.annotations]
    log = Log("", [])
    parsed = brat_lines.parse([line for lines in contents for line in lines], log)
    reading.passed_over += parsed.passed_over
    text, entities = _entities(files.text, parsed.mentions, log)
    relations = _relations([schema.directed(arc, log) for arc in parsed.arcs], parsed.mentions)

    lines_before = [0, *accumulate(map(len, contents))]
    for problem in log.problems:
        at = bisect_left(lines_before, problem.line or 1) - 1
        line = problem.line and problem.line - lines_before[at]
        reading.problems.append(replace(problem, file=files.annotations[at].name, line=line))
    return Document(id, text, entities=entities, relations=relations)


def _entities(text_file: File, mentions: Sequence[Mention], log: Log) -> tuple[str, tuple[Entity, ...]]:
    """The text as it was annotated, and an entity for each mention."""
    decoded = text_file.decode()
    with_feeds = with_line_feeds(decoded.text)
    as_saved = [decoded.text, with_feeds]
    as_saved += ["\ufeff" + form for form in as_saved if decoded.has_mark]
    # Git, editors and the clipboard change a text after it was annotated.
    earlier = [
        with_feeds.replace("\n", "\r\n"),
        "\n".join(line.rstrip(" \t") for line in with_feeds.split("\n")),
        composed(with_feeds),
    ]
    counting = quotes.counting(as_saved + earlier, mentions)
    text = counting.text
    if text not in as_saved:
        cause = "the line ends or accents of the text changed after it was annotated; it is read as it was."
        log.repair(None, cause, Official.READS)
    if counting.unit:
        cause = f"the offsets count {counting.unit.name}, as the text column shows; they are read so."
        log.repair(None, cause, Official.READS)
    counting.note_misquotes(log)
    if len(counting.misquoted) > max(len(mentions) / 2, 2):
        cause = f"most entities, from here on, do not cover their text. Has {text_file.name} been edited? Restore it."
        log.refuse(counting.misquoted[0].line, cause, Official.MISREADS)

    mark = int(decoded.has_mark and text.startswith("\ufeff"))
    for mention in counting.mentions:
        if not all(mark <= start <= end <= len(text) for start, end in mention.spans):
            cause = f"{mention.id} is no span of the text's {len(text)} characters. Check its offsets."
            log.refuse(mention.line, cause)
    entities = (Entity(mention.label, tuple(sorted(mention.spans))) for mention in counting.mentions)
    return text[mark:], tuple(entity.shifted(-mark) if mark else entity for entity in entities)


def _relations(arcs: Sequence[Arc], mentions: Sequence[Mention]) -> tuple[Relation, ...]:
    position = {mention.id: at for at, mention in enumerate(mentions)}
    relations: list[Relation] = []
    in_sets: list[Relation] = []
    for arc in arcs:
        relation = Relation(arc.label, position[arc.source], position[arc.target])
        (in_sets if arc.is_in_set else relations).append(relation)
    return (*relations, *brat_sets.as_relations(brat_sets.connected(in_sets)))


def write(documents: Iterable[Document]) -> Iterator[tuple[str, str]]:
    """The name and the content of each file."""
    taken: dict[str, str] = {}
    for document in documents:
        path = document.id.replace("\\", "/")
        # A hidden file would be passed over when the folder is read.
        if any(part in ("", ".") for part in path.split("/")) or is_clutter(PurePosixPath(path)):
            raise InputError(f"the document id {document.id!r} cannot name a file. Rename the document.")
        name = composed(path).lower()  # as Windows and macOS compare names
        if name in taken:
            raise InputError(
                f"the documents {taken[name]!r} and {document.id!r} would share one file, at least on Windows "
                "and macOS. Give each its own id, in more than letter case."
            )
        taken[name] = document.id
        yield f"{document.id}.txt", document.text
        yield f"{document.id}.ann", annotation_file(document)
