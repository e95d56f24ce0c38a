"""Keeps a trained model in a folder, and applies it to one's own texts."""

import logging
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from harness import atomic
from harness.comparing import listed
from harness.converting import format_for, refuse_overwriting, write_documents
from harness.runs import models
from harness.runs.jobs import Job, checked_predictions, guarded
from harness.runs.plan import Run
from harness.runs.recipe import Recipe, Settings, overridden, reject_unused
from harness.tasks.corpus import Corpus
from harness.tasks.training import TrainingData
from scorer import Document, InputError
from scorer.files import MAX_FILE_BYTES, File, Tree, open_tree
from scorer.formats import catalogue, standoff
from scorer.problems import some
from systems import options, registry
from systems.text.tokeniser import tokenised
from systems.voting import VoteOptions, vote

log = logging.getLogger("relboard")
_CHARACTERS_AT_ONCE = 200_000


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
        for number, member in enumerate(recipe.members):
            job = Job(member, seed, run.data.documents(run.sources(member), "test", None), [])
            _member_folder(draft, number).mkdir(parents=True)
            with guarded():
                models.trained(member, seed, job.training, job.model_key)[0].save(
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
        models.load(m, _member_folder(Path(model), n), manifest.get("seed", 0))
        for n, m in enumerate(recipe.members)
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


def predict(
    model: str | Path,
    inputs: str | Path | Sequence[str | Path],
    out: str | Path | None = None,
    *,
    from_format: str | None = None,
    to: str | None = None,
    system: str | None = None,
    settings: Settings | None = None,
) -> None:
    """Annotates files, folders or standard input (`-`), a few documents at a time."""
    paths = [Path(path) for path in ([inputs] if isinstance(inputs, str | Path) else inputs)]
    target = None if out in (None, "-") else Path(out or "")
    format = format_for(target, to)
    if target:
        refuse_overwriting(target, paths, format)
    trees = [_standard_input() if str(path) == "-" else open_tree(path) for path in paths]
    annotate = load_model(model, system=system, settings=settings)
    documents = _documents(list(zip(paths, trees, strict=True)), from_format)
    answers = (answer for batch in _batches(documents) for answer in annotate(batch))
    write_documents(
        _sparing_annotations(answers, target) if target and format.name == "brat" else answers, target, format
    )


def _sparing_annotations(answers: Iterable[Document], out: Path) -> Iterator[Document]:
    """Predictions never replace other annotations, which may have been made by hand."""
    for answer in answers:
        path = out.with_suffix(".ann") if out.suffix in (".txt", ".ann") else out / f"{answer.id}.ann"
        if path.is_file() and path.read_bytes() not in (b"", "".join(standoff.lines_of([answer])).encode()):
            raise InputError(
                f"{path}: this holds other annotations. Move them away, or choose another --out."
            )
        yield answer


def _standard_input() -> Tree:
    data = sys.stdin.buffer.read(MAX_FILE_BYTES + 1)
    if len(data) > MAX_FILE_BYTES:
        raise InputError(f"standard input is over the limit of {MAX_FILE_BYTES >> 20} MiB. Split it.")
    return {PurePosixPath("stdin.txt"): File("standard input", lambda: data)}


def _documents(inputs: Sequence[tuple[Path, Tree]], from_format: str | None) -> Iterator[Document]:
    taken: set[str] = set()
    for path, tree in inputs:
        suffixes = (".txt", ".pubtator", ".jsonl", ".xmi", ".xml")
        names = [
            name for name in tree if name.suffix.lower() in suffixes or (len(tree) == 1 and not path.is_dir())
        ]
        if not names:
            raise InputError(f"{path}: found no texts. Expected files that end in {', '.join(suffixes)}.")
        if others := [
            str(name) for name in tree if name.suffix.lower() not in (*suffixes, ".ann") and len(tree) > 1
        ]:
            log.warning("%s: passed over %s, for their endings.", path, some(others))
        for name in names:
            one = {name: tree[name]}
            format = catalogue.named(from_format) if from_format else catalogue.detect(one)
            if format.read is None or format.name == "brat":  # only the text is wanted
                one = (
                    {name.with_suffix(".txt"): File.at(path.with_suffix(".txt"))}
                    if name.suffix == ".ann"
                    else one
                )
                format = catalogue.FORMATS["text"]
            assert format.read
            for document in format.read(one, None, False).usable():
                id, copy = document.id, 1
                while id in taken:  # two inputs may both hold a notes.txt
                    copy += 1
                    id = f"{document.id}-{copy}"
                taken.add(id)
                yield replace(document, id=id)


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
