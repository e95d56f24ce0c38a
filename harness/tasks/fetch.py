"""Downloads a corpus from its pinned addresses."""

import hashlib
import json
import logging
from pathlib import Path

from harness.tasks.task import BUILTIN_FOLDER, Source, Task, find_task
from scorer import InputError

log = logging.getLogger("relboard")
SOURCES = BUILTIN_FOLDER / "sources.json"
_LISTED = 20


def fetch(task: str | Path, *, submissions: bool = False) -> Path:
    """Downloads what is missing of a task's corpus, checks every hash, and returns its folder."""
    found = find_task(task)
    if found.download_to is None:
        log.info("%s needs no download.", found.name)
        return found.file.parent
    fetch_corpus(found, submissions=submissions)
    return found.download_to


def _pinned(folder: Path) -> dict[str, dict[str, str]]:
    files: dict[str, dict[str, str]] = json.loads(SOURCES.read_text("utf-8")).get(folder.name, {})
    return files


def is_fetched(task: Task, source: Source) -> bool:
    """Whether all of a source is there. A download that broke off must not pass for a smaller corpus."""
    assert task.download_to is not None
    places = [path.with_suffix("") for path in (source.path, source.tokens, source.agreement) if path]
    files = (
        task.download_to / name for name in _pinned(task.download_to) if not name.startswith("submissions/")
    )
    return all(
        file.exists() for file in files if file.with_suffix("") in places or file.parent == source.path
    )


def fetch_corpus(task: Task, *, submissions: bool = False) -> None:
    import pooch

    from systems.progress import progress

    folder = task.download_to
    assert folder is not None
    files = _pinned(folder)
    files = {name: file for name, file in files.items() if submissions or not name.startswith("submissions/")}
    log.warning("%s: %s", task.name, task.credit)
    for name, file in files.items():
        if (folder / name).exists() and hashlib.sha256((folder / name).read_bytes()).hexdigest() != file[
            "sha256"
        ]:
            raise InputError(
                f"{folder / name}: its SHA-256 is not the published one. Move it away and fetch again."
            )

    missing = [name for name in files if not (folder / name).exists()]
    pooch.get_logger().setLevel(logging.WARNING)
    with progress(f"Fetching {task.name}", len(missing)) as advance:
        for done, name in enumerate(missing):
            path = folder / name
            try:
                pooch.retrieve(files[name]["url"], f"sha256:{files[name]['sha256']}", path.name, path.parent)
            except ValueError as error:
                raise InputError(
                    f"{files[name]['url']}: the download's SHA-256 is wrong, so it was dropped."
                ) from error
            except OSError as error:
                left = missing[done:]
                lines = [f"  {name}  from  {files[name]['url']}" for name in left[:_LISTED]]
                lines += [f"  and {len(left) - _LISTED} more, listed in {SOURCES}"] if left[_LISTED:] else []
                raise InputError(
                    f"cannot download {task.name} ({type(error).__name__}). Put these files under {folder}, "
                    "or point RELBOARD_DATA at a folder that has them:\n" + "\n".join(lines)
                ) from error
            advance(1)
