"""How the benchmarks on the rig speak: results as Markdown on stdout, progress on stderr."""

import math
import sys
import time

from tools.generators.markdown import table

_STARTED = time.monotonic()


def progress(text):
    minutes, seconds = divmod(int(time.monotonic() - _STARTED), 60)
    print(f"[{minutes}:{seconds:02}] {text}", file=sys.stderr, flush=True)


def print_table(title, header, rows):
    print(f"\n{title}\n\n{table(header, [[str(cell) for cell in row] for row in rows])}", flush=True)


def percentile(values, share):
    """By nearest rank, so that it is a value that was seen, and `inf` for "never" does no harm."""
    return sorted(values)[math.ceil(share * len(values)) - 1]


def each_second(seconds):
    """Counts from 0, in step with the clock however long the caller takes."""
    start = time.monotonic()
    for second in range(seconds):
        yield second
        time.sleep(max(0, start + second + 1 - time.monotonic()))
