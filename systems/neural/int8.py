"""The fast CPU path: the encoder in ONNX Runtime, with its matrices in 8 bits."""

import logging
import tempfile
import warnings
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import torch
from torch import Tensor, nn

from scorer import InputError
from systems.neural.encoder import Encoder

_FILE = "int8.onnx"


class _FromEmbeddings(nn.Module):
    def __init__(self, transformer: nn.Module) -> None:
        super().__init__()
        self.transformer = transformer

    def forward(self, inputs: Tensor) -> Tensor:
        states: Tensor = self.transformer(inputs_embeds=inputs).last_hidden_state
        return states


def int8_runtime(encoder: Encoder, folder: Path | None) -> Callable[[Tensor, Tensor], Tensor]:
    """Stands in for the transformer. The converted model is kept in `folder`, if that can be written."""
    try:
        import onnxruntime
    except ImportError:
        raise InputError(
            "precision=int8 needs onnx and onnxruntime, which the neural extra installs."
        ) from None

    kept = folder / _FILE if folder else None
    model = kept.read_bytes() if kept and kept.exists() else _converted(encoder)
    if kept and not kept.exists():
        with suppress(OSError), tempfile.TemporaryDirectory(dir=kept.parent) as draft:
            Path(draft, _FILE).write_bytes(model)
            Path(draft, _FILE).replace(kept)
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = torch.get_num_threads()
    session = onnxruntime.InferenceSession(model, settings, providers=["CPUExecutionProvider"])

    def run(inputs: Tensor, mask: Tensor) -> Tensor:
        # One sentence at a time and unpadded: activations are scaled by the largest value in their batch,
        # so a sentence's output would depend on its neighbours.
        states = inputs.new_zeros(*inputs.shape[:2], encoder.width)
        for row, length in enumerate(mask.sum(1).tolist()):
            (output,) = session.run(None, {"inputs": inputs[row : row + 1, :length].numpy()})
            states[row, :length] = torch.from_numpy(output[0])
        return states

    return run


def _converted(encoder: Encoder) -> bytes:
    from onnxruntime.quantization import quantize_dynamic

    example = torch.zeros(1, 7, encoder.markers.shape[1])
    disabled = logging.root.manager.disable
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        full, small = Path(folder, "full.onnx"), Path(folder, _FILE)
        logging.disable(logging.WARNING)  # the converter's advice is not for our users
        try:
            torch.onnx.export(
                _FromEmbeddings(encoder.transformer).eval(),
                (example,),
                full,
                input_names=["inputs"],
                dynamic_axes={"inputs": {1: "pieces"}},
                dynamo=False,
            )
            # Seven-bit weights: without VNNI, the products of eight-bit ones overflow.
            quantize_dynamic(
                full, small, op_types_to_quantize=["MatMul"], per_channel=True, reduce_range=True
            )
        finally:
            logging.disable(disabled)
        return small.read_bytes()
