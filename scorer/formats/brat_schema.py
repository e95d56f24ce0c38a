"""Which way a brat project's relations run: by their arguments' names, or, in a set, no way at all."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from scorer.documents import Document
from scorer.files import File, natural_order, split_lines
from scorer.formats.standoff import Arc
from scorer.problems import Log, Official

CONFIGURATION = "annotation.conf"
_SOURCES = ("source", "from", "head", "subject", "governor", "cause", "agent", "result", "value")
_TARGETS = ("target", "to", "tail", "object", "dependent", "effect", "theme", "test")


class Schema:
    """What is known of a corpus's relations. It grows as the files are read."""

    def __init__(self, expected: Sequence[Document], like: Sequence[Document]) -> None:
        self.unordered = {label for document in like for label in document.unordered}
        self._names: dict[tuple[str, frozenset[str]], tuple[str, str]] = {}
        # A prediction has no configuration of its own, and must run the way that its gold does.
        for label, source, target in sorted(
            {role for document in (*expected, *like) for role in document.roles}
        ):
            self._declare(label, source, target)

    def configure(self, file: File) -> None:
        """Takes in the [relations] of an `annotation.conf`, such as `of Value:Number, Test:Lab`."""
        section = ""
        for line in map(str.strip, split_lines(file.decode().text)):
            if line.startswith("["):
                section = line.lower()
            elif section == "[relations]" and (relation := re.fullmatch(r"!?([^\s#<]\S*)\s+(.*)", line)):
                label, arguments = relation.groups()
                if re.search(r"<REL-TYPE>:\S*\bsymmetric", arguments):
                    self.unordered.add(label)
                names = re.findall(r"(?:^|[\s,])([^\s,:<]+):", arguments)
                if len(names) == 2 and not _are_numbered(names):
                    self._declare(label, *names)

    def directed(self, arc: Arc, log: Log) -> Arc:
        """The arc from its source to its target, in whichever order its line named them."""
        if arc.is_in_set:
            self.unordered.add(arc.label)
        if not arc.names or arc.names[0].lower() == arc.names[1].lower():
            return arc
        source, _ = self._names.get(_key(arc.label, arc.names)) or self._guess(arc, log)
        return arc if source.lower() == arc.names[0].lower() else arc.turned()

    def applied_to(self, documents: list[Document]) -> list[Document]:
        """Every document gets all of it, so that none hints at its own gold."""
        unordered = frozenset(self.unordered)
        roles = frozenset((label, *names) for (label, _), names in self._names.items())
        if not unordered and not roles:
            return documents
        return [replace(document, unordered=unordered, roles=roles) for document in documents]

    def _declare(self, label: str, source: str, target: str) -> None:
        self._names.setdefault(_key(label, (source, target)), (source, target))

    def _guess(self, arc: Arc, log: Log) -> tuple[str, str]:
        source, target = usual_order(arc.names)
        if [source.lower(), target.lower()] != ["arg1", "arg2"]:
            self._declare(arc.label, source, target)
        if source != arc.names[0] and not _are_numbered(arc.names):
            cause = (
                f"'{arc.label}' is read as running from {source} to {target}. For the other way, declare it "
                f"with {target} first under [relations] in an {CONFIGURATION} beside the files."
            )
            log.repair(arc.line, cause, Official.READS)
        return source, target


def usual_order(names: Iterable[str]) -> list[str]:
    """The source's name and the target's. It goes by the names alone, so that all files and splits agree."""
    return sorted(names, key=_rank)


def _key(label: str, names: Iterable[str]) -> tuple[str, frozenset[str]]:
    return label, frozenset(name.lower() for name in names)


def _rank(name: str) -> tuple[int, list[str | tuple[int, str]]]:
    name = name.lower()
    return (name in _TARGETS) - (name in _SOURCES), natural_order(name)


def _are_numbered(names: Iterable[str]) -> bool:
    """Such as Arg1 and Arg2, or Theme and Theme2."""
    return len({name.lower().rstrip("0123456789") for name in names}) == 1
