"""Downloads a task's corpus."""

import logging
from pathlib import Path

from harness.tasks.fetch import fetch_corpus
from harness.tasks.task import find_task

log = logging.getLogger("relboard")


def fetch(task: str | Path, *, submissions: bool = False) -> Path:
    """Downloads what is missing of a task's corpus, checks every hash, and returns its folder.

    Args:
        task: A built-in task's name.
        submissions: Also the files that the participants submitted.

    Example:
        >>> folder = fetch("ehealthkd-2020", submissions=True)
    """
    found = find_task(task)
    if found.download_to is None:
        log.info("%s needs no download.", found.name)
        return found.file.parent
    fetch_corpus(found, submissions=submissions)
    return found.download_to
