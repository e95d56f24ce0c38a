"""Asks a server that speaks OpenAI's chat protocol, and keeps each reply as it arrives."""

import hashlib
import json
import os
import re
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import Annotated, Any

import httpx2
import msgspec
import openai

from scorer import InputError
from scorer.problems import quoted
from systems.base import SystemFailure
from systems.progress import progress
from systems.staging import staged

KEY_VARIABLE = "RELBOARD_LLM_API_KEY"
_SHORTEST_KEY = 8
_CHECK_KEY = f"Set {KEY_VARIABLE} to a key that may use this model."
_REMEDIES = {
    400: "If it is a parameter that it refuses, try json_schema=false, temperature=none or max_tokens=none. "
    "If the prompt is too long, lower shots.",
    401: _CHECK_KEY,
    403: _CHECK_KEY,
    404: "Check model, and base_url, which usually ends in /v1.",
    429: "Lower concurrency, raise retries, or check your quota.",
}

Request = dict[str, Any]


class _Part(msgspec.Struct):
    text: str = ""


class _Message(msgspec.Struct):
    content: str | list[_Part] | None = None

    @property
    def text(self) -> str:
        content = self.content or ""
        return content if isinstance(content, str) else "".join(part.text for part in content)


class Choice(msgspec.Struct):
    message: _Message
    finish_reason: str | None = None


class Usage(msgspec.Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class Reply(msgspec.Struct):
    """The part of a chat completion that is used. The client's own classes accept any body unchecked."""

    choices: Annotated[list[Choice], msgspec.Meta(min_length=1)]
    usage: Usage | None = None


@dataclass(frozen=True)
class Chat:
    base_url: str
    concurrency: int
    retries: int
    timeout: float
    cache: Path | None
    afresh: bool

    def key_of(self, request: Request) -> str:
        return hashlib.sha256(json.dumps([self.base_url.rstrip("/"), request]).encode()).hexdigest()

    def replies(self, requests: Sequence[Request]) -> dict[str, Reply]:
        """One for each distinct request, by its key. If any request fails, so does the whole."""
        by_key = {self.key_of(request): request for request in requests}
        replies = {key: reply for key in by_key if (reply := self._cached(key))}
        missing = [key for key in by_key if key not in replies]
        errors: list[Exception] = []
        outdated, lock = list(by_key) if self.afresh else [], threading.Lock()

        def fetch(key: str) -> None:
            # After a failure no request starts, but those under way are paid for, so they finish.
            try:
                if not errors:
                    reply = self._ask(client, by_key[key])
                    with lock:  # the first new reply ends the old ones, so that a resumed run mixes none in
                        while self.cache and outdated:
                            (self.cache / f"{outdated.pop()}.json").unlink(missing_ok=True)
                    replies[key] = self._keep(key, reply)
            except Exception as error:
                errors.append(error)

        # Unlike an executor's, this pool's threads do not hold up Ctrl-C.
        with (
            self._client() as client,
            ThreadPool(self.concurrency) as pool,
            progress(f"Asking {self.base_url}", len(by_key), len(replies)) as advance,
        ):
            for _ in pool.imap_unordered(fetch, missing):
                advance(1)
        if errors and isinstance(errors[0], SystemFailure) and self.cache and replies:
            next_run = "the next run without --fresh" if self.afresh else "the next run"
            raise SystemFailure(
                f"{errors[0]} {len(replies)} of {len(by_key)} replies are kept for {next_run}."
            )
        if errors:
            raise errors[0]
        return replies

    def _cached(self, key: str) -> Reply | None:
        if self.cache and not self.afresh:
            with suppress(OSError, msgspec.DecodeError):
                return msgspec.json.decode((self.cache / f"{key}.json").read_bytes(), type=Reply)
        return None

    def _keep(self, key: str, reply: Reply) -> Reply:
        if self.cache:
            with staged(self.cache / f"{key}.json") as draft:
                draft.write_bytes(msgspec.json.encode(reply))
        return reply

    def _client(self) -> openai.OpenAI:
        authorisation = {"Authorization": f"Bearer {key}"} if (key := _api_key()) else {}

        def with_our_headers_only(request: httpx2.Request) -> None:
            # The client adds keys, an organisation and any other header that OPENAI_* variables name.
            kept = {name: request.headers[name] for name in ("Host", "Content-Type", "Content-Length")}
            request.headers = httpx2.Headers(kept | {"User-Agent": "relboard"} | authorisation)

        http = httpx2.Client(
            follow_redirects=False,
            # A proxy from the environment only tunnels https, but could read plain http.
            trust_env=self.base_url.startswith("https:"),
            event_hooks={"request": [with_our_headers_only]},
        )
        return openai.OpenAI(
            base_url=self.base_url,
            api_key="unused",
            max_retries=self.retries,
            timeout=self.timeout,
            http_client=http,
        )

    def _ask(self, client: openai.OpenAI, request: Request) -> Reply:
        try:
            response = client.post("/chat/completions", body=request, cast_to=httpx2.Response)
            reply = msgspec.json.decode(_without_key(response.text), type=Reply)
            if reply.choices[0].finish_reason != "error":
                return reply
            problem = (
                f"failed while it answered: {_excerpt(response.text)}. Run it again."  # as gateways say it
            )
        except openai.APITimeoutError:
            problem = f"gave no answer in {self.timeout:g} s. Raise timeout, or lower concurrency."
        except openai.APIConnectionError as error:
            problem = (
                f"cannot be reached ({error.__cause__}). Check base_url, and that the server is running."
            )
        except openai.APIStatusError as error:
            problem = _refusal(error.response)
        except msgspec.DecodeError:
            problem = f"answered with no chat completion, but {_excerpt(response.text)}. {_REMEDIES[404]}"
        raise SystemFailure(f"{self.base_url} {problem}")


def _api_key() -> str:
    key = os.environ.get(KEY_VARIABLE, "").strip()
    if not (key.isascii() and key.isprintable()):  # the HTTP library's complaint would show it
        raise InputError(f"{KEY_VARIABLE} holds a line break or a character beyond ASCII. Set it again.")
    return key


def _refusal(response: httpx2.Response) -> str:
    if response.has_redirect_location:
        target = _excerpt(response.headers["Location"])
        return f"redirects to {target}, and no text follows a redirect. If you trust that, change base_url."
    remedy = _REMEDIES.get(response.status_code, "See the server's log, and run it again.")
    return f"answered HTTP {response.status_code}: {_excerpt(response.text)}. {remedy}"


def _excerpt(text: str) -> str:
    return quoted(_without_key(text), 300)


def _without_key(text: str) -> str:
    """Some servers repeat the key that they were sent. A short one is a stand-in, and may be any word."""
    if len(key := _api_key()) < _SHORTEST_KEY:
        return text
    return re.sub(r"\\?".join(map(re.escape, key)), "[the key]", text)  # JSON may write / as \/
