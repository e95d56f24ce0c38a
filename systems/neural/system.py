"""What the neural systems have in common: named networks that are trained, saved and loaded alike."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path

from systems.neural.network import Example, Network
from systems.neural.options import NeuralOptions
from systems.neural.training import train
from systems.text.system import SentenceSystem


class NeuralSystem(SentenceSystem):
    @abstractmethod
    def networks(self) -> Mapping[str, type[Network]]:
        """The class of each attribute that holds a network."""

    def train(
        self,
        name: str,
        epochs: Sequence[Sequence[Example]],
        validation: Sequence[Example] = (),
        seed: int | None = None,
        options: NeuralOptions | None = None,
    ) -> None:
        network = getattr(self, name)
        self.resumed_seconds += train(
            network,
            epochs,
            options or self.options,
            seed=self.seed if seed is None else seed,
            title=name,
            workspace=self.workspace,
            validation=validation,
        )
        network.ready(self.options)

    def save(self, folder: Path) -> None:
        super().save(folder)
        for name in self.networks():
            getattr(self, name).save(folder / name)

    def load(self, folder: Path) -> None:
        super().load(folder)
        for name, cls in self.networks().items():
            setattr(self, name, cls.load(folder / name, self.options))
