"""How long to wait after a failure."""

import random


def backoff(failures: int, first: float = 0.2, longest: float = 30.0) -> float:
    """Seconds to wait after this many failures in a row. The jitter keeps callers that failed together apart."""
    return min(longest, first * 2.0 ** min(failures - 1, 32)) * random.uniform(0.5, 1)
