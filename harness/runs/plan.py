"""One run: the jobs that it needs, and the record that their output makes."""

import logging
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

from harness.hashes import digest
from harness.runs.answer_files import AnswerFile
from harness.runs.job import Job, Output
from harness.runs.member import Member
from harness.runs.recipe import Recipe
from harness.store.protection import Protected
from harness.store.records import Record, Result, setting_text, share_text
from harness.tasks.corpus import Corpus, Fold
from harness.tasks.task import Scenario
from harness.tasks.training import Sample, TrainingData
from scorer import Document, InputError
from scorer.documents import Given
from scorer.files import natural_order, tree_of
from scorer.problems import some
from systems.base import SystemFailure
from systems.fingerprint import of_files
from systems.text.schema import Schema
from systems.voting import vote

log = logging.getLogger("relboard")
_IN_WORDS = {
    "entities": "entities of any label",
    "relations": "links",
    "typed_relations": "typed relations",
    "concept_relations": "relations between concepts",
}


@dataclass(frozen=True)
class Run:
    data: TrainingData
    recipe: Recipe
    split: str
    seed: int = 0
    train_on: str | Sequence[str] | None = None
    """Names, or one text with commas. None leaves each member to its default."""
    given: Given = ""
    everything: bool = False
    """Predict the unscored sentences too, as a submission must."""
    train_share: float = 1.0

    @property
    def corpus(self) -> Corpus:
        return self.data.corpus

    def sources(self, member: Member) -> tuple[str, ...]:
        if self.train_on is None:
            return self.data.default(member.entry.train_on, self.split)
        return self.data.checked(self.train_on)

    @property
    def all_sources(self) -> list[str]:
        return list(dict.fromkeys(name for member in self.recipe.members for name in self.sources(member)))

    @cached_property
    def name(self) -> str:
        changes = [f"{key}={setting_text(value)}" for key, value in self.recipe.changes().items()]
        members = self.recipe.members
        if any(
            self.sources(member) != self.data.default(member.entry.train_on, self.split) for member in members
        ):
            changes.append(f"on {'+'.join(self.sources(members[0]))}")
        if self.train_share < 1:
            changes.append(share_text(self.train_share))
        if self.given:
            changes.append(f"gold {self.given}")
        return f"{self.recipe.name} ({', '.join(changes)})" if changes else self.recipe.name

    @cached_property
    def scenarios(self) -> list[Scenario]:
        """Those that the system can do."""
        if self.given and not self.recipe.all_can("takes_targets"):
            raise InputError(f"{self.recipe.system} cannot start from gold targets. Drop --gold-targets.")
        able = [s for s in self.corpus.scenarios(self.split) if all(map(self.recipe.all_can, self._needs(s)))]
        return [s for s in able if all(file.part_for(s) for file in self._answer_files.values())]

    @cached_property
    def _answer_files(self) -> dict[int, AnswerFile]:
        return {n: AnswerFile(path, self.corpus, self.split) for n, path in self.recipe.answer_files.items()}

    @cached_property
    def _schema(self) -> Schema:
        return Schema.of(self.corpus.pool)

    @cached_property
    def is_on_concepts(self) -> bool:
        if (declared := self.corpus.metric.on_concepts) is not None:
            return declared
        return not self._schema.relation_labels and any(d.concept_relations for d in self.corpus.pool)

    def _needs(self, scenario: Scenario) -> list[str]:
        """The abilities that a scenario takes, as `Entry` names them."""
        schema, needs = self._schema, []
        if "B" in scenario.subtasks and self.is_on_concepts:
            return ["concept_relations"]
        if "A" in scenario.subtasks and not (schema.only_linked or self.corpus.metric.links_only):
            needs.append("entities")
        if "B" in scenario.subtasks and schema.relation_labels:
            needs.append("relations" if schema.link else "typed_relations")
        return needs

    @property
    def lacks(self) -> str:
        """What the task asks for and the system cannot find, in words."""
        needs = dict.fromkeys(need for s in self.corpus.scenarios(self.split) for need in self._needs(s))
        return " and ".join(_IN_WORDS[need] for need in needs if not self.recipe.all_can(need))

    def _gold(self, scenario: Scenario, fold: Fold | None) -> list[Document]:
        documents = self.corpus.fold(fold) if fold else self.corpus.documents(self.split, scenario)
        return documents if self.everything else self.corpus.to_predict(documents)

    @cached_property
    def _inputs(self) -> dict[Fold | None, list[list[Document]]]:
        """For each fold, those of each scenario."""
        if self.split == "train":
            raise InputError(
                "a system is not run on its own training data. Use --split dev, holdout or test."
            )
        folds: Sequence[Fold | None] = self.corpus.folds_of(self.split) or [None]
        return {
            fold: [
                [d.without_gold(self.given or s.given) for d in self._gold(s, fold)] for s in self.scenarios
            ]
            for fold in folds
        }

    @cached_property
    def jobs(self) -> list[list[Job]]:
        """For each member, one for each fold."""
        sample = Sample(self.train_share, self.seed)
        return [
            [
                Job(m, seed, self.data.documents(self.sources(m), self.split, fold, sample), inputs)
                for fold, inputs in self._inputs.items()
            ]
            for m, seed in (self.recipe.seeded(self.seed) if self.scenarios else ())
        ]

    def predictions(self, outputs: Mapping[str, Output], part: int) -> list[Document]:
        """For the scenario at this position of `scenarios`."""
        answers = [[d for job in jobs for d in outputs[job.key].documents(job, part)] for jobs in self.jobs]
        inputs = [document for own in self._inputs.values() for document in own[part]]
        for position, file in self._answer_files.items():
            answers.insert(position, file.answers(self.scenarios[part], inputs))
        is_symmetric = self.corpus.metric.is_symmetric
        documents = vote(answers, self.recipe.vote, is_symmetric) if self.recipe.vote else answers[0]
        return sorted(documents, key=lambda d: natural_order(d.id)) if len(self._inputs) > 1 else documents

    def record(self, outputs: Mapping[str, Output]) -> Record:
        jobs = [job for own in self.jobs for job in own]
        done = [outputs[job.key] for job in jobs]
        # Each seed draws another share, and the seeds of one row must have the same hashes.
        whole = self if self.train_share == 1 else replace(self, train_share=1.0)
        made = {path for output in outputs.values() for path in output.loaded.written}
        pairs = zip(chain.from_iterable(whole.jobs), done, strict=True)
        hashes = [job.hashes_after(output, made) for job, output in pairs]
        hashes += [{"predictions": of_files([path])} for path in self.recipe.answer_files.values()]
        results = []
        for part, scenario in enumerate(self.scenarios):
            gold = self.corpus.documents(self.split, scenario)
            predicted = _as_submitted(self.corpus, self.predictions(outputs, part))
            seconds = round(sum(output.predict_seconds[part] for output in done), 3)
            metric = self.corpus.metric_of(scenario)
            # A file that stands alone is ranked as itself, so its faults are the row's.
            problems = (
                []
                if self.recipe.vote
                else [p for file in self._answer_files.values() for p in file.problems(scenario)]
            )
            results.append(
                Result.of(metric, scenario, gold, predicted, predict_seconds=seconds, problems=problems)
            )
        return Record.of(
            self.corpus,
            self.split,
            self.name,
            results,
            system=self.recipe.system,
            options=self.recipe.options(),
            seed=self.seed,
            train_on=self.all_sources,
            train_share=self.train_share,
            settings=self.recipe.settings(),
            chose_train_on=self.train_on is not None,
            given=self.given,
            repeatable=self.recipe.all_can("repeatable"),
            train_seconds=round(sum(output.train_seconds for output in done) / len(self._inputs), 3)
            if done
            else None,
            hashes=_pooled(hashes),
            environment={key: value for output in done for key, value in output.environment.items()},
            reported=dict(sum((Counter(output.reported) for output in done), Counter[str]())),
        )


