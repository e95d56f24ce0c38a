"""Keeps the values of secret options out of what a system prints, logs and raises."""

import logging
import sys
import traceback
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stderr
from typing import Any, TextIO, cast

from scorer import InputError
from systems.base import SystemFailure
from systems.options import HIDDEN

log = logging.getLogger("relboard")


def masked(text: str, values: Iterable[object]) -> str:
    # A pasted key may end in a line break, which a message would show escaped.
    for secret in sorted({str(value).strip() for value in values if value} - {""}, key=len, reverse=True):
        text = text.replace(secret, HIDDEN)
    return text


class _MaskedStream:
    def __init__(self, stream: TextIO, secrets: Sequence[object]) -> None:
        self._stream, self._secrets = stream, secrets

    def write(self, text: str) -> int:
        self._stream.write(masked(text, self._secrets))
        return len(text)

    def writelines(self, texts: Iterable[str]) -> None:
        self.write("".join(texts))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


@contextmanager
def hiding(values: Iterable[object]) -> Iterator[None]:
    if not (secrets := list(filter(None, values))):
        yield
        return

    def mask(record: logging.LogRecord) -> bool:
        record.msg = masked(logging.Formatter().format(record), secrets)
        record.args = record.exc_info = record.exc_text = None
        return True

    log.addFilter(mask)
    try:
        with redirect_stderr(cast(TextIO, _MaskedStream(sys.stderr, secrets))):
            yield
    except (InputError, SystemFailure) as error:
        # Its causes would show in a traceback, so they are logged here and go no further.
        log.debug("%s", traceback.format_exc())
        kind = InputError if isinstance(error, InputError) else SystemFailure
        raise kind(masked(str(error), secrets)) from None
    finally:
        log.removeFilter(mask)
