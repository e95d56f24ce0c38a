"""A UIMA CAS in XMI: its texts and its annotations, whatever their types mean."""

import codecs
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple, cast

from lxml import etree

from scorer.files import File
from scorer.formats.markup import line_of, root_of
from scorer.problems import Log

ENDS = (("Governor", "Dependent"), ("governor", "dependent"), ("source", "target"), ("arg1", "arg2"))
"""What a relation may call its source and its target."""
_END_NAMES = frozenset(name for pair in ENDS for name in pair)
_ID = "{http://www.omg.org/XMI}id"
_CONTROL = re.compile(rb"&#(?:x0*([0-9a-fA-F]{1,2})|0*([0-9]{1,2}));")
_STAND_IN = 0xFDD0  # the first of 32 code points that Unicode keeps for a program's own use
_RESTORED = {_STAND_IN + code: code for code in range(32)}
_OF_THE_TOOL = re.compile(r"/(?:uima/cas|api/metadata/type|clarin/webanno/api/type)\.ecore")
_SEGMENTATION = "/api/segmentation/type.ecore"


class _Type(NamedTuple):
    layer: str
    is_bookkeeping: bool
    is_segmentation: bool


@dataclass(eq=False, slots=True)
class Annotation:
    """Any feature structure. A relation or a link need not have offsets."""

    layer: str
    """The last part of its type's name."""
    line: int | None
    features: dict[str, str]
    sofa: str | None = None
    offsets: tuple[str, str] | None = None
    further_values: list[str] = field(default_factory=list)
    """The name of a feature for each value that it has after its first."""


@dataclass(slots=True)
class Cas:
    """Ids are looked up by the kind of element, because real files give a span the id of a sofa or a link."""

    sofas: dict[str | None, Annotation] = field(default_factory=dict)
    """A sofa is the text of one view."""
    annotations: list[Annotation] = field(default_factory=list)
    spans: dict[str, Annotation | None] = field(default_factory=dict)
    spanless: dict[str, Annotation | None] = field(default_factory=dict)
    segments: Counter[str] = field(default_factory=Counter)
    """How many tokens, sentences and the like were left out, by layer."""

    def add(self, id: str | None, annotation: Annotation) -> None:
        if annotation.layer == "Sofa":
            self.sofas[id] = annotation
            return
        self.annotations.append(annotation)
        of_its_kind = self.spans if annotation.offsets else self.spanless
        if id is not None:
            of_its_kind[id] = None if id in of_its_kind else annotation  # an id used twice stands for neither

    def referred_to(self, value: str) -> list[Annotation | None]:
        """The spanless elements that a feature lists, itself or in the array that it names."""
        array = self.spanless.get(value)
        if array and array.layer == "FSArray":
            value = array.features.get("elements", "")
        return [self.spanless.get(id) for id in value.split()]


def read(file: File, log: Log) -> Cas | None:
    """None for a type system, which exports put beside the documents, and for a file that is refused."""
    content, encoding = file.read(), None
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        content, encoding = file.decode().text.encode(), "utf-8"  # editors leave the declaration as it was
    # lxml knows only XML 1.0, which lacks the control characters that 1.1 is used for.
    masked = _CONTROL.sub(_masked, content)
    root = root_of(masked, encoding, log)
    if root is None or root.tag.endswith("typeSystemDescription"):
        return None

    cas = _cas(root)
    if masked != content:
        for annotation in (*cas.sofas.values(), *cas.annotations):
            annotation.features = {k: value.translate(_RESTORED) for k, value in annotation.features.items()}
    if not any("sofaString" in sofa.features for sofa in cas.sofas.values()):
        log.refuse(None, "there is no Sofa element with the text. Export the document as UIMA CAS XMI.")
        return None
    return cas


def _masked(reference: re.Match[bytes]) -> bytes:
    code = int(reference[1], 16) if reference[1] else int(reference[2])
    return b"&#%d;" % (_STAND_IN + code) if 0 < code < 32 and chr(code) not in "\t\n\r" else reference[0]


def _cas(root: etree._Element) -> Cas:
    """Most elements are tokens, which are only counted, unless a relation or a link joins them."""
    cas = Cas()
    segments: dict[str, list[etree._Element]] = defaultdict(list)
    for element in root.iterchildren("{*}*"):
        layer, is_bookkeeping, is_segmentation = _type(element.tag)
        if is_segmentation:
            segments[layer].append(element)
        elif not is_bookkeeping:
            cas.add(element.get(_ID), _annotation(element, layer))
    joined = {a.features[name] for a in cas.annotations for name in _END_NAMES.intersection(a.features)}
    joined.difference_update(cas.spans)
    for layer, elements in segments.items():
        ends = [element for element in elements if element.get(_ID) in joined] if joined else []
        for element in ends:
            cas.add(element.get(_ID), _annotation(element, layer))
        cas.segments[layer] = len(elements) - len(ends)
    return cas


@lru_cache(maxsize=1024)
def _type(tag: str) -> _Type:
    namespace, _, layer = tag.rpartition("}")
    is_bookkeeping = layer == "DocumentAnnotation" or bool(_OF_THE_TOOL.search(namespace))
    is_segmentation = layer in ("Token", "Sentence") or namespace.endswith(_SEGMENTATION)
    return _Type(layer, is_bookkeeping and layer not in ("Sofa", "FSArray"), is_segmentation)


def _annotation(element: etree._Element, layer: str) -> Annotation:
    features = cast("dict[str, str]", dict(element.items()))
    features.pop(_ID, None)
    annotation = Annotation(layer, line_of(element), features, features.pop("sofa", None))
    if len(element):
        _add_children(element, annotation)
    if "begin" in features or "end" in features:
        annotation.offsets = features.pop("begin", "0"), features.pop("end", "0")
    return annotation


def _add_children(element: etree._Element, annotation: Annotation) -> None:
    """A feature with several values may be written as a child for each: a string, or a reference."""
    references: dict[str, list[str]] = defaultdict(list)
    for child in element.iterchildren("{*}*"):
        name = child.tag.rpartition("}")[2]
        if reference := child.get("href"):
            references[name].append(reference.removeprefix("#"))
        elif name in annotation.features:
            annotation.further_values.append(name)
        else:
            annotation.features[name] = child.text or ""
    annotation.features |= {name: " ".join(ids) for name, ids in references.items()}
