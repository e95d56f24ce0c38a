"""WebAnno and INCEpTION XMI, as E3C has it: `RML` spans point at their tests through `PERTAINSTO`."""

from bisect import bisect_left
from collections.abc import Callable

from lxml import etree

from scorer.documents import PERTAINS, RESULT, TEST, Document, Entity, Link
from scorer.files import File, Tree
from scorer.problems import Log, Reading

SUFFIXES = (".xmi", ".xml")
_ID = "{http://www.omg.org/XMI}id"


def read(tree: Tree) -> Reading:
    reading = Reading()
    for path, file in tree.items():
        # INCEpTION exports the type system beside the documents.
        if path.suffix.lower() in SUFFIXES and path.stem.lower() != "typesystem":
            _read_file(path.stem, file, reading)
    return reading


def _read_file(id: str, file: File, reading: Reading) -> None:
    log = reading.log(file.name)
    parser = etree.XMLParser(resolve_entities=False, no_network=True, load_dtd=False)
    try:
        root = etree.fromstring(file.read(), parser)
    except etree.XMLSyntaxError as error:
        log.refuse(error.lineno, f"this is not well-formed XML ({error.msg}). Export it again.")
        return
    sofa = root.find("{*}Sofa")
    if sofa is None or (text := sofa.get("sofaString")) is None:
        log.refuse(None, "there is no Sofa element with the text. Export the document as UIMA CAS XMI.")
        return
    elements = {element.get(_ID): element for element in root.iterchildren("{*}*")}
    entity_of = _entity_reader(text, log)
    links = []
    linked: set[etree._Element] = set()
    for result in root.iterchildren("{*}RML"):
        for link_id in result.get("PERTAINSTO", "").split():
            link = elements.get(link_id)
            test = None if link is None else elements.get(link.get("target", ""))
            if test is None:
                log.refuse(_line(result), f"the link {link_id} leads nowhere. Export the document again.")
            elif (source := entity_of(result, RESULT)) and (target := entity_of(test, TEST)):
                links.append(Link(PERTAINS, source, target))
                linked.update((result, test))
    spans = root.iterchildren("{http:///webanno/custom.ecore}*")
    if others := sum(element.get("begin") is not None and element not in linked for element in spans):
        reading.passed_over["spans outside result links"] += others
    reading.documents.append(Document(id, text).annotated(links=links))


def _line(element: etree._Element) -> int | None:
    return element.sourceline  # type: ignore[return-value]


def _entity_reader(text: str, log: Log) -> Callable[[etree._Element, str], Entity | None]:
    # UIMA counts UTF-16 units, in which a character above U+FFFF takes two.
    wide = [at + n for n, at in enumerate(i for i, character in enumerate(text) if character > "\uffff")]

    def entity_of(element: etree._Element, label: str) -> Entity | None:
        written = element.get("begin", "0"), element.get("end", "")
        if all(offset.isdecimal() and len(offset) < 12 for offset in written):
            start, end = (int(offset) - bisect_left(wide, int(offset)) for offset in written)
            if start <= end <= len(text):
                return Entity(label, ((start, end),))
        log.refuse(_line(element), f"{'-'.join(written)} is no span of the text. Export the document again.")
        return None

    return entity_of
