"""The software and hardware that a run used."""

import os
import platform
import sys
from functools import cache
from typing import Any

_LIBRARIES = ("numpy", "spacy", "gensim", "python-crfsuite", "scikit-learn")
_NEURAL_LIBRARIES = ("torch", "transformers", "nlpaug")


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def library_versions(neural: bool) -> dict[str, str]:
    from importlib.metadata import distributions

    names = _LIBRARIES + (_NEURAL_LIBRARIES if neural else ())
    return {name: found.version for name in names for found in list(distributions(name=name))[:1]}


def describe_environment(neural: bool) -> dict[str, Any]:
    hardware: dict[str, Any] = {"machine": platform.machine(), "cores": cores()}
    if neural and (torch := sys.modules.get("torch")):
        hardware["threads"] = torch.get_num_threads()
        if torch.cuda.is_initialized():
            hardware["gpu"] = torch.cuda.get_device_name()
    return {"python": platform.python_version(), **library_versions(neural), **hardware}
