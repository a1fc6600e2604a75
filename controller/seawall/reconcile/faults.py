"""Keeps a bug that one object meets from stopping the others."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from math import inf

import structlog

from seawall.decision.inputs import Key

log = structlog.get_logger()

_LOG_AGAIN_SECONDS = 60.0  # The same bug is likely to be met in every pass.
_logged_at: dict[str, float] = {}


@contextmanager
def contained(doing: str, key: Key | None = None) -> Iterator[None]:
    """Log an exception, and go on after the block."""
    try:
        yield
    except Exception:
        if time.monotonic() >= _logged_at.get(doing, -inf) + _LOG_AGAIN_SECONDS:
            _logged_at[doing] = time.monotonic()
            log.exception(f"{doing} failed unexpectedly", **({"namespace": key[0], "name": key[1]} if key else {}))
