from dataclasses import replace

import pytest

from seawall.api.status import PolicyStatus
from seawall.decision.outcome import CapacityReport, CapacitySource
from seawall.reconcile.report import policy_status

CONTEXT = policy_status.Context(
    wall=0, wall_offset=0, controller="here", next_scale_in=None, flags_problem=None, rights_missing=[]
)


@pytest.fixture
def status_with(desk):
    """The status of a healthy policy, if its signal's need had these fields."""
    desk.app("web", 4)
    desk.run()
    policy = desk.reconciler.policies["shop", "web"]
    healthy = policy.decision

    def status(**fields):
        policy.decision = replace(healthy, signals=[replace(healthy.signals[0], **fields)])
        return policy_status.draft(policy, CONTEXT, PolicyStatus())

    return status


@pytest.mark.parametrize(
    ("fields", "condition", "words"),
    [
        ({"missing_pods": 3}, ("MetricsAvailable", "False", "PodsNotScraped"), "3 ready pods are not scraped"),
        ({"saturated": True}, ("Saturated", "True", "PodsSaturated"), "the pods are full"),
        ({"objective_missed": True}, ("ObjectiveMissed", "True", "ObjectiveOutOfReach"), "maxUnserved"),
    ],
)
def test_what_the_core_finds_is_a_condition_and_is_written_at_once(status_with, fields, condition, words):
    before, after = status_with(), status_with(**fields)
    (changed,) = (each for each in after.conditions if each not in before.conditions)
    assert (changed.type, changed.status, changed.reason) == condition
    assert words in changed.message
    assert policy_status.is_news(before, after)


def test_a_capacity_is_rounded_and_its_wavering_is_no_news(status_with):
    def learnt(per_replica):
        return status_with(capacity=CapacityReport(per_replica, CapacitySource.UTILIZATION, 0.8 * per_replica, -0.5049))

    capacity = learnt(49.51234).signals[0].capacity
    assert capacity.model_dump() == {"perReplica": 49.5, "source": "Utilization", "target": 39.6, "drift": -0.5}
    assert not policy_status.is_news(learnt(49.5), learnt(51))


def test_missing_pods_are_not_said_to_block_scale_in_since_that_ends_before_they_return(status_with):
    (message,) = (each.message for each in status_with(missing_pods=3).conditions if each.type == "MetricsAvailable")
    assert message.startswith("replicas are kept for the load of the missing pods; ")
