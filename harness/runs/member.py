"""One system with the values of its options, alone or in a vote."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from pickle import PicklingError

from harness.hashes import digest
from harness.runs import plugins, references
from harness.runs.tracing import Loaded
from scorer import InputError
from scorer.extensions import file_of
from systems import System, fingerprint, options
from systems.option_values import stored
from systems.registry import Entry


@dataclass(frozen=True)
class Member:
    name: str
    """In rows and settings."""
    description: plugins.Description
    preset: dict[str, object] = field(default_factory=dict, repr=False)
    """What its system file sets."""
    settings: dict[str, object] = field(default_factory=dict, repr=False)
    """What the user set on top of that."""

    @property
    def entry(self) -> Entry:
        return self.description.entry

    def create(self, seed: int, workspace: Path | None = None) -> System:
        return self.entry.create(self.preset | self.settings, seed, workspace)

    def as_preset(self, folder: Path) -> Member:
        """With its settings as defaults, and their paths counted from the folder of the file that gave them."""
        known = self.description.options
        homes = {key: "." for key, option in known.items() if option.resource == "home"}
        settings = {key: home for key, home in homes.items() if key not in self.preset} | self.settings
        for key, value in settings.items():
            if value and (kind := known[key].resource):
                path = references.placed(str(value), folder)
                if kind in ("file", "home") or path.exists():  # a model or a package may go by its name
                    settings[key] = references.portable(path).as_posix()
        return replace(self, preset=self.preset | settings, settings={})

    @property
    def defaults(self) -> dict[str, object]:
        return {key: option.default for key, option in self.description.options.items()} | self.preset

    @property
    def options(self) -> dict[str, object]:
        """All but the secret ones, so they may be stored and shown."""
        return self.without_secrets(self.defaults) | self.stored_settings

    @cached_property
    def stored_settings(self) -> dict[str, object]:
        try:
            return {key: stored(value) for key, value in self.without_secrets(self.settings).items()}
        except (PicklingError, TypeError, AttributeError) as error:
            raise InputError(
                f"{self.name}: each setting must be a value that pickle can send. {error}"
            ) from None

    @property
    def secrets(self) -> dict[str, object]:
        values, known = self.defaults | self.settings, self.description.options
        return {key: values[key] for key, option in known.items() if options.is_secret(key, option)}

    def without_secrets[T](self, values: Mapping[str, T]) -> dict[str, T]:
        secrets = self.secrets
        return {key: value for key, value in values.items() if key not in secrets}

    @property
    def predict_only(self) -> list[str]:
        return [key for key, option in self.description.options.items() if option.predict_only]

    @cached_property
    def hashes(self) -> dict[str, str]:
        """Of its code, as far as that is known before it runs, and of its pretrained files."""
        self.entry.require_extra()
        revisions = fingerprint.revisions_of(self.description.options, self.options)
        if program := self._program_files:
            revisions["program"] = fingerprint.of_files(program)
        return {"code": self.code_hash(self.description.loaded), **revisions}

    def code_hash(self, loaded: Loaded) -> str:
        if self.entry.is_builtin:
            return fingerprint.code_hash(self.entry.target.partition(":")[0])
        file = file_of(self.entry.target)
        homes = [Path.cwd(), file.resolve().parent] if file else [Path.cwd()]
        return digest([fingerprint.code_hash("systems.base"), loaded.code_hash(homes)])

    @property
    def _program_files(self) -> list[Path]:
        """What another program reads cannot be traced, so an adapter's options list it."""
        chosen = self.entry.options(self.preset | self.settings) if self.entry.is_outside else None
        try:
            return list(getattr(chosen, "files", ()))
        except InputError as error:
            raise InputError(f"{self.name}: {error}") from None

    @property
    def files(self) -> list[Path]:
        """Those that it is known to read before it runs."""
        named = fingerprint.resources(self.description.options, self.options).values()
        loaded = filter(Path.is_file, map(Path, self.description.loaded.files))
        return [*loaded, *(Path(name).expanduser() for name in named), *self._program_files]
