"""The leaderboard as one HTML file that needs no network."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import jinja2

from harness.reports import sheet
from harness.reports.disclosure import Disclosure
from harness.reports.page.boards import Boards
from harness.reports.page.columns import BADGE, columns_of
from harness.reports.sheet import Sheet
from harness.reports.summary import headline_tables, summary_sheets
from harness.reports.tables import TITLE_SEPARATOR, Table
from harness.tasks.task import Task, find_task
from scorer import InputError, errors

_FOLDER = Path(__file__).parent
# They are joined into one module, in which each may use what the others define.
_SCRIPTS = (
    *("elements", "address", "sheets", "saving", "passages", "selection"),
    *("lines", "lanes", "drawing", "concepts", "cards", "browser", "page"),
)
_EXPORTS = {
    "LaTeX": lambda own: sheet.latex([own]),
    "Markdown": lambda own: sheet.markdown([own]),
    "CSV": sheet.csv_text,
}


def page(
    tables: Sequence[Table],
    extras: Sequence[Sheet],
    task_files: Mapping[str, Path],
    disclosure: Disclosure,
    *,
    summary_alone: bool = False,
) -> str:
    """`task_files` are those that the user named. The code of no other task is run."""
    maker = Boards(task_files, disclosure)
    shown = [] if summary_alone else tables
    boards = [maker.of(table, [own for own in extras if _owner(own, shown) is table]) for table in shown]
    tasks = _tasks(tables, task_files)
    return _template().render(
        title=_title(tasks),
        credits=dict.fromkeys(task.credit for task in tasks.values() if task and task.credit),
        lone_task=tables[0].task if len(tasks) == 1 else "",
        summary=summary_sheets(tables) if headline_tables(shown)[1:] else [],
        ours={row.name: "ours" for table in tables for row in table.rows if row.is_ours},
        boards=boards,
        extras=[own for own in extras if not _owner(own, shown)],
        texts=maker.texts.packed,
        script="\n".join((_FOLDER / "scripts" / f"{name}.js").read_text("utf-8") for name in _SCRIPTS),
    )


def _owner(extra: Sheet, tables: Sequence[Table]) -> Table | None:
    """The table whose title a further sheet's title continues."""
    owners = (table for table in tables if extra.title.startswith(table.title + TITLE_SEPARATOR))
    return max(owners, key=lambda table: len(table.title), default=None)


def _tasks(tables: Sequence[Table], task_files: Mapping[str, Path]) -> dict[str, Task | None]:
    recorded = {table.task: row.record.task_file for table in tables for row in table.rows if row.runs}
    tasks: dict[str, Task | None] = dict.fromkeys(table.task for table in tables)
    for name in tasks:
        with suppress(InputError):  # a record outlives its task file
            tasks[name] = find_task(task_files.get(name) or recorded.get(name) or name)
    return tasks


def _title(tasks: Mapping[str, Task | None]) -> str:
    titles = [task.title if task else name for name, task in tasks.items()]
    return titles[0] if len(titles) == 1 else ", ".join(tasks) or "relboard"


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_FOLDER / "templates"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    environment.filters["slug"] = lambda title: re.sub(r"[^\w.+-]+", "-", title).strip("-")
    environment.globals |= {
        "badge": BADGE,
        "columns_of": columns_of,
        "exports": _EXPORTS,
        "kinds": errors.KINDS,
        "separator": TITLE_SEPARATOR,
    }
    return environment.get_template("page.html")
