"""Systems by name. What each can do is known without importing it."""

import hashlib
import importlib
import importlib.util
import sys
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from scorer.extensions import class_in, file_of
from scorer.problems import InputError, unknown
from systems import options
from systems.base import System
from systems.extras import NEURAL, WORD2VEC, Extra

ENTRY_POINTS = "relboard.systems"
_DECLARABLE = (
    "entities",
    "relations",
    "typed_relations",
    "concept_relations",
    "takes_targets",
    "needs_download",
    "repeatable",
    "train_on",
)


class BrokenPlugin(InputError):
    """A plug-in that exists but crashes on import."""


@dataclass(frozen=True)
class Entry:
    name: str
    target: str
    """`module:Class` or `path/to/file.py:Class`."""
    summary: str = ""
    entities: bool = True
    """It finds entities of any label, and not just the two ends of a link."""
    relations: bool = True
    typed_relations: bool = True
    concept_relations: bool = False
    """A user's system is taken to find them, unless it says otherwise."""
    takes_targets: bool = False
    needs_download: bool = False
    repeatable: bool = True
    """The same seed gives the same predictions on any machine."""
    train_on: tuple[str, ...] = ("train",)
    """Splits that a task lacks are passed over. `related` is the tasks that it names as such, and other
    tasks count only for a task among them."""
    options_target: str | None = None
    """Where the options live, if the system's own module is slow to import."""
    can_save: bool = True
    is_outside: bool = False
    """Its options say what to run, so it has no defaults, and no record or model may choose them unasked."""
    needs_consent: tuple[str, ...] = ()
    """Of such a system, the only options that a model may not choose: they send texts away or run code."""
    extra: Extra | None = None

    @property
    def is_builtin(self) -> bool:
        return self.name in BUILTIN

    @property
    def is_costly(self) -> bool:
        """A run takes long, or asks a server that may charge for it."""
        return self.needs_download or (self.is_outside and not self.repeatable)

    def load(self) -> type[System]:
        if self.extra and not self.extra.is_for_training:
            self.require_extra()
        cls = _import(self.target)
        if not (isinstance(cls, type) and issubclass(cls, System)):
            raise InputError(f"{self.target} is not a system. Make it a subclass of systems.System.")
        return cls

    def require_extra(self) -> None:
        if self.extra:
            self.extra.require(self.name)

    def options_class(self) -> type[Any]:
        cls: type[Any] = _import(self.options_target) if self.options_target else self.load().Options
        return cls

    def options(self, settings: Mapping[str, object]) -> Any:
        return options.fill(self.options_class(), settings, self.name)

    def create(self, settings: Mapping[str, object], seed: int = 0, workspace: Path | None = None) -> System:
        return self.load()(self.options(settings), seed, workspace)


def _neural(name: str, cls: str, summary: str, **more: Any) -> Entry:
    where = f"systems.neural.options:{cls}Options"
    target = f"systems.{cls.lower()}:{cls}"
    return Entry(
        name,
        target,
        summary,
        needs_download=True,
        repeatable=False,
        options_target=where,
        extra=NEURAL,
        **more,
    )


_JOINT_DATA = ("silver", "train", "dev", "related")
BUILTIN = {
    entry.name: entry
    for entry in (
        Entry(
            "dictionary",
            "systems.dictionary:Dictionary",
            "The organisers' look-up baselines",
            concept_relations=True,
        ),
        Entry(
            "word2vec",
            "systems.word2vec:Word2Vec",
            "ExSim: the nearest training entity",
            typed_relations=False,
            extra=WORD2VEC,
        ),
        Entry("crf", "systems.crf:Crf", "A CRF tagger and a linear pair classifier", concept_relations=True),
        _neural("mbert", "Mbert", "The organisers' tagger and pair classifier"),
        _neural(
            "marker",
            "Marker",
            "Simple Ideas: tag the targets, mark one, tag its sources",
            entities=False,
            typed_relations=False,
            takes_targets=True,
        ),
        _neural(
            "joint",
            "Joint",
            "One encoder pass for entities and relations",
            train_on=_JOINT_DATA,
            concept_relations=True,
        ),
        Entry(
            "command",
            "systems.outside.command:Command",
            "A program in any language",
            concept_relations=True,
            is_outside=True,
        ),
        Entry(
            "spacy",
            "systems.outside.spacy_pipeline:SpacyPipeline",
            "A spaCy pipeline of yours",
            needs_consent=("code",),
            concept_relations=True,
            is_outside=True,
        ),
        Entry(
            "llm",
            "systems.outside.llm:Llm",
            "A language model on a server that you name",
            needs_consent=("base_url",),
            concept_relations=True,
            repeatable=False,
            is_outside=True,
        ),
    )
}
PRESETS = {file.stem: file for file in sorted(Path(__file__).with_name("presets").glob("*.toml"))}
"""The system files that come with relboard."""


