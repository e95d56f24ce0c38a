"""A program in any language, which exchanges files with relboard."""

import logging
import os
import re
import shlex
import shutil
import signal
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

from scorer import Document, InputError
from scorer.extensions import files_of
from scorer.files import open_tree, tree_of
from scorer.formats import Format, catalogue
from scorer.formats.matching import free_id
from systems.base import System, SystemFailure
from systems.options import option

log = logging.getLogger("relboard")
_PLACEHOLDER = re.compile(r"\{(input|output|train|model|seed)\}")
_SHELL_WORD = re.compile(r"""[^\s<>|&;()'"]+""")
_REQUIRED = {"predict": ("{input}", "{output}"), "train": ("{train}", "{model}")}
_LINES_SHOWN = 20
_BYTES_READ = 4000


@dataclass(frozen=True)
class CommandOptions:
    predict: str = option("", "A command line with {input} and {output}; it may use {model} and {seed}")
    train: str = option("", "A command line with {train} and the folder {model}; it may use {seed}")
    format: str = option("jsonl", "That of the files: jsonl, pubtator, brat, brat-sentences or file.py:Class")
    depends: Sequence[str] = option(
        (), "Further files or folders that the program reads, with commas between"
    )
    folder: str = option(".", "Where the program runs; a system file's own folder", resource="home")
    timeout: float | None = option(None, "Seconds that each call may take", least=0.001)

    @property
    def home(self) -> Path:
        if not (folder := Path(self.folder).expanduser()).is_dir():
            raise InputError(f"folder={self.folder}: there is no such folder.")
        return folder

    def arguments(self, step: str) -> list[str]:
        """Those of `predict` or `train`, with the placeholders still in them."""
        line, required = getattr(self, step), _REQUIRED[step]
        if not all(placeholder in line for placeholder in required):
            raise InputError(
                f"the option {step} must be a command line with {' and '.join(required)}. "
                f'For example: {step} = "node tag.js {" ".join(required)}"'
            )
        if re.search(r"\w[\b\f\r\t]\w|\xa0", line):  # TOML reads the \t of "tools\tag.js" as a tab
            raise InputError(f"{step} = {line!r}: write paths with /, and plain spaces between the words.")
        words = shlex.shlex(line, posix=True)
        words.whitespace_split, words.commenters, words.escape = True, "", ""  # Windows paths keep their \
        try:
            arguments = list(words)
        except ValueError:
            raise InputError(f"{step} = {line}: a quote is not closed. Close it.") from None
        return [self._existing(word) or word for word in arguments]

    def _existing(self, word: str) -> str | None:
        """The word as a path, if there is such a file or folder."""
        spellings = word, re.sub(r"(?<=.)\\(?=.)", "/", word)
        return next((own for own in spellings if own and os.path.exists(self.home / own)), None)  # noqa: PTH110

    @property
    def files(self) -> list[Path]:
        """Those that the command lines name, as in `tag.js` or `--rules=rules.json`, and `depends`."""
        lines = self.arguments("predict") + (self.arguments("train") if self.train else [])
        words = list(_with_shell_words(lines))
        pieces = dict.fromkeys(piece for word in words for piece in (word, word.partition("=")[2]))
        named = [self.home / name for name in map(self._existing, pieces) if name]
        # A word such as . or / is rarely an input, and holds the cache itself.
        named = [path for path in named if not self.home.resolve().is_relative_to(path.resolve())]
        listed = [self.home / str(name).strip().replace("\\", "/") for name in self.depends if name]
        return [
            *named,
            *_modules_run(words, self.home),
            *listed,
            *(self.home / file for file in files_of(self.format)),
        ]


def _with_shell_words(words: Sequence[str]) -> Iterator[str]:
    """Each word, and those within the line of an `sh -c`, less the files that it redirects output to."""
    yield from words
    for shell, flag, line in zip(words, words[1:], words[2:], strict=False):
        if shell.endswith("sh") and re.fullmatch(r"-[a-z]*c", flag):
            yield from _SHELL_WORD.findall(re.sub(r">+\s*[^\s;|&]+", "", line))


def _modules_run(words: Sequence[str], home: Path) -> Iterator[Path]:
    """The code behind a `python -m`, if it is in this folder."""
    for flag, module in pairwise(words):
        if flag == "-m" and (package := module.partition(".")[0]).isidentifier():
            yield from sorted([*home.glob(f"{package}.py"), *home.glob(f"{package}/**/*.py")])


