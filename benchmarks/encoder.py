"""The neural layer beside a stock transformers loop, on the same encoder and the same sentences."""

import random
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from multiprocessing import get_context
from typing import Any

import torch
import transformers

from benchmarks.timing import seconds_of
from harness.reports.sheet import Sheet
from harness.tasks.corpus import Corpus
from systems import registry
from systems.neural.encoder import pretrained
from systems.neural.joint_network import JointExample, JointNetwork
from systems.neural.tagger import Tagged, Tagger
from systems.neural.training import train
from systems.text.linking import Candidates
from systems.text.schema import Schema
from systems.text.sentences import Sentence, sentences_of

_SENTENCES = 80
_TAGS = ["O", "B-RML", "I-RML", "B-EVENT"]


def _stock(encoder: str, sentences: Sequence[Sentence]) -> tuple[float, float]:
    """Seconds to train and to predict: random batches of 8, every weight trained, plain AdamW."""
    tokeniser = pretrained(transformers.AutoTokenizer, encoder)
    model = pretrained(transformers.AutoModelForTokenClassification, encoder, num_labels=len(_TAGS))
    optimiser = torch.optim.AdamW(model.parameters(), 5e-5)
    texts = [sentence.text for sentence in sentences]
    batches = [
        tokeniser(texts[at : at + 8], padding=True, return_tensors="pt") for at in range(0, len(texts), 8)
    ]

    def learn() -> None:
        for batch in batches:
            model(**batch, labels=(batch["attention_mask"] - 1) * 100).loss.backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimiser.step()
            optimiser.zero_grad()

    with torch.inference_mode():
        predicting = seconds_of(lambda: [model.eval()(**batch).logits.argmax(-1) for batch in batches])
    model.train()
    return seconds_of(learn), predicting


def _sentences() -> list[Sentence]:
    return random.Random(0).sample(
        [s for d in Corpus("testlink-es").pool for s in sentences_of(d)], _SENTENCES
    )


def _joint_training() -> float:
    sentences, options = _sentences(), registry.find("joint").options({"device": "cpu"})
    schema = Schema.of([sentence.document for sentence in sentences])
    shape = {"tags": _TAGS, "labels": schema.entity_labels, "classes": 2, "recurrent": True, "pointing": True}
    joint = JointNetwork.fresh(options, 0, **shape)
    candidates = (Candidates.of(sentence, schema, pointing=True) for sentence in sentences)
    examples = list(map(JointExample, joint.encoder.split(sentences), sentences, candidates))
    return seconds_of(partial(train, joint, [examples], options, seed=0, title="joint"))


def measure() -> list[Sheet]:
    sentences = _sentences()
    options: Any = registry.find("marker").options({"device": "cpu"})
    stock_training, stock_prediction = _stock(options.encoder, sentences)

    tagger = Tagger.fresh(options, 0, tags=_TAGS)
    pieces = tagger.encoder.split(sentences)
    examples = list(map(Tagged, pieces, (sentence.mentions for sentence in sentences)))
    training = {"stock": stock_training}
    training["marker, mbert"] = seconds_of(
        partial(train, tagger, [examples], options, seed=0, title="tagger")
    )
    prediction = {"stock": stock_prediction}
    for precision in ("full", "int8"):
        tagger.ready(replace(options, precision=precision))
        prediction[f"ours, {precision}"] = seconds_of(partial(tagger.tag, pieces))

    training["joint"] = _joint_training()
    with ProcessPoolExecutor(2, get_context("spawn"), torch.set_num_threads, (1,)) as pool:
        both = [pool.submit(_joint_training) for _ in range(2)]
        training["joint, two one-thread runs together"] = max(own.result() for own in both) / 2

    count = sum(len(own.ids) + 2 for own in pieces)
    rows = [
        [job, name, f"{count / seconds:,.0f}", f"{times['stock'] / seconds:.1f}"]
        for job, times in (("Training", training), ("Prediction", prediction))
        for name, seconds in times.items()
    ]
    about = f"{options.encoder}, {torch.get_num_threads()} threads, {count:,} pieces without padding."
    return [Sheet("Beside stock transformers", ["Job", "Loop", "Pieces/s", "× stock"], rows, [about])]
