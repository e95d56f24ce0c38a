"""A user's system is never imported here. It is asked about, and run, in fresh processes."""

import importlib.util
import os
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path

from harness.hashes import digest
from harness.runs import tracing
from harness.runs.process import Process
from harness.runs.tracing import Loaded
from scorer.extensions import file_of
from systems import options, registry
from systems.base import SystemFailure
from systems.registry import Entry


@dataclass(frozen=True)
class Description:
    entry: Entry
    options: Mapping[str, options.Option]
    loaded: Loaded = field(default_factory=Loaded)
    """What importing a plug-in loads."""


_descriptions: dict[str, Description] = {}


def describe(name: str) -> Description:
    entry = registry.locate(name)
    if entry.is_builtin:
        return _describe_here(name)
    file = file_of(entry.target)
    key = digest([entry.name, entry.target, file and file.resolve(), Path.cwd(), sys.path, dict(os.environ)])
    if key not in _descriptions or not _descriptions[key].loaded.is_current():
        try:
            with process_for(entry, _describe_here) as ask:
                _descriptions[key] = ask(name)
        except SystemFailure as error:
            raise registry.BrokenPlugin(f"{name}: importing it failed. {error}") from None
    return _descriptions[key]


def _describe_here(name: str) -> Description:
    entry = registry.find(name)
    return Description(entry, options.declared(entry.options_class()), tracing.loaded())


def process_for[**P, T](entry: Entry, function: Callable[P, T], threads: int | None = None) -> Process[P, T]:
    return Process(function, None if entry.is_builtin else partial(_prepare, entry.target), threads)


def call[**P, T](entry: Entry, function: Callable[P, T], *arguments: P.args, **keywords: P.kwargs) -> T:
    """Calls a function that runs a system: here if that is one of ours, and else in a fresh process."""
    if entry.is_builtin:
        return function(*arguments, **keywords)
    with process_for(entry, function) as process:
        return process(*arguments, **keywords)


def _prepare(target: str) -> None:
    if file := file_of(target):
        folders = list(dict.fromkeys(map(str, (file.resolve().parent, registry.import_root(file.resolve())))))
        sys.path += folders
        sys.meta_path.insert(sys.meta_path.index(PathFinder), _Neighbours(folders))
        tracing.start([file.resolve()])
    else:
        spec = importlib.util.find_spec(target.partition(":")[0].partition(".")[0])
        places = [*(spec.submodule_search_locations or ()), spec.origin] if spec else []
        tracing.start([Path(place) for place in places if place])


@dataclass(frozen=True)
class _Neighbours:
    """A module beside the system's file, or beside its package, comes before any namesake but a library."""

    folders: list[str]

    def find_spec(self, name: str, package_path: object, target: object = None) -> ModuleSpec | None:
        near = None if package_path else PathFinder.find_spec(name, self.folders)
        if near is None:
            return None
        usual = PathFinder.find_spec(name)
        if usual and usual.origin and (tracing.is_library(Path(usual.origin)) or not near.origin):
            return None
        return near
