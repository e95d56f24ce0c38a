"""brat's `*` lines are sets. A document holds a set as a relation between every two of its members."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import combinations

from scorer.documents import Document, Relation

EntitySet = tuple[str, list[int]]
"""A label, and positions in `Document.entities`."""


def connected(relations: Iterable[Relation]) -> Iterator[EntitySet]:
    """The entities that relations of one label join. brat likewise merges sets that share a member."""
    by_label: dict[str, dict[int, set[int]]] = defaultdict(dict)
    for relation in relations:
        set_of = by_label[relation.label]
        ends = (set_of.setdefault(end, {end}) for end in (relation.source, relation.target))
        smaller, larger = sorted(ends, key=len)
        if smaller is not larger:
            larger |= smaller
            set_of.update(dict.fromkeys(smaller, larger))
    for label, set_of in by_label.items():
        for members in {id(members): members for members in set_of.values()}.values():
            yield label, sorted(members)


def as_relations(sets: Iterable[EntitySet]) -> list[Relation]:
    return [Relation(label, *pair) for label, members in sets for pair in combinations(members, 2)]


def sets_and_rest(document: Document) -> tuple[list[EntitySet], list[Relation]]:
    """The sets, and the relations outside them. A chain is no set: its `*` line would add relations."""

    def undirected(relation: Relation) -> Relation:
        source, target = sorted((relation.source, relation.target))
        return Relation(relation.label, source, target)

    if not document.unordered:
        return [], list(document.relations)
    pairs = dict.fromkeys(
        undirected(r) for r in document.relations if r.label in document.unordered and r.source != r.target
    )
    sets = [found for found in connected(pairs) if all(pair in pairs for pair in as_relations([found]))]
    in_sets = set(as_relations(sets))
    return sets, [relation for relation in document.relations if undirected(relation) not in in_sets]
