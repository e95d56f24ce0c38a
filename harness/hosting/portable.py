"""A task as a folder that works anywhere: a task file, documents and the task's own code.

The documents are written anew, so nothing goes along that merely lay among the corpus's files.
"""

import io
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import tomlkit

from harness.hashes import gold_hash
from harness.tasks.corpus import Corpus
from harness.tasks.task import builtin_names
from harness.tasks.task_file import TaskFile
from scorer import Document, InputError
from scorer.extensions import file_of
from scorer.files import File, tree_of, unzipped
from scorer.formats import Format, catalogue, tokens
from scorer.formats.base import Output
from scorer.formats.builtin import BratSentences
from scorer.metrics.plugin import with_neighbours

Files = dict[str, bytes]
"""By their paths in a folder or zip."""

_KEPT_KEYS = ("credit", "language", "given", "symmetric", "match", "average")


def files_of(pieces: Output) -> Files:
    return {str(name): file.read() for name, file in tree_of(pieces).items()}


def under(folder: str, files: Files) -> Files:
    return {f"{folder}/{name}": content for name, content in files.items()}


def zipped(files: Files) -> bytes:
    """With no time in it, so that equal files give an equal zip."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


@dataclass(frozen=True)
class Collection:
    """The documents of one split, for some of the scenarios."""

    split: str
    documents: Sequence[Document]
    scenarios: Sequence[int | None] = ()
    """By number. None are named where it serves all."""

    @property
    def name(self) -> str:
        return f"{self.split}-scenario{self.scenarios[0]}" if self.scenarios else self.split


@dataclass(frozen=True)
class Portable:
    format: Format
    files: Files
    paths: Mapping[str, str]
    """The file or folder of each collection, by its name."""


def portable(corpus: Corpus, collections: Sequence[Collection]) -> Portable:
    """In the corpus's format if that gives all of the documents back, and else in JSON Lines."""
    for format in (corpus.format, catalogue.JSON_LINES):
        if not format.can_write or format.is_binary:
            continue
        try:
            return _Packer(corpus, format).packed(collections)
        except InputError as error:
            cause = error
    raise InputError(f"{corpus.task.name} cannot be written out unchanged. {cause}")


@dataclass
class _Packer:
    corpus: Corpus
    format: Format
    files: Files = field(default_factory=dict)
    code_folders: dict[Path, str] = field(default_factory=dict)

    def packed(self, collections: Sequence[Collection]) -> Portable:
        keys, scenarios, paths = self._keys(), self._scenarios(), {}
        for collection in collections:
            table = self._split(collection)
            paths[collection.name] = table["path"]
            for holder in [scenarios[number] for number in collection.scenarios] or [keys]:
                holder[collection.split] = table if len(table) > 1 else table["path"]
        if scenarios:
            keys["scenario"] = list(scenarios.values())
        return Portable(self.format, {"task.toml": tomlkit.dumps(keys).encode()} | self.files, paths)

    def _keys(self) -> dict[str, Any]:
        """All that the task left to be told from its files is spelled out, as the files may now be others."""
        corpus, task, declared = self.corpus, self.corpus.task, self.corpus.task.declared
        own_format = declared.format or corpus.format.name
        taken = declared.submission_format or (
            own_format if corpus.format.can_write else corpus.output_format.name
        )
        written = own_format if self.format is corpus.format else self.format.name
        keys = {
            "name": task.name,
            "title": task.title,
            **{key: own for key in _KEPT_KEYS if (own := asdict(declared)[key]) != getattr(TaskFile, key)},
            "max_runs": 1,  # a row of the leaderboard is one run
            "format": self._carried(written),
            "submission_format": self._carried(taken) if taken != written else None,
            "metric": self._carried(declared.metric or corpus.metric.name),
            "layout": self._carried(declared.layout),
            "train_on_dev": declared.train_on_dev or corpus.is_folded,  # a fold was part of the training set
            "related": [name for name in declared.related if name in builtin_names()],
        }
        return {key: value for key, value in keys.items() if value}

    def _scenarios(self) -> dict[int | None, dict[str, Any]]:
        tables: dict[int | None, dict[str, Any]] = {}
        for own in self.corpus.task.scenarios if self.corpus.task.declared.scenario else ():
            keys = {"title": own.title, "folder": own.folder, "subtasks": own.subtasks, "given": own.given}
            keys["metric"] = self._carried(own.metric)
            tables[own.number] = {key: value for key, value in keys.items() if value}
        return tables

    def _carried(self, reference: str | None) -> str:
        """Takes along the code of a reference such as `reader.py:Spert`, and says where it then is."""
        if not reference or not (relative := file_of(reference.replace("\\", "/"))):
            return reference or ""
        file = (self.corpus.task.file.parent / relative).resolve()
        folder = self.code_folders.setdefault(file.parent, f"code{len(self.code_folders) or ''}")
        for own in with_neighbours(file):
            self.files[f"{folder}/{own.relative_to(file.parent).as_posix()}"] = own.read_bytes()
        return f"{folder}/{file.name}:{reference.rpartition(':')[2]}"

    def _split(self, collection: Collection) -> dict[str, Any]:
        name, documents = collection.name, collection.documents
        files = files_of(self.format.write(documents, name))
        read_back = self.format.read(tree_of(files.items())).with_texts(name)
        self._refuse_changes(name, documents, read_back)
        is_one_file = len(files) == 1 and not self.format.is_folder
        self.files |= files if is_one_file else under(name, files)

        table: dict[str, Any] = {"path": next(iter(files)) if is_one_file else name}
        if token_files := _token_files(documents, read_back):
            table["tokens"] = f"{name}-tokens.zip"
            self.files[table["tokens"]] = token_files
        if all(document.silver is not None for document in documents):
            table["agreement"] = f"{name}.scr"
            self.files[table["agreement"]] = "".join(f"{d.silver}\n" for d in documents).encode()
        if (
            collection.split == "train"
            and self.corpus.task.sources("train")[0].whole
            and not self.corpus.is_folded
        ):
            table["whole"] = True
        return table

    def _refuse_changes(self, name: str, documents: Sequence[Document], read_back: list[Document]) -> None:
        if len(read_back) != len(documents):
            raise InputError(f"{name}: {self.format.name} loses documents.")
        # Such answers are matched by their sentences, so these may get other numbers.
        needs_ids = not isinstance(self.corpus.output_format, BratSentences)
        by_id = {document.id: document for document in read_back}
        for meant, in_its_place in zip(documents, read_back, strict=True):
            found = by_id.get(meant.id) if needs_ids else replace(in_its_place, id=meant.id)
            if not found or (gold_hash([found]), found.roles) != (gold_hash([meant]), meant.roles):
                raise InputError(f"{name}: {self.format.name} changes document {meant.id}.")


def _token_files(documents: Sequence[Document], read_back: list[Document]) -> bytes | None:
    """A zip of the tokens and sentences that the format has lost, if token files can bring them back."""
    files = {}
    for meant, found in zip(documents, read_back, strict=True):
        if meant.sentences and meant.sentences != found.sentences and meant.text == found.text:
            rows = (
                f"{sentence}-{token}\t{start}-{end}\t{' '.join(meant.text[start:end].split())}\n"
                for sentence, spans in enumerate(meant.sentences, 1)
                for token, (start, end) in enumerate(spans, 1)
            )
            files[f"{found.id}.tsv"] = "".join(rows).encode()
    archive = zipped(files)
    try:
        tokens.read(unzipped(File("tokens", partial(bytes, archive))), read_back).usable()
    except InputError:  # relboard's own tokens then serve
        return None
    return archive if files else None
