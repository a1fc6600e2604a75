"""A token bucket."""

import threading
import time
from collections.abc import Callable

from prometheus_client import Counter

_WAITED = Counter("seawall_rate_limit_wait_seconds", "Time that calls have waited for a rate limit.", ["limit"])


class RateLimit:
    """Allows `per_second` calls on average, and `burst` (a second's worth unless given) at once. Thread-safe."""

    def __init__(
        self, name: str, per_second: float, burst: float | None = None, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._per_second = per_second
        self._burst = self._tokens = max(1.0, per_second if burst is None else burst)
        self._clock, self._filled_at = clock, clock()
        self._lock = threading.Lock()
        self._waited = _WAITED.labels(name)

    def take(self) -> None:
        """Wait for a token. The bucket goes into debt, so callers are served in the order in which they came."""
        with self._lock:
            wait = self._delay()
            self._tokens -= 1
        if wait:
            self._waited.inc(wait)
            time.sleep(wait)

    def _delay(self) -> float:
        now = self._clock()
        self._tokens = min(self._burst, self._tokens + (now - self._filled_at) * self._per_second)
        self._filled_at = now
        return max(0.0, (1 - self._tokens) / self._per_second)
