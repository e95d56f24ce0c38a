"""Two runs side by side: the paired test, and what each gets wrong."""

from dataclasses import dataclass
from pathlib import Path

from harness.failures import Failure
from harness.reports.analysis import Analysis, breakdown, described
from harness.reports.sheet import DrawnAsSheets, Sheet, p_text, percent
from harness.reports.tables import title_of
from harness.runs.comparison import distinct
from harness.runs.executors import Workers
from harness.runs.plan import Run
from harness.runs.recipe import Recipe
from harness.runs.references import is_system_file, path_of
from harness.runs.runner import scored
from harness.store import shelf
from harness.store.records import Record
from harness.submissions.scoring import scored_files
from harness.tasks.corpus import Corpus
from harness.tasks.training import TrainingData
from scorer import InputError
from systems import registry

_LISTED = 15


@dataclass(frozen=True)
class Difference(DrawnAsSheets):
    """In one scenario, or in the relations or the entities of a task that has none."""

    title: str
    first: Analysis
    second: Analysis
    p: float

    def sheets(self) -> list[Sheet]:
        pair = self.first, self.second
        scores = [[own.name, *map(percent, own.result.scores)] for own in pair]
        gap = 100 * (self.first.result.scores.f1 - self.second.result.scores.f1)
        test = f"Difference in F1: {gap:+.1f}; p = {p_text(self.p)} (paired randomisation).".replace(
            "= <", "< "
        )
        sheets = [Sheet(self.title, ["System", "P", "R", "F1"], scores, [test]), *breakdown(self.title, pair)]
        for own, other in (pair, pair[::-1]) if self.first.metric.explains else ():
            rows = [[document.id, described(document, item)] for document, item in own.found_beyond(other)]
            sheets.append(Sheet(f"Only {own.name} finds {len(rows)}", ["Document", "Gold"], rows[:_LISTED]))
        return sheets


def diff(
    task: str | Path,
    first: str | Path,
    second: str | Path,
    *,
    split: str | None = None,
    scenario: int | None = None,
    gold: str | Path | None = None,
) -> list[Difference]:
    """Tests two runs against each other, in each table that both have a row in.

    Args:
        task: A task's name or file.
        first: A prediction file or folder, a record's file, a name on the leaderboard, or a system.
        second: The same.
        split: By default, that of a file among the two, or else dev.
        scenario: Only this scenario.
        gold: Score files against this in place of the task's gold.

    Example:
        >>> diff("sample", "crf", "dictionary")[0].p
    """
    corpus = Corpus(task, with_tokens=False)
    sides = [str(first), str(second)]
    files = [side for side in sides if Path(side).exists() and not is_system_file(side)]
    from_files = {side: _from_path(corpus, Path(side), split, scenario, gold) for side in files}
    stored = shelf.load_all(corpus.task.name) if len(from_files) < len(set(sides)) else []
    stored = [record for record in stored if shelf.belongs_to(record, corpus.task)]
    # A file or a team's submission belongs to one split, and a system can follow it there.
    fixed = [
        *from_files.values(),
        *(record for record in stored if record.name in sides and record.system is None),
    ]
    split = split or (fixed[0].split if fixed else "dev")
    one, other = (from_files.get(side) or _from_name(task, side, split, stored) for side in sides)
    names = (one.name, other.name) if one.name != other.name else (f"{one.name} (A)", f"{other.name} (B)")

    differences = []
    for result in one.results:
        if scenario in (None, result.scenario) and (theirs := other.result(result.scenario)):
            if theirs.gold_hash != result.gold_hash:
                raise InputError(f"{names[0]} and {names[1]} were scored on different gold. Check --split.")
            if theirs.metric != result.metric:
                raise InputError(
                    f"{names[0]} was scored by {result.metric.title}, and {names[1]} by {theirs.metric.title}. "
                    "Record the older one again."
                )
            whole = Analysis.of(corpus, one, result)
            other.require_documents(theirs, result.counts)
            for own_view, their_view in zip(result.views, theirs.views, strict=True):
                pair = whole.of_another(names[0], own_view), whole.of_another(names[1], their_view)
                title = title_of(one.task, split, result.scenario, own_view.part)
                differences.append(Difference(title, *pair, pair[0].paired_p(pair[1])))
    if not differences:
        raise InputError(f"{names[0]} and {names[1]} have no such scenario in common.")
    return differences


def _from_path(
    corpus: Corpus, path: Path, split: str | None, scenario: int | None, gold: str | Path | None
) -> Record:
    if path.suffix == ".json" and shelf.is_record(path):
        return shelf.load(path)
    found = scored_files(corpus, path, split, scenario, [], gold=gold)
    if len(found) != 1:
        raise InputError(f"{path} holds {len(found)} readable runs. Name one of them.")
    return found[0]


def _from_name(task: str | Path, name: str, split: str, stored: list[Record]) -> Record:
    is_quick = name in registry.BUILTIN and not registry.BUILTIN[name].needs_download
    for record in () if is_quick or path_of(name) else stored:
        if (record.name, record.split) == (name, split):
            return record
    data = TrainingData(Corpus(task))
    if not data.corpus.has_gold(split):
        raise InputError(f"the {split} split has no gold to compare on. Use --split dev.")
    ((_, outcome),) = scored(distinct([Run(data, Recipe.of(name, {}), split)]), Workers())
    if isinstance(outcome, Failure):
        raise outcome.as_error()
    return outcome
