"""The training loop: length-bucketed batches, fused AdamW, and a checkpoint after each epoch."""

import logging
import random
import time
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

from systems.neural.bfloat16 import is_mixed, mixed_precision
from systems.neural.network import Example, Network, batches
from systems.neural.options import NeuralOptions
from systems.progress import progress
from systems.staging import staged

log = logging.getLogger("relboard")


def train(
    network: Network,
    epochs: Sequence[Sequence[Example]],
    options: NeuralOptions,
    *,
    seed: int,
    title: str,
    workspace: Path | None = None,
    validation: Sequence[Example] = (),
) -> float:
    """Trains on each epoch's examples in turn. Returns the seconds that a resumed checkpoint had taken."""
    plan = [
        _shuffled_batches(examples, options, random.Random(f"{seed} {n}"))
        for n, examples in enumerate(epochs)
    ]
    state = _State(network, options)
    checkpoint = workspace / f"{title}.safetensors" if workspace else None
    if checkpoint and checkpoint.exists():
        state.restore(checkpoint)
        log.info("%s: resuming after epoch %d", title, state.epoch)
    resumed_seconds = state.seconds

    steps = sum(map(len, plan))
    step = sum(map(len, plan[: state.epoch]))
    examples_per_step = sum(map(len, epochs)) / max(steps, 1)
    sizes = [sum(map(_size, epoch)) for epoch in plan]
    with progress(f"Training {title}", sum(sizes), sum(sizes[: state.epoch])) as advance:
        for epoch in plan[state.epoch :]:
            started, total = time.perf_counter(), 0.0
            torch.manual_seed(seed * 1000 + state.epoch)  # so that a resumed run equals an unbroken one
            network.train()
            for batch in epoch:
                total += state.step(batch, _rate(step, steps, options.warmup), examples_per_step)
                step += 1
                advance(_size(batch))
            state.epoch += 1
            report = f"loss {total / max(sum(map(len, epoch)), 1):.3f}"
            if validation:
                losses = network.eval().over(validation, lambda b: [float(network.loss(b)) / len(b)] * len(b))
                report += f", validation loss {sum(losses) / len(losses):.3f}"
            state.seconds += time.perf_counter() - started
            log.info("%s: epoch %d of %d, %s", title, state.epoch, len(plan), report)
            if checkpoint:
                state.store(checkpoint, is_last=state.epoch == len(plan))
    network.zero_grad()
    return resumed_seconds


def _size(batch: Sequence[Example]) -> int:
    return sum(len(example.pieces.ids) for example in batch)


def _shuffled_batches(
    examples: Sequence[Example], options: NeuralOptions, rng: random.Random
) -> list[list[Example]]:
    lengths = [len(example.pieces.ids) + 2 for example in examples]
    # The jitter mixes the batches anew in each epoch, and parts the copies of one sentence.
    order = sorted(range(len(examples)), key=lambda i: lengths[i] * rng.uniform(0.95, 1.05))
    cut = [
        [examples[i] for i in b] for b in batches(order, lengths, options.batch_size, options.batch_pieces)
    ]
    rng.shuffle(cut)
    return cut


def _rate(step: int, steps: int, warmup: float) -> float:
    rising = int(steps * warmup)
    return (step + 1) / rising if step < rising else (steps - step) / (steps - rising)


class _State:
    """All that changes during training."""

    def __init__(self, network: Network, options: NeuralOptions) -> None:
        self.network = network
        self.weights = {name: weight for name, weight in network.named_parameters() if weight.requires_grad}
        self.optimiser = torch.optim.AdamW(
            self._groups(options), fused=network.device.type in ("cpu", "cuda")
        )
        self.mixed = is_mixed(options, network.device)
        self.epoch, self.seconds = 0, 0.0

    def _groups(self, options: NeuralOptions) -> list[dict[str, Any]]:
        layers = self.network.encoder.layers()
        depth = {id(weight): n for n, layer in enumerate(reversed(layers)) for weight in layer.parameters()}
        groups: dict[tuple[float, float], list[Tensor]] = {}
        for name, weight in self.weights.items():
            rate = options.head_learning_rate or options.learning_rate
            if name.startswith("encoder.transformer."):
                rate = options.learning_rate * options.layer_decay ** depth.get(id(weight), len(layers))
            groups.setdefault((rate, options.weight_decay if weight.dim() > 1 else 0.0), []).append(weight)
        return [
            {"params": weights, "peak": rate, "weight_decay": decay}
            for (rate, decay), weights in groups.items()
        ]

    def step(self, batch: Sequence[Example], rate: float, scale: float) -> float:
        longest = max(len(example.pieces.ids) for example in batch)
        with mixed_precision(self.network.device, longest) if self.mixed else nullcontext():
            loss = self.network.loss(batch)
        # Freeing the gradients would have the allocator fault in all their pages again at each step.
        self.optimiser.zero_grad(set_to_none=False)
        (loss / scale).backward()
        torch.nn.utils.clip_grad_norm_(self.weights.values(), 1.0)
        for group in self.optimiser.param_groups:
            group["lr"] = group["peak"] * rate
        self.optimiser.step()
        return loss.item()

    def store(self, path: Path, is_last: bool) -> None:
        tensors = {f"weight {name}": weight.detach() for name, weight in self.weights.items()}
        tensors["progress -"] = torch.tensor([self.epoch, self.seconds], dtype=torch.float64)
        if not is_last:
            for name, weight in self.weights.items():
                tensors |= {f"{kind} {name}": value for kind, value in self.optimiser.state[weight].items()}
        with staged(path) as draft:
            save_file({key: value.contiguous() for key, value in tensors.items()}, draft)

    @torch.no_grad()
    def restore(self, path: Path) -> None:
        for key, stored in load_file(path).items():
            kind, name = key.split(" ")
            if kind == "progress":
                self.epoch, self.seconds = int(stored[0]), float(stored[1])
                continue
            value = stored.to(self.network.device, copy=True)
            if kind == "weight":
                self.weights[name].copy_(value)
            else:
                self.optimiser.state[self.weights[name]][kind] = value
