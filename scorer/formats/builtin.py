"""The formats that come with relboard. Each one's reading and writing is in the module of its name.

A module that is slow to import, or that few commands need, is imported where it is used.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import copy
from pathlib import PurePosixPath

from scorer.documents import Document
from scorer.files import File, Tree, folder_of
from scorer.formats import (
    brat_files,
    cdr,
    ddi_pairs,
    inception,
    jsonl,
    links,
    losses,
    plain,
    pubtator,
    sorting,
)
from scorer.formats.base import Expected, Format, Output, compare_with_input
from scorer.problems import InputError, Reading


class _LinkFormat(Format):
    """One that TESTLINK's corpora come in. Their links are submitted as PubTator."""

    def default_metric(self, documents: Sequence[Document]) -> str:
        return "testlink" if links.is_link_corpus(documents) else super().default_metric(documents)

    def for_links(self) -> Format:
        return PubTatorLinks()


class PubTator(_LinkFormat):
    name = "pubtator"
    suffixes = (".pubtator",)
    companions = (".txt",)
    written_suffix = ".txt"

    def read_file(self, path: PurePosixPath, file: File, expected: Expected) -> Reading:
        return pubtator.read(file, expected)

    def lines(self, documents: Iterable[Document]) -> Iterable[str]:
        return pubtator.write(documents)

    def losses(self, document: Document) -> Iterable[tuple[str, int]]:
        return losses.in_pubtator(document)


class PubTatorLinks(PubTator):
    """PubTator as TESTLINK's organisers take it: texts and `REL` lines, whatever else a system predicted."""

    def read_files(self, tree: Tree, expected: Expected, quick: bool) -> Reading:
        reading = super().read_files(tree, expected, quick)
        if unlinked := sum(map(losses.unlinked_entities, reading.documents)):
            reading.passed_over["entities outside relations"] += unlinked
        if labels := [relation.label for d in reading.documents for relation in d.concept_relations]:
            cause = f"only REL lines are scored, and not {len(labels)} relations between concepts, such as {labels[0]}."
            reading.log(next(iter(tree.values())).name).note(None, cause)
        return reading

    def lines(self, documents: Iterable[Document]) -> Iterable[str]:
        return pubtator.write(map(links.links_only, documents))


class PubTatorCdr(PubTator):
    name = "pubtator-cdr"

    def read_file(self, path: PurePosixPath, file: File, expected: Expected) -> Reading:
        return pubtator.read(file, expected, cdr.CdrParser)


class Brat(Format):
    name = "brat"
    suffixes = brat_files.SUFFIXES
    companions = (".txt", ".conf")
    is_folder = True
    like: Sequence[Document] = ()

    def following(self, earlier: Callable[[], Reading]) -> Format:
        format = copy(self)
        format.like = earlier().documents[-1:]  # it knows all that the others do
        return format

    def read_files(self, tree: Tree, expected: Expected, quick: bool) -> Reading:
        from scorer.formats import brat

        return brat.read(tree, expected, self.like)

    def write(self, documents: Iterable[Document], stem: str) -> Output:
        from scorer.formats import brat

        return brat.write(documents)

    def losses(self, document: Document) -> Iterable[tuple[str, int]]:
        return losses.in_brat(document)

    def as_pair(self, first: Sequence[Document]) -> Format | None:
        if len(first) < 2:
            return self
        return BratSentences() if first[0].is_sentence else None


class BratSentences(Brat):
    name = "brat-sentences"
    forgiving = False

    def following(self, earlier: Callable[[], Reading]) -> Format:
        return self

    def read_files(self, tree: Tree, expected: Expected, quick: bool) -> Reading:
        from scorer.formats import brat, collection

        if len(tree) == 1 and expected is None and next(iter(tree)).suffix.lower() == ".txt":
            return collection.read(next(iter(tree.values())), None)
        unpaired = Reading()
        pairs = list(brat.file_pairs(tree, unpaired).values())
        if len(pairs) > 1:
            raise InputError(
                f"{pairs[1][0].name}: a collection is one .txt with its .ann. Name the one to read."
            )
        return (
            collection.read(*pairs[0], expected, quick=quick, forgiving=self.forgiving) if pairs else unpaired
        )

    def write(self, documents: Iterable[Document], stem: str) -> Output:
        from scorer.formats import collection

        yield from zip((f"{stem}.txt", f"{stem}.ann"), collection.write(list(documents)), strict=True)

    def inputs(self, tree: Tree) -> list[Document]:
        texts = sorting.with_endings(tree, (".txt",))
        return super().inputs(texts if len(texts) == 1 else tree)

    def default_metric(self, documents: Sequence[Document]) -> str:
        return "ehealthkd"

    def as_pair(self, first: Sequence[Document]) -> Format:
        return self


