"""The neural systems' options, apart from the systems so that reading them loads no torch."""

from dataclasses import dataclass
from typing import Literal

from systems.options import option
from systems.text.options import TextOptions


def _encoder(name: str) -> str:
    return option(name, "A Hugging Face encoder, or a local folder", resource="model")


@dataclass(frozen=True)
class NeuralOptions(TextOptions):
    encoder: str = _encoder("FacebookAI/xlm-roberta-base")
    epochs: int = option(4, "Passes over the training data", least=1)
    learning_rate: float = option(5e-5, "Of the encoder; it decays linearly", least=0)
    head_learning_rate: float | None = option(None, "Of the layers on top; none: the encoder's", least=0)
    warmup: float = option(0.0, "Share of the steps over which the rate rises", least=0, most=1)
    weight_decay: float = option(0.01, "AdamW's weight decay", least=0)
    batch_size: int = option(8, "Most examples in a training batch", least=1)
    batch_pieces: int | None = option(None, "Most word pieces in a training batch, padding included", least=1)
    frozen_layers: int = option(
        0, "Lowest encoder layers left untrained; word embeddings always are", least=0
    )
    layer_decay: float = option(1.0, "Each layer's rate as a share of the one above", least=0, most=1)
    mixed_precision: bool = option(True, "Train in bfloat16 where the processor or GPU has it")
    device: str = option("auto", "auto (CUDA, then MPS, then the CPU), or a torch device", predict_only=True)
    precision: Literal["auto", "full", "bfloat16", "int8"] = option(
        "auto", "Of prediction; auto: bfloat16 where the hardware has it, else full", predict_only=True
    )


@dataclass(frozen=True)
class MarkerOptions(NeuralOptions):
    validation: float = option(0.1, "Share of the training documents kept for validation", least=0, most=0.5)
    augment: bool = option(True, "Add copies with words and numbers changed")
    substitutions: int | None = option(
        None, "Least words changed in a copy; none: 4 in Basque, else 6", least=1
    )
    target_in_multiplier: float = option(2.0, "Model 1: copies of each sentence with a relation", least=0)
    target_out_multiplier: float = option(0.25, "Model 1: copies of each other sentence", least=0)
    source_in_multiplier: float = option(1.0, "Model 2: copies of each sentence with a relation", least=0)
    source_out_multiplier: float = option(0.0, "Model 2: copies of each other sentence", least=0)


@dataclass(frozen=True)
class MbertOptions(NeuralOptions):
    encoder: str = _encoder("google-bert/bert-base-multilingual-cased")
    epochs: int = option(6, "Passes over the training data", least=1)
    learning_rate: float = option(4e-5, "It decays linearly", least=0)
    batch_size: int = option(16, "Most examples in a training batch", least=1)
    negative_ratio: float | None = option(
        None, "Unrelated pairs drawn each epoch per related one; none: all", least=0
    )
    context: int | None = option(None, "Words kept on either side of a pair; none: the sentence", least=0)
    threshold: float = option(0.5, "Least probability of a relation", least=0, most=1, predict_only=True)


@dataclass(frozen=True)
class JointOptions(NeuralOptions):
    epochs: int | None = option(None, "none: 6 for links, 10 if typed, 3 for concepts", least=1)  # type: ignore[assignment]
    learning_rate: float = option(1e-4, "Of the encoder's top layer; it decays linearly", least=0)
    layer_decay: float = option(0.9, "Each layer's rate as a share of the one above", least=0, most=1)
    head_learning_rate: float | None = option(1e-3, "Of the layers on top", least=0)
    warmup: float = option(0.08, "Share of the steps over which the rate rises", least=0, most=1)
    batch_size: int = option(32, "Most examples in a training batch", least=1)
    batch_pieces: int | None = option(360, "Most word pieces in a training batch, padding included", least=1)
    frozen_layers: int = option(
        3, "Lowest encoder layers left untrained; word embeddings always are", least=0
    )
    members: int = option(
        1, "Networks to train, each from its own seed; their probabilities are averaged", least=1
    )
    silver_sentences: int = option(
        1500, "Machine-annotated sentences in the opening epoch, best first", least=0
    )
    digit_share: float = option(
        0.5, "Share of unannotated sentences with a digit in an epoch", least=0, most=1
    )
    other_share: float = option(0.15, "Share of the other unannotated sentences in an epoch", least=0, most=1)
    neighbours: bool = option(True, "Let each pair see the other pairs of its two sides")
    recurrent: bool = option(True, "Give the pair head a small BiGRU over the words")
    threshold: float | None = option(
        None,
        "Least confidence in a relation; none: 0.45, for concepts 0.4, and for links 0.6 or 0.8",
        least=0,
        most=1,
        predict_only=True,
    )
    screen: float = option(
        0.1, "Skip sentences less likely to hold anything", least=0, most=1, predict_only=True
    )
