"""The kind of annotation that a training set holds. Systems learn it from the data, not from a task's name."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from scorer import Document


class LinkLabels(NamedTuple):
    relation: str
    source: str
    target: str


@dataclass(frozen=True)
class Schema:
    entity_labels: tuple[str, ...]
    relation_labels: tuple[str, ...]
    link: LinkLabels | None
    """Set where every relation has the same label and leads from one kind of entity to another."""
    only_linked: bool
    """As in TESTLINK: there is a `link`, and an entity is annotated only if it takes part in one."""

    @classmethod
    def of(cls, documents: Sequence[Document]) -> "Schema":
        kinds = {LinkLabels(k.label, k.source.label, k.target.label) for d in documents for k in d.links()}
        link = next((kind for kind in kinds if len(kinds) == 1 and kind.source != kind.target), None)
        linked = (len({end for r in d.relations for end in (r.source, r.target)}) for d in documents)
        return cls(
            tuple(sorted({entity.label for document in documents for entity in document.entities})),
            tuple(sorted({kind.relation for kind in kinds})),
            link,
            link is not None and sum(linked) == sum(len(document.entities) for document in documents),
        )

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Schema":
        link = LinkLabels(*data["link"]) if data["link"] else None
        return cls(tuple(data["entity_labels"]), tuple(data["relation_labels"]), link, data["only_linked"])

    def may_relate(self, source: str, target: str) -> bool:
        return (source, target) == self.link[1:] if self.link else bool(self.relation_labels)