def installed() -> dict[str, str]:
    """The targets that other packages offer, by name."""
    from importlib.metadata import entry_points

    offered = entry_points(group=ENTRY_POINTS)
    return {point.name: point.value for point in offered if point.name not in (*BUILTIN, *PRESETS)}


def names() -> list[str]:
    return [*BUILTIN, *PRESETS, *installed()]


def locate(name: str) -> Entry:
    """Where a system is. It imports nothing, so a plug-in's entry has only its name and its target."""
    if name in BUILTIN:
        return BUILTIN[name]
    if file_of(name):
        return Entry(name, name, concept_relations=True)
    if name.endswith(".py"):
        raise InputError(f"{name}: name the class too, as in {name}:MySystem.")
    if name not in installed():
        raise InputError(
            f"{unknown('system', name, names())} Or give a .toml file, path/to/file.py:Class, or predictions."
        )
    return Entry(name, installed()[name], concept_relations=True)


def find(name: str) -> Entry:
    """A system and what it can do. A plug-in says that in class attributes, so this imports it."""
    entry = locate(name)
    if entry.is_builtin:
        return entry
    cls = entry.load()
    stated: dict[str, Any] = {key: getattr(cls, key, None) for key in _DECLARABLE}
    if isinstance(sources := stated["train_on"], str | list):
        stated["train_on"] = tuple(
            map(str.strip, sources.split(",") if isinstance(sources, str) else sources)
        )
    valid = {key: value for key, value in stated.items() if type(value) is type(getattr(entry, key))}
    return replace(entry, **valid, can_save=cls.save is not System.save)


@cache  # the system may change the working folder, and its path with it
def _import(target: str) -> Any:
    module_name, _, attribute = target.rpartition(":")
    if not (path := file_of(target)):
        module = _import_module(module_name)
    elif path.is_file():
        module = _import_file(path.resolve())
    else:
        raise InputError(f"{path}: there is no such file.")
    return class_in(module, attribute, module_name)


def _import_module(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except Exception as error:
        raise BrokenPlugin(f"{name}: importing it failed. {type(error).__name__}: {error}") from error


def import_root(file: Path) -> Path:
    """The folder around the file's outermost package, or the file's own folder."""
    return next((folder for folder in file.parents if not (folder / "__init__.py").is_file()), file.parent)


def _import_file(path: Path) -> Any:
    # The models of earlier versions may hold pickles that know the file by this name.
    alias = f"relboard_plugin_{hashlib.sha256(bytes(path) + path.read_bytes()).hexdigest()[:12]}"
    in_package = ".".join(path.relative_to(import_root(path)).with_suffix("").parts)
    try:
        # Under its own name where that leads to it, so that its neighbours and its workers find it.
        if name := next((name for name in (in_package, path.stem) if _leads_to(name, path)), None):
            sys.modules[alias] = importlib.import_module(name)
        else:
            spec = importlib.util.spec_from_file_location(alias, path)
            assert spec and spec.loader
            sys.modules[alias] = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(sys.modules[alias])
    except (Exception, SystemExit) as error:
        raise BrokenPlugin(f"{path}: importing it failed. {type(error).__name__}: {error}") from error
    return sys.modules[alias]


def _leads_to(name: str, path: Path) -> bool:
    try:
        found = importlib.util.find_spec(name)
    except ImportError, ValueError:
        return False
    return found is not None and found.origin == str(path)
