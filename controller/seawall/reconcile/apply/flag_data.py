"""What a flag ConfigMap holds: one document in flagd's format, and a plain key for each flag."""

import json
from collections.abc import Mapping

from seawall.api.breakers import FlagValue
from seawall.api.names import FLAGD_KEY
from seawall.api.policy import PolicySpec
from seawall.kube.client import Json


def plain(value: FlagValue) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def publish(spec: PolicySpec, values: Mapping[str, FlagValue], existing: Mapping[str, str]) -> dict[str, str]:
    """The keys that give the flags these values. One that left the policy stays, at normal, as apps may read it."""
    flags = _reset(_stored(existing))
    for name, flag in reversed(spec.all_flags):
        is_normal = values[name] == flag.normal
        variants = {"normal": flag.normal, "degraded": flag.degraded if is_normal else values[name]}
        if any(isinstance(value, float) for value in variants.values()):  # flagd wants one type for a flag.
            variants = {variant: float(value) for variant, value in variants.items()}
        default = "normal" if is_normal else "degraded"
        flags[name] = {"state": "ENABLED", "variants": variants, "defaultVariant": default}
    return _data(flags) | {name: plain(value) for name, value in values.items()}


def reset(existing: Mapping[str, str]) -> dict[str, str]:
    """The keys that put every flag back to normal, from the ConfigMap alone; none if no flag is degraded."""
    flags = _stored(existing)
    return {} if flags == _reset(flags) else _data(_reset(flags))


def _stored(existing: Mapping[str, str]) -> dict[str, Json]:
    try:
        flags = json.loads(existing[FLAGD_KEY])["flags"]
        return {name: flag for name, flag in flags.items() if name in existing and "normal" in flag["variants"].keys()}  # noqa: SIM118
    except (AttributeError, KeyError, RecursionError, TypeError, ValueError):
        return {}  # Someone edited it out of shape.


def _reset(flags: Mapping[str, Json]) -> dict[str, Json]:
    return {name: flag | {"defaultVariant": "normal"} for name, flag in flags.items()}


def _data(flags: Mapping[str, Json]) -> dict[str, str]:
    document = {"$schema": "https://flagd.dev/schema/v0/flags.json", "flags": flags}
    keys = {name: plain(flag["variants"][flag["defaultVariant"]]) for name, flag in flags.items()}
    return keys | {FLAGD_KEY: json.dumps(document, indent=2, sort_keys=True) + "\n"}
