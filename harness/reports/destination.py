"""The file that a report goes to. It takes the place of an earlier report, and of nothing else."""

import re
from pathlib import Path

from harness.store.writing import Writer, other_content

_BYTES_READ = 2000
_OPENINGS = (
    r"## (?:.+ · .+|F1|Regression check: .+)$",
    r"\\begin\{table\}\[htbp\]\s+\\centering\\small",
    r"task,system,name,|F1 by system,",
    r'\{\s*"results": \[',
    r"<!doctype html>(?s:.*)<title>.* leaderboard</title>",
    r"\s*\Z",
)


def check_report_file(writer: Writer, path: Path) -> None:
    writer.check(path)
    if writer.force or not path.is_file():
        return
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        if not re.match("|".join(_OPENINGS), file.read(_BYTES_READ), re.MULTILINE):
            raise other_content(path)
