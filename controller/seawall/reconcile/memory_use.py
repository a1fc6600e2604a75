"""Keeps a long-running process small."""

import ctypes
import gc
import platform
import threading

_ALLOCATIONS_BETWEEN_COLLECTIONS = 20_000
_TRIM_SECONDS = 5.0


def look_after(stop: threading.Event) -> None:
    """Call it once, when everything is imported."""
    # A large fleet is many long-lived objects and next to no cycles, so frequent collections only cost time.
    gc.freeze()
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    if platform.libc_ver()[0] == "glibc":
        threading.Thread(target=_trim, args=(stop,), name="memory", daemon=True).start()


def _trim(stop: threading.Event) -> None:
    """glibc keeps what each thread has freed, so one large answer for each would stay resident for ever."""
    malloc_trim = ctypes.CDLL(None).malloc_trim
    while not stop.wait(_TRIM_SECONDS):
        malloc_trim(0)
