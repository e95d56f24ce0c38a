"""The recipe that a kept model is applied by: what it stores, as far as it may choose, and what the user sets."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

from harness.runs.member import Member
from harness.runs.recipe import VOTE_OPTIONS, Recipe, Settings, overridden, reject_unused
from harness.runs.references import is_system_file, member_names
from scorer import InputError
from scorer.extensions import file_of
from systems import registry
from systems.option_values import stands_in_for

log = logging.getLogger("relboard")


def recipe_of(model: Path, manifest: dict[str, Any], system: str | None, settings: Settings) -> Recipe:
    recorded = manifest["system"]
    lineup = manifest.get("lineup") or [(name, name) for name in member_names(recorded)]
    if system is None and any(_runs_other_code(name) for _, name in lineup):
        raise InputError(
            f"{model} needs code from a file, which a model may not ask for. If you trust it, add --system {recorded}"
        )
    asked = (Recipe.of(system, {}) if system else Recipe.of_lineup(lineup)).with_settings(settings)
    if len(asked.lineup) != len(lineup):
        raise InputError(f"{model} is a model of {recorded}, and not of {system}. Check --system.")
    reject_unused(settings, [asked])
    open_keys = {*VOTE_OPTIONS, *asked.secret_keys, *(key for m in asked.members for key in m.predict_only)}
    open_keys |= {key for m in asked.members if m.entry.is_outside for key in m.options}
    open_keys |= {
        key.rpartition(".")[2] for key, value in manifest["options"].items() if stands_in_for(value)
    }
    if fixed := [key for key in settings if key.rpartition(".")[2] not in open_keys]:
        raise InputError(f"--set {fixed[0]} takes effect in training. Train again with it.")
    # The machine that predicts need not be the one that trained.
    stored = {key: value for key, value in manifest["options"].items() if key.rpartition(".")[2] != "device"}
    recipe = asked.with_settings(overridden(asked.unlike_defaults(stored), settings))
    _warn_of_other_values(model, manifest["options"], recipe)
    return replace(recipe, members=tuple(map(_with_consent, asked.members, recipe.members, strict=True)))


def _warn_of_other_values(model: Path, trained_with: Settings, recipe: Recipe) -> None:
    """It cannot refuse them, since an equal value may have another hash under other versions of its library."""
    given = recipe.options()
    for key, value in trained_with.items():
        if (kind := stands_in_for(value)) and given.get(key, value) != value:
            log.warning("%s: %s seems to differ from the %s that it was trained with.", model, key, kind)


def _with_consent(asked: Member, stored: Member) -> Member:
    """What an adapter runs, and where it sends texts, is for the user to say, whatever the model holds."""
    if not asked.entry.is_outside:
        return stored
    guarded = asked.entry.needs_consent or stored.settings
    harmless = {key: value for key, value in stored.settings.items() if key not in guarded}
    return replace(asked, settings=harmless | asked.settings)


def _runs_other_code(name: str) -> bool:
    entry = registry.BUILTIN.get(name)
    if entry:
        return entry.is_outside and not entry.needs_consent
    return bool(file_of(name)) or is_system_file(name)
