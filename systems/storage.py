"""Saved models hold their small parts as JSON."""

import json
from pathlib import Path
from typing import Any


def save_json(path: Path, **parts: object) -> None:
    path.write_text(json.dumps(parts), encoding="utf-8")


def load_json(path: Path) -> dict[str, Any]:
    parts: dict[str, Any] = json.loads(path.read_text(encoding="utf-8"))
    return parts
