"""WebAnno's and INCEpTION's kinds of layer in a CAS: spans, relations, link features and chains."""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from scorer.formats.cas import ENDS, Annotation, Cas
from scorer.problems import Log

_LABELS = ("label", "labels", "value", "role", "relation")
_LABEL_ENDING = re.compile(r"(?:label|type|tag|class|category|kind|PosValue)$", re.IGNORECASE)
_REMARK = re.compile(r"comments?|notes?|id|identifier", re.IGNORECASE)
_NO_WORD = re.compile(r"true|false|[-\d.,\sE]*")


class Edge(NamedTuple):
    source: Annotation
    target: Annotation
    carrier: Annotation
    """The relation or link element. Its features hold the label."""
    feature: str = ""
    """For a link or a chain, the feature of the source that it came from."""


@dataclass(slots=True)
class Graph:
    cas: Cas
    spans: list[Annotation] = field(default_factory=list)
    edges: list[Edge] = field(default_factory=list)


def graph_of(cas: Cas, log: Log, passed_over: Counter[str]) -> Graph:
    """Takes each feature that it follows out of its annotation, so that what stays there is unread."""
    graph = Graph(cas)
    others = []
    for annotation in cas.annotations:
        if annotation.layer == "FSArray":
            continue
        if ends := _ends(annotation, cas, log):
            graph.edges.append(Edge(*ends, annotation))
        elif annotation.offsets:
            graph.spans.append(annotation)
        elif "first" not in annotation.features:  # the head of a chain says no more than its links
            others.append(annotation)
    features = {(span.layer, name) for span in graph.spans for name in span.features}
    link_types = {_link_type(layer, name) for layer, name in features}
    for span in graph.spans:
        graph.edges += _links(span, cas, link_types, log)
        graph.edges += _chain(span, cas)
    passed_over.update({f"{layer} spans": count for layer, count in cas.segments.items() if count})
    carriers = {edge.carrier for edge in graph.edges}
    passed_over.update(
        f"{other.layer} annotations without a span" for other in others if other not in carriers
    )
    return graph


def _ends(annotation: Annotation, cas: Cas, log: Log) -> tuple[Annotation, Annotation] | None:
    features = annotation.features
    for names in ENDS:
        if names[0] not in features and names[1] not in features:
            continue
        source, target = (cas.spans.get(features.get(name, "")) for name in names)
        if source and target:
            del features[names[0]], features[names[1]]
            return source, target
        if names == ENDS[0]:  # the other names may be a span's own features
            cause = f"this {annotation.layer} does not join two spans. Export the document again."
            log.refuse(annotation.line, cause)
    return None


def _links(span: Annotation, cas: Cas, link_types: Container[str], log: Log) -> Iterator[Edge]:
    for name, value in list(span.features.items()):
        if not value[:1].isdigit():
            continue
        links = cas.referred_to(value)
        has_links = any(link and _is_link(link, _link_type(span.layer, name), link_types) for link in links)
        if not has_links and name != "PERTAINSTO":  # E3C's is known to be a link feature
            continue
        del span.features[name]
        for link in links:
            target = link and cas.spans.get(link.features.get("target", ""))
            if link and target:
                yield Edge(span, target, link, name)
            elif not link or link.features.get("target", "0") != "0":  # else the slot is not filled yet
                log.refuse(span.line, f"a link in {name} leads to no single span. Export the document again.")


def _link_type(layer: str, feature: str) -> str:
    return f"{layer}{feature}Link".lower()


def _is_link(link: Annotation, own_type: str, link_types: Container[str]) -> bool:
    """A numeric feature may equal a link's id by chance, but the tools name a link's type after its feature."""
    is_anothers = link.layer.lower() != own_type and link.layer.lower() in link_types
    return not is_anothers and ("role" in link.features or "target" in link.features)


def _chain(span: Annotation, cas: Cas) -> Iterator[Edge]:
    following = cas.spans.get(span.features.get("next", ""))
    if following and following.layer == span.layer:
        del span.features["next"]
        role = span.features.pop("referenceRelation", "")
        yield Edge(span, following, Annotation(span.layer, span.line, {"role": role}), "next")


def label_features(annotations: Iterable[Annotation]) -> dict[str, str]:
    """For each layer of spans, or each of relations, the feature that holds its labels.

    It is empty if the layer has features with words, and none of them does.
    """
    names: dict[str, dict[str, bool]] = defaultdict(dict)
    for annotation in annotations:
        has_words = names[annotation.layer]
        for name, value in annotation.features.items():
            has_words[name] = has_words.get(name) or not _NO_WORD.fullmatch(value)
    chosen = {}
    for layer, has_words in names.items():
        worded = sorted(name for name in has_words if has_words[name] and not _REMARK.fullmatch(name))
        candidates = [name for name in _LABELS if name in (has_words if name == "label" else worded)]
        candidates += [name for name in worded if _LABEL_ENDING.search(name) or name.lower() == layer.lower()]
        if len(names) == 1 and len(worded) == 1:  # the only layer's name tells nothing apart
            candidates += worded
        if candidates or worded:
            chosen[layer] = candidates[0] if candidates else ""
    return chosen
