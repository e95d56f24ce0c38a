"""Packages that a built-in system needs, and that a plain installation lacks."""

import importlib.util
from typing import NamedTuple

from scorer.problems import InputError


class Extra(NamedTuple):
    name: str
    packages: tuple[str, ...]
    installation: str
    is_for_training: bool = False
    """The system's code loads without it, so a trained model may too."""

    def require(self, needer: str) -> None:
        if missing := [name for name in self.packages if not importlib.util.find_spec(name)]:
            raise InputError(
                f"{needer} needs the {self.name} extra ({', '.join(missing)} not found). "
                f"In relboard's folder, run: {self.installation}"
            )


NEURAL = Extra(
    "neural",
    ("torch", "transformers", "nlpaug", "safetensors"),
    "pip install '.[neural]' (the package is relboard[neural])",
)
WORD2VEC = Extra("word2vec", ("gensim",), "python tools/install_gensim.py", is_for_training=True)
