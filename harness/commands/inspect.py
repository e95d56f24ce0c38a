"""What a corpus holds, and what is wrong with it, before anything trains on it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations
from pathlib import Path
from statistics import median

from harness.reports.sheet import Sheet
from harness.tasks.corpus import FOLDS, Corpus
from harness.tasks.task import SPLITS
from scorer import Document, Entity, InputError
from scorer.formats.matching import essence
from scorer.problems import Problem, Unusable, some
from systems.text.schema import Schema
from systems.text.sentences import Sentence, in_words, sentences_of

_LISTED = 50
_CONTEXT = 12  # characters
_SHORTEST_SHARED = 4  # words; headings and stock phrases recur by nature


def inspect(task: str | Path) -> list[Sheet]:
    """Tables of a corpus's sizes, labels and flaws.

    Args:
        task: A task's name or file.

    Example:
        >>> sizes, labels, *flaws = inspect("sample")
    """
    corpus = Corpus(task)
    try:
        splits = dict(_splits(corpus))
    except Unusable as error:
        lines = [*map(str, error.problems[1:_LISTED]), *_unlisted(error.problems)]
        raise InputError("\n".join([str(error), *lines])) from None
    skipped: dict[str, Counter[str]] = {name: Counter() for name in splits}
    schema = Schema.of(corpus.pool)
    sentences = {
        name: [s for d in own for s in sentences_of(in_words(d, schema), skipped[name])]
        for name, own in splits.items()
    }

    has_concepts = any(document.concept_relations for own in splits.values() for document in own)
    sizes, flaws, misaligned = [], [], []
    for name, documents in splits.items():
        lengths = [len(sentence.spans) for sentence in sentences[name]] or [0]
        figures = {
            "Documents": len(documents),
            "Sentences": len(sentences[name]),
            "Tokens": sum(lengths),
            "Median sentence": round(median(lengths)),
            "Longest sentence": max(lengths),
            "Entities": sum(len(document.entities) for document in documents),
            "Relations": sum(len(document.relations) for document in documents),
        }
        if has_concepts:
            figures["Concept relations"] = sum(len(document.concept_relations) for document in documents)
        sizes.append({"Split": name} | {key: f"{figure:,}" for key, figure in figures.items()})
        if off := list(_off_boundaries(documents, sentences[name])):
            ids = list(dict.fromkeys(document.id for document, _ in off))
            flaws.append([name, "entities off token boundaries", str(len(off)), some(ids)])
            misaligned += [[name, *_described(document, entity)] for document, entity in off]
        flaws += [[name, what, str(count), ""] for what, count in skipped[name].items()]

    labels = {name: Counter(_labels(documents)) for name, documents in splits.items()}
    by_label = [
        [*key, *(str(own[key]) for own in labels.values())] for key in sorted(set().union(*labels.values()))
    ]
    texts = {
        name: {essence(s.text) for s in own if len(s.spans) >= _SHORTEST_SHARED}
        for name, own in sentences.items()
    }
    shared = [[a, b, str(len(texts[a] & texts[b]))] for a, b in combinations(texts, 2) if texts[a] & texts[b]]
    problems = [problem for reading in corpus.readings.values() for problem in reading.problems]
    unread = sum((reading.passed_over for reading in corpus.readings.values()), Counter[str]())

    def sheet(title: str, header: list[str], rows: list[list[str]], notes: list[str]) -> Sheet:
        return Sheet(title, header, rows, notes if rows else ["None."])

    return [
        Sheet.of(
            f"{corpus.task.title}: {corpus.format.name}, scored by the {corpus.metric.title} metric", sizes
        ),
        sheet("Labels", ["Of", "Label", *splits], by_label, []),
        sheet("Annotations that systems cannot reach", ["Split", "What", "Count", "In documents"], flaws, []),
        sheet(
            "Entities off token boundaries",
            ["Split", "Document", "Offsets", "Label", "Text", "In context"],
            misaligned,
            [],
        ),
        sheet(
            "In the files, but not read", ["What", "Count"], [[k, f"{n:,}"] for k, n in unread.items()], []
        ),
        sheet("Sentences shared between splits", ["Split", "Split", "Sentences"], shared, []),
        sheet(
            "Problems in the files",
            ["Handling", "Problem"],
            [[p.handling, str(p)] for p in problems[:_LISTED]],
            _unlisted(problems),
        ),
    ]


def _unlisted(problems: Sequence[Problem]) -> list[str]:
    return [f"And {len(problems) - _LISTED} more."] if problems[_LISTED:] else []


def _splits(corpus: Corpus) -> Iterator[tuple[str, list[Document]]]:
    for split in SPLITS:
        sources = corpus.task.sources(split)
        if corpus.is_folded and split in ("train", "dev"):
            dev = {document.id for document in corpus.fold((0, FOLDS))}
            yield split, [document for document in corpus.pool if (document.id in dev) == (split == "dev")]
            continue
        for source in sources:
            first = next(s.number for s in corpus.task.scenarios if s.sources.get(split) == source)
            documents = corpus.read(source)
            yield (
                f"{split} {first}" if sources[1:] else split,
                corpus.to_predict(documents),
            )


def _labels(documents: list[Document]) -> Iterator[tuple[str, str]]:
    for document in documents:
        yield from (("entity", entity.label) for entity in document.entities)
        yield from (("relation", relation.label) for relation in document.relations)
        yield from (("concept relation", relation.label) for relation in document.concept_relations)


def _off_boundaries(
    documents: list[Document], sentences: list[Sentence]
) -> Iterator[tuple[Document, Entity]]:
    """The entities that start or end where no token does."""
    starts: dict[str, set[int]] = defaultdict(set)
    ends: dict[str, set[int]] = defaultdict(set)
    for sentence in sentences:
        starts[sentence.document.id].update(start + sentence.offset for start, _ in sentence.spans)
        ends[sentence.document.id].update(end + sentence.offset for _, end in sentence.spans)
    for document in documents:
        for entity in sorted(document.entities, key=lambda entity: entity.spans):
            if any(a not in starts[document.id] or b not in ends[document.id] for a, b in entity.spans):
                yield document, entity


def _described(document: Document, entity: Entity) -> list[str]:
    text, (start, end) = document.text, entity.extent
    context = f"{text[max(start - _CONTEXT, 0) : start]}[{text[start:end]}]{text[end : end + _CONTEXT]}"
    offsets = ";".join(f"{a}-{b}" for a, b in entity.spans)
    return [document.id, offsets, entity.label, document.text_of(entity), context]
