"""What is being judged: documents, their file formats, the metrics and the statistics."""

from scorer.documents import Document, Entity, Link, Relation, Span
from scorer.problems import InputError

__all__ = ["Document", "Entity", "InputError", "Link", "Relation", "Span"]
