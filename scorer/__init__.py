"""What is being judged: documents, their file formats, the metrics and the statistics."""

from scorer.documents import ConceptRelation, Document, Entity, Link, Relation, Span
from scorer.problems import InputError

__all__ = ["ConceptRelation", "Document", "Entity", "InputError", "Link", "Relation", "Span"]
