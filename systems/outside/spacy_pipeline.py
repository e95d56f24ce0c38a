"""A trained spaCy pipeline finds the entities. It relates them too, or else one of our systems does."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache
from pathlib import Path
from typing import Literal

import spacy
from spacy.tokens import Doc, Span

from scorer import Document, Entity, InputError, Link
from scorer.extensions import blamed_on
from scorer.problems import unknown
from scorer.spacy_docs import entity_of, links_in, span_of
from systems.base import System
from systems.crf import Crf
from systems.dictionary import Dictionary
from systems.options import option
from systems.storage import load_json, save_json
from systems.text.options import TextOptions
from systems.text.schema import Schema

_LINKERS: dict[str, type[System]] = {"crf": Crf, "dictionary": Dictionary}


@dataclass(frozen=True)
class SpacyOptions(TextOptions):
    pipeline: str = option(
        "", "A pipeline's folder, or the name of an installed one. Required", resource="package"
    )
    code: str = option(
        "", "A Python file that registers its own components", resource="file", predict_only=True
    )
    spans: str = option(
        "", "The span group with the entities, such as sc; doc.ents if empty", predict_only=True
    )
    labels: str = option("", "Its labels as the task's, such as VALUE:RML,TEST:EVENT", predict_only=True)
    linker: Literal["crf", "dictionary"] = option("crf", "Relates the entities, if the pipeline does not")
    threshold: float = option(
        0.5, "Least score of a relation of the pipeline's", least=0, most=1, predict_only=True
    )


class SpacyPipeline(System):
    Options = SpacyOptions
    options: SpacyOptions
    linker: System | None = None

    def fit(self, documents: Sequence[Document]) -> None:
        if not (name := self.options.pipeline):
            raise InputError("there is no default pipeline. Name one with --set pipeline=NAME_OR_FOLDER.")
        folder = Path(name).expanduser()
        self._open(folder if folder.exists() else name)
        self.schema = Schema.of(documents)
        self._read_label_map()
        if self.schema.relation_labels:
            needs_linker = not self._assigning("doc._.rel")
        else:  # it also gives mentions their concepts, and relates those
            needs_linker = any(entity.concepts for document in documents for entity in document.entities)
        if needs_linker:
            self.linker = self._new_linker()
            self.linker.fit(documents)

    def _new_linker(self) -> System:
        linker = _LINKERS[self.options.linker]
        return linker(linker.Options(vocabulary=self.options.vocabulary), self.seed)

    def _open(self, source: str | Path) -> None:
        if self.options.code:
            file = Path(self.options.code).expanduser().resolve()
            with blamed_on(self.options.code):
                _run_once(file, file.read_bytes())
        try:
            self.nlp = spacy.load(source)
        except (OSError, ValueError, AttributeError, ImportError) as error:
            cause = str(error).strip().partition("\n")[0]
            raise InputError(
                f"{source}: spaCy cannot load this. Give the folder that holds config.cfg and, if it has "
                f"components of its own, their file with --set code=FILE. spaCy says: {cause}"
            ) from error

    def _read_label_map(self) -> None:
        known = [*self.schema.entity_labels, *self.schema.relation_labels]
        self.task_labels = {label: label for label in known}
        for pair in filter(str.strip, self.options.labels.split(",")):
            theirs, _, ours = map(str.strip, pair.rpartition(":"))
            if not theirs:
                raise InputError(f"labels: '{pair}' will not do. Expected PIPELINE_LABEL:TASK_LABEL.")
            if ours not in known:
                raise InputError(f"labels: the task has an {unknown('label', ours, known)}")
            self.task_labels[theirs] = ours

    def _assigning(self, *attributes: str) -> list[str]:
        """The components that declare that they set any of these."""
        return [
            name for name in self.nlp.pipe_names if set(attributes) & {*self.nlp.get_pipe_meta(name).assigns}
        ]

    def predict(self, documents: Sequence[Document]) -> list[Document]:
        found = list(map(self._annotated, documents))
        if not self.linker:
            return found
        if any(document.relations for document in found):
            raise InputError(
                'the pipeline sets doc._.rel unannounced. Give that component assigns=["doc._.rel"].'
            )
        linked = self.linker.predict([document.without_gold("entities") for document in found])
        return [replace(answer, given=d.given) for d, answer in zip(documents, linked, strict=True)]

    def _annotated(self, document: Document) -> Document:
        if document.given == "entities" and self.linker:
            return document
        doc = self.nlp.make_doc(document.text)
        if document.given == "entities":
            entities = list(document.entities)
            kept = {entity: entity for entity in entities}
            self._mark(doc, entities)
            doc = self.nlp(doc, disable=self._assigning("doc.ents", "doc.spans"))
        else:
            doc = self.nlp(doc)
            entities = list(map(entity_of, self._spans_of(doc)))
            kept = {e: replace(e, label=label) for e in entities if (label := self._task_label(e.label))}
        links = [
            Link(label, kept[link.source], kept[link.target], link.confidence)
            for link in links_in(doc, entities, self.options.threshold)
            if link.source in kept and link.target in kept and (label := self._task_label(link.label))
        ]
        return document.annotated(kept.values(), links)

    def _mark(self, doc: Doc, given: Sequence[Entity]) -> None:
        """As the pipeline would have marked them, with its own labels."""
        own_labels = {ours: theirs for theirs, ours in self.task_labels.items()}
        renamed = [replace(entity, label=own_labels.get(entity.label, entity.label)) for entity in given]
        spans = [span for entity in renamed if (span := span_of(entity, doc))]
        if self.options.spans:
            doc.spans[self.options.spans] = spans
        else:
            doc.set_ents(spacy.util.filter_spans(spans))

    def _spans_of(self, doc: Doc) -> Iterable[Span]:
        group = self.options.spans
        if group and group not in doc.spans and len(doc):
            raise InputError(f"the pipeline gave an {unknown('span group', group, doc.spans)}")
        if not group and not doc.ents and not self._assigning("doc.ents") and any(doc.spans.values()):
            raise InputError(f"the pipeline fills no doc.ents. Try --set spans={next(iter(doc.spans))}.")
        return doc.spans.get(group, ()) if group else doc.ents

    def _task_label(self, label: str) -> str | None:
        if label not in self.task_labels:
            self.reported[f"annotations left out, as the task has no label {label}"] += 1
        return self.task_labels.get(label)

    def save(self, folder: Path) -> None:
        self.nlp.to_disk(folder / "pipeline")
        save_json(folder / "schema.json", **asdict(self.schema))
        if self.linker:
            (folder / "linker").mkdir()
            self.linker.save(folder / "linker")

    def load(self, folder: Path) -> None:
        self._open(folder / "pipeline")
        self.schema = Schema.from_json(load_json(folder / "schema.json"))
        self._read_label_map()
        if (folder / "linker").is_dir():
            self.linker = self._new_linker()
            self.linker.load(folder / "linker")


@cache  # spaCy refuses an extension that is set twice, and each fold opens the pipeline anew
def _run_once(file: Path, content: bytes) -> None:
    spacy.util.import_file("relboard_spacy_code", file)
