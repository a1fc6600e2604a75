"""Whatever the CRDs' schemas accept goes through whole passes, and a healthy neighbour is scaled all the same."""

import contextlib
import json
import random
import re
import sys

import pytest
import yaml
from jsonschema import Draft4Validator

from seawall.api.policy import PolicySpec
from seawall.decision.circuit import BreakerState
from seawall.decision.fleet import Fleet
from seawall.reconcile.apply import flag_data
from seawall.reconcile.report import bulkheads, policy_status
from tests.rig import chart
from tests.unit.reconcile.desk import NAMESPACE
from tests.unit.reconcile.test_pass import BREAKER

SCHEMAS = {
    crd["spec"]["names"]["plural"]: crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"]
    for crd in yaml.safe_load_all((chart.PLAIN / "crds.yaml").read_text())
}
NAMES = ["a", "b", "c"]
NUMBERS = [0, 5e-324, 2e-6, 0.5, 1, 3, 1e15, sys.float_info.max]
WHOLE_NUMBERS = [0, 1, 3, 100, 2**63 - 1]
TEXTS = [*NAMES, "0", "1ms", "30s", "999999d", "0.000001%", "100%", "{}%s\n\u202e", "apps/v1"]
BY_FIELD = {
    "namespace": [NAMESPACE, "elsewhere"],
    "kind": ["Deployment", "StatefulSet"],
    "cron": ["* * * * *", "0 0 29 2 *"],
    "timeZone": ["UTC", "Pacific/Kiritimati"],
}
QUERIES = ["sum(load)", "sum(rate(load[1m]))", "sum(rate(load[9999d]))", "1"]
READINGS = [None, 0, 1e-300, 7, 1e300, float("nan"), float("inf"), -1]


def arbitrary(schema, chance, field=""):
    """A value that the schema accepts, mostly at its limits. It may break the CEL rules, as under an older CRD."""
    if "enum" in schema:
        return chance.choice(schema["enum"])
    match schema.get("type"):
        case "object" if "properties" in schema:
            fields, required = schema["properties"], schema.get("required", ())
            alternatives = [
                name
                for name in fields
                if name not in required
                and "[has(self." in str(schema.get("x-kubernetes-validations"))
                and fields[name].get("type") == "object"
                and "default" not in fields[name]
            ]
            chosen = {*required, *chance.sample(alternatives, bool(alternatives))}
            chosen |= {name for name in fields if name not in alternatives and chance.random() < 0.35}
            return {name: arbitrary(fields[name], chance, name) for name in fields if name in chosen}
        case "object":
            keys = ["0", "1"] if field == "states" else ["a"]
            return {key: arbitrary(schema["additionalProperties"], chance) for key in keys}
        case "array":
            return [arbitrary(schema["items"], chance) for _ in range(chance.choice([1, 1, 2]))]
        case "boolean":
            return chance.random() < 0.5
        case "integer" | "number":
            usual = WHOLE_NUMBERS if schema["type"] == "integer" else NUMBERS
            choices = [*usual, *(schema[limit] for limit in ("minimum", "maximum") if limit in schema)]
        case "string":
            choices = BY_FIELD.get(field) or (QUERIES if field.lower().endswith("query") else TEXTS)
        case _:
            choices = [True, sys.float_info.max]
    return chance.choice([choice for choice in choices if Draft4Validator(schema).is_valid(choice)] or ["a"])


def specs(plural, chance):
    while True:
        yield arbitrary(SCHEMAS[plural], chance)


def valid_policy(chance):
    for spec in specs("scalingpolicies", chance):
        with contextlib.suppress(ValueError):
            return spec, PolicySpec.model_validate(spec)
    return None


@pytest.mark.parametrize("seed", range(12))
def test_nothing_that_the_schemas_accept_raises_or_touches_a_neighbour(desk, seed):
    chance = random.Random(seed)
    desk.app("healthy", 2)
    for name in NAMES:
        desk.deployment(name, chance.choice([0, 1, 5, 100_000]))
    for _ in range(4):
        for name in NAMES:
            spec = valid_policy(chance)[0] if chance.random() < 0.8 else next(specs("scalingpolicies", chance))
            desk.objects.put("scalingpolicies", name, spec={})["spec"] = spec
        for plural, namespace in (("bulkheads", NAMESPACE), ("clusterbulkheads", "")):
            desk.objects.put(plural, "db", namespace, spec=next(specs(plural, chance)))
        for _ in range(3):
            desk.load |= {name: chance.choice(READINGS) for name in NAMES}
            desk.breaker |= {name: chance.choice(list(BreakerState)) for name in NAMES}
            desk.run(2)
            assert not re.findall('bug in Seawall[^"]*', json.dumps(list(desk.objects.values()), allow_nan=False))
    desk.load["healthy"] = 4
    desk.run()
    assert desk.replicas("healthy") == 4


def test_a_last_valid_spec_reads_back_as_it_was():
    chance = random.Random(0)
    for _, spec in (valid_policy(chance) for _ in range(30)):
        assert PolicySpec.model_validate(json.loads(spec.model_dump_json(exclude_unset=True))) == spec


@pytest.mark.parametrize(
    ("owner", "function"),
    [
        (Fleet, "set_bulkhead"),
        (Fleet, "bulkhead_report"),
        (bulkheads, "_findings"),
        (policy_status, "draft"),
        (flag_data, "publish"),
    ],
)
def test_a_bug_in_one_step_does_not_stop_the_scaling(desk, monkeypatch, owner, function):
    monkeypatch.setattr(owner, function, lambda *_: 1 / 0)
    desk.app("web", 2, breakers=[BREAKER])
    desk.objects.put("bulkheads", "db", spec={"capacity": 10, "members": [{"policy": "web"}]})
    desk.run(6)
    desk.load["web"] = 4
    desk.run()

    assert desk.replicas("web") == 4
    assert len(desk.errors()) == 1
    desk.log.clear()
