"""A pretrained transformer that turns pieces into vectors, for sequences of any length."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch
import transformers
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from scorer import InputError
from systems.fingerprint import hub_revision
from systems.neural.pieces import Pieces, split, windows
from systems.text.sentences import Sentence

_MARKERS = 4


def pick_device(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError) as error:
        raise InputError(f"the device '{name}' is not available. Use --set device=auto.") from error


def pretrained(auto_class: Any, name: str, **options: object) -> Any:
    """Loads from a folder, or from the hub at the revision that the run's record names."""
    folder = Path(name).expanduser()
    source, revision = (str(folder), None) if folder.is_dir() else (name, hub_revision(name))
    # Every load would otherwise list the checkpoint's unused heads.
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        return auto_class.from_pretrained(source, revision=revision, trust_remote_code=False, **options)
    except (OSError, ValueError) as error:
        raise InputError(f"the encoder '{name}' cannot be loaded: {str(error).splitlines()[0]}") from error


class Framing:
    """A tokeniser, the special tokens that it puts around a text, and how many pieces fit between them."""

    def __init__(self, name: str, config: Any) -> None:
        self.tokeniser = pretrained(transformers.AutoTokenizer, name)
        probe = self.tokeniser("a", return_special_tokens_mask=True)
        ids, special = probe["input_ids"], probe["special_tokens_mask"]
        self.before: list[int] = ids[: special.index(0)]
        self.after: list[int] = ids[len(ids) - special[::-1].index(0) :]
        # RoBERTa's first two positions are reserved.
        positions = min(getattr(config, "max_position_embeddings", 514) - 2, 512)
        self.room: int = positions - len(self.before) - len(self.after)

    def batch(self, rows: Sequence[list[int]], device: torch.device) -> tuple[Tensor, Tensor]:
        """Padded ids, and the attention mask."""
        framed = [torch.tensor(self.before + row + self.after) for row in rows]
        ids = pad_sequence(framed, batch_first=True, padding_value=self.tokeniser.pad_token_id or 0)
        mask = pad_sequence([torch.ones_like(row) for row in framed], batch_first=True)
        return ids.to(device), mask.to(device)


class Encoder(nn.Module):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.transformer = pretrained(transformers.AutoModel, name, dtype=torch.float32)
        if hasattr(self.transformer, "pooler"):
            self.transformer.pooler = None
        self.framing = Framing(name, self.transformer.config)
        self.width: int = self.transformer.config.hidden_size
        # The word embeddings hold most of the weights and learn little here. Markers get their own.
        table = self.transformer.get_input_embeddings().requires_grad_(False).weight
        self.markers = nn.Parameter(torch.randn(_MARKERS, table.shape[1]) * table[:5000].std())
        self.runtime: Callable[[Tensor, Tensor], Tensor] | None = None
        """Stands in for the transformer in prediction."""

    def layers(self) -> list[nn.Module]:
        depth = self.transformer.config.num_hidden_layers
        stacks = (module for module in self.transformer.modules() if isinstance(module, nn.ModuleList))
        return next((list(stack) for stack in stacks if len(stack) == depth), [])

    def freeze(self, count: int) -> None:
        if count and (layers := self.layers()):
            self.transformer.requires_grad_(False)
            self.markers.requires_grad_(False)
            for layer in layers[min(count, len(layers) - 1) :]:
                layer.requires_grad_(True)

    def split(self, sentences: Sequence[Sentence]) -> list[Pieces]:
        return split(self.framing.tokeniser, sentences)

    def forward(self, batch: Sequence[Pieces]) -> Tensor:
        """A vector for each piece: batch × pieces × width."""
        cuts = [list(windows(len(pieces.ids), self.framing.room)) for pieces in batch]
        rows = [pieces.ids[w.start : w.end] for pieces, cut in zip(batch, cuts, strict=True) for w in cut]
        skip = len(self.framing.before)
        if len(rows) == len(batch):
            return self._run(rows)[:, skip:]
        states = (row for at in range(0, len(rows), 8) for row in self._run(rows[at : at + 8]))
        joined = [
            torch.cat([next(states)[skip + w.keep_from - w.start : skip + w.keep_to - w.start] for w in cut])
            for cut in cuts
        ]
        return pad_sequence(joined, batch_first=True)

    def _run(self, rows: Sequence[list[int]]) -> Tensor:
        ids, mask = self.framing.batch(rows, self.markers.device)
        inputs = self.transformer.get_input_embeddings()(ids.clamp(min=0))
        if any(min(row) < 0 for row in rows):
            markers = nn.functional.embedding((-1 - ids).clamp(min=0), self.markers)
            inputs = torch.where((ids < 0).unsqueeze(-1), markers, inputs)
        if self.runtime:
            return self.runtime(inputs, mask)
        states: Tensor = self.transformer(inputs_embeds=inputs, attention_mask=mask).last_hidden_state
        return states

    def words(self, batch: Sequence[Pieces]) -> Tensor:
        """A vector for each word, the mean of its pieces: batch × words × width."""
        states = self(batch)
        ranges = pad_sequence([torch.tensor(pieces.words) for pieces in batch], batch_first=True)
        return range_means(states.flatten(0, 1), flat(ranges.to(states.device), states.shape[1])).view(
            len(batch), -1, self.width
        )


def flat(positions: Tensor, length: int) -> Tensor:
    """Positions within each row (batch × n × 2), as positions in the rows laid end to end."""
    return (
        positions + torch.arange(len(positions), device=positions.device).view(-1, 1, 1) * length
    ).flatten(0, 1)


def range_means(vectors: Tensor, ranges: Tensor) -> Tensor:
    """The mean of `vectors[start:end]` for each row of `ranges`; zeros for an empty range."""
    sizes = (ranges[:, 1] - ranges[:, 0]).clamp(min=0)
    offsets = sizes.cumsum(0) - sizes
    members = torch.arange(int(sizes.sum()), device=vectors.device) + (
        ranges[:, 0] - offsets
    ).repeat_interleave(sizes)
    return nn.functional.embedding_bag(members, vectors.float(), offsets, mode="mean")
