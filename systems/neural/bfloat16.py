"""The default fast path: an encoder's linear layers, which are most of its work, in 16 bits."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any

import torch
from torch import Tensor, nn

from systems.neural.encoder import Encoder, Runtime, states_of
from systems.neural.options import NeuralOptions

_LONG = 128  # pieces; attention is a small part of the work on fewer


def has_bfloat16(device: torch.device) -> bool:
    """In hardware, since emulated bfloat16 is slower than full precision."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    features = torch.cpu.get_capabilities()
    return device.type == "cpu" and bool(features.get("avx512_bf16") or features.get("amx_bf16"))


def is_mixed(options: NeuralOptions, device: torch.device) -> bool:
    """Whether training uses bfloat16."""
    return options.mixed_precision and has_bfloat16(device)


@contextmanager
def mixed_precision(device: torch.device, pieces: int) -> Iterator[None]:
    """For training on sequences of up to this many pieces.

    With dropout, a processor's attention goes back to 32 bits unless it is told otherwise. Despite its place among
    the CUDA settings, this one does that.
    """
    settings = torch.backends.cuda
    was_allowed = settings.fp16_bf16_reduction_math_sdp_allowed()
    settings.allow_fp16_bf16_reduction_math_sdp(was_allowed or pieces > _LONG)
    try:
        with torch.autocast(device.type, torch.bfloat16):
            yield
    finally:
        settings.allow_fp16_bf16_reduction_math_sdp(was_allowed)


def bfloat16_runtime(encoder: Encoder) -> Runtime:
    """The weights are rounded once, in a copy. The sums between layers, and their norms, keep full precision."""
    original = encoder.transformer
    # `deepcopy` takes these in place of the tensors with those ids, so the embeddings are not copied.
    tensors: dict[int, Any] = {id(own): own for own in chain(original.parameters(), original.buffers())}
    for layer in (module for module in original.modules() if isinstance(module, nn.Linear)):
        tensors |= {id(own): nn.Parameter(own.detach().bfloat16(), False) for own in layer.parameters()}
    rounded = copy.deepcopy(original, tensors)

    def run(inputs: Tensor, mask: Tensor) -> Tensor:
        with torch.autocast(inputs.device.type, torch.bfloat16):
            return states_of(rounded, inputs, mask).float()

    return run
