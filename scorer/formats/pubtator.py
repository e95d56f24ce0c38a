"""PubTator: `ID|t|title` and `ID|a|abstract`, then a tab-separated line for each annotation.

NCBI's corpora list mentions, and relations between concepts. TESTLINK lists links between two spans.
"""

import re
from collections.abc import Iterable, Iterator, Sequence

from scorer.documents import ConceptRelation, Document, Entity, Relation, Span
from scorer.files import File, composed, split_lines
from scorer.formats.links import PERTAINS, RESULT, TEST
from scorer.formats.matching import note_mismatched_ids, on_one_line
from scorer.formats.pubtator_lines import LOOSE_LINK, SPAN, TEXT_LINE, TEXT_MARK, Draft, Parser
from scorer.problems import InputError, Log, Official, Reading, quoted

_WITHOUT_TEXT = re.compile(r"[0-9]+\t(?:CID\t\S+\t|[0-9]+\t[0-9]+\t[^\t]+\t(?:Chemical|Disease)\b)")


def is_pubtator(text: str) -> bool:
    """Whether a text is built of PubTator's lines. A note may well hold one, such as `Grupo|A|Rh positivo`."""
    lines = [line for line in split_lines(text) if line.strip() and not line.startswith("#")]
    if any(link and SPAN.fullmatch(link[3]) for link in map(LOOSE_LINK.match, lines)):
        return True
    if lines and _WITHOUT_TEXT.match(lines[0]):
        return True
    heads = filter(None, map(TEXT_LINE.match, lines))
    titled = {head[1].strip() for head in heads if head[2] == "t" or (head[2] == "T" and head[1].isdigit())}
    own_lines = sum(re.split(r"[|\t]", line, maxsplit=1)[0].strip() in titled for line in lines)
    return len(titled) > 1 or any(map(str.isdigit, titled)) or own_lines > len(lines) / 2


def read(file: File, expected: Sequence[Document] | None = None, dialect: type[Parser] = Parser) -> Reading:
    """Reads a PubTator file. `expected` is the input that it answers, if it is a prediction."""
    reading = Reading()
    log = reading.log(file.name)
    decoded = file.decode()
    decoded.note_encoding(log)
    lines = split_lines(decoded.text)
    if decoded.encoding == "utf_16":
        log.repair(None, "the file is UTF-16. Save it as UTF-8.", Official.STOPS)
    elif decoded.has_mark and not TEXT_LINE.match(lines[0]):
        official = Official.MISREADS if "\t" in lines[0] else Official.STOPS
        log.repair(1, "a byte-order mark joins the first line. Save the file without it.", official)

    parser = dialect(log, expected)
    for number, line in enumerate(lines, 1):
        parser.take(number, line)
    inputs = {document.id: document for document in expected or ()}
    reading.documents = [_build(id, draft, inputs.get(id), log) for id, draft in parser.drafts.items()]
    if expected is not None:
        note_mismatched_ids(log, list(inputs), list(parser.drafts))
    return reading


def _build(id: str, draft: Draft, answered: Document | None, log: Log) -> Document:
    passages = [draft.passages[kind] for kind in "ta" if kind in draft.passages]
    text = " ".join([passage.text for passage in passages if passage.text or passage is passages[0]])
    title_length = len(passages[0].text) if len(passages) == 2 else None
    if list(draft.passages) == ["a"]:
        log.note(passages[0].line, f"document {id!r} has an abstract and no title. Add its ID|t|TITLE line.")
    if answered is not None and answered.text:
        own, text, title_length = text, on_one_line(answered.text), answered.title_length
        if own and own.rstrip() != text.rstrip():
            moved = any(own[start:end] != text[start:end] for start, end in _spans(draft))
            cause = f"the text of document {id} is not the input's. Offsets must count the input's text."
            log.note(passages[0].line, cause, Official.MISREADS if moved else Official.READS)

    at_odds = _at_odds(draft, text) if text else []
    if at_odds and answered is None:
        for cause, title, whole in _as_annotated([passage.text for passage in passages]):
            if len(fewer := _at_odds(draft, whole)) < len(at_odds):
                log.repair(passages[0].line, f"{cause}, so the text is read so.", Official.READS)
                text, at_odds = whole, fewer
                title_length = None if title_length is None else len(title)
    for number, cause in at_odds:
        log.note(number, cause)

    entities, relations = _annotations(draft)
    return Document(
        id,
        text,
        entities=entities,
        relations=relations,
        concept_relations=tuple(draft.concept_relations),
        title_length=title_length,
    )


def _as_annotated(passages: list[str]) -> Iterator[tuple[str, str, str]]:
    """What the text may have been before an editor saved it: how it differs, its title, and all of it."""
    for cause, restore in (
        ("the offsets count composed accents", composed),
        ("the offsets count no spaces at the end of the title", str.rstrip),
    ):
        restored = list(map(restore, passages))
        yield cause, restored[0], " ".join(restored)


def _spans(draft: Draft) -> Iterator[Span]:
    yield from (mention.entity.spans[0] for mention in draft.mentions)
    yield from (span for link in draft.links for span in link[1:3])


