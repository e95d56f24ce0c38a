"""Downloads a corpus from its pinned addresses."""

import hashlib
import json
import logging
from pathlib import Path

from harness.tasks.task import BUILTIN_FOLDER, Source, Task
from scorer import InputError

log = logging.getLogger("relboard")
_LISTED = 20
_RETRIES = 5
_BUSY = (429, 500, 502, 503, 504)
_MOST_SECONDS = 60


def _sources_of(folder: Path) -> Path:
    return BUILTIN_FOLDER / folder.name / "sources.json"


def _pinned(folder: Path) -> dict[str, dict[str, str]]:
    listing = _sources_of(folder)
    files: dict[str, dict[str, str]] = json.loads(listing.read_text("utf-8")) if listing.exists() else {}
    return files


def is_fetched(task: Task, source: Source) -> bool:
    """Whether all of a source is there. A download that broke off must not pass for a smaller corpus."""
    assert task.download_to is not None
    stems = {path.with_suffix("") for path in source.paths}
    holders = {holder for path in source.paths for holder in path.parents}  # such as a zip

    def is_part(file: Path) -> bool:
        return file.with_suffix("") in stems or file.parent in source.documents or file in holders

    names = (name for name in _pinned(task.download_to) if not name.startswith("submissions/"))
    return all(file.exists() for file in map(task.download_to.joinpath, names) if is_part(file))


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
                known_hash = f"sha256:{files[name]['sha256']}"
                pooch.retrieve(files[name]["url"], known_hash, path.name, path.parent, downloader=_download)
            except ValueError as error:
                raise InputError(
                    f"{files[name]['url']}: the download's SHA-256 is wrong, so it was dropped."
                ) from error
            except OSError as error:
                left = missing[done:]
                lines = [f"  {name}  from  {files[name]['url']}" for name in left[:_LISTED]]
                lines += (
                    [f"  and {len(left) - _LISTED} more, listed in {_sources_of(folder)}"]
                    if left[_LISTED:]
                    else []
                )
                raise InputError(
                    f"cannot download {task.name} ({_cause(error)}). Put these files under {folder}, "
                    "or point RELBOARD_DATA at a folder that has them:\n" + "\n".join(lines)
                ) from error
            advance(1)


def _download(url: str, output: str, _: object) -> None:
    """Tries again while the server says that it is busy, after the wait that it asks for."""
    import requests
    from urllib3 import Retry

    patience = Retry(
        _RETRIES,
        connect=0,
        status_forcelist=_BUSY,
        backoff_factor=0.5,
        retry_after_max=_MOST_SECONDS,
        raise_on_status=False,
    )
    with requests.Session() as session:
        for scheme in ("http://", "https://"):
            session.mount(scheme, requests.adapters.HTTPAdapter(max_retries=patience))
        response = session.get(url, timeout=_MOST_SECONDS)
    response.raise_for_status()
    Path(output).write_bytes(response.content)


def _cause(error: OSError) -> str:
    response = getattr(error, "response", None)
    return type(error).__name__ if response is None else f"HTTP {response.status_code} {response.reason}"
