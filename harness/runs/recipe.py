"""A system name with its settings, resolved: one system, or a vote among several."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from scorer import InputError
from scorer.problems import unknown
from systems import fingerprint, options, registry
from systems.registry import Entry
from systems.voting import VoteOptions

Settings = Mapping[str, object]
"""By `key` or `SYSTEM.key`."""


@dataclass(frozen=True)
class Member:
    entry: Entry
    settings: dict[str, object]

    @property
    def options(self) -> Any:
        return self.entry.options(self.settings)

    @cached_property
    def hashes(self) -> dict[str, str]:
        """Of its code and its pretrained files."""
        self.entry.require_extra()
        return {"code": fingerprint.code_hash(self.entry), **fingerprint.revisions(self.options)}


@dataclass(frozen=True)
class Recipe:
    system: str
    members: tuple[Member, ...]
    vote: VoteOptions | None
    used: frozenset[str]
    """The keys of the settings that applied to it."""

    @classmethod
    def of(cls, system: str, settings: Settings) -> "Recipe":
        path = registry.file_of(system)
        names = [system] if path and path.is_file() else system.split("+")
        used: set[str] = set()

        def own(options_class: type, aliases: Sequence[str]) -> dict[str, object]:
            picked = {}
            for written in sorted(settings, key=lambda key: "." in key):  # a named system's setting wins
                owner, _, key = written.rpartition(".")
                if owner in aliases or (owner in ("", system) and key in options.names(options_class)):
                    picked[key] = settings[written]
                    used.add(written)
            return picked

        entries = [registry.find(name) for name in names]
        members = tuple(Member(entry, own(entry.options_class(), _aliases(entry))) for entry in entries)
        vote = options.fill(VoteOptions, own(VoteOptions, ()), system) if names[1:] else None
        if vote:
            vote.weight_of_each(len(members))
        recipe = cls(system, members, vote, frozenset(used))
        recipe.options()  # a bad value should fail before anything trains
        return recipe

    def options(self) -> dict[str, object]:
        """Every option, as settings that give this recipe again."""
        if self.vote is None:
            return asdict(self.members[0].options)
        each = {
            f"{m.entry.name}.{key}": value for m in self.members for key, value in asdict(m.options).items()
        }
        return each | asdict(self.vote)

    def changes(self) -> dict[str, object]:
        """The options that differ from the defaults."""
        defaults = Recipe.of(self.system, {}).options()
        return {key: value for key, value in self.options().items() if value != defaults[key]}

    def seeded(self, seed: int) -> list[tuple[Member, int]]:
        """The members with their seeds. Copies of one system share none, within a run or between runs."""
        names = [member.entry.name for member in self.members]
        return [
            (member, (seed * names.count(name) + names[:n].count(name)) % 2**31)
            for n, (member, name) in enumerate(zip(self.members, names, strict=True))
        ]

    def all_can(self, ability: str) -> bool:
        return all(getattr(member.entry, ability) for member in self.members)


def _aliases(entry: Entry) -> list[str]:
    return [entry.name, entry.name.rpartition(":")[2], Path(entry.name).name]


def reject_unused(settings: Settings, recipes: Iterable[Recipe]) -> None:
    recipes = list(recipes)
    for written in settings:
        if recipes and not any(written in recipe.used for recipe in recipes):
            owner, _, key = written.rpartition(".")
            systems = list(dict.fromkeys(recipe.system for recipe in recipes))
            if owner and owner not in systems:
                raise InputError(f"--set {written}: {unknown('system', owner, systems)}")
            known = dict.fromkeys(name.rpartition(".")[2] for recipe in recipes for name in recipe.options())
            raise InputError(f"{', '.join(systems)}: {unknown('option', key, known)}")


def overridden(options: Settings, settings: Settings) -> dict[str, object]:
    """Stored options, less those that the settings replace however they name them, and the settings."""
    plain = {key for key in settings if "." not in key}
    return {key: value for key, value in options.items() if key.rpartition(".")[2] not in plain} | dict(
        settings
    )


def setting_text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool | None) else str(value)