def _annotations(draft: Draft) -> tuple[tuple[Entity, ...], tuple[Relation, ...]]:
    # Two mentions that differ only in their ids are equal entities, and both are kept.
    entities = list({(e.label, e.spans, e.concepts): e for _, e, _ in draft.mentions}.values())
    if not draft.links:
        return tuple(entities), ()
    # A link names only spans. It means the mention there with TESTLINK's label, else the first, else a new one.
    results, tests = ({e.spans[0]: n for n, e in _by_claim(entities, label)} for label in (RESULT, TEST))
    pairs: dict[tuple[int, int], None] = {}
    for _, source, target, _ in draft.links:
        if source not in results:
            results[source] = len(entities)
            entities.append(Entity(RESULT, (source,)))
        if target not in tests:
            tests[target] = len(entities)
            entities.append(Entity(TEST, (target,)))
        pairs[results[source], tests[target]] = None
    return tuple(entities), tuple([Relation(PERTAINS, source, target) for source, target in pairs])


def _by_claim(entities: Sequence[Entity], label: str) -> list[tuple[int, Entity]]:
    """With their positions, and the strongest claim last."""
    return sorted(enumerate(entities), key=lambda own: (own[1].label == label, -own[0]))


def _at_odds(draft: Draft, text: str) -> list[tuple[int, str]]:
    """The lines whose spans do not fit the text, and how."""
    found, length = [], len(text)
    for number, entity, quote in draft.mentions:
        if cause := _misfit(text, entity.spans[0], quote):
            found.append((number, cause))
    for number, (a, b), (c, d), quotes in draft.links:
        if quotes != f"{text[a:b]}\t{text[c:d]}" or b > length or d > length:
            source_quote, target_quote, *_ = *filter(None, quotes.split("\t")), None, None
            causes = _misfit(text, (a, b), source_quote), _misfit(text, (c, d), target_quote)
            found += [(number, cause) for cause in causes if cause]
    return found


def _misfit(text: str, span: Span, quote: str | None) -> str | None:
    start, end = span
    if end > len(text):
        return f"the span {start}-{end} runs past the text's {len(text)} characters."
    covered = text[start:end]
    if quote in (None, covered) or composed(_quote(covered)).strip() == composed(_quote(quote or "")).strip():
        return None
    return (
        f"the span {start}-{end} holds {quoted(covered)}, not {quoted(quote or '')}. Only the offsets count."
    )


def _quote(text: str) -> str:
    return TEXT_MARK.sub(lambda mark: mark[0].replace("|", "¦"), on_one_line(text).replace("\t", " "))


def write(documents: Iterable[Document]) -> Iterator[str]:
    """One block for each document. Line breaks become spaces, so that offsets hold."""
    for document in documents:
        id, text = document.id, document.text
        if not id or id != id.strip() or re.search(r"[|\t\r\n]", id):
            raise InputError(f"PubTator cannot hold the document id {id!r}. Rename the document.")
        lines = _text_lines(document)
        if not _links_say_all(document):
            lines += (_line(id, _mention_columns(entity, text)) for entity in document.entities)
        for (a, b), (c, d) in sorted({(link.source.extent, link.target.extent) for link in document.links()}):
            lines.append(f"{id}\tREL\t{a}-{b}\t{c}-{d}\t{_quote(text[a:b])}\t{_quote(text[c:d])}")
        lines += (_line(id, _relation_columns(relation)) for relation in document.concept_relations)
        yield "\n".join(lines) + "\n\n"


def _text_lines(document: Document) -> list[str]:
    text, cut = on_one_line(document.text), document.title_length
    if cut is None or text[cut : cut + 1] not in (" ", "") or text[cut:] == " ":
        return [f"{document.id}|t|{text}"]
    return [f"{document.id}|t|{text[:cut]}", f"{document.id}|a|{text[cut + 1 :]}"]


def _links_say_all(document: Document) -> bool:
    """Whether the link lines alone give the same entities back."""
    ends = {(RESULT, relation.source) for relation in document.relations}
    ends |= {(TEST, relation.target) for relation in document.relations}
    listed = {(entity.label, n) for n, entity in enumerate(document.entities)}
    return ends == listed and not any(entity.concepts or entity.parts for entity in document.entities)


def _mention_columns(entity: Entity, text: str) -> list[str]:
    start, end = entity.extent
    separator = "," if any("|" in id for id in entity.concepts) else entity.separator
    ids, parts = separator.join(entity.concepts), "|".join(entity.parts)
    return [str(start), str(end), _quote(text[start:end]), entity.label, ids, parts]


def _relation_columns(relation: ConceptRelation) -> list[str]:
    label, ids = relation.label, (relation.source, relation.target)
    if (
        label.upper() == PERTAINS
        or label.isdigit()
        or not all((label, *ids))
        or any(map(SPAN.fullmatch, ids))
    ):
        raise InputError(
            f"PubTator would not read {label!r} from {ids[0]!r} to {ids[1]!r} as a relation between concepts. "
            "Use another label or other ids, or write JSON Lines."
        )
    return [label, *ids, *relation.detail.split("\t")]


def _line(id: str, columns: list[str]) -> str:
    for column in columns:
        if re.search(r"[\t\r\n]", column):
            raise InputError(
                f"PubTator cannot hold the tab or line break in {column!r}, in document {id}. Remove it."
            )
    return "\t".join([id, *columns]).rstrip("\t")
