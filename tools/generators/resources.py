"""docs/reference/resources.md, from the CRDs."""

import json
from typing import Any

from seawall.api import durations
from seawall.api.crds import custom_resource_definitions
from tools.generators.markdown import page, table

Schema = dict[str, Any]

INTRODUCTION = """# Resources

All resources have `apiVersion: seawall.dev/v1alpha1`, and all but ClusterBulkhead are namespaced. Unknown fields are
errors. A duration is a number and a unit, such as `90s`, `5m`, `1h30m` or `7d`. [policies/](../../policies/README.md)
has whole examples."""


def resources_page() -> str:
    blocks = [INTRODUCTION]
    for definition in custom_resource_definitions():
        names = definition["spec"]["names"]
        schema = definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"]
        blocks += [f"## {names['kind']}", schema["description"]]
        blocks.append(f"`kubectl get {names['plural']}`, or `{names['shortNames'][0]}` for short.")
        for part in ("spec", "status"):
            blocks += _sections(names["kind"], part, schema["properties"][part])
    return page(*blocks)


def _sections(kind: str, path: str, schema: Schema) -> list[str]:
    """A table for an object, then one for each object within it."""
    rows, below = [], []
    for name, field in schema["properties"].items():
        inner, suffix = _element(field)
        label = f"`{name}`"
        if "properties" in inner:
            below += _sections(kind, f"{path}.{name}{suffix}", inner)
            label = f"[{label}](#{_anchor(kind, f'{path}.{name}{suffix}')})"
        default = "required" if name in schema.get("required", []) else _default(field)
        rows.append([label, _type(field), default, field.get("description", "")])
    rules = "\n".join(f"- Rule: {rule['message']}." for rule in schema.get("x-kubernetes-validations", []))
    header = ["Field", "Type", "Default", "Meaning"]
    return [f"### {kind} `{path}`", schema["description"], table(header, rows), rules, *below]


def _element(field: Schema) -> tuple[Schema, str]:
    if "items" in field:
        return field["items"], "[]"
    if "additionalProperties" in field:
        return field["additionalProperties"], ".NAME"
    return field, ""


def _anchor(kind: str, path: str) -> str:
    return f"{kind}-{''.join(filter(str.isalnum, path))}".lower()


def _default(field: Schema) -> str:
    default = field.get("default", {})
    return "" if default == {} else f"`{default if isinstance(default, str) else json.dumps(default)}`"


def _number(value: float) -> str:
    return f"{value:.0e}".replace("+", "") if value > 1_000_000 else f"{value:,f}".rstrip("0").rstrip(".")


def _type(field: Schema) -> str:
    if "enum" in field:
        return ", ".join(f"`{value}`" for value in field["enum"])
    if field.get("pattern") == durations.PATTERN:
        return "duration"
    if "additionalProperties" in field:
        return f"map to {_type(field['additionalProperties'])}"
    limits = [field.get("type", "boolean, number or string").replace("array", "list")]
    if "minimum" in field:
        limits.append(f"{'above' if field.get('exclusiveMinimum') else 'from'} {_number(field['minimum'])}")
    if most := field.get("maximum") or field.get("maxItems"):
        limits.append(f"up to {_number(most)}")
    return " ".join(limits)
