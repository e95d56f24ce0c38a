"""What every format is: how it is recognised, read and written, and what it cannot hold."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import PurePosixPath

from scorer.documents import Document
from scorer.extensions import blamed_on
from scorer.files import File, Tree, folder_of, with_line_feeds
from scorer.formats import sorting
from scorer.formats.matching import note_mismatched_ids, on_one_line
from scorer.formats.rows import impossible_annotation
from scorer.problems import InputError, Log, Official, Reading, some

Expected = Sequence[Document] | None
"""The input that some files answer, if they are a prediction."""

Output = Iterator[tuple[str, str | bytes]]
"""Pieces of text or bytes, each with the name of the file that it goes to. A file's pieces are consecutive."""


class Format:
    """Subclass this with `suffixes` and `documents`, and with `lines` if it can be written too."""

    name: str
    suffixes: tuple[str, ...] = ()
    """The endings that it is recognised by, in lower case."""
    companions: tuple[str, ...] = ()
    """Further endings that it takes from a folder."""
    is_folder = False
    """Whether its documents spread over several files, and so need a folder or a zip."""
    is_binary = False

    def documents(self, text: str, name: str) -> Iterable[Document]:
        """Those in one file, given its text, whose lines end in LF, and its name without the ending."""
        raise NotImplementedError

    def documents_of_files(self, texts: Mapping[str, str]) -> Iterable[Document]:
        """In place of `documents`, where files belong together. It gets each one's text by its path."""
        raise NotImplementedError

    def lines(self, documents: Iterable[Document]) -> Iterable[str]:
        """The text of one file that holds them all, in pieces."""
        raise NotImplementedError

    def losses(self, document: Document) -> Iterable[tuple[str, int]]:
        """Each kind of thing in a document that writing it loses, with its count."""
        return ()

    def default_metric(self, documents: Sequence[Document]) -> str:
        """For a task with these training documents that names none."""
        return "concepts" if any(document.concept_relations for document in documents) else "strict"

    def for_links(self) -> Format | None:
        """The format of submissions that hold nothing but links, where that is another one."""
        return None

    @property
    def can_read(self) -> bool:
        return self._defines("documents", "documents_of_files", "read_file", "read_files")

    def following(self, earlier: Callable[[], Reading]) -> Format:
        """For more files of a corpus. What a reader settles from the files as a whole stays as it was settled."""
        return self

    @property
    def can_write(self) -> bool:
        return self._defines("lines", "write")

    def _defines(self, *methods: str) -> bool:
        return any(getattr(type(self), method) is not getattr(Format, method) for method in methods)

    @property
    def endings(self) -> tuple[str, ...]:
        return *self.suffixes, *self.companions

    def own_files(self, tree: Tree) -> Tree:
        """Those of a folder that it reads."""
        return sorting.with_endings(tree, self.endings)

    def read(self, tree: Tree, expected: Expected = None, quick: bool = False) -> Reading:
        """Names the files that it leaves, and refuses two documents with one id.

        If `quick`, lines that cannot bear on the scores may go unchecked.
        """
        own = tree if len(tree) == 1 else self.own_files(tree)
        reading = self.read_files(own, expected, quick)
        ids = [document.id for document in reading.documents]
        if len(set(ids)) < len(ids) and not reading.refusals():
            repeated = some([id for id, count in Counter(ids).items() if count > 1])
            reading.log(folder_of(tree)).refuse(
                None, f"the ids {repeated} occur twice. Give each document its own."
            )
        if others := self.passed_over(tree, own):
            sorting.note_others(others, self.name, reading.log(folder_of(tree)))
            reading.problems.insert(0, reading.problems.pop())  # some commands show only the first
        return reading

    def passed_over(self, tree: Tree, own: Tree) -> list[PurePosixPath]:
        expected = sorting.paperwork(tree)
        return [path for path in tree if path not in own and path not in expected]

    def read_files(self, tree: Tree, expected: Expected, quick: bool) -> Reading:
        if self._defines("documents_of_files"):
            texts = {str(path): with_line_feeds(file.decode().text) for path, file in tree.items()}
            reading = (
                self._checked(folder_of(tree), lambda: self.documents_of_files(texts)) if tree else Reading()
            )
        else:
            reading = Reading.joined(
                (file.name, self.read_file(path, file, expected)) for path, file in tree.items()
            )
        if expected is not None and tree and not self._defines("read_file"):
            place = folder_of(tree) if len(tree) > 1 else next(iter(tree.values())).name
            compare_with_input(reading.documents, expected, reading.log(place))
        return reading

    def read_file(self, path: PurePosixPath, file: File, expected: Expected) -> Reading:
        text = with_line_feeds(file.decode().text)
        return self._checked(file.name, lambda: self.documents(text, path.stem))

    def _checked(self, place: str, documents: Callable[[], Iterable[Document]]) -> Reading:
        reading = Reading()
        with blamed_on(f"{place}: {self.name} cannot read it"):
            reading.documents = list(documents())
            for document in reading.documents:
                if not (isinstance(document, Document) and isinstance(document.id, str)):
                    raise InputError(f"{self.name} must give Documents whose ids are strings.")
                if fault := impossible_annotation(document):
                    reading.log(place).refuse(None, f"in document {document.id}, {fault}.")
        return reading

    def write(self, documents: Iterable[Document], stem: str) -> Output:
        """`stem` is the name for a file, without its ending."""
        name = stem + self.written_suffix
        yield name, ""
        yield from ((name, piece) for piece in self.lines(documents))

    @property
    def written_suffix(self) -> str:
        return self.suffixes[0] if self.suffixes else ""

    def inputs(self, tree: Tree) -> list[Document]:
        """The documents that some files hold or answer, whatever their annotations."""
        return self.read(tree).documents

    def as_pair(self, first: Sequence[Document]) -> Format | None:
        """For a folder format: the one that holds documents which start with these in a single pair of files."""
        return None


def compare_with_input(documents: Sequence[Document], expected: Sequence[Document], log: Log) -> None:
    texts = {document.id: on_one_line(document.text) for document in expected}
    note_mismatched_ids(log, list(texts), [document.id for document in documents], exact=True)
    if altered := [d.id for d in documents if d.id in texts and texts[d.id] != on_one_line(d.text)]:
        cause = (
            f"these documents' texts are not the input's: {some(altered)}. Check the split and their order."
        )
        log.refuse(None, cause, Official.MISREADS)
