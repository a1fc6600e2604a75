from decimal import Decimal

from seawall.kube.kinds import Kind
from seawall.kube.pods import Pod
from seawall.kube.records import Quota
from seawall.kube.scale import Scalable
from seawall.reconcile.observe.obstacles import obstacle


def workload(existing, **fields):
    return Scalable(Kind("apps/v1", "statefulsets"), "u", "1", 4, existing, 0, None, **fields)


def test_a_quota_is_blamed_only_if_another_pod_would_not_fit():
    short = workload(2, pod_resources=(("requests.cpu", "300m"), ("requests.cpu", "300m")))
    assert obstacle(short, {"team": Quota({"cpu": Decimal("0.6"), "memory": Decimal(0)})}, {}) is None
    assert obstacle(short, {"team": Quota({"cpu": Decimal("0.5")})}, {}) == (
        "ResourceQuota",
        "only 2 of 4 pods exist: ResourceQuota team has no room for another pod (cpu)",
    )
    assert obstacle(workload(4), {"team": Quota({"pods": Decimal(0)})}, {}) is None


def test_a_refusal_is_quoted_without_the_name_of_the_pod():
    refused = workload(2, creation_failure='pods "web-x7" is forbidden: violates PodSecurity')
    assert obstacle(refused, {}, {}) == ("PodsRefused", "only 2 of 4 pods exist: violates PodSecurity")


def test_pods_that_are_only_starting_are_no_obstacle():
    starting, unplaced = Pod(owners=()), Pod(owners=(), unschedulable="Insufficient cpu")
    assert obstacle(workload(4), {}, {"a": starting}) is None
    assert obstacle(workload(4), {}, {"a": starting, "b": unplaced}).reason == "Unschedulable"
