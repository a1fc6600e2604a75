"""Bulkheads, and the cluster's own limits: ResourceQuota, the scheduler and PodDisruptionBudgets."""

from tests.integration.apps import App
from tests.integration.stories import side_by_side
from tests.rig.api import Watch, path
from tests.rig.waiting import stays, wait_for

PATIENT = {"sustainedFor": "10m"}


def totals(namespace, plural, size):
    """Every total over these objects, in the order in which the API server stored their changes."""
    sizes, seen = {}, []

    def note(change, item):
        sizes[item["metadata"]["name"]] = 0 if change == "DELETED" else size(item)
        seen.append(sum(sizes.values()))

    namespace.callback(Watch(namespace.api, path(plural, namespace.name), note).close)
    return seen


def shares(bulkhead):
    return {each["policy"]: (each["wants"], each["holds"], each["borrowed"]) for each in bulkhead.status()["members"]}


def limited(app):
    condition = app.policy.condition("Limited")
    return condition["status"] == "True" and condition["reason"]


@side_by_side
def test_the_owner_of_a_guarantee_gets_it_once_the_borrowed_pods_have_gone(namespace, exporter):
    checkout = App(namespace, exporter, "checkout", replicas=1).govern(scaleIn=PATIENT)
    batch = App(namespace, exporter, "batch", replicas=1, shutdown_seconds=5).govern(scaleIn=PATIENT)
    members = [
        {"policy": "checkout", "costPerReplica": 10, "guaranteed": 80},
        {"policy": "batch", "costPerReplica": 10},
    ]
    database = namespace.bulkhead("database", capacity=120, members=members)
    wait_for(lambda: database.status()["used"], 20)
    asked = totals(namespace, "deployments", lambda deployment: deployment["spec"]["replicas"])
    running = totals(namespace, "pods", lambda _: 1)

    batch.load(requests=3000)
    wait_for(batch.workload.ready, 11)
    wait_for(lambda: shares(database), {"checkout": (10, 10, 0), "batch": (300, 110, 100)})
    wait_for(lambda: limited(batch), "Bulkhead")

    checkout.load(requests=800)
    wait_for(batch.replicas, 4)
    wait_for(checkout.replicas, 8, timeout=20)
    wait_for(lambda: shares(database), {"checkout": (80, 80, 0), "batch": (300, 40, 30)})
    assert max(asked) == max(running) == 12
    assert database.condition("Limited")["status"] == "True"
    assert namespace.kubectl("get", "bulkheads").splitlines()[1].split()[:4] == ["database", "120", "120", "380"]


@side_by_side
def test_the_pods_of_a_deleted_policy_use_their_room_until_they_have_gone(namespace, exporter):
    leaving = App(namespace, exporter, "leaving", replicas=3).govern(scaleIn=PATIENT)
    staying = App(namespace, exporter, "staying", replicas=1).govern(scaleIn=PATIENT)
    pool = namespace.bulkhead(
        "pool", capacity=6, members=[{"policy": "leaving", "guaranteed": 3}, {"policy": "staying"}]
    )
    wait_for(lambda: pool.status()["used"], 4)
    staying.load(requests=3000)
    wait_for(staying.replicas, 3)
    leaving.policy.delete()
    stays(staying.replicas, 3, seconds=3)
    leaving.workload.scale(0)
    wait_for(staying.replicas, 6)


@side_by_side
def test_a_policy_in_two_bulkheads_keeps_to_the_tighter(namespace, exporter):
    namespace.bulkhead("database", capacity=8, members=[{"policy": "web"}])
    licences = namespace.bulkhead("licences", capacity=10, members=[{"policy": "web", "costPerReplica": 2}])
    app = App(namespace, exporter).govern()
    app.load(requests=2000)
    wait_for(app.replicas, 5)
    wait_for(lambda: "licences" in app.policy.status()["reason"])
    licences.delete()
    wait_for(app.replicas, 8)
    assert app.history == [2, 5, 8]


@side_by_side
def test_a_member_that_only_observes_still_uses_its_share(namespace, exporter):
    observed = App(namespace, exporter, "old", replicas=5).govern(mode="Observe")
    app = App(namespace, exporter).govern()
    database = namespace.bulkhead(
        "database", capacity=8, members=[{"policy": "old"}, {"policy": "web", "guaranteed": 6}]
    )
    wait_for(lambda: database.status()["used"], 7)
    app.load(requests=600)
    wait_for(app.replicas, 3)
    stays(app.replicas, 3, seconds=3)
    assert observed.history == [5]


@side_by_side
def test_floors_beyond_the_capacity_hold_and_are_a_condition(namespace, exporter):
    app = App(namespace, exporter, replicas=4).govern(minReplicas=4)
    database = namespace.bulkhead("database", capacity=3, members=[{"policy": "web"}])
    wait_for(lambda: database.condition("Ready")["reason"], "FloorsExceedCapacity")
    stays(app.replicas, 4, seconds=3)
    database.edit(capacity=4)
    wait_for(lambda: database.condition("Ready")["status"], "True")
    assert database.status()["observedGeneration"] == 2


@side_by_side
def test_a_resource_quota_that_stops_pods_is_named(namespace, exporter):
    app = App(namespace, exporter).govern()
    quota = namespace.create("resourcequotas", "team", spec={"hard": {"pods": "3"}})
    wait_for(lambda: quota.status()["used"])
    app.load(requests=600)
    wait_for(lambda: limited(app), "ResourceQuota")
    assert "ResourceQuota team" in app.policy.condition("Limited")["message"]
    app.load(requests=300)
    wait_for(lambda: limited(app), False)


@side_by_side
def test_pods_that_the_scheduler_cannot_place_are_reported(namespace, exporter):
    app = App(namespace, exporter, room_for=3).govern()
    app.load(requests=500)
    wait_for(lambda: limited(app), "Unschedulable")
    assert "Insufficient cpu" in app.policy.condition("Limited")["message"]
    app.workload.behaviour.room_for = 5
    wait_for(lambda: limited(app), False)


@side_by_side
def test_load_never_takes_a_workload_below_its_disruption_budget(namespace, exporter):
    for name, least in [("web", 4), ("other", 6)]:
        spec = {"minAvailable": least, "selector": {"matchLabels": {"app": name}}}
        namespace.create("poddisruptionbudgets", name, spec=spec)
    app = App(namespace, exporter, replicas=6).govern()
    app.load(requests=100)
    wait_for(app.replicas, 5)
    stays(app.replicas, 5, seconds=4)
    assert "PodDisruptionBudget" in app.policy.status()["reason"]
