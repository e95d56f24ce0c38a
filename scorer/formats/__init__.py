"""The file formats. `catalogue` finds one, and a new one subclasses `Format`."""

from scorer.formats.base import Format

__all__ = ["Format"]