class Command(System):
    Options = CommandOptions

    @cached_property
    def _format(self) -> Format:
        format = catalogue.REGISTRY.find(self.options.format, self.options.home)
        if not (format.can_read and format.can_write):
            raise InputError(
                f"format={format.name} will not do, as it must be both written and read. Try jsonl."
            )
        return format

    def fit(self, documents: Sequence[Document]) -> None:
        self._scratch = TemporaryDirectory(prefix="relboard-model-")  # removed with this system
        self._model = Path(self._scratch.name)
        if self.options.train:
            with TemporaryDirectory(prefix="relboard-") as scratch:
                self._call("train", train=self._write(_with_own_ids(documents), Path(scratch, "train")))
        elif "{model}" in self.options.predict:
            raise InputError(
                "predict names {model}, which only `train` fills. Add that, or name your model's path."
            )

    def predict(self, documents: Sequence[Document]) -> list[Document]:
        if not documents:
            return []
        with TemporaryDirectory(prefix="relboard-") as scratch:
            output = self._place(Path(scratch, "output"))
            self._call("predict", input=self._write(documents, Path(scratch, "input")), output=output)
            try:
                return self._read(output, documents)
            except InputError as error:
                cause = str(error).replace(f"{scratch}{os.sep}", "")
                raise SystemFailure(f"the program's answer cannot be used. {cause}") from None

    def save(self, folder: Path) -> None:
        shutil.copytree(self._model, folder, dirs_exist_ok=True)

    def load(self, folder: Path) -> None:
        self._model = folder.absolute()

    def _place(self, stem: Path) -> Path:
        """A file's name, or a new folder for a format that needs one."""
        if not self._format.is_folder:
            return stem.with_name(stem.name + self._format.written_suffix)
        stem.mkdir()
        return stem

    def _write(self, documents: Iterable[Document], stem: Path) -> Path:
        place = self._place(stem)
        for name, file in tree_of(self._format.write(documents, stem.name)).items():
            target = place / name if place.is_dir() else place
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(file.read())
        return place

    def _read(self, output: Path, documents: Sequence[Document]) -> list[Document]:
        if not (output.exists() and (files := open_tree(output))):
            raise InputError("It wrote nothing to {output}. There is no shell, so > and | do not work.")
        reading = self._format.read(files, documents)
        answers = reading.usable()
        for problem in reading.problems[:2]:
            log.warning("Warning: %s", str(problem).replace(f"{output.parent}{os.sep}", ""))
        return answers

    def _call(self, step: str, **paths: Path) -> None:
        values = {"model": self._model, "seed": self.seed, **paths}
        # Each argument is filled in once, after the split, so no path is ever interpreted.
        arguments = [
            _PLACEHOLDER.sub(lambda match: str(values.get(match[1], match[0])), argument)
            for argument in self.options.arguments(step)
        ]
        _run(arguments, self.options.home, self.options.timeout, f"`{getattr(self.options, step)}`")


def _with_own_ids(documents: Iterable[Document]) -> Iterable[Document]:
    """Training documents from several corpora may share an id, which no format allows."""
    taken: set[str] = set()
    for document in documents:
        taken.add(id := free_id(document.id, taken))
        yield replace(document, id=id)


def _run(arguments: list[str], folder: Path, timeout: float | None, shown: str) -> None:
    # In a group of its own, it can be stopped with all that it started. Without a time limit it stays in
    # ours, and so ends with relboard.
    has_group = timeout is not None and os.name == "posix"
    with TemporaryFile() as errors:
        try:
            program = subprocess.Popen(
                arguments,
                cwd=folder,
                stdin=subprocess.DEVNULL,
                stdout=2,
                stderr=errors,
                start_new_session=has_group,
            )
        except OSError as error:
            raise InputError(
                f"{arguments[0]} cannot be started ({error.strerror}). Install it, or give its path "
                "or its interpreter, as in ./tag or node tag.js."
            ) from None
        try:
            status = program.wait(timeout)
            outcome = f"ended with exit status {status}" if status >= 0 else f"was killed by signal {-status}"
        except subprocess.TimeoutExpired:
            status, outcome = None, f"was stopped after timeout={timeout:g} seconds"
        finally:
            if has_group:
                with suppress(OSError):
                    os.killpg(program.pid, signal.SIGKILL)
            program.kill()
            program.wait()
        errors.seek(max(errors.seek(0, os.SEEK_END) - _BYTES_READ, 0))
        ending = "\n".join(errors.read().decode(errors="replace").strip().splitlines()[-_LINES_SHOWN:])
    said = f" Its standard error ends:\n{ending}" if ending else ""
    if status != 0:
        raise SystemFailure(f"{shown} {outcome}.{said}")
    log.debug("%s is done.%s", shown, said)
