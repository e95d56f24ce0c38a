"""Finds the runs in a prediction file, a run folder, a zip, or a folder of teams."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from harness.tasks.corpus import Corpus
from harness.tasks.task import Scenario
from scorer import Document, InputError
from scorer.files import Tree, is_archive, is_clutter, readable_name
from scorer.formats import brat_files, catalogue
from scorer.problems import Reading

SPLIT_FOLDERS = ("test", "dev", "train", "holdout")
STEM = "scenario"


@dataclass(frozen=True)
class Part:
    """The files that answer one scenario in one run."""

    run: str
    split: str | None
    scenario: Scenario | None
    """The split and the scenario are known only where a folder names them."""
    folder: PurePosixPath
    files: Tree

    @property
    def is_in_split_folder(self) -> bool:
        """Within the path given, that is. A folder above it may be called `dev` for any reason."""
        return self.split in self.folder.parts

    def read(self, corpus: Corpus, expected: Sequence[Document] | None, *, quick: bool = False) -> Reading:
        assert corpus.output_format.read
        return corpus.output_format.read(self.files, expected, quick)


def is_lone_file(path: Path) -> bool:
    return path.is_file() and not is_archive(path)


def parts_of(
    corpus: Corpus, path: Path, tree: Tree, split: str | None, *, every_split: bool = False
) -> list[Part]:
    """Where folders name their split, only those of `split` count; else the first one there, or all."""
    tree = {inner: file for inner, file in tree.items() if is_lone_file(path) or not is_clutter(inner)}
    outer = (
        path.absolute().parent.parts if is_lone_file(path) else (*path.resolve().parent.parts, _name(path))
    )
    outer = tuple(map(readable_name, outer))
    ours = corpus.output_format
    _refuse_other_formats(path, tree, ours)
    by_folder = {scenario.folder: scenario for scenario in corpus.task.scenarios if scenario.folder}

    groups: dict[PurePosixPath, Tree] = defaultdict(dict)
    for inner, file in tree.items():
        if by_folder:
            if inner.stem == STEM and (*outer, *inner.parts)[-2] in by_folder:
                groups[inner.parent][inner] = file
        elif ours.name in ("pubtator", "jsonl") and inner.suffix.lower() in (".txt", *ours.suffixes):
            groups[inner][inner] = file
    if is_lone_file(path) or not groups:
        folders = {inner.parent for inner in tree if inner.suffix.lower() in brat_files.SUFFIXES}
        if not is_lone_file(path) and (not folders or (by_folder and len(folders) > 1)):
            example = f"test/run1/{next(iter(by_folder))}/{STEM}.ann" if by_folder else f"{ours.name} files"
            raise InputError(f"{path}: found no predictions here. Expected {example}.")
        scenario = by_folder.get((*outer, *next(iter(folders), PurePosixPath()).parts)[-1])
        run, named_split = _run_at(outer[:-1]) if scenario else (readable_name(path.stem), None)
        return [Part(run, named_split, scenario, PurePosixPath(), tree)]

    parts = []
    for folder, files in groups.items():
        whole = (*outer, *folder.parts)
        run, named_split = _run_at(whole[:-1])
        if not by_folder and not named_split:  # each file is a run
            run, named_split = _run_at((*whole[:-1], folder.stem))
            run = run if named_split else str(folder.with_suffix(""))
        parts.append(Part(run, named_split, by_folder.get(whole[-1]), folder, files))
    return _in_splits(parts, split, every_split, path)


def _refuse_other_formats(path: Path, tree: Tree, ours: catalogue.Format) -> None:
    for other in filter(None, (catalogue.by_suffix(inner.suffix) for inner in tree)):
        is_foreign = other is not ours and not ours.name.startswith(other.name)
        if is_foreign and (is_lone_file(path) or (other.name == "brat" and ours.name == "pubtator")):
            raise InputError(
                f"{path}: this is {other.name}, and the task takes {ours.name}. Use `convert` first."
            )


def _name(path: Path) -> str:
    return path.stem if is_archive(path) else path.resolve().name


def _run_at(folders: Sequence[str]) -> tuple[str, str | None]:
    if len(folders) > 2 and folders[-2] in SPLIT_FOLDERS:
        return f"{folders[-3]}/{folders[-1]}", folders[-2]
    return (folders[-1] if folders else "run"), None


def _in_splits(parts: list[Part], split: str | None, every_split: bool, path: Path) -> list[Part]:
    named = [part for part in parts if part.is_in_split_folder]
    if not named:
        return parts
    there = [name for name in SPLIT_FOLDERS if any(part.split == name for part in named)]
    if split and split not in there:
        raise InputError(f"{path}: there is no {split} folder, only {', '.join(there)}. Check --split.")
    wanted = [
        part for part in named if part.split in ([split] if split else there if every_split else there[:1])
    ]
    # Copies of a run in deeper folders, such as backups, are not runs.
    depth = min(len(part.folder.parts) for part in wanted)
    return [part for part in wanted if len(part.folder.parts) == depth]


def identify(corpus: Corpus, part: Part, split: str | None, scenario: int | None) -> tuple[str, Scenario]:
    """What a part answers: as the user or its folders say, or else by the documents that it holds."""
    split = split or (part.split if part.is_in_split_folder else None)
    chosen = corpus.task.scenario(scenario) if scenario is not None else part.scenario
    splits = [split] if split else [*["test"] * bool(corpus.task.sources("test")), "dev", "holdout", "train"]
    options = [(name, own) for name in splits for own in ([chosen] if chosen else corpus.scenarios(name))]
    if len(options) == 1:
        return options[0]

    def keys(documents: Sequence[Document]) -> set[str]:
        return {document.text if document.is_sentence else document.id for document in documents}

    texts = {inner: file for inner, file in part.files.items() if inner.suffix != ".ann"}
    is_collection = corpus.output_format.name == "brat-sentences" and len(texts) == 1
    held = keys((replace(part, files=texts) if is_collection else part).read(corpus, None).documents)

    def fit(option: tuple[str, Scenario]) -> tuple[int, bool, bool, int]:
        there = keys(corpus.documents(*option))
        return (
            len(held & there),
            option[0] == part.split,
            corpus.has_gold(option[0]),
            -len(there) if held & there else 0,
        )

    return max(options, key=fit)