class BratSentences2021(BratSentences):
    """The scorer of eHealth-KD 2021 drops some annotations that stop the one of 2020."""

    name = "brat-sentences-2021"
    forgiving = True


class Xmi(_LinkFormat):
    name = "xmi"
    suffixes = inception.SUFFIXES
    companions = (".zip",)
    label_features: Mapping[tuple[str, str], str] = {}

    def following(self, earlier: Callable[[], Reading]) -> Format:
        format = copy(self)
        format.label_features = earlier().label_features
        return format

    def own_files(self, tree: Tree) -> Tree:
        own = super().own_files(tree).keys() | sorting.project_files(tree).keys()
        return {path: file for path, file in tree.items() if path in own}

    def read_files(self, tree: Tree, expected: Expected, quick: bool) -> Reading:
        from scorer.formats import xmi

        reading = xmi.read(tree, self.label_features)
        if expected is not None and tree:
            compare_with_input(reading.documents, expected, reading.log(folder_of(tree)))
        return reading


class Ddi(Format):
    name = "ddi"
    suffixes = (".xml",)

    def read_file(self, path: PurePosixPath, file: File, expected: Expected) -> Reading:
        from scorer.formats import ddi

        return ddi.read(file)


class DdiPairs(Format):
    name = "ddi-pairs"
    companions = (".txt",)
    written_suffix = ".txt"

    def read_file(self, path: PurePosixPath, file: File, expected: Expected) -> Reading:
        return ddi_pairs.read(file, expected)

    def inputs(self, tree: Tree) -> list[Document]:
        return [Document(id, "") for file in tree.values() for id in ddi_pairs.document_ids(file)]

    def lines(self, documents: Iterable[Document]) -> Iterable[str]:
        return ddi_pairs.write(documents)

    def losses(self, document: Document) -> Iterable[tuple[str, int]]:
        return ddi_pairs.losses(document)


class JsonLines(Format):
    name = "jsonl"
    suffixes = (".jsonl", ".ndjson")

    def read_file(self, path: PurePosixPath, file: File, expected: Expected) -> Reading:
        return jsonl.read(file, expected)

    def lines(self, documents: Iterable[Document]) -> Iterable[str]:
        return jsonl.write(documents)


class SpacyDocBin(Format):
    """Its module, `docbin`, is imported at the last moment, because spaCy takes a second to load."""

    name = "spacy"
    suffixes = (".spacy",)
    is_binary = True

    def read_files(self, tree: Tree, expected: Expected, quick: bool) -> Reading:
        from scorer.formats import docbin

        reading = docbin.read(tree, expected)
        if expected is not None and tree:
            compare_with_input(reading.documents, expected, reading.log(folder_of(tree)))
        return reading

    def write(self, documents: Iterable[Document], stem: str) -> Output:
        from scorer.formats import docbin

        yield stem + self.written_suffix, docbin.write(documents)

    def losses(self, document: Document) -> Iterable[tuple[str, int]]:
        return losses.in_docbin(document)


class Csv(Format):
    """Tables of notes and of results are read and written by the harness, which has the libraries for them."""

    name = "csv"
    suffixes = (".csv",)

    def losses(self, document: Document) -> Iterable[tuple[str, int]]:
        return losses.in_csv(document)


class Text(Format):
    name = "text"
    companions = (".txt",)

    def read_file(self, path: PurePosixPath, file: File, expected: Expected) -> Reading:
        return plain.read(path, file)

    def passed_over(self, tree: Tree, own: Tree) -> list[PurePosixPath]:
        """Among notes, a README may be one."""
        return [path for path in tree if path not in own]
