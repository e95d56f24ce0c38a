"""A system name with its settings, resolved: one system, or a vote among several."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from harness.hashes import digest
from harness.runs import plugins
from harness.runs.tracing import Loaded
from scorer import InputError
from scorer.extensions import file_of
from scorer.problems import unknown
from systems import fingerprint, options
from systems.registry import Entry
from systems.voting import VoteOptions

T = TypeVar("T")
Settings = Mapping[str, object]
"""By `key` or `SYSTEM.key`."""

VOTE_OPTIONS = options.declared(VoteOptions)


@dataclass(frozen=True)
class Member:
    description: plugins.Description
    settings: dict[str, object] = field(repr=False)
    """What the user set."""

    @property
    def entry(self) -> Entry:
        return self.description.entry

    @property
    def defaults(self) -> dict[str, object]:
        return {key: option.default for key, option in self.description.options.items()} | {
            **self.entry.preset
        }

    @property
    def options(self) -> dict[str, object]:
        """All but the secret ones, so they may be stored and shown."""
        return self.without_secrets(self.defaults | self.settings)

    @property
    def secrets(self) -> dict[str, object]:
        values, known = self.defaults | self.settings, self.description.options
        return {key: values[key] for key, option in known.items() if options.is_secret(key, option)}

    def without_secrets(self, values: Mapping[str, T]) -> dict[str, T]:
        secrets = self.secrets
        return {key: value for key, value in values.items() if key not in secrets}

    @property
    def predict_only(self) -> list[str]:
        return [key for key, option in self.description.options.items() if option.predict_only]

    @cached_property
    def hashes(self) -> dict[str, str]:
        """Of its code, as far as that is known before it runs, and of its pretrained files."""
        self.entry.require_extra()
        revisions = fingerprint.revisions_of(self.description.options, self.defaults | self.settings)
        return {"code": self.code_hash(self.description.loaded), **self.without_secrets(revisions)}

    def code_hash(self, loaded: Loaded) -> str:
        if self.entry.is_builtin:
            return fingerprint.code_hash(self.entry.target.partition(":")[0])
        file = file_of(self.entry.target)
        homes = [Path.cwd(), file.resolve().parent] if file else [Path.cwd()]
        return digest([fingerprint.code_hash("systems.base"), loaded.code_hash(homes)])

    @property
    def files(self) -> list[Path]:
        """Those that it is known to read before it runs."""
        values = self.defaults | self.settings
        named = (values[key] for key, option in self.description.options.items() if option.resource)
        loaded = filter(Path.is_file, map(Path, self.description.loaded.files))
        return [*loaded, *(Path(str(name)).expanduser() for name in named if name)]


@dataclass(frozen=True)
class Recipe:
    system: str
    members: tuple[Member, ...]
    vote_settings: dict[str, object]
    used: frozenset[str]
    """The keys of the settings that applied to it."""

    @classmethod
    def of(cls, system: str, settings: Settings) -> "Recipe":
        used: set[str] = set()

        def own(known: Mapping[str, options.Option], name: str, aliases: Sequence[str]) -> dict[str, object]:
            picked = {}
            for written in sorted(settings, key=lambda key: "." in key):  # a named system's setting wins
                owner, _, key = written.rpartition(".")
                if owner in aliases or (owner in ("", system) and key in known):
                    picked[key] = settings[written]
                    used.add(written)
            return options.converted(known, picked, name)

        found = [plugins.describe(name) for name in member_names(system)]
        members = tuple(Member(d, own(d.options, d.entry.name, _aliases(d.entry))) for d in found)
        vote_settings = own(VOTE_OPTIONS, system, ()) if members[1:] else {}
        recipe = cls(system, members, vote_settings, frozenset(used))
        if recipe.vote:
            recipe.vote.weight_of_each(len(members))  # a bad value should fail before anything trains
        return recipe

    @property
    def vote(self) -> VoteOptions | None:
        return options.fill(VoteOptions, self.vote_settings, self.system) if self.members[1:] else None

    def options(self) -> dict[str, object]:
        """Every option but the secret ones, as settings that give this recipe again."""
        return self._joined([member.options for member in self.members], asdict(self.vote or VoteOptions()))

    def settings(self) -> dict[str, object]:
        """The options that the user set."""
        return self._joined([m.without_secrets(m.settings) for m in self.members], self.vote_settings)

    def changes(self) -> dict[str, object]:
        """The options that differ from the defaults."""
        defaults = self._joined([member.defaults for member in self.members], asdict(VoteOptions()))
        return {key: value for key, value in self.options().items() if options.plain(value) != defaults[key]}

    def leaving_to_default(self, written: Iterable[str]) -> "Recipe":
        """Without those of these settings that only repeat a default, and so should follow it."""
        keys = {key.rpartition(".")[2] for key in written}

        def kept(settings: Settings, defaults: Settings) -> dict[str, object]:
            return {k: v for k, v in settings.items() if k not in keys or options.plain(v) != defaults[k]}

        members = tuple(replace(m, settings=kept(m.settings, m.defaults)) for m in self.members)
        return replace(self, members=members, vote_settings=kept(self.vote_settings, asdict(VoteOptions())))

    def _joined(self, of_members: Sequence[Settings], of_vote: Settings) -> dict[str, object]:
        if len(self.members) == 1:
            return dict(of_members[0])
        each = {
            f"{member.entry.name}.{key}": value
            for member, own in zip(self.members, of_members, strict=True)
            for key, value in own.items()
        }
        return each | dict(of_vote)

    def seeded(self, seed: int) -> list[tuple[Member, int]]:
        """The members with their seeds. Copies of one system share none, within a run or between runs."""
        names = [member.entry.name for member in self.members]
        return [
            (member, (seed * names.count(name) + names[:n].count(name)) % 2**31)
            for n, (member, name) in enumerate(zip(self.members, names, strict=True))
        ]

    @property
    def secret_keys(self) -> list[str]:
        return [key for member in self.members for key in member.secrets]

    def all_can(self, ability: str) -> bool:
        return all(getattr(member.entry, ability) for member in self.members)

    @property
    def files(self) -> list[Path]:
        return [file for member in self.members for file in member.files]


def member_names(system: str) -> list[str]:
    """A file's name may hold a plus sign."""
    if not isinstance(system, str):
        raise InputError(
            f"{system!r} is no name of a system. Save the class in a file, and give 'file.py:Class'."
        )
    file = file_of(system)
    is_one = file and file.is_file() and "+" not in system.rpartition(":")[2]
    return [system] if is_one else system.split("+")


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
            known |= dict.fromkeys(name for recipe in recipes for name in recipe.secret_keys)
            raise InputError(f"{', '.join(systems)}: {unknown('option', key, known)}")


def overridden(options: Settings, settings: Settings) -> dict[str, object]:
    """Stored options, less those that the settings replace however they name them, and the settings."""
    plain = {key for key in settings if "." not in key}
    return {key: value for key, value in options.items() if key.rpartition(".")[2] not in plain} | dict(
        settings
    )


def setting_text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool | None) else str(value)
