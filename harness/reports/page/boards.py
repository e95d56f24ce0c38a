"""What each tab of the page holds, and what it withholds."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from harness.reports import plots
from harness.reports.analysis import Analysis, label_sheet, only_counts, quotes_corpus
from harness.reports.canvas import Plot
from harness.reports.disclosure import Disclosure
from harness.reports.page.judgements import Texts, packed_judgements
from harness.reports.sheet import Sheet
from harness.reports.standings import sheet_of
from harness.reports.tables import TITLE_SEPARATOR, Row, Table
from harness.reports.versions import history_of
from harness.store.history import Revision, revisions
from harness.tasks.corpus import Corpus
from scorer import InputError

log = logging.getLogger("relboard")
_HIDDEN = (
    "This test set's gold is not public, so there are no scores by label and no errors here. "
    "The option --show-test adds them."
)
_COPIES = "The error browser leaves out the documents that copy test documents ({}). --show-test adds them."
_NO_TEXT = "This page was made with --no-text, so it quotes no passage and has no error browser."
_NO_GOLD = "There is no error browser, because the gold or the metric of these runs is not at hand."


@dataclass
class Board:
    table: Table
    standings: Sheet
    plots: list[Plot]
    history: Sheet | None
    extras: Sequence[Sheet]
    by_label: dict[str, Sheet] = field(default_factory=dict)
    """For each system whose predictions may be shown."""
    judgements: dict[str, Any] | None = None
    """What the error browser draws."""
    withheld: str = ""
    """Why either of those two is missing, or incomplete."""
    is_drawn: bool = True
    """Relations between concepts are listed, as they have no place in the text."""

    @property
    def group(self) -> str:
        """What the tabs on one line have in common."""
        task, split, *_ = self.table.title.split(TITLE_SEPARATOR)
        return task + TITLE_SEPARATOR + split if self.table.scenario or self.table.part else task

    @property
    def tab(self) -> str:
        return self.table.title.removeprefix(self.group + TITLE_SEPARATOR)

    @property
    def first_pair(self) -> list[Row]:
        """Our best system, and the winner or else the best of the rest, where those have predictions."""
        rows = [row for row in self.table.rows if row.runs]
        ours = next((row for row in rows if row.is_ours), rows[0])
        others = sorted((row for row in rows if row is not ours), key=lambda row: not row.is_winner)
        return [ours, *others[:1]]


class Boards:
    """Makes a page's boards, which share its corpora, its history and its texts."""

    def __init__(self, task_files: Mapping[str, Path], disclosure: Disclosure) -> None:
        self.task_files, self.disclosure = task_files, disclosure
        self.texts = Texts()
        self._corpus = cache(lambda task: Corpus(task, with_tokens=False))
        self._revisions = cache(_revisions)

    def of(self, table: Table, extras: Sequence[Sheet]) -> Board:
        history = history_of(table, self._revisions(table.task))
        board = Board(table, sheet_of(table, provenance=True), plots.of_table(table.rows), history, extras)
        if self.disclosure.no_text:
            board.extras = [extra for extra in extras if not quotes_corpus(extra)]

        if any(self.disclosure.hides_gold(row.record) for row in table.rows if row.runs):
            board.withheld, board.extras = _HIDDEN, []
        elif table.metric and not table.metric.explains:
            board.withheld = only_counts(table.metric)
        elif table.metric:
            try:
                self._add_errors(board)
            except InputError as error:
                log.warning("%s has no error browser. %s", table.title, error)
                board.withheld = _NO_GOLD
        return board

    def _add_errors(self, board: Board) -> None:
        corpus = self._corpus_of(board.table)
        analyses = _analyses(board.table, corpus)
        title = board.table.title
        board.by_label = {
            own.name: label_sheet(f"{title} · {own.name} · by label", [own]) for own in analyses
        }
        if self.disclosure.no_text:
            board.withheld = _NO_TEXT
        else:
            hidden = self.disclosure.hidden_among(analyses[0].gold, corpus)
            if hidden:
                board.withheld = _COPIES.format(len(hidden))
                board.extras = [extra for extra in board.extras if not quotes_corpus(extra)]
            board.judgements = packed_judgements(analyses, self.texts, hidden)
            board.is_drawn = not analyses[0].metric.on_concepts

    def _corpus_of(self, table: Table) -> Corpus:
        record, result = next(row.runs[0] for row in table.rows if row.runs)
        named = self.task_files.get(table.task)
        corpus = self._corpus(str(named or record.task_file or record.task))
        if isinstance(result.gold, str) and corpus.task.code and not (named or corpus.task.is_builtin):
            raise InputError(
                f"It would run {corpus.task.code[0]}, which a record may not ask for. "
                f"If you trust that, name the task file: leaderboard {corpus.task.file}"
            )
        return corpus


def _analyses(table: Table, corpus: Corpus) -> list[Analysis]:
    """Of each row's first seed. A table's rows share their gold and their metric."""
    firsts = {row.name: row.runs[0] for row in table.rows if row.runs}
    first = Analysis.of(corpus, *next(iter(firsts.values())))
    return [first.of_another(name, own) for name, (_, own) in firsts.items()]


def _revisions(task: str) -> list[Revision]:
    try:
        return list(revisions(task))
    except InputError:  # outside a repository there is no history
        return []
