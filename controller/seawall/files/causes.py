"""Pydantic's errors in plain words."""

import json
from collections.abc import Sequence
from typing import Any

from pydantic_core import ErrorDetails

_EXPECTED = {
    "string_type": "text",
    **dict.fromkeys(["int_type", "int_parsing", "int_from_float"], "a whole number"),
    **dict.fromkeys(["float_type", "float_parsing"], "a number"),
    **dict.fromkeys(["bool_type", "bool_parsing"], "true or false"),
    **dict.fromkeys(["list_type", "tuple_type"], "a list"),
    **dict.fromkeys(["dict_type", "model_type", "model_attributes_type", "dataclass_type"], "a mapping"),
    **dict.fromkeys(["enum", "literal_error"], "{expected}"),
    "finite_number": "a finite number",
    "greater_than": "more than {gt}",
    "greater_than_equal": "at least {ge}",
    "less_than": "less than {lt}",
    "less_than_equal": "at most {le}",
}
_CAUSES = {
    "missing": "is required",
    "too_short": "needs at least {min_length}, and has {actual_length}",
    "too_long": "may hold at most {max_length} items",
    "string_too_short": "must not be empty",
    "string_too_long": "may be at most {max_length} characters long",
    "string_pattern_mismatch": "{value} does not match the pattern {pattern}",
    "value_error": "{error}",
}
# By how the pattern starts. Any other is shown as it is.
_PATTERNS = {
    "^[a-z0-9]": "a Kubernetes name: lower-case letters and digits, with hyphens between them",
    "^[A-Za-z0-9]": "a name: letters and digits, with - _ or . between them",
    "^[a-zA-Z_]": "a Prometheus label name: letters, digits, dots and _",
    "^-?[0-9]": "a number",
    r"^\s*\S+(\s+\S+){4}": "a cron expression of five fields: minute, hour, day, month and weekday",
}


def cause_of(alternatives: Sequence[ErrorDetails]) -> str:
    """Why one field was refused. It has several errors when each branch of a union refused it."""
    value = alternatives[0]["input"]
    for start, meaning in _PATTERNS.items():
        if alternatives[0].get("ctx", {}).get("pattern", "").startswith(start):
            return f"{_shown(value)} is not {meaning}"
    for detail in alternatives:
        if detail["type"] not in _EXPECTED:
            return _fill(_CAUSES[detail["type"]], detail) if detail["type"] in _CAUSES else detail["msg"]
    expected = dict.fromkeys(_fill(_EXPECTED[detail["type"]], detail) for detail in alternatives)
    return f"must be {' or '.join(expected)}, not {_shown(value)}{_quoting_hint(alternatives[0]['type'], value)}"


def _fill(template: str, detail: ErrorDetails) -> str:
    context = {
        name: f"{limit:.15g}" if isinstance(limit, float) else limit for name, limit in detail.get("ctx", {}).items()
    }
    return template.format_map(context | {"value": _shown(detail["input"])})


def _shown(value: Any) -> str:
    if value is None:
        return "empty"
    if isinstance(value, dict | list):
        return "a mapping" if isinstance(value, dict) else "a list"
    text = json.dumps(value, ensure_ascii=False, default=str)
    return text if len(text) <= 60 else f"{text[:57]}..."


def _quoting_hint(kind: str, value: Any) -> str:
    if kind == "string_type" and isinstance(value, int | float):
        return "; put it in quotes"
    if kind in ("int_type", "float_type") and isinstance(value, str) and value.replace(".", "", 1).isdigit():
        return "; take the quotes off"
    return ""
