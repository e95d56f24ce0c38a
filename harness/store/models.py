"""A model's folder: a manifest that describes it, and a folder for each system in it."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from harness.store.writing import Writer
from harness.version import VERSION
from scorer import InputError
from scorer.files import File
from systems.registry import BUILTIN, PRESETS
from systems.storage import load_json

FORMAT_VERSION = 1
MANIFEST = "relboard-model.json"
_RETIRED_OPTIONS = ("average_epochs", "perturb_numbers")
"""Stored models name these options of the built-in systems, which only ever affected training."""


def member_folder(model: Path, position: int) -> Path:
    return model / f"system-{position + 1}"


def is_replaceable(folder: Path) -> bool:
    """Whether there is nothing at this place but, at most, a model."""
    names = {path.name for path in folder.glob("*")}
    others = {name for name in names if not re.fullmatch(r"system-\d+", name)}
    return not folder.is_file() and (not names or others == {MANIFEST})


def write_manifest(folder: Path, **about: object) -> None:
    manifest = {"format_version": FORMAT_VERSION, "version": VERSION, **about}
    Writer().text(folder / MANIFEST, json.dumps(manifest, indent=1, default=str))


def read_manifest(folder: Path) -> dict[str, Any]:
    path = folder / MANIFEST
    if not path.is_file():
        raise InputError(
            f"{folder}: this is not a model folder ({MANIFEST} is missing). Make one with `train`."
        )
    try:
        manifest: dict[str, Any] = json.loads(File.at(path).decode().text)
        version, _, _ = manifest["format_version"], manifest["system"].strip(), manifest["options"].keys()
        dict(manifest.get("lineup", ()))  # each member's name and system; earlier models have none
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{path}: the file is damaged ({error!r}). Train the model again.") from None
    if version != FORMAT_VERSION:
        raise InputError(
            f"{folder}: this model has format {version}, and needs a newer relboard. Upgrade it."
        )
    return manifest | {"options": _without_retired(manifest["system"], manifest["options"])}


def links_lab_results(folder: Path, manifest: dict[str, Any]) -> bool:
    """Earlier manifests do not say. There, a model does unless it learnt relations of several kinds."""
    if "lab_links" in manifest:
        return bool(manifest["lab_links"])
    with suppress(OSError, ValueError, LookupError, TypeError):
        return bool(load_json(member_folder(folder, 0) / "schema.json")["link"])
    return True


def _without_retired(system: str, options: dict[str, Any]) -> dict[str, Any]:
    def is_retired(key: str) -> bool:
        owner, _, name = key.rpartition(".")
        return name in _RETIRED_OPTIONS and (owner or system) in (*BUILTIN, *PRESETS)

    return {key: value for key, value in options.items() if not is_retired(key)}
