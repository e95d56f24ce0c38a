"""The neural layer beside a stock transformers loop, on the same encoder and the same sentences."""

import random
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import torch
import transformers

from benchmarks.timing import seconds_of
from harness.reports.sheet import Sheet
from harness.tasks.corpus import FOLDS, Corpus
from systems import registry
from systems.neural.joint_network import JointExample, JointNetwork
from systems.neural.tagger import Tagged, Tagger
from systems.neural.training import train
from systems.text.linking import Candidates
from systems.text.schema import Schema
from systems.text.sentences import Sentence, sentences_of

_SENTENCES = 80
_TAGS = ["O", "B-RML", "I-RML", "B-EVENT"]


class _Stock:
    """Batches of 8 as the sentences come, every weight trained, plain AdamW."""

    def __init__(self, encoder: str) -> None:
        self.tokeniser = transformers.AutoTokenizer.from_pretrained(encoder)
        self.model = transformers.AutoModelForTokenClassification.from_pretrained(
            encoder, num_labels=len(_TAGS)
        )

    def _batches(self, sentences: Sequence[Sentence]) -> list[Any]:
        texts = [sentence.text for sentence in sentences]
        return [
            self.tokeniser(texts[at : at + 8], padding=True, return_tensors="pt")
            for at in range(0, len(texts), 8)
        ]

    def learn(self, sentences: Sequence[Sentence]) -> None:
        optimiser = torch.optim.AdamW(self.model.train().parameters(), 5e-5)
        for batch in self._batches(sentences):
            self.model(**batch, labels=(batch["attention_mask"] - 1) * 100).loss.backward()
            torch.nn.utils.clip_grad_norm_(self.model.parameters(), 1.0)
            optimiser.step()
            optimiser.zero_grad()

    def tag(self, sentences: Sequence[Sentence]) -> list[Any]:
        self.model.eval()
        with torch.inference_mode():
            return [self.model(**batch).logits.argmax(-1) for batch in self._batches(sentences)]


def _sentences() -> list[Sentence]:
    return random.Random(0).sample(
        [s for d in Corpus("testlink-es").pool for s in sentences_of(d)], _SENTENCES
    )


def _joint_training() -> float:
    sentences, options = _sentences(), registry.find("joint").options({"device": "cpu"})
    schema = Schema.of([sentence.document for sentence in sentences])
    shape = {"tags": _TAGS, "labels": schema.entity_labels, "classes": 2, "recurrent": True, "pointing": True}
    joint = JointNetwork.fresh(options, 0, neighbours=True, **shape)
    candidates = (Candidates.of(sentence, schema, pointing=True) for sentence in sentences)
    examples = list(map(JointExample, joint.encoder.split(sentences), sentences, candidates))
    return seconds_of(partial(train, joint, [examples], options, seed=0, title="joint"))


def measure() -> list[Sheet]:
    sample = _sentences()
    dev = [
        sentence for document in Corpus("testlink-es").fold((0, FOLDS)) for sentence in sentences_of(document)
    ]
    options: Any = registry.find("marker").options({"device": "cpu"})
    stock, tagger = _Stock(options.encoder), Tagger.fresh(options, 0, tags=_TAGS)

    examples = list(map(Tagged, tagger.encoder.split(sample), (sentence.mentions for sentence in sample)))
    training = {
        "stock": seconds_of(partial(stock.learn, sample)),
        "marker, mbert": seconds_of(partial(train, tagger, [examples], options, seed=0, title="tagger")),
        "joint": _joint_training(),
    }

    def tag(sentences: Sequence[Sentence]) -> None:
        tagger.tag(tagger.encoder.split(sentences))

    predictions = [(own, {"stock": seconds_of(partial(stock.tag, own))}) for own in (sample, dev)]
    for precision in ("full", "auto", "int8"):
        tagger.ready(replace(options, precision=precision))
        name = f"auto ({tagger.precision})" if precision == "auto" else precision
        for own, times in predictions:
            times[f"ours, {name}"] = seconds_of(partial(tag, own))

    def rows(job: str, sentences: Sequence[Sentence], times: dict[str, float]) -> list[list[str]]:
        count = sum(len(pieces.ids) + 2 for pieces in tagger.encoder.split(sentences))
        return [
            [job, str(len(sentences)), name, f"{count / seconds:,.0f}", f"{times['stock'] / seconds:.2f}"]
            for name, seconds in times.items()
        ]

    return [
        Sheet(
            "Beside stock transformers",
            ["Job", "Sentences", "Loop", "Pieces/s", "× stock"],
            rows("Training", sample, training)
            + [row for own in predictions for row in rows("Prediction", *own)],
            [f"{options.encoder}, {torch.get_num_threads()} threads; padding is not counted."],
        )
    ]
