"""UIMA CAS XMI, as WebAnno and INCEpTION export it: spans become entities, and their links relations."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence

from scorer.documents import Document, Entity, Link, Span
from scorer.files import Tree
from scorer.formats import cas, inception
from scorer.formats.cas import Annotation
from scorer.formats.layers import Edge, Graph, graph_of, label_features
from scorer.formats.links import PERTAINS, RESULT, TEST
from scorer.formats.units import UTF16
from scorer.problems import Log, Reading

_E3C_LAYERS = ("RML", "EVENT", "ACTOR", "BODYPART", "CLINENTITY", "TIMEX3", "METADATA")
_SPAN, _RELATION = "span", "relation"

_Labels = Mapping[tuple[str, str], str]
"""The feature that holds the labels, by kind of layer and layer."""


def read(tree: Tree, settled: _Labels | None = None) -> Reading:
    """`settled` is what the corpus's other files gave, so that all of its splits get the same labels."""
    reading = Reading()
    graphs: list[tuple[str, Graph, Log]] = []
    for id, file in inception.documents_in(tree, reading).items():
        log = reading.log(file.name)
        if content := cas.read(file, log):
            graphs.append((id, graph_of(content, log, reading.passed_over), log))

    # One document may lack a feature or a layer by chance, so the corpus as a whole says how to read it.
    is_e3c = any(_is_e3c(graph) for _, graph, _ in graphs)
    for _, graph, _ in graphs:
        _keep_what_is_read(graph, is_e3c, reading.passed_over)
    spans = (span for _, graph, _ in graphs for span in graph.spans)
    labelled = {
        _SPAN: (span for span in spans if not (is_e3c and span.layer in _E3C_LAYERS)),
        _RELATION: (edge.carrier for _, graph, _ in graphs for edge in graph.edges if not edge.feature),
    }
    labels = reading.label_features
    for kind, annotations in labelled.items():
        labels |= {(kind, layer): feature for layer, feature in label_features(annotations).items()}
    labels |= settled or {}

    origin: dict[str, str] = {}
    for id, graph, log in graphs:
        for document in _documents(id, graph, labels, log, reading.passed_over):
            if document.id in origin:
                log.refuse(None, f"document {document.id} is also in {origin[document.id]}. Rename one.")
            origin[document.id] = log.file
            reading.documents.append(document)
        _count_unread_features(graph, labels, reading.passed_over)
    return reading


def _is_result_link(edge: Edge) -> bool:
    return edge.source.layer == "RML" and edge.feature == "PERTAINSTO"


def _is_e3c(graph: Graph) -> bool:
    has_header = any(span.layer == "METADATA" and "docLanguage" in span.features for span in graph.spans)
    return has_header or any(map(_is_result_link, graph.edges))


def _keep_what_is_read(graph: Graph, is_e3c: bool, passed_over: Counter[str]) -> None:
    """E3C serves for its result links, and its temporal links would be scored as if they were such."""
    edges, spans = [], []
    for edge in graph.edges:
        if is_e3c and edge.feature and edge.source.layer in _E3C_LAYERS and not _is_result_link(edge):
            passed_over[f"{edge.feature} links"] += 1
        else:
            edges.append(edge)
    ends = dict.fromkeys(end for edge in edges for end in (edge.source, edge.target))
    for span in graph.spans:
        if span in ends:
            spans.append(span)
        elif is_e3c and span.layer in _E3C_LAYERS:
            passed_over[f"{span.layer} spans outside result links"] += 1
        elif span.offsets and span.offsets[0] == span.offsets[1]:
            passed_over[f"{span.layer} spans of no width"] += 1
        else:
            spans.append(span)
    graph.edges, graph.spans = edges, list(dict.fromkeys([*spans, *ends]))


def _documents(
    id: str, graph: Graph, labels: _Labels, log: Log, passed_over: Counter[str]
) -> Iterator[Document]:
    """One for each view that is annotated; if none is, for the first that has a text."""
    texts = [sofa for sofa in graph.cas.sofas.values() if "sofaString" in sofa.features]
    texts.sort(key=lambda sofa: sofa.features.get("sofaID") != "_InitialView")
    views: dict[Annotation, list[Annotation]] = defaultdict(list)
    view_of: dict[Annotation, Annotation] = {}
    for span in graph.spans:
        sofa = texts[0] if span.sofa is None else graph.cas.sofas.get(span.sofa)
        if sofa is None or sofa not in texts:
            log.refuse(
                span.line, f"the sofa {span.sofa} of this {span.layer} has no text. Export it with its text."
            )
            return
        views[sofa].append(span)
        view_of[span] = sofa
    views = views or {texts[0]: []}
    if unread := len(graph.cas.sofas) - len(views):
        passed_over["views without annotations"] += unread
    if across := sum(view_of[edge.source] is not view_of[edge.target] for edge in graph.edges):
        passed_over["relations between two views"] += across

    for number, (sofa, spans) in enumerate(views.items(), 1):
        name = id if len(views) == 1 else f"{id}/{sofa.features.get('sofaID', number)}"
        edges = [edge for edge in graph.edges if view_of[edge.source] is view_of[edge.target] is sofa]
        yield _annotated(Document(name, sofa.features["sofaString"]), spans, edges, labels, log)


def _annotated(
    document: Document, spans: Sequence[Annotation], edges: Sequence[Edge], labels: _Labels, log: Log
) -> Document:
    convert = UTF16.to_code_points(document.text)
    entities = {
        span: Entity(_label(_SPAN, span, labels), (_span(span, convert, len(document.text), log),))
        for span in spans
    }
    links = []
    for edge in edges:
        source, target = entities[edge.source], entities[edge.target]
        if _is_result_link(edge):
            links.append(Link(PERTAINS, Entity(RESULT, source.spans), Entity(TEST, target.spans)))
        elif edge.feature:
            links.append(Link(edge.carrier.features.get("role") or edge.feature, source, target))
        else:
            links.append(Link(_label(_RELATION, edge.carrier, labels), source, target))
    in_result_links = {end for edge in edges if _is_result_link(edge) for end in (edge.source, edge.target)}
    return document.annotated([entities[span] for span in spans if span not in in_result_links], links)


def _label(kind: str, annotation: Annotation, labels: _Labels) -> str:
    return annotation.features.get(labels.get((kind, annotation.layer), ""), "").strip() or annotation.layer


def _span(annotation: Annotation, convert: Callable[[int], int], length: int, log: Log) -> Span:
    written = annotation.offsets or ("", "")
    if all(offset.isdecimal() and len(offset) < 12 for offset in written):
        start, end = (convert(int(offset)) for offset in written)
        if start <= end <= length:
            return start, end
    log.refuse(annotation.line, f"{'-'.join(written)} is no span of the text. Export the document again.")
    return 0, 0


def _count_unread_features(graph: Graph, labels: _Labels, passed_over: Counter[str]) -> None:
    read = [(span, {labels.get((_SPAN, span.layer))}) for span in graph.spans]
    for edge in graph.edges:
        used = {"role", "target"} if edge.feature else {labels.get((_RELATION, edge.carrier.layer))}
        read.append((edge.carrier, {*used}))
    for annotation, names in read:
        unread = [name for name, value in annotation.features.items() if value and name not in names]
        passed_over.update(
            f"values of {annotation.layer}.{name}" for name in unread + annotation.further_values
        )
