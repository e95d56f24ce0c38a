"""A system name with its settings, resolved: one system, or a vote among several."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from harness.runs import plugins, references
from harness.runs.member import Member
from harness.runs.references import SystemFile, canonical, member_names
from scorer import InputError
from scorer.extensions import file_of
from scorer.problems import unknown
from systems import options
from systems.option_values import plain
from systems.voting import VoteOptions

Settings = Mapping[str, object]
"""By `key` or `SYSTEM.key`."""

VOTE_OPTIONS = options.declared(VoteOptions)


@dataclass(frozen=True)
class Recipe:
    system: str
    """What gives it again."""
    name: str
    """That of its row, while nothing is set."""
    members: tuple[Member, ...] = ()
    answer_files: dict[int, Path] = field(default_factory=dict)
    """The predictions that take part beside the members, by their position in the vote."""
    system_files: tuple[Path, ...] = ()
    vote_preset: dict[str, object] = field(default_factory=dict)
    vote_settings: dict[str, object] = field(default_factory=dict)
    used: frozenset[str] = frozenset()
    """The keys of the settings that applied to it."""

    @classmethod
    def of(cls, system: str, settings: Settings) -> Recipe:
        return _together([_named(name) for name in member_names(system)]).with_settings(settings)

    @classmethod
    def of_lineup(cls, lineup: Iterable[Sequence[str]]) -> Recipe:
        return _together([_renamed(_named(system), name) for name, system in lineup])

    @property
    def lineup(self) -> list[tuple[str, str]]:
        """Each member's name and system. With `options`, they give this recipe again without its system files."""
        if self.answer_files:
            raise InputError(f"{self.system}: a file of predictions has no model. Name only systems.")
        return [(member.name, member.entry.name) for member in self.members]

    def with_settings(self, settings: Settings) -> Recipe:
        used: set[str] = set()

        def own(known: Mapping[str, options.Option], name: str, aliases: Sequence[str]) -> dict[str, object]:
            picked = {}
            for written in sorted(settings, key=lambda key: "." in key):  # a named system's setting wins
                owner, _, key = written.rpartition(".")
                spellings = {owner, canonical(owner)}
                if spellings & {*aliases} or (spellings & {"", self.system, self.name} and key in known):
                    picked[key] = settings[written]
                    used.add(written)
            return options.converted(known, picked, name)

        members = tuple(
            replace(m, settings=own(m.description.options, m.name, self._aliases(m))) for m in self.members
        )
        vote_settings = own(VOTE_OPTIONS, self.name, ()) if self._voters > 1 else {}
        recipe = replace(self, members=members, vote_settings=vote_settings, used=frozenset(used))
        if recipe.vote:
            recipe.vote.weight_of_each(self._voters)  # a bad value should fail before anything trains
        return recipe

    def _aliases(self, member: Member) -> list[str]:
        files = [path.as_posix() for path in self.system_files if path.stem == member.name]
        return [member.name, member.name.rpartition(":")[2], Path(member.name).name, *files]

    @property
    def _voters(self) -> int:
        return len(self.members) + len(self.answer_files)

    @property
    def vote(self) -> VoteOptions | None:
        chosen = self.vote_preset | self.vote_settings
        return options.fill(VoteOptions, chosen, self.name) if self._voters > 1 else None

    @property
    def _vote_defaults(self) -> dict[str, object]:
        return asdict(VoteOptions()) | self.vote_preset

    def options(self) -> dict[str, object]:
        """Every option but the secret ones, as settings that give this recipe again."""
        return self._joined([member.options for member in self.members], asdict(self.vote or VoteOptions()))

    def settings(self) -> dict[str, object]:
        """The options that the user set."""
        return self._joined([member.stored_settings for member in self.members], self.vote_settings)

    def changes(self) -> dict[str, object]:
        """The options that differ from the defaults."""
        return self.unlike_defaults(self.options())

    def unlike_defaults(self, values: Settings) -> dict[str, object]:
        """Those that say more than the defaults do. A default such as an enum's member would not survive as text."""
        defaults = self._joined([member.defaults for member in self.members], self._vote_defaults)
        return {key: own for key, own in values.items() if key not in defaults or plain(own) != defaults[key]}

    def leaving_to_default(self, written: Iterable[str]) -> Recipe:
        """Without those of these settings that only repeat a default, and so should follow it."""
        keys = {key.rpartition(".")[2] for key in written}

        def kept(settings: Settings, defaults: Settings) -> dict[str, object]:
            return {k: v for k, v in settings.items() if k not in keys or plain(v) != defaults[k]}

        members = tuple(replace(m, settings=kept(m.settings, m.defaults)) for m in self.members)
        return replace(self, members=members, vote_settings=kept(self.vote_settings, self._vote_defaults))

    def _joined(self, of_members: Sequence[Settings], of_vote: Settings) -> dict[str, object]:
        if self._voters == 1:
            return dict(*of_members)
        each = {
            f"{member.name}.{key}": value
            for member, own in zip(self.members, of_members, strict=True)
            for key, value in own.items()
        }
        return each | dict(of_vote)

    def seeded(self, seed: int) -> list[tuple[Member, int]]:
        """The members with their seeds. Copies of one system share none, within a run or between runs."""
        names = [member.name for member in self.members]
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
        of_members = (file for member in self.members for file in member.files)
        return [*self.system_files, *self.answer_files.values(), *of_members]


