"""The organisers' token files: `<id>.tsv`, with `sentence-token`, `start-end` and the text on each line."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import PurePosixPath
from typing import NamedTuple

from scorer.documents import Document, Span
from scorer.files import File, Tree, composed, split_lines
from scorer.formats.units import UTF16
from scorer.problems import Log, Reading, quoted, some

_TOKEN = re.compile(  # a spreadsheet may put each cell in quotation marks
    r'\s*"?([0-9]{1,12})-[0-9]+(\.[0-9]+)?"?\s+"?([0-9]{1,12})-([0-9]{1,12})"?(?:\s+([^\t]*).*)?'
)
_ESCAPE = re.compile(r"\\(->|[][\\|_;*tnr])")
_CONTROLS = {"t": "\t", "n": "\n", "r": "\r"}
_LETTER = re.compile(r"[^\W_]")


class _Token(NamedTuple):
    start: int
    end: int
    sentence: int
    line: int
    quote: str | None


def read(tree: Tree, documents: Sequence[Document]) -> Reading:
    """The documents with their sentences and tokens, for those that have a file."""
    reading = Reading()
    files = _files_by_id(tree, {document.id for document in documents}, reading)
    for document in documents:
        if file := files.get(document.id):
            document = replace(document, sentences=_sentences(file, document.text, reading))
        reading.documents.append(document)
    return reading


def _files_by_id(tree: Tree, ids: set[str], reading: Reading) -> dict[str, File]:
    files: dict[str, File] = {}
    unused = []
    for path, file in tree.items():
        id = next((name for name in _names(path) if name in ids), None)
        if id is None:
            unused.append(file.name)
        elif files.setdefault(id, file) is not file:
            reading.log(file.name).refuse(None, f"{files[id].name} also has the tokens of {id}. Keep one.")
    if unused:
        others = f" Nor are {some(unused[1:], 3)}." if unused[1:] else ""
        cause = f"this is not read, because it is no ID.tsv of a document in this split.{others}"
        reading.log(unused[0]).note(None, cause)
    return files


def _names(path: PurePosixPath) -> Iterator[str]:
    """The ids that a file may be for, longest first: an id may hold folders, and a name the text's ending."""
    if path.suffix.lower() == ".tsv":
        parts = path.with_suffix("").parts
        for name in ("/".join(parts[depth:]) for depth in range(len(parts))):
            yield from (name, name.removesuffix(".txt"))


def _sentences(file: File, text: str, reading: Reading) -> tuple[tuple[Span, ...], ...]:
    log = reading.log(file.name)
    tokens = _tokens(file, reading)
    misfit = _first_misfit(tokens, text)
    if misfit:  # WebAnno counts UTF-16 units
        convert = UTF16.to_code_points(text)
        recounted = [token._replace(start=convert(token.start), end=convert(token.end)) for token in tokens]
        other = _first_misfit(recounted, text)
        if other is None or other.line > misfit.line:
            tokens, misfit = recounted, other
    if misfit:
        covered, quote = quoted(text[misfit.start : misfit.end]), quoted(misfit.quote or "")
        cause = f"the text has {covered} at {misfit.start}-{misfit.end}, not {quote}."
        log.refuse(misfit.line, f"{cause} Use the token files that came with this text.")
        return ()
    if not tokens:
        log.note(None, "there are no tokens in this file, so the text is tokenised as if it had none.")
        return ()
    tokens.sort()
    _check_coverage(tokens, text, log)
    sentences: dict[int, list[Span]] = defaultdict(list)
    for token in tokens:
        sentences[token.sentence].append((token.start, token.end))
    return tuple(map(tuple, sentences.values()))


def _tokens(file: File, reading: Reading) -> list[_Token]:
    tokens = []
    for number, line in enumerate(split_lines(file.decode().text), 1):
        if not (token := _TOKEN.fullmatch(line)):
            if line.replace('"', "").strip() and not line.lstrip(' \t"').startswith("#"):
                cause = f"cannot read {quoted(line)}. Expected 1-1<tab>0-8<tab>TOKEN."
                reading.log(file.name).refuse(number, cause)
        elif token[2]:  # WebAnno adds such a row for an annotation on part of a token
            reading.passed_over["rows for parts of tokens"] += 1
        else:
            tokens.append(_Token(int(token[3]), int(token[4]), int(token[1]), number, token[5]))
    return tokens


def _first_misfit(tokens: Iterable[_Token], text: str) -> _Token | None:
    for token in tokens:
        covered = text[token.start : token.end]
        if not token.start < token.end <= len(text):
            return token
        if token.quote and token.quote != covered and _plain(covered) not in _readings(token.quote):
            return token
    return None


def _readings(quote: str) -> list[str]:
    """As it stands, without WebAnno's escapes, and without a spreadsheet's quotation marks."""
    forms = [quote.strip()]
    if len(forms[0]) > 2 and forms[0][0] == forms[0][-1] == '"':
        forms.append(forms[0][1:-1].replace('""', '"'))
    forms += [_ESCAPE.sub(lambda escape: _CONTROLS.get(escape[1], escape[1]), form) for form in forms]
    return [_plain(form) for form in forms]


def _plain(token: str) -> str:
    return composed(token.strip())


def _check_coverage(tokens: Sequence[_Token], text: str, log: Log) -> None:
    """No system would ever see a word that has no token."""
    end = 0
    for token in tokens:
        if token.start < end:
            log.refuse(token.line, f"the token at {token.start}-{token.end} overlaps another. Keep one.")
            return
        if _LETTER.search(text, end, token.start):
            skipped = quoted(text[end : token.start].strip())
            log.note(token.line, f"no token covers {skipped} before this one, so no system will see it.")
        end = token.end
    if _LETTER.search(text, end):
        log.refuse(
            None, f"the tokens stop before {quoted(text[end:].strip())}. Use the whole file, or remove it."
        )
