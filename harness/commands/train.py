"""Keeps a trained model in a folder."""

import logging
from collections.abc import Sequence
from pathlib import Path

from harness.extraction.rows import are_lab_links
from harness.runs import kept
from harness.runs.job import Job
from harness.runs.plan import Run, protected_by
from harness.runs.recipe import Recipe, Settings, reject_unused
from harness.store import models
from harness.store.writing import Writer
from harness.tasks.corpus import Corpus
from harness.tasks.training import TrainingData
from scorer import InputError

log = logging.getLogger("relboard")


def train(
    task: str | Path,
    system: str,
    out: str | Path,
    *,
    train_on: str | Sequence[str] | None = None,
    seed: int = 0,
    settings: Settings | None = None,
) -> Path:
    """Trains as for the test split, and writes a folder that holds all that `predict` needs.

    Args:
        task: A task's name or file.
        system: A name, a vote such as `crf+word2vec`, a system file, or `file.py:Class`.
        out: A new folder, or that of a model to replace.
        train_on: Splits and other tasks. Each system has a default.
        seed: The random seed.
        settings: Options, by `key` or `SYSTEM.key`.

    Example:
        >>> train("sample", "crf", "model")
    """
    out, recipe = Path(out), Recipe.of(system, settings or {})
    reject_unused(settings or {}, [recipe])
    lineup = recipe.lineup
    if not models.is_replaceable(out):
        raise InputError(
            f"{out}: this holds more than a model, so it will not be replaced. Choose a new folder."
        )
    if unable := [member.name for member in recipe.members if not member.entry.can_save]:
        raise InputError(f"{unable[0]} cannot be kept. Give it `save` and `load` methods.")
    seed = int(seed)
    run = Run(TrainingData(Corpus(task)), recipe, "test", seed, train_on)
    if run.is_on_concepts and not recipe.all_can("concept_relations"):
        log.warning(
            "%s finds no relations between concepts, which %s asks for.", system, run.corpus.task.name
        )
    with Writer(protected_by([run])).folder(out) as draft:
        hashes = []
        for position, (member, own_seed) in enumerate(recipe.seeded(seed)):
            job = Job(member, own_seed, run.data.documents(run.sources(member), "test", None), [])
            kept.save(job, models.member_folder(draft, position))
            hashes.append(job.hashes | {"train_on": ",".join(run.sources(member))})
        models.write_manifest(
            draft,
            system=recipe.system,
            lineup=lineup,
            options=recipe.options(),
            seed=seed,
            task=run.corpus.task.name,
            language=run.corpus.task.language,
            given="entities" if all(scenario.given for scenario in run.corpus.task.scenarios) else "",
            lab_links=are_lab_links(run.corpus.pool),
            members=hashes,
        )
    return out
