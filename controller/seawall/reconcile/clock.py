"""The two clocks: a steady one for every window and timeout, and the wall clock for what people read and write."""

import time


class Clock:
    def __init__(self) -> None:
        self._epoch = time.time() - time.monotonic()

    def now(self) -> float:
        """Epoch seconds that never jump."""
        return self._epoch + time.monotonic()

    def wall(self) -> float:
        return time.time()
