"""What every metric is: a judge of one pair of documents."""

from collections.abc import Iterable, Iterator
from copy import copy
from operator import attrgetter
from typing import NamedTuple, Self

from scorer.documents import ConceptRelation, Document, Entity, Link
from scorer.metrics.rubric import Counts, LabelCount, Options, Rubric, summed
from scorer.problems import InputError, unknown

Item = Entity | Link | ConceptRelation


class Outcome(NamedTuple):
    verdict: str
    gold: Item | None
    predicted: Item | None


class Metric(Rubric):
    """Subclass this with `counts`, or with `match` to get scores by label and errors by kind too."""

    takes: tuple[str, ...] = ("average",)
    """The task file's keys that it heeds, from `self.options`. `average` asks for nothing but `match`."""
    links_only = False
    """It looks at nothing but the two spans of each relation, so a submission holds nothing else."""
    on_concepts: bool | None = None
    """Whether the relations that it scores join concepts. None leaves that to the corpus."""
    has_direction = True
    """False if no relation has one, so that a vote adds up the two ways to write it."""

    def counts(self, gold: Document, predicted: Document) -> Counts:
        """How often each verdict applies: by default, true positives, false positives and false negatives."""
        return self.tally(self.match(gold, predicted))

    def match(self, gold: Document, predicted: Document) -> Iterable[Outcome]:
        """A verdict on every gold and every predicted annotation."""
        raise NotImplementedError

    def is_scored(self, gold: Document) -> bool:
        return True

    def has_gold(self, document: Document) -> bool:
        return bool(document.entities or document.concept_relations)

    def normalised(self, document: Document) -> Document:
        """The form in which a document can be matched without its text."""
        return document

    def with_options(self, options: Options) -> Self:
        for key in options.changes():
            if key not in self.takes:
                raise InputError(self._no_use_for(key))
        adjusted = copy(self)
        adjusted.options = options
        return adjusted

    def _no_use_for(self, key: str) -> str:
        return (
            f"the {self.name} metric has no use for '{key}'. "
            "Remove that key from the task file, or choose a metric that takes it, such as strict."
        )

    def refuse_misfit(self, subtasks: Iterable[str], gold: Iterable[Document]) -> None:
        """Of a task with scenarios of these subtasks. It reads no more of the gold than it must."""
        for own in subtasks:
            if not any(weight.subtask in own for weight in self.verdicts.values()):
                raise InputError(
                    f'the {self.name} metric scores nothing in a scenario with subtasks = "{own}". '
                    "Remove that scenario from the task file, or choose another metric."
                )
        if not (symmetric := self.options.symmetric):
            return
        named = set() if symmetric is True else set(symmetric)
        seen: set[str] = set()
        for document in gold:
            seen |= self._relation_labels(document)
            if seen and named <= seen:
                return
        if not seen:
            raise InputError(
                f"'symmetric' is set, but the gold has no relation that the {self.name} metric scores. "
                "Remove that key from the task file, or choose another metric."
            )
        raise InputError(f"in 'symmetric', {unknown('relation label', min(named - seen), sorted(seen))}")

    def _relation_labels(self, document: Document) -> set[str]:
        of_mentions = {relation.label for relation in document.relations}
        of_concepts = {relation.label for relation in document.concept_relations}
        return {True: of_concepts, False: of_mentions, None: of_mentions | of_concepts}[self.on_concepts]

    def is_unordered(self, label: str, gold: Document) -> bool:
        """Whether the task file or the corpus says that these relations have no direction."""
        return label in gold.unordered or self.is_symmetric(label)

    def is_symmetric(self, label: str) -> bool:
        return not self.has_direction or self.options.is_symmetric(label)

    def _pairs(
        self, gold: Iterable[Document], predicted: Iterable[Document]
    ) -> Iterator[tuple[Document, Document, Document]]:
        """Each scored document, then its gold and its prediction as they are matched."""
        by_id = {document.id: document for document in predicted}
        for document in filter(self.is_scored, gold):
            answer = by_id.get(document.id) or Document(document.id, "")
            yield document, self.normalised(document), self.normalised(answer)

    def count(self, gold: Iterable[Document], predicted: Iterable[Document]) -> dict[str, Counts]:
        """The counts of each scored gold document, by its id. A document that is absent predicted nothing."""
        return {document.id: self.counts(*pair) for document, *pair in self._pairs(gold, predicted)}

    def outcomes(
        self, gold: Iterable[Document], predicted: Iterable[Document]
    ) -> Iterator[tuple[Document, list[Outcome]]]:
        """Each scored gold document with its outcomes."""
        return ((document, list(self.match(*pair))) for document, *pair in self._pairs(gold, predicted))

    def tally(self, outcomes: Iterable[Outcome]) -> Counts:
        verdicts = list(map(attrgetter("verdict"), outcomes))
        return tuple(map(verdicts.count, self.verdicts))

    def tally_by_label(self, outcomes: Iterable[Outcome]) -> list[LabelCount]:
        """An entity with the wrong label costs its own label precision, and the right one recall."""
        counts = []
        for verdict, gold, predicted in outcomes:
            weight = self.verdicts[verdict]
            if gold is not None:
                counts.append(LabelCount(weight.subtask, gold.label, weight.credit, 0, weight.gold))
            if predicted is not None:
                counts.append(LabelCount(weight.subtask, predicted.label, 0, weight.predicted, 0))
        return summed(counts)
