"""Finds the whole name of a test around its one-word head."""

from scorer import Document, Link


def name_of(document: Document, link: Link) -> str:
    return document.text_of(link.target)
