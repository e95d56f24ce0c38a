"""The starter kit: all that a participant needs, and no test gold."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from harness.hosting.plan import Plan
from harness.hosting.portable import Collection, Files, files_of, portable, zipped
from harness.reports.sheet import markdown_text
from harness.submissions.base import written_at
from harness.submissions.finding import layout_of
from harness.tasks.task import Scenario
from scorer import Document

TEMPLATES = Path(__file__).with_name("templates")
_NAMES_SHOWN = 8


class Kit:
    """`released` are the scenarios whose test input it holds."""

    def __init__(self, plan: Plan, released: Sequence[Scenario]) -> None:
        self.plan = plan
        self.scenarios = {"dev": plan.with_dev, "test": released}
        held = [Collection("train", plan.train), *[Collection("silver", plan.silver)] * bool(plan.silver)]
        for split, scenarios in self.scenarios.items():
            held += collections_of(plan, split, scenarios, plan.public)
        self.collections = [replace(own, documents=_with_own_labels(own.documents)) for own in held]
        self.task = portable(plan.corpus, self.collections)
        self.samples = {split: self._sample(split) for split in self.scenarios}

    @property
    def files(self) -> Files:
        samples = {f"sample-{split}.zip": zipped(files) for split, files in self.samples.items()}
        return {"README.md": self.page("README.md")} | self.task.files | samples

    def _sample(self, split: str) -> Files:
        """For dev it holds the right answers, and for test none."""
        corpus = self.plan.corpus
        files: Files = {}
        for scenario in self.scenarios[split]:
            documents = _with_own_labels(self.plan.public(split, scenario))
            stem = layout_of(corpus).stem(split, 1, scenario)
            files |= files_of(written_at(stem, corpus.output_format, documents))
        return files

    def page(self, template: str) -> bytes:
        environment = Environment(
            loader=FileSystemLoader(TEMPLATES),
            undefined=StrictUndefined,
            trim_blocks=True,
            keep_trailing_newline=True,
        )
        environment.filters["text"] = markdown_text
        corpus = self.plan.corpus
        return (
            environment.get_template(template)
            .render(kit=self, corpus=corpus, task=corpus.task, phases=self.plan.phases, shown=_NAMES_SHOWN)
            .encode()
        )


def collections_of(
    plan: Plan,
    split: str,
    scenarios: Sequence[Scenario],
    documents_of: Callable[[str, Scenario], list[Document]],
) -> list[Collection]:
    """One for each input, since scenarios that have the same one may share a place in a submission."""
    groups: dict[object, list[Scenario]] = defaultdict(list)
    for scenario in scenarios:
        groups[scenario.sources.get(split), split == "test" and scenario.given].append(scenario)
    serves_all = len(groups) == 1 and len(scenarios) == len(plan.corpus.task.scenarios)
    return [
        Collection(split, documents_of(split, group[0]), [] if serves_all else [own.number for own in group])
        for group in groups.values()
    ]


def _with_own_labels(documents: Sequence[Document]) -> list[Document]:
    """Without what they say of relations that none of them holds: in a blind input, that tells of the gold."""
    used = {relation.label for d in documents for relation in d.relations}
    used |= {relation.label for d in documents for relation in d.concept_relations}
    return [
        replace(d, unordered=d.unordered & used, roles=frozenset(own for own in d.roles if own[0] in used))
        for d in documents
    ]
