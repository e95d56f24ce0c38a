"""How many gold lab results get a value, and random rows to read. Run `python -m benchmarks.values`."""

import random
import re
import time

import click

from harness.extraction.names import name_of
from harness.extraction.values import value_of
from harness.reports.sheet import Sheet, markdown
from harness.tasks.corpus import Corpus
from scorer import Document, Link

TASKS = ("testlink-es", "testlink-eu", "clinkart-it", "e3c-en")
_SAMPLE = 50
_DIGITS_OF_A_UNIT = re.compile(r"(?<=m) ?[23]\b|(?<=[^\W\d])/ ?(?:24|1) ?h|H2O")
_NUMBER = re.compile(r"\d+(?:[.,'´]\d+| \d{3}\b)*")

Row = tuple[Document, Link]


def is_one_number(result: str) -> bool:
    """One run of digits and separators, whatever stands around it. Shares nothing with the reader."""
    return len(_NUMBER.findall(_DIGITS_OF_A_UNIT.sub("", result))) == 1


def coverage(task: str, rows: list[Row]) -> dict[str, str]:
    started = time.process_time()
    values = [value_of(*row) for row in rows]
    read = time.process_time()
    for row in rows:
        name_of(*row)
    named = time.process_time()
    is_filled = [
        value.value is not None
        for value, (document, link) in zip(values, rows, strict=True)
        if is_one_number(document.text_of(link.source))
    ]
    return {
        "Task": task,
        "Links": str(len(rows)),
        "One number": str(len(is_filled)),
        "With a value": str(sum(is_filled)),
        "Share": f"{sum(is_filled) / len(is_filled):.1%}",
        "µs a value": f"{(read - started) / len(rows) * 1e6:.0f}",
        "µs a name": f"{(named - read) / len(rows) * 1e6:.0f}",
    }


def to_read(document: Document, link: Link) -> str:
    """The columns, then the text around them, with the test's head in braces and the result in brackets."""
    (start, end), (test_start, test_end) = link.source.extent, link.target.extent
    marks = {start: "[", test_start: "{"}, {end: "]", test_end: "}"}
    places = range(max(min(start, test_start) - 40, 0), min(max(end, test_end) + 40, len(document.text)))
    marked = "".join(marks[1].get(n, "") + marks[0].get(n, "") + document.text[n] for n in places)
    columns = ["" if cell is None else str(cell) for cell in value_of(document, link)]
    return " | ".join([name_of(document, link), *columns, " ".join(marked.split())])


@click.command()
@click.option("--sample", "seed", type=int, metavar="SEED", help="Also print 50 random rows a language.")
def main(seed: int | None) -> None:
    """Read the gold links of the training files."""
    rows = {task: [(d, link) for d in Corpus(task).pool for link in d.links()] for task in TASKS}
    print(markdown([Sheet.of("Results that get a value", [coverage(task, rows[task]) for task in TASKS])]))
    for task in TASKS if seed is not None else ():
        print(f"\n{task}: test_name | comparator | value | value_high | unit | text")
        for number, row in enumerate(random.Random(seed).sample(rows[task], _SAMPLE), start=1):
            print(f"{number}. {to_read(*row)}")


if __name__ == "__main__":
    main()
