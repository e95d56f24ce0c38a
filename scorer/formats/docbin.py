"""spaCy's DocBin. No other module of the scorer loads spaCy, and only a `.spacy` file brings this one in."""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import spacy
from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab

from scorer.documents import Document
from scorer.files import MAX_UNPACKED_BYTES, File, Tree
from scorer.problems import InputError, Reading
from scorer.spacy_docs import RELATIONS, entity_of, links_in, relatable, span_of

_GROUP = "sc"  # where spaCy's span categoriser looks by default


def read(tree: Tree, expected: Sequence[Document] | None) -> Reading:
    """spaCy gives a document no id, so one without ours takes that of the input with its text, or a number."""
    ids_by_text = defaultdict(list)
    for document in expected or ():
        ids_by_text[document.text].append(document.id)
    parts = []
    for path, file in tree.items():
        reading = Reading()
        for number, doc in enumerate(_docs_in(file), 1):
            same_text = ids_by_text[doc.text]
            id = doc.user_data.get("id", same_text.pop(0) if same_text else f"{path.stem}-{number}")
            reading.documents.append(_document(str(id), doc, file, reading))
        parts.append((file.name, reading))
    return Reading.joined(parts)


def _docs_in(file: File) -> list[Doc]:
    packed = file.read()
    try:
        if len(zlib.decompressobj().decompress(packed, MAX_UNPACKED_BYTES)) < MAX_UNPACKED_BYTES:
            return list(DocBin().from_bytes(packed).get_docs(Vocab()))
    except Exception as error:  # zlib, msgpack, NumPy and spaCy each have their own
        raise InputError(
            f"{file.name}: this is no whole DocBin ({error}). Write it again with spaCy's DocBin.to_disk."
        ) from error
    raise InputError(f"{file.name}: unpacked, this is over {MAX_UNPACKED_BYTES >> 20} MiB. Split it.")


def _document(id: str, doc: Doc, file: File, reading: Reading) -> Document:
    entities = list(map(entity_of, (*doc.spans.get(_GROUP, ()), *doc.ents)))
    for name in doc.spans.keys() - {_GROUP}:
        reading.passed_over[f"spans of the group {name}"] += len(doc.spans[name])
    if doc.cats:
        reading.passed_over["text categories"] += len(doc.cats)
    try:
        links = links_in(doc, entities)
    except InputError as error:
        links = []
        reading.log(file.name).refuse(None, f"in document {id}, {error}")
    return Document(id, doc.text, sentences=tuple(_sentences(doc))).annotated(entities, links)


def _sentences(doc: Doc) -> Iterator[tuple[tuple[int, int], ...]]:
    for sentence in doc.sents if len(doc) > 1 and doc.has_annotation("SENT_START") else ():
        if tokens := tuple((t.idx, t.idx + len(t)) for t in sentence if not t.is_space):
            yield tokens


def write(documents: Iterable[Document]) -> bytes:
    # Training aligns these tokens with those of its own tokeniser, so they need not be the language's.
    nlp = spacy.blank("xx")
    docs = (_doc(document, nlp.tokenizer(document.text)) for document in documents)
    return DocBin(docs=docs, store_user_data=True).to_bytes()


def _doc(document: Document, tokens: Doc) -> Doc:
    entities = [entity for entity in document.entities if entity.extent[0] < entity.extent[1]]
    doc = _cut_at(tokens, {e.extent[0] for e in entities}, {e.extent[1] for e in entities})
    spans = [(entity, span) for entity in entities if (span := span_of(entity, doc))]
    doc.spans[_GROUP] = [span for _, span in spans]
    doc.set_ents(spacy.util.filter_spans(doc.spans[_GROUP]))
    ends = set(relatable(entities))
    first_token = {entity: span.start for entity, span in spans if entity in ends}
    relations: dict[tuple[int, int], dict[str, float]] = defaultdict(dict)
    for label, source, target, _ in document.links():
        if source in first_token and target in first_token:
            relations[first_token[source], first_token[target]][label] = 1.0
    doc.user_data = {"id": document.id, RELATIONS: dict(relations)}
    return doc


def _cut_at(tokens: Doc, starts: set[int], ends: set[int]) -> Doc:
    """The same text with a token boundary at each of these offsets too, since a span is made of whole tokens."""
    text = tokens.text
    cuts = {0, len(text), *starts, *ends} | {
        edge for token in tokens for edge in (token.idx, token.idx + len(token))
    }
    words: list[str] = []
    spaces: list[bool] = []
    for start, end in pairwise(sorted(cuts)):
        if text[start:end] == " " and words and not spaces[-1] and start not in starts and end not in ends:
            spaces[-1] = True
        else:
            words.append(text[start:end])
            spaces.append(False)
    return Doc(tokens.vocab, words, spaces)
