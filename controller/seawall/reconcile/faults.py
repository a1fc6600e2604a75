"""Keeps a bug that one object meets from stopping the others."""

import time
from math import inf

import structlog

from seawall.decision.inputs import Key

log = structlog.get_logger()

_LOG_AGAIN_SECONDS = 60.0  # The same bug is likely to be met in every pass.
_logged_at: dict[str, float] = {}


class contained:
    """Logs an exception in its block, and goes on after it."""

    def __init__(self, doing: str, key: Key | None = None) -> None:
        self._doing, self._key = doing, key

    def __enter__(self) -> None:
        pass

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> bool:
        if not isinstance(error, Exception):
            return False
        if time.monotonic() >= _logged_at.get(self._doing, -inf) + _LOG_AGAIN_SECONDS:
            _logged_at[self._doing] = time.monotonic()
            where = {"namespace": self._key[0], "name": self._key[1]} if self._key else {}
            log.error(f"{self._doing} failed unexpectedly", **where, exc_info=error)
        return True
