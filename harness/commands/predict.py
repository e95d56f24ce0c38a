"""Applies a kept model to one's own texts."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from harness.runs import kept
from harness.runs.member import Member
from harness.runs.recipe import VOTE_OPTIONS, Recipe, Settings, overridden, reject_unused
from harness.runs.references import is_system_file, member_names
from harness.store import models
from harness.store.exports import write_documents
from harness.store.protection import Protected
from harness.store.writing import Writer
from scorer import Document, InputError
from scorer.documents import Given
from scorer.extensions import file_of, files_of
from scorer.formats import catalogue
from scorer.formats.texts import read_texts
from systems import registry
from systems.text.tokeniser import tokenised
from systems.voting import vote

_CHARACTERS_AT_ONCE = 200_000


def predict(
    model: str | Path,
    inputs: str | Path | Sequence[str | Path],
    out: str | Path | None = None,
    *,
    from_format: str | None = None,
    to: str | None = None,
    system: str | None = None,
    settings: Settings | None = None,
    force: bool = False,
) -> None:
    """Annotates texts, a few at a time.

    Args:
        model: A folder that `train` wrote.
        inputs: Files, folders, zips, or `-` for standard input.
        out: A file, a folder or a zip. By default, JSON Lines go to standard output.
        from_format: The inputs' format, where their endings do not tell it.
        to: The output's format, where its ending does not tell it.
        system: A system file or `file.py:Class`, for a model of your own system.
        settings: Options that need no retraining, such as a threshold.
        force: In a folder, replace texts and annotations that have other content.

    Example:
        >>> predict("model", "notes", "results.csv")
    """
    paths = [Path(path) for path in ([inputs] if isinstance(inputs, str | Path) else inputs)]
    target = None if out is None or out == "-" else Path(out)
    format = catalogue.for_output(target, to)
    documents = read_texts(paths, from_format)
    manifest = models.read_manifest(Path(model))
    recipe = _recipe_of(Path(model), manifest, system, settings or {})
    sources = [Path("/dev/stdin") if str(path) == "-" else path for path in paths]
    writer = Writer(Protected([*sources, Path(model), *recipe.files, *files_of(from_format, to)]), force)
    if target:
        writer.check(target)
    annotate = _annotator(Path(model), manifest, recipe)
    write_documents(
        writer, (answer for batch in _batches(documents) for answer in annotate(batch)), target, format
    )


def load_model(
    model: str | Path, *, system: str | None = None, settings: Settings | None = None
) -> kept.Annotator:
    """A function that annotates documents with a kept model. The arguments are those of `predict`.

    Example:
        >>> (answer,) = load_model("model")([Document("1", "Urea 38 mg/dl.")])
        >>> answer.links()
    """
    manifest = models.read_manifest(Path(model))
    return _annotator(Path(model), manifest, _recipe_of(Path(model), manifest, system, settings or {}))


def _recipe_of(model: Path, manifest: dict[str, Any], system: str | None, settings: Settings) -> Recipe:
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
    if fixed := [key for key in settings if key.rpartition(".")[2] not in open_keys]:
        raise InputError(f"--set {fixed[0]} takes effect in training. Train again with it.")
    # The machine that predicts need not be the one that trained.
    stored = {key: value for key, value in manifest["options"].items() if key.rpartition(".")[2] != "device"}
    recipe = asked.with_settings(overridden(stored, settings))
    return replace(recipe, members=tuple(map(_with_consent, asked.members, recipe.members)))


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


def _annotator(model: Path, manifest: dict[str, Any], recipe: Recipe) -> kept.Annotator:
    members = [
        kept.annotator(member, models.member_folder(model, position), seed)
        for position, (member, seed) in enumerate(recipe.seeded(manifest.get("seed", 0)))
    ]
    language, voting = str(manifest.get("language", "xx")), recipe.vote

    def annotate(documents: Sequence[Document]) -> list[Document]:
        ready = [tokenised(_as_input(d, manifest.get("given", "")).in_language(language)) for d in documents]
        answers = [member(ready) for member in members]
        return vote(answers, voting) if voting else answers[0]

    return annotate


def _as_input(document: Document, given: Given) -> Document:
    """Where the task always supplies the entities, those of the input are the system's to use."""
    return document.without_gold(given if document.entities else "")


def _batches(documents: Iterable[Document]) -> Iterator[list[Document]]:
    batch: list[Document] = []
    size = 0
    for document in documents:
        batch.append(document)
        if (size := size + len(document.text) + 100) >= _CHARACTERS_AT_ONCE:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
