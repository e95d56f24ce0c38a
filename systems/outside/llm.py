"""A language model on a server of the user's choice, prompted with the most similar training examples."""

import logging
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import msgspec

from scorer import Document, Entity, InputError, Link
from scorer.files import File, with_line_feeds
from systems.base import System
from systems.options import option
from systems.outside.passages import (
    Examples,
    Passage,
    sentence_passages,
    whole_passage,
    with_concept_relations,
)
from systems.outside.prompts import Answer, Prompt
from systems.storage import load_json, save_json
from systems.text.concept_linker import ConceptLinker
from systems.text.options import TextOptions
from systems.text.schema import Schema

log = logging.getLogger("relboard")


@dataclass(frozen=True)
class LlmOptions(TextOptions):
    base_url: str = option("", "The server, such as http://localhost:8080/v1. Required", predict_only=True)
    model: str = option("", "The model's name on that server. Required", predict_only=True)
    guidelines: str = option("", "A text file of annotation guidelines for the prompt", resource="file")
    shots: int = option(5, "How many similar training examples a prompt shows", least=0, predict_only=True)
    temperature: float | None = option(0.0, "none leaves it to the server", least=0, predict_only=True)
    max_tokens: int | None = option(
        4096, "Of an answer; none leaves it to the server", least=1, predict_only=True
    )
    json_schema: bool = option(True, "Ask the server to hold answers to a schema", predict_only=True)
    concurrency: int = option(4, "Requests under way at once", least=1, most=256, predict_only=True)
    retries: int = option(5, "After a time-out, a rate limit or a server error", least=0, predict_only=True)
    timeout: float = option(300.0, "Seconds to wait for each answer", least=0.01, predict_only=True)

    def __post_init__(self) -> None:
        if self.base_url and not re.fullmatch(r"https?://[^\s/@?#]+(/[^\s?#]*)?", self.base_url):
            raise InputError(
                "base_url must look like http://localhost:8080/v1. It goes into records, so it may hold no "
                "password or query: put a key in RELBOARD_LLM_API_KEY."
            )


class Llm(System):
    Options = LlmOptions
    options: LlmOptions

    def fit(self, documents: Sequence[Document]) -> None:
        self.schema = Schema.of(documents)
        if not self.schema.entity_labels:
            raise InputError("the training documents hold no entities. Check the task's train files.")
        self.linker = ConceptLinker.fit(documents, self.options.vocabulary)
        self.guidelines = _read_guidelines(self.options.guidelines) if self.options.guidelines else ""
        self.examples = Examples([passage.content for d in documents for passage in self._passages(d)])

    def predict(self, documents: Sequence[Document]) -> list[Document]:
        prompt = self._prompt()
        split = [[p for p in self._passages(d) if prompt.wanted(p.content)] for d in documents]
        asked = [passage.content for own in split for passage in own]
        answers = iter(self._answers([self._request(prompt, passage) for passage in asked]))
        faults: Counter[str] = Counter()
        predictions = []
        for document, own in zip(documents, split, strict=True):
            annotated = [Passage(p.offset, prompt.read(next(answers), p.content, faults)) for p in own]
            predictions.append(self._joined(document, annotated))
        for fault, count in faults.items():
            log.warning("llm left out %s: %d.", fault, count)
        self.reported += faults
        return [
            with_concept_relations(d, self.schema.concept_labels) for d in self.linker.all_linked(predictions)
        ]

    def _passages(self, document: Document) -> list[Passage]:
        """A relation between concepts holds for a whole document, so that cannot be cut up."""
        return [whole_passage(document)] if self.schema.concept_kinds else list(sentence_passages(document))

    def _prompt(self) -> Prompt:
        remarks = []
        if link := self.schema.link:
            remarks.append(
                f"The source of {link.relation} is labelled {link.source}, and its target {link.target}."
            )
        if self.schema.only_linked:
            remarks.append("Only entities that take part in a relation count.")
        if kinds := [f"{k.relation} from {k.source} to {k.target}" for k in self.schema.concept_kinds]:
            remarks.append(f"These relations occur: {'; '.join(kinds)}.")
            remarks.append("Where several mentions name the same thing, give its relation once.")
        if self.guidelines:
            remarks.append(f"Follow these guidelines.\n\n{self.guidelines}")
        relation_labels = sorted({*self.schema.relation_labels, *self.schema.concept_labels})
        return Prompt(self.schema.entity_labels, relation_labels, remarks)

    def _request(self, prompt: Prompt, passage: Document) -> dict[str, Any]:
        options = self.options
        schema = {"name": "annotations", "strict": True, "schema": prompt.schema(passage)}
        request = {
            "model": options.model,
            "messages": prompt.messages(passage, self.examples.like(passage.text, options.shots)),
            "temperature": options.temperature,
            # Without sampling a seed changes nothing, and each further one would be paid for in vain.
            "seed": None if options.temperature == 0 else self.seed,
            "max_tokens": options.max_tokens,
            "response_format": {"type": "json_schema", "json_schema": schema}
            if options.json_schema
            else None,
        }
        return {key: value for key, value in request.items() if value is not None}

    def _answers(self, requests: Sequence[dict[str, Any]]) -> list[Answer]:
        options = self.options
        _refuse_unusable(options)
        from systems.outside.chat import Chat  # only now, since it needs the extra

        chat = Chat(
            options.base_url,
            options.concurrency,
            options.retries,
            options.timeout,
            self.reply_cache,
            self.asks_afresh,
        )
        replies = chat.replies(requests)
        for reply in replies.values():
            self.reported["requests"] += 1
            if reply.usage:
                self.reported["prompt tokens"] += reply.usage.prompt_tokens or 0
                self.reported["answer tokens"] += reply.usage.completion_tokens or 0
        choices = [replies[chat.key_of(request)].choices[0] for request in requests]
        return [Answer(choice.message.text, choice.finish_reason == "length") for choice in choices]

    def _joined(self, document: Document, passages: Sequence[Passage]) -> Document:
        entities: list[Entity] = list(document.entities)
        links = []
        for offset, content in passages:
            if not self.schema.only_linked:
                entities += [entity.shifted(offset) for entity in content.entities]
            links += [
                Link(k.label, k.source.shifted(offset), k.target.shifted(offset)) for k in content.links()
            ]
        return document.annotated(entities, links)

    def save(self, folder: Path) -> None:
        save_json(
            folder / "state.json",
            schema=asdict(self.schema),
            concept_names=self.linker.to_json(),
            guidelines=self.guidelines,
        )
        (folder / "examples.json").write_bytes(msgspec.json.encode(self.examples.passages))

    def load(self, folder: Path) -> None:
        state = load_json(folder / "state.json")
        self.schema = Schema.from_json(state["schema"])
        self.linker, self.guidelines = ConceptLinker.from_json(state["concept_names"]), state["guidelines"]
        self.examples = Examples(
            msgspec.json.decode((folder / "examples.json").read_bytes(), type=list[Document])
        )


def _read_guidelines(name: str) -> str:
    text = with_line_feeds(File.at(Path(name).expanduser()).decode().text).strip()
    if not text:
        raise InputError(f"{name}: this file is empty. Write the guidelines in it, or drop the option.")
    return text


def _refuse_unusable(options: LlmOptions) -> None:
    if not (options.base_url and options.model):
        raise InputError(
            "there is no default server or model, so that texts go only where you say. "
            "Name both, as in: --set base_url=http://localhost:8080/v1 --set model=NAME"
        )
    if not find_spec("openai"):
        raise InputError("this needs the llm extra. In relboard's folder, run: pip install '.[llm]'")