def protected_by(runs: Sequence[Run]) -> Protected:
    """All that the runs read."""
    tasks = [task for run in runs for task in run.data.tasks(run.all_sources)]
    return Protected(
        [file for run in runs for file in run.recipe.files], [path for task in tasks for path in task.paths]
    )


def _pooled(hashes: Sequence[Mapping[str, str]]) -> dict[str, str]:
    """One hash of each kind, for all of a run's members and folds."""
    found: dict[str, set[str]] = defaultdict(set)
    for own in hashes:
        for kind, value in own.items():
            found[kind].add(value)
    return {
        kind: min(values) if len(values) == 1 else digest(sorted(values)) for kind, values in found.items()
    }


def _as_submitted(corpus: Corpus, predicted: Sequence[Document]) -> list[Document]:
    """Written in the submission format and read back, so that a score describes the file that one would send."""
    format = corpus.output_format
    reading = format.read(
        tree_of(format.write(predicted, "predictions")),
        [d.without_gold(d.given) for d in predicted],
        False,
    )
    if faults := [problem for problem in reading.problems if problem.is_fault]:
        raise SystemFailure(f"its predictions make an invalid file: {faults[0]}")
    before, after = ({r.label for d in own for r in d.relations} for own in (predicted, reading.documents))
    if (lost := before - after) and not corpus.metric.links_only:
        log.warning(
            "%s cannot hold relations labelled %s, so they are not scored as such. Check 'submission_format' in %s.",
            *(format.name, some(sorted(lost)), corpus.task.file),
        )
    return reading.documents
