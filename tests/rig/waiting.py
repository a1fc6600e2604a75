"""Waiting on conditions. Both functions report the last thing that they saw when they fail."""

import inspect
import time

_TRUTHY = object()
POLL_SECONDS = 0.1


def wait_for(look, equals=_TRUTHY, *, timeout=45, lasting=0):
    """Call `look` until it returns `equals`, or anything true if that is left out, and return what it returned.

    A `LookupError`, as from a field or an object that is not there yet, counts as "not yet". With `lasting`, it must
    return that for so many seconds in a row.
    """
    __tracebackhide__ = True
    deadline, since = time.monotonic() + timeout, None
    while True:
        try:
            seen = look()
            since = (since or time.monotonic()) if _matches(seen, equals) else None
        except LookupError as missing:
            seen, since = missing, None
        if since and time.monotonic() >= since + lasting:
            return seen
        if time.monotonic() > deadline:
            raise AssertionError(f"Waited {timeout} s for {_describe(look, equals)}, and last saw {seen!r}")
        time.sleep(POLL_SECONDS)


def stays(look, equals=_TRUTHY, *, seconds):
    """Check that `look` keeps returning `equals`, or anything true if that is left out."""
    __tracebackhide__ = True
    start = time.monotonic()
    while True:
        seen, elapsed = look(), time.monotonic() - start
        assert _matches(seen, equals), f"Expected {_describe(look, equals)}, but saw {seen!r} after {elapsed:.1f} s"
        if elapsed >= seconds:
            return
        time.sleep(POLL_SECONDS)


def _matches(seen, equals):
    return bool(seen) if equals is _TRUTHY else seen == equals


def _describe(look, equals):
    name = getattr(look, "__qualname__", repr(look))
    if name.endswith("<lambda>"):
        name = f"`{inspect.getsource(look).strip()}`"
    return name if equals is _TRUTHY else f"{name} to be {equals!r}"
