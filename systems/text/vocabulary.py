"""A user's vocabulary of concepts: on each line an id, a tab, a name and, if wanted, a tab and a label."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from scorer.files import File, split_lines
from scorer.problems import InputError, quoted, unknown

ANY_LABEL = ""


class Term(NamedTuple):
    label: str
    name: str
    ids: tuple[str, ...]


def read_vocabulary(path: str, labels: Sequence[str]) -> Iterator[Term]:
    """`labels` are the task's."""
    lines = split_lines(File.at(Path(path).expanduser()).decode().text)
    if not any(map(str.strip, lines)):
        raise InputError(f"{path}: this file is empty. List the concepts' names in it, or drop the option.")
    by_lower_case = {label.lower(): label for label in (*labels, ANY_LABEL)}
    for number, line in enumerate(lines, 1):
        # A spreadsheet puts quotation marks around a name with a comma.
        id, name, label, *_ = *(cell.strip().strip('"') for cell in line.split("\t")), "", ""
        if not line.strip() or id.startswith("#") or (id.lower(), name.lower()) == ("id", "name"):
            continue
        if not (id and name):
            raise InputError(
                f"{path}:{number}: cannot read {quoted(line)}. Expected an id, a tab and a name."
            )
        if label.lower() not in by_lower_case:
            raise InputError(f"{path}:{number}: {unknown('label', label, labels)}")
        yield Term(by_lower_case[label.lower()], name, (id,))
