"""Keeps a trained model in a folder, and loads it again."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from harness import atomic
from harness.comparing import listed
from harness.runs import models
from harness.runs.jobs import Job, checked_predictions, guarded
from harness.runs.plan import Run
from harness.runs.recipe import Recipe, Settings, overridden, reject_unused
from harness.tasks.corpus import Corpus
from harness.tasks.training import TrainingData
from scorer import Document, InputError
from systems import options, registry
from systems.text.tokeniser import tokenised
from systems.voting import VoteOptions, vote


def train(
    task: str | Path,
    system: str,
    out: str | Path,
    *,
    train_on: str | Sequence[str] | None = None,
    seed: int = 0,
    settings: Settings | None = None,
) -> Path:
    """Trains as for the test split, and writes a folder that holds all that `predict` needs."""
    out, recipe = Path(out), Recipe.of(system, settings or {})
    reject_unused(settings or {}, [recipe])
    held = {path.name for path in out.glob("*") if not re.fullmatch(r"system-\d+", path.name)}
    if out.is_file() or held - {models.MANIFEST} or (any(out.glob("*")) and not held):
        raise InputError(
            f"{out}: this holds more than a model, so it will not be replaced. Choose a new folder."
        )
    if unable := [member.entry.name for member in recipe.members if not models.can_save(member)]:
        raise InputError(f"{unable[0]} cannot be kept. Give it `save` and `load` methods.")
    run = Run(TrainingData(Corpus(task)), recipe, "test", seed, listed(train_on))
    with atomic.staged(out) as draft:
        hashes = []
        for number, (member, own_seed) in enumerate(recipe.seeded(seed)):
            job = Job(member, own_seed, run.data.documents(run.sources(member), "test", None), [])
            _member_folder(draft, number).mkdir(parents=True)
            with guarded():
                models.trained(member, job.seed, job.training, job.model_key)[0].save(
                    _member_folder(draft, number)
                )
            hashes.append(job.hashes | {"train_on": ",".join(run.sources(member))})
        found = run.corpus.task
        models.write_manifest(
            draft,
            system=system,
            options=recipe.options(),
            seed=seed,
            task=found.name,
            language=found.language,
            members=hashes,
        )
    return out


def _member_folder(model: Path, number: int) -> Path:
    return model / f"system-{number + 1}"


def load_model(
    model: str | Path, *, system: str | None = None, settings: Settings | None = None
) -> Callable[[Sequence[Document]], list[Document]]:
    """A function that annotates documents with a kept model."""
    manifest = models.read_manifest(Path(model))
    recorded, settings = manifest["system"], settings or {}
    if system is None and any(map(registry.file_of, recorded.split("+"))):
        raise InputError(
            f"{model} needs code from a file, which a model may not ask for. If you trust it, add --system {recorded}"
        )
    asked = Recipe.of(system or recorded, settings)
    reject_unused(settings, [asked])
    open_keys = {key for m in asked.members for key in options.names(m.options, "predict_only")}
    if fixed := [
        key for key in settings if key.rpartition(".")[2] not in (*open_keys, *options.names(VoteOptions))
    ]:
        raise InputError(f"--set {fixed[0]} takes effect in training. Train again with it.")
    # The machine that predicts need not be the one that trained.
    stored = {key: value for key, value in manifest["options"].items() if key.rpartition(".")[2] != "device"}
    recipe = Recipe.of(asked.system, overridden(stored, settings))
    loaded = [
        models.load(m, _member_folder(Path(model), n), seed)
        for n, (m, seed) in enumerate(recipe.seeded(manifest.get("seed", 0)))
    ]

    def annotate(documents: Sequence[Document]) -> list[Document]:
        ready = [
            tokenised(replace(d.without_gold(), language=str(manifest.get("language", "xx"))))
            for d in documents
        ]
        with guarded():
            answers = [checked_predictions(member, ready) for member in loaded]
        return vote(answers, recipe.vote) if recipe.vote else answers[0]

    return annotate
