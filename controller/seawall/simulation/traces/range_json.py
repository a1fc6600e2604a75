"""The series in a saved answer to Prometheus's `query_range`."""

import json
from typing import Any

from seawall.errors import InputError
from seawall.simulation.traces.series import MAX_ROWS, Series


def find_series(text: str) -> list[Series]:
    """Accepts the whole response, its `data`, its `data.result`, or one series of that."""
    if text.count("[") > MAX_ROWS:
        raise InputError(f"there are more than {MAX_ROWS:,} samples; export a shorter time or a longer step")
    try:
        answer = json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(f"not valid JSON: {error.msg} (column {error.colno})", line=error.lineno) from None
    except (RecursionError, ValueError):
        raise InputError("the JSON is nested too deeply, or has a number that is too long") from None

    if isinstance(answer, dict) and answer.get("status") == "error":
        raise InputError(f"this is a failed query, not history: {str(answer.get('error'))[:200]}")
    for wrapper in ("data", "result"):
        if isinstance(answer, dict):
            answer = answer.get(wrapper, answer)
    if answer == []:
        raise InputError("the query matched no series")
    return [_series(entry) for entry in (answer if isinstance(answer, list) else [answer])]


def _series(entry: Any) -> Series:
    match entry:
        case {"values": list(pairs)} if all(isinstance(pair, list) and len(pair) == 2 for pair in pairs):
            times, cells = [str(time) for time, _ in pairs], [str(value) for _, value in pairs]
            return Series(_name(entry.get("metric")), times, cells, [None] * len(pairs))
        case {"value": _}:
            raise InputError("this is one instant, from /api/v1/query; history comes from /api/v1/query_range")
    raise InputError('expected an answer from Prometheus\'s query_range: series with "values": [[time, "value"], ...]')


def _name(metric: object) -> str:
    labels = dict(metric) if isinstance(metric, dict) else {}
    name = str(labels.pop("__name__", ""))
    pairs = ", ".join(f'{label}="{value}"' for label, value in sorted(labels.items()))
    return f"{name}{{{pairs}}}" if pairs else name or "value"
