"""The Hugging Face hub: which commit of a model is used, and why a download failed. It loads no torch."""

from collections.abc import Iterator
from pathlib import Path

from scorer.problems import InputError

_USE_A_FOLDER = "or give a local folder with --set encoder=FOLDER."
_LOG_IN = "log in with `hf auth login` or set HF_TOKEN"


def hub_revision(name: str) -> str:
    """The commit of a hub model that is used here: the one on disk, or else the newest."""
    import huggingface_hub as hub

    try:
        cached = hub.try_to_load_from_cache(name, "config.json")
        config = cached if isinstance(cached, str) else hub.hf_hub_download(name, "config.json")
    except Exception as error:  # the hub client passes on those of its HTTP library and of the disk
        problem = download_problem(error) or (
            f"could not be downloaded ({type(error).__name__}: {error}). Try again, {_USE_A_FOLDER}"
        )
        raise refusal(name, problem) from error
    return Path(config).parent.name


def refusal(name: str, problem: str) -> InputError:
    return InputError(f"the encoder '{name}' {problem}")


def download_problem(error: BaseException) -> str | None:
    """The cause and the remedy, if the hub lies behind the error."""
    from huggingface_hub import constants, errors
    from huggingface_hub.utils import httpx  # type: ignore[attr-defined]  # the client's own HTTP library

    chain = list(_causes(error))

    def caused_by(kind: type[Exception]) -> bool:
        return any(isinstance(cause, kind) for cause in chain)

    statuses = [cause.response.status_code for cause in chain if isinstance(cause, errors.HfHubHTTPError)]
    if caused_by(errors.HFValidationError):
        return "is neither a folder here nor a name that a hub model can have. Check the path."
    if caused_by(errors.GatedRepoError):
        return f"is gated. Ask for access on its page at {constants.ENDPOINT}, and then {_LOG_IN}."
    if caused_by(errors.RepositoryNotFoundError):
        return f"is no folder here, and the hub shows no such model. Check the name; if it is private, {_LOG_IN}."
    if caused_by(errors.RemoteEntryNotFoundError):
        return "lacks a file that a transformers model has, such as config.json. Choose another encoder."
    if statuses and statuses[0] in (401, 403):
        return (
            f"is no folder here, and the hub refused it (HTTP {statuses[0]}). "
            f"Check the name, and that your token is valid and may read it, {_USE_A_FOLDER}"
        )
    if statuses:
        return f"is no folder here, and the hub answered HTTP {statuses[0]}. Try again later, {_USE_A_FOLDER}"
    if caused_by(errors.OfflineModeIsEnabled):
        return f"is not downloaded, and HF_HUB_OFFLINE is set. Unset it, {_USE_A_FOLDER}"
    if caused_by(errors.LocalEntryNotFoundError):
        return f"is not downloaded, and the hub cannot be reached. Check the network, {_USE_A_FOLDER}"
    if caused_by(httpx.TransportError):
        return f"is not whole, because its download broke off. Try again, {_USE_A_FOLDER}"
    return None


def access_problem(name: str, revision: str) -> str | None:
    """Why the hub withholds a model's weights, if it does. transformers reports those as merely absent."""
    import huggingface_hub as hub

    try:
        hub.get_hf_file_metadata(hub.hf_hub_url(name, "model.safetensors", revision=revision))
    except hub.errors.EntryNotFoundError:
        return None
    except Exception as error:  # as above
        return download_problem(error)
    return None


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    """Both transformers and the hub client wrap the error that says what happened in a vaguer one."""
    while error:
        yield error
        error = error.__cause__
