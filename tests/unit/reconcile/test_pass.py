"""The pass as a whole: what it writes, and what it remembers."""

from tests.unit.reconcile.desk import CONNECTIONS, JOBS, NAMESPACE

BREAKER = {
    "name": "payments",
    "custom": {"query": "breaker", "states": {"0": "closed", "1": "open"}},
    "whenOpen": {"flags": {"pay": {"normal": True, "degraded": False}}},
}
INVALID = [{"name": "load", "activeConnections": {"query": "sum(", "targetPerReplica": 1}}]
ROLLOUT = {"apiVersion": "argoproj.io/v1alpha1", "kind": "Rollout", "name": "web"}


def changes(desk, name):
    return [(change["fromReplicas"], change["toReplicas"]) for change in desk.status(name)["recentChanges"]]


def test_load_is_followed_both_ways_and_each_change_is_told(desk):
    desk.app("web", 4)
    desk.run()
    desk.load["web"] = 7
    desk.run()
    desk.deployment("web", desk.replicas("web"))
    desk.load["web"] = 3
    desk.run(10)

    assert changes(desk, "web") == [(7, 3), (4, 7)]
    assert [body["reason"] for key, body in desk.objects.items() if key[0] == "events"] == ["ScaledOut", "ScaledIn"]


def test_observe_mode_keeps_its_changes_and_writes_only_status(desk):
    desk.app("web", 4, mode="Observe", breakers=[BREAKER])
    desk.run()
    desk.load["web"] = 7
    desk.run()

    assert changes(desk, "web") == [(4, 7)]
    assert desk.status("web")["recentChanges"][0]["reason"].startswith("only observing")
    assert set(desk.objects.writes) == {("status", "web")}


def test_a_count_of_0_is_not_written_until_the_status_that_explains_it_is_stored(desk):
    desk.app("worker", 2, minReplicas=0, signals=[JOBS])
    desk.run()
    desk.objects.forbidden.add(("patch", "scalingpolicies"))
    desk.load["worker"] = 0
    desk.run(20)
    assert desk.replicas("worker") == 2

    desk.objects.forbidden.clear()
    desk.run(10)
    assert desk.replicas("worker") == 0


def test_an_invalid_edit_keeps_the_incident_and_the_scaling_also_over_a_restart(desk):
    desk.app("web", 4, breakers=[BREAKER])
    desk.breaker["web"] = "open"
    desk.run(5)
    desk.edit("web", signals=INVALID)
    desk.run()
    assert desk.flags("web")["pay"] == "false"
    assert "last valid spec" in desk.condition("web", "Ready")["message"]
    assert desk.condition("web", "Stalled")["reason"] == "InvalidSpec"

    desk.restart()
    desk.deployment("web", 1)
    desk.run(8)
    assert (desk.flags("web")["pay"], desk.replicas("web")) == ("false", 4)

    desk.edit("web", signals=[CONNECTIONS])
    desk.run()
    assert desk.condition("web", "Ready")["status"] == "True"
    assert "lastValidSpec" not in desk.status("web")


def test_an_invalid_edit_that_no_controller_saw_leaves_the_count_and_the_flags(desk):
    desk.app("web", 4, breakers=[BREAKER])
    desk.breaker["web"] = "open"
    desk.run(5)
    desk.restart()
    desk.edit("web", signals=INVALID)
    desk.run(10)
    assert (desk.flags("web")["pay"], desk.replicas("web")) == ("false", 4)

    desk.delete("scalingpolicies", "web")
    desk.run()
    assert desk.flags("web")["pay"] == "true"


def test_an_invalid_edit_can_still_tell_seawall_to_stop(desk):
    desk.app("web", 4)
    desk.run()
    desk.edit("web", signals=INVALID, mode="Observe")
    desk.load["web"] = 7
    desk.run()
    assert (desk.replicas("web"), desk.status("web")["desiredReplicas"]) == (4, 7)


def test_flags_are_published_before_the_workload_exists_and_its_pods_are_told_of_a_change(desk):
    desk.policy("web", breakers=[BREAKER])
    desk.run()
    assert desk.flags("web")["pay"] == "true"

    desk.deployment("web", 2)
    desk.pod("web-a")
    desk.run()
    assert ("pods", "web-a") not in desk.objects.writes
    desk.breaker["web"] = "open"
    desk.run(5)
    assert desk.objects.writes.count(("pods", "web-a")) == 1


def test_overload_flags_need_no_breaker(desk):
    rate = {"name": "http", "requestRate": {"query": "sum(load)", "targetPerReplica": 1}}
    desk.app("web", 2, signals=[rate], whenOverloaded={"flags": {"extras": {"normal": True, "degraded": False}}})
    desk.run()
    assert desk.flags("web")["extras"] == "true"


def test_a_steady_status_is_written_about_once_a_minute_with_the_time_of_its_readings(desk):
    desk.app("web", 4)
    desk.run(10)
    first, written = desk.status("web")["readAt"], len(desk.objects.writes)
    desk.run(45)
    assert len(desk.objects.writes) == written
    desk.run(20)
    assert len(desk.objects.writes) == written + 1
    assert desk.status("web")["readAt"] > first


def test_fields_that_an_older_crd_drops_are_not_written_again_and_again(desk):
    desk.objects.pruned = {"readAt", "controller", "lastValidSpec"}
    desk.app("web", 4)
    desk.run()
    desk.edit("web", signals=INVALID)
    desk.run(5)
    written = len(desk.objects.writes)
    desk.run(40)
    assert len(desk.objects.writes) == written
    assert "the CRDs are out of date" in [line["event"] for line in desk.log]


def lose_every_ready_pod(desk):
    desk.load["web"] = 0
    desk.objects.put("rollouts", "web", status={"readyReplicas": None})
    desk.run(30)


def test_a_watched_target_that_leaves_its_ready_replicas_out_is_held_also_after_a_restart(desk):
    desk.deployment("web", 20, plural="rollouts")
    desk.policy("web", scaleTargetRef=ROLLOUT)
    desk.load["web"] = 20
    desk.run(6)
    lose_every_ready_pod(desk)
    assert (desk.replicas("web", "rollouts"), desk.status("web")["limit"]) == (20, "PodsUnready")

    desk.restart()
    desk.run(30)
    assert desk.replicas("web", "rollouts") == 20


def test_a_target_that_shows_only_its_scale_is_held_by_the_readiness_of_its_pods(desk):
    desk.objects.forbidden.add(("list", "rollouts"))
    desk.objects.put("rollouts", "web", spec={"replicas": 4}, status={"replicas": 4, "selector": "app=web"})
    desk.policy("web", scaleTargetRef=ROLLOUT)
    desk.load["web"] = 4
    for number in range(4):
        desk.pod(f"web-{number}")
    desk.run(6)
    assert desk.status("web")["readyReplicas"] == 4

    for number in range(4):
        desk.pod(f"web-{number}", ready=False)
    lose_every_ready_pod(desk)
    assert (desk.replicas("web", "rollouts"), desk.status("web")["limit"]) == (4, "PodsUnready")


def test_a_target_that_never_says_what_is_ready_still_scales_in(desk):
    desk.objects.put("rollouts", "web", NAMESPACE, spec={"replicas": 9}, status={"replicas": 9})
    desk.policy("web", scaleTargetRef=ROLLOUT)
    desk.load["web"] = 3
    desk.run(15)
    assert desk.replicas("web", "rollouts") == 3