def _named(name: str) -> Recipe:
    """Of one name, without settings."""
    system = canonical(name)
    if file := references.system_file(name):
        return replace(_in_file(file), system=system)
    if not file_of(name) and (path := references.path_of(name)):
        return Recipe(system, system, answer_files={0: path})
    return Recipe(system, system, (Member(system, plugins.describe(name)),))


def _in_file(file: SystemFile) -> Recipe:
    try:
        recipe = _together([_named(name) for name in file.members]).with_settings(file.options)
        reject_unused(file.options, [recipe], "[options]")
    except InputError as error:
        raise type(error)(f"{file.path}: {error}") from None
    recipe = replace(recipe, members=tuple(member.as_preset(file.path.parent) for member in recipe.members))
    return replace(
        _renamed(recipe, file.name),
        system_files=(file.path, *recipe.system_files),
        vote_preset=recipe.vote_preset | recipe.vote_settings,
    )


def _renamed(recipe: Recipe, name: str) -> Recipe:
    members = recipe.members if recipe.vote else tuple(replace(m, name=name) for m in recipe.members)
    return replace(recipe, name=name, members=members)


def _together(parts: Sequence[Recipe]) -> Recipe:
    if len(parts) == 1:
        return parts[0]
    if inner := [part.name for part in parts if part.vote]:
        raise InputError(f"{inner[0]} is a vote, and cannot be a member of another. Name its members.")
    refuse_namesakes(parts)
    return Recipe(
        "+".join(part.system for part in parts),
        "+".join(part.name for part in parts),
        tuple(member for part in parts for member in part.members),
        {position: part.answer_files[0] for position, part in enumerate(parts) if part.answer_files},
        tuple(file for part in parts for file in part.system_files),
    )


def refuse_namesakes(recipes: Iterable[Recipe]) -> None:
    owners: dict[str, str] = {}
    for recipe in recipes:
        if (owner := owners.setdefault(recipe.name, recipe.system)) != recipe.system:
            raise InputError(
                f"{owner} and {recipe.system} are both called {recipe.name}. "
                'Give one a name of its own, with a line such as: name = "second"'
            )


def reject_unused(settings: Settings, recipes: Iterable[Recipe], place: str = "--set") -> None:
    recipes = list(recipes)
    for written in settings:
        if recipes and not any(written in recipe.used for recipe in recipes):
            owner, _, key = written.rpartition(".")
            systems = list(dict.fromkeys(recipe.name for recipe in recipes))
            owners = dict.fromkeys([*systems, *(m.name for recipe in recipes for m in recipe.members)])
            if owner and owner not in owners:
                raise InputError(f"{place} {written}: {unknown('system', owner, owners)}")
            known = dict.fromkeys(name.rpartition(".")[2] for recipe in recipes for name in recipe.options())
            known |= dict.fromkeys(name for recipe in recipes for name in recipe.secret_keys)
            raise InputError(f"{', '.join(systems)}: {unknown('option', key, known)}")


def overridden(options: Settings, settings: Settings) -> dict[str, object]:
    """Stored options, less those that the settings replace however they name them, and the settings."""
    plain = {key for key in settings if "." not in key}
    return {key: value for key, value in options.items() if key.rpartition(".")[2] not in plain} | dict(
        settings
    )
