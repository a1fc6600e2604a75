"""Keeps a long-running process small."""

import ctypes
import gc
import platform
import threading

_ALLOCATIONS_BETWEEN_COLLECTIONS = 20_000
_TRIM_SECONDS = 5.0
_M_ARENA_MAX = -8


def look_after(stop: threading.Event) -> None:
    """Call it once, when everything is imported and before threads start."""
    # A large fleet is many long-lived objects and next to no cycles, so frequent collections only cost time.
    gc.freeze()
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    if platform.libc_ver()[0] == "glibc":
        # Only one thread runs Python at a time, so a heap for each would gain nothing, and each would have its gaps.
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
        threading.Thread(target=_trim, args=(stop,), name="memory", daemon=True).start()


def _trim(stop: threading.Event) -> None:
    """glibc keeps what has been freed, so the room for one large answer would stay resident for ever."""
    malloc_trim = ctypes.CDLL(None).malloc_trim
    while not stop.wait(_TRIM_SECONDS):
        malloc_trim(0)
