"""The options that every built-in system has."""

from dataclasses import dataclass

from systems.options import option


@dataclass(frozen=True)
class TextOptions:
    vocabulary: str | None = option(
        None, "A file of further names for concept ids: on each line an id, a tab and a name", resource="file"
    )
