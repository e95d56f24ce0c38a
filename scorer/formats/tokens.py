"""The organisers' token files: `<id>.tsv`, with `sentence-token`, `start-end` and the text on each line."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from scorer.documents import Document, Span
from scorer.files import File, Tree, split_lines
from scorer.problems import Log, Reading, quoted

_TOKEN = re.compile(r"\s*([0-9]+)-[0-9]+\s+([0-9]{1,12})-([0-9]{1,12})(?:\s+([^\t]*).*)?")


def read(tree: Tree, documents: Sequence[Document]) -> Reading:
    """The documents with their sentences and tokens, for those that have a file."""
    reading = Reading()
    files = {path.stem: file for path, file in tree.items() if path.suffix.lower() == ".tsv"}
    for document in documents:
        if file := files.get(document.id):
            document = replace(document, sentences=_sentences(file, document.text, reading.log(file.name)))
        reading.documents.append(document)
    return reading


def _sentences(file: File, text: str, log: Log) -> tuple[tuple[Span, ...], ...]:
    sentences: dict[str, list[Span]] = {}
    for number, line in enumerate(split_lines(file.decode().text), 1):
        if not (token := _TOKEN.fullmatch(line)):
            if line.strip() and not line.startswith("#"):
                log.refuse(number, f"cannot read {quoted(line)}. Expected 1-1<tab>0-8<tab>TOKEN.")
            continue
        start, end = int(token[2]), int(token[3])
        covered = text[start:end]
        if not start < end <= len(text) or (token[4] and _plain(covered) != _plain(token[4])):
            cause = f"the text has {quoted(covered)} at {start}-{end}, not {quoted(token[4] or '')}."
            log.refuse(number, f"{cause} Use the token files that came with this text.")
            return ()
        sentences.setdefault(token[1], []).append((start, end))
    last = max((end for tokens in sentences.values() for _, end in tokens), default=len(text))
    if any(map(str.isalnum, text[last:])):  # no system would ever see the rest
        log.refuse(
            None, f"the tokens stop before {quoted(text[last:].strip())}. Use the whole file, or remove it."
        )
    return tuple(sorted(tuple(sorted(tokens)) for tokens in sentences.values()))


def _plain(token: str) -> str:
    return unicodedata.normalize("NFC", token.strip())


def write(documents: Iterable[Document]) -> Iterator[tuple[str, str]]:
    """The name and the content of each file."""
    for document in documents:
        blocks = (
            "".join(f"{i}-{j}\t{a}-{b}\t{document.text[a:b]}\n" for j, (a, b) in enumerate(sentence, 1))
            + "\n"
            for i, sentence in enumerate(document.sentences, 1)
        )
        yield f"{document.id}.tsv", "".join(blocks)
