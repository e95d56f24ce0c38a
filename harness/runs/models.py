"""Trained models: the folders that hold them, and the cache that saves slow systems from retraining."""

import json
import shutil
import time
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from harness import atomic
from harness.places import runs_folder
from harness.runs.recipe import Member
from harness.version import VERSION
from scorer import Document, InputError
from scorer.files import File
from systems import System
from systems.text.tokeniser import tokenised

FORMAT_VERSION = 1
MANIFEST = "relboard-model.json"


def write_manifest(folder: Path, **about: object) -> None:
    manifest = {"format_version": FORMAT_VERSION, "version": VERSION, **about}
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=1, default=str), encoding="utf-8")


def read_manifest(folder: Path) -> dict[str, Any]:
    path = folder / MANIFEST
    if not path.is_file():
        raise InputError(
            f"{folder}: this is not a model folder ({MANIFEST} is missing). Make one with `train`."
        )
    try:
        manifest: dict[str, Any] = json.loads(File.at(path).decode().text)
        version, _, _ = manifest["format_version"], manifest["system"].strip(), manifest["options"].keys()
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{path}: the file is damaged ({error!r}). Train the model again.") from None
    if version != FORMAT_VERSION:
        raise InputError(
            f"{folder}: this model has format {version}, and needs a newer relboard. Upgrade it."
        )
    return manifest


def load(member: Member, folder: Path, seed: int = 0) -> System:
    system = member.entry.create(member.settings, seed)
    try:
        system.load(folder)
    except InputError:
        raise
    except Exception as error:  # each library has its own way to say that a file is damaged
        raise InputError(f"{folder}: the model cannot be loaded ({error!r}). Train it again.") from error
    return system


def trained(member: Member, seed: int, documents: Sequence[Document], key: str) -> tuple[System, float]:
    """The system ready to predict, and how long its training took, whenever that was."""
    if not (member.entry.needs_download and can_save(member)):
        return _fit(member, seed, documents, None)
    from filelock import FileLock

    folder, workspace = runs_folder() / "models" / key, runs_folder() / "checkpoints" / key
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            system, seconds = _fit(member, seed, documents, workspace)
            with atomic.staged(folder) as draft:
                draft.mkdir()
                system.save(draft)
                write_manifest(
                    draft, system=member.entry.name, options=asdict(member.options), train_seconds=seconds
                )
            shutil.rmtree(workspace, ignore_errors=True)
            return system, seconds
    return load(member, folder, seed), read_manifest(folder)["train_seconds"]


def can_save(member: Member) -> bool:
    return member.entry.load().save is not System.save


def _fit(
    member: Member, seed: int, documents: Sequence[Document], workspace: Path | None
) -> tuple[System, float]:
    system = member.entry.create(member.settings, seed, workspace)
    ready = list(map(tokenised, documents))
    started = time.perf_counter()
    system.fit(ready)
    return system, time.perf_counter() - started + system.resumed_seconds
