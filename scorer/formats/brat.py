"""Ordinary brat projects: a `.txt` and an `.ann` for each whole document."""

import unicodedata
from collections.abc import Container, Iterable, Iterator, Sequence
from pathlib import PurePosixPath

from scorer.documents import Document, Entity, Relation
from scorer.files import File, Tree, split_lines, with_line_feeds
from scorer.formats import standoff
from scorer.formats.matching import essence, moved_onto, note_mismatched_ids
from scorer.problems import InputError, Official, Reading


def file_pairs(tree: Tree, reading: Reading) -> dict[PurePosixPath, tuple[File, File]]:
    """Each `.txt` with its `.ann`, by their path without the ending."""
    halves = {(path.with_suffix(""), path.suffix.lower()): file for path, file in tree.items()}
    pairs = {}
    for (stem, suffix), file in halves.items():
        other = {".txt": ".ann", ".ann": ".txt"}.get(suffix)
        if other and (stem, other) not in halves:
            hint = " An empty one will do." if other == ".ann" else ""
            reading.log(file.name).refuse(
                None, f"{stem.name}{other} is missing. Put it beside this file.{hint}"
            )
        elif suffix == ".txt":
            pairs[stem] = file, halves[stem, ".ann"]
    return pairs


def read(tree: Tree, expected: Sequence[Document] | None = None) -> Reading:
    """Reads every pair of files. `expected` is the input that they answer, if they are a prediction."""
    reading = Reading()
    pairs = file_pairs(tree, reading)
    inputs = {document.id: document.text for document in expected or ()}
    shared = _wrapping_folders(list(pairs), inputs)
    for stem, (text, annotations) in pairs.items():
        document = _read_pair("/".join(stem.parts[shared:]), text, annotations, reading)
        wanted = inputs.get(document.id, document.text)
        if wanted != document.text and essence(wanted) != essence(document.text):
            cause = "this text is not the input's. Use the input's text unchanged."
            reading.log(text.name).refuse(None, cause, Official.MISREADS)
        reading.documents.append(document if wanted == document.text else moved_onto(document, wanted))
    if expected is not None and pairs:
        folder = next(iter(pairs.values()))[0].name.rpartition("/")[0] or "."
        note_mismatched_ids(reading.log(folder), list(inputs), [d.id for d in reading.documents])
    return reading


def _wrapping_folders(stems: Sequence[PurePosixPath], known_ids: Container[str]) -> int:
    """How many leading folders are no part of the ids, so that a zip of a folder reads as the folder does."""
    depth = 0
    while len({stem.parts[depth] if depth + 1 < len(stem.parts) else None for stem in stems}) == 1:
        if depth + 1 == len(stems[0].parts) or any("/".join(s.parts[depth:]) in known_ids for s in stems):
            break
        depth += 1
    return depth


def _read_pair(id: str, text_file: File, annotations: File, reading: Reading) -> Document:
    log = reading.log(annotations.name)
    raw, _, has_mark = text_file.decode()
    parsed = standoff.parse(enumerate(split_lines(annotations.decode().text), 1), log)
    reading.passed_over += parsed.passed_over

    forms = [raw, with_line_feeds(raw)]
    forms += ["\ufeff" + form for form in forms if has_mark]
    as_saved = list(forms)
    # Git, editors and the clipboard change a text after it was annotated.
    forms += [
        forms[1].replace("\n", "\r\n"),
        "\n".join(line.rstrip(" \t") for line in forms[1].split("\n")),
        unicodedata.normalize("NFC", forms[1]),
    ]
    text = standoff.counted_text(forms, parsed.mentions)
    if text not in as_saved:
        cause = "the line ends or accents of the text changed after it was annotated; it is read as it was."
        log.repair(None, cause, Official.READS)
    misquoted = standoff.note_misquotes(parsed.mentions, text, log)
    if len(misquoted) > max(len(parsed.mentions) / 2, 2):
        cause = f"most entities, from here on, do not cover their text. Has {text_file.name} been edited? Restore it."
        log.refuse(misquoted[0], cause, Official.MISREADS)
    mark = int(has_mark and text.startswith("\ufeff"))

    position: dict[str, int] = {}
    entities: list[Entity] = []
    for mention in parsed.mentions:
        if not all(mark <= start <= end <= len(text) for start, end in mention.spans):
            cause = f"{mention.id} is no span of the text's {len(text)} characters. Check its offsets."
            log.refuse(mention.line, cause)
        if mention.id in position:
            log.refuse(
                mention.line, f"relations cannot tell the two {mention.id} apart. Give each its own id."
            )
        position[mention.id] = len(entities)
        entities.append(Entity(mention.label, tuple(sorted(mention.spans))).shifted(-mark))
    relations = (Relation(arc.label, position[arc.source], position[arc.target]) for arc in parsed.arcs)
    return Document(id, text[mark:], entities=tuple(entities), relations=tuple(relations))


def write(documents: Iterable[Document]) -> Iterator[tuple[str, str]]:
    """The name and the content of each file."""
    for document in documents:
        if any(part in ("", ".", "..") for part in document.id.replace("\\", "/").split("/")):
            raise InputError(f"the document id {document.id!r} cannot name a file. Rename the document.")
        yield f"{document.id}.txt", document.text
        yield f"{document.id}.ann", "".join(standoff.lines_of([document]))
