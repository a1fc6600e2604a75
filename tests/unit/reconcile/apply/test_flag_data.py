import json

import pytest

from seawall.api.policy import PolicySpec
from seawall.reconcile.apply import flag_data


def spec(**flags):
    when_open = {"flags": {name: {"normal": normal, "degraded": low} for name, (normal, low) in flags.items()}}
    return PolicySpec.model_validate(
        {
            "scaleTargetRef": {"name": "web"},
            "maxReplicas": 9,
            "signals": [{"name": "http", "requestRate": {"query": "up", "targetPerReplica": 1}}],
            "breakers": [{"name": "db", "resilience4j": {"metricLabels": {"name": "db"}}, "whenOpen": when_open}],
        }
    )


def flagd(data):
    flags = json.loads(data["flags.flagd.json"])["flags"]
    return {name: flag["variants"][flag["defaultVariant"]] for name, flag in flags.items()}


def test_degraded_flags_can_be_reset_from_the_config_map_alone():
    policy = spec(on=(True, False), calls=(10, 2), mode=("full", "cached"))
    data = flag_data.publish(policy, {"on": False, "calls": 2, "mode": "cached"}, {})
    assert flagd(data) == {"on": False, "calls": 2, "mode": "cached"}
    assert (data["on"], data["calls"], data["mode"]) == ("false", "2", "cached")

    normal = flag_data.reset(data)
    assert normal == flag_data.publish(policy, policy.normal_flags, data)
    assert flag_data.reset(normal) == {}


def test_a_flag_that_left_the_policy_stays_at_normal():
    before = flag_data.publish(spec(old=(True, False)), {"old": False}, {})
    after = flag_data.publish(spec(new=(1, 0)), {"new": 0}, before)
    assert flagd(after) == {"old": True, "new": 0}
    assert after["old"] == "true"


def test_a_flag_has_one_number_type():
    data = flag_data.publish(spec(share=(1, 0.5)), {"share": 1}, {})
    assert type(flagd(data)["share"]) is float


@pytest.mark.parametrize("document", ["", "[]", '{"flags": 3}', '{"flags": {"on": {"variants": ["normal"]}}}'])
def test_a_document_edited_out_of_shape_is_replaced(document):
    existing = {"flags.flagd.json": document, "on": "false"}
    assert flagd(flag_data.publish(spec(on=(True, False)), {"on": True}, existing)) == {"on": True}
