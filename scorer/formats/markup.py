"""XML, parsed without reading anything that it points to."""

from typing import cast

from lxml import etree

from scorer.problems import Log


def line_of(element: etree._Element) -> int | None:
    return cast(int | None, element.sourceline)  # the stubs get its type wrong


def root_of(content: bytes, encoding: str | None, log: Log) -> etree._Element | None:
    """None for a file that is refused. Without an `encoding`, the file's own declaration counts."""
    parser = etree.XMLParser(resolve_entities=False, no_network=True, load_dtd=False, encoding=encoding)
    try:
        return etree.fromstring(content, parser)
    except etree.XMLSyntaxError as error:
        log.refuse(error.lineno, f"this is not well-formed XML ({error.msg}). Export it again.")
        return None
