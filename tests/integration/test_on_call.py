"""`status`, `explain`, `pin` and `pause`, run as an operator runs them, against the real controller."""

import json
import subprocess
import time

import pytest

from seawall.api.pin import timestamp
from tests.rig.cluster import SYSTEM_NAMESPACE
from tests.rig.process import local_environment
from tests.rig.programs import SEAWALL
from tests.rig.waiting import stays, wait_for


@pytest.fixture
def seawall(cluster):
    """Run a command, check its exit code, and return what it printed as one line."""

    def seawall(*arguments, code=0, kubeconfig=cluster.kubeconfig):
        command = [SEAWALL, *arguments, f"--kubeconfig={kubeconfig}"]
        result = subprocess.run(command, capture_output=True, text=True, timeout=90, env=local_environment())
        print(f"$ seawall {' '.join(arguments)}\n{result.stdout}{result.stderr}")
        assert result.returncode == code
        return " ".join((result.stdout + result.stderr).split())

    return seawall


@pytest.fixture
def set_load(namespace, exporter):
    return lambda value: exporter.gauge("load", value, namespace=namespace.name)


def web_policy(namespace, **spec):
    query = f'sum(load{{namespace="{namespace.name}"}})'
    signals = [{"name": "http", "requestRate": {"query": query, "targetPerReplica": 100}}]
    return namespace.policy("web", signals=signals, forecast=False, **spec)


def test_explain_tells_an_incident_from_the_clusters_objects(namespace, exporter, start_controller, seawall, set_load):
    web = namespace.deployment("web")
    set_load(900)
    exporter.gauge("tripped", 0, namespace=namespace.name)
    breaker = {
        "name": "payments",
        "custom": {"query": f'max(tripped{{namespace="{namespace.name}"}})', "states": {"0": "closed", "1": "open"}},
        "whenOpen": {"flags": {"payments-enabled": {"normal": True, "degraded": False}}},
    }
    policy = web_policy(namespace, breakers=[breaker])
    bulkhead = namespace.bulkhead("db", capacity=60, members=[{"policy": "web", "costPerReplica": 10}])
    assert "No controller has seen this policy" in seawall("explain", "web", "-n", namespace.name)

    controller = start_controller()
    wait_for(web.ready, 6)
    exporter.gauge("tripped", 1, namespace=namespace.name)
    wait_for(lambda: policy.status()["flags"], {"payments-enabled": "false"})
    wait_for(lambda: (policy.status()["readyReplicas"], bulkhead.status()["used"]), (6, 60))
    text = seawall("explain", "web", "-n", namespace.name)

    for words in (
        "Now 6 replicas, 6 ready",
        "HELD BACK (Bulkhead)",
        "http: reads 900, asks for 9",
        "payments: OPEN",
        "payments-enabled = false (DEGRADED; normally true)",
        "Bulkhead db: 60 of 60 units in use",
        "2 to 6:",
    ):
        assert words in text
    assert "Warning" not in text

    text = seawall("status", "-A")
    assert f"{namespace.name}/web 6/6 6 HELD BACK, BREAKER OPEN, DEGRADED" in text
    assert f"Bulkhead {namespace.name}/db: 60 of 60 units in use" in text

    controller.terminate()
    assert "No controller has led since" in seawall("explain", "web", "-n", namespace.name)
    assert "No controller has led since" in json.loads(seawall("status", "-n", namespace.name, "-ojson"))["warnings"][0]


def test_a_cluster_bulkhead_is_shown_to_the_namespaces_of_its_members(cluster, namespace, seawall, request):
    web_policy(namespace)
    spec = {"capacity": 60, "members": [{"namespace": namespace.name, "policy": "web"}]}
    shared = {"apiVersion": "seawall.dev/v1alpha1", "kind": "ClusterBulkhead", "metadata": {"name": "db"}, "spec": spec}
    namespace.kubectl("create", "--filename=-", stdin=json.dumps(shared))
    request.addfinalizer(lambda: namespace.kubectl("delete", "clusterbulkhead", "db"))

    assert "ClusterBulkhead db: capacity 60" in seawall("explain", "web", "-n", namespace.name)
    assert "ClusterBulkhead db: capacity 60" in seawall("status", "-n", namespace.name)
    assert seawall("status", "-n", "default").startswith("There are no policies in the namespace default.")


def test_a_pin_holds_until_it_is_released_or_expires(namespace, start_controller, seawall, set_load):
    web = namespace.deployment("web", replicas=5)
    set_load(500)
    policy = web_policy(namespace, maxReplicas=8, scaleIn={"sustainedFor": "2s", "stepPercent": 100, "stepEvery": "1s"})
    start_controller()
    wait_for(lambda: policy.status()["signals"][0]["value"], 500)
    here = f"--namespace={namespace.name}"

    assert "now set to 3 replicas" in seawall("pin", "web", "3", "--for", "1h", here)
    assert "Pin 3 replicas until" in seawall("explain", "web", here)
    assert "Released" in seawall("pin", "web", "--release", here)
    wait_for(web.replicas, 5)

    assert "above its maxReplicas of 8" in seawall("pin", "web", "12", here)
    soon = timestamp(time.time() + 3)
    namespace.kubectl("annotate", "scalingpolicy", "web", "--overwrite", f"seawall.dev/pin=12 until {soon}")
    wait_for(lambda: web.history[:4], [5, 3, 5, 12])
    wait_for(web.replicas, 5)

    namespace.bulkhead("db", capacity=6, members=[{"policy": "web"}])
    assert "The pin is not in force" in seawall("pin", "web", "7", here, code=1)
    wait_for(web.replicas, 6)


def test_a_pause_holds_every_count_until_resume(namespace, start_controller, seawall, set_load):
    web = namespace.deployment("web", replicas=3)
    set_load(300)
    policy = web_policy(namespace)
    start_controller()
    wait_for(lambda: policy.status()["signals"][0]["value"], 300)

    assert f"use -n {SYSTEM_NAMESPACE}" in seawall("pause", "-n", namespace.name, code=2)
    assert seawall("pause", "--reason", "node \x1b[2Jupgrade").startswith("Paused.")
    wait_for(lambda: policy.status()["limit"], "Paused")
    set_load(900)
    wait_for(lambda: policy.status()["signals"][0]["value"], 900)
    stays(web.replicas, 3, seconds=1)
    assert r"node \x1b[2Jupgrade" in seawall("explain", "web", "-n", namespace.name)
    assert seawall("pause").startswith("Already paused since")

    assert seawall("resume").startswith("Resumed.")
    wait_for(web.replicas, 9)


def test_mistakes_get_their_cause_and_change_nothing(cluster, namespace, api_proxy, seawall, tmp_path):
    policy = web_policy(namespace, scaleTargetRef={"name": "front"}, minReplicas=3)
    here = f"--namespace={namespace.name}"

    assert "did you mean web?" in seawall("explain", "webb", here, code=2)
    assert "the workload of that name has the policy web" in seawall("explain", "front", here, code=2)
    assert f"try -n {namespace.name}" in seawall("explain", "web", code=2)
    assert "minReplicas: 3, which holds against a pin" in seawall("pin", "web", "1", here, code=2)
    assert "--for: '60' is not a duration" in seawall("pin", "web", "5", "--for", "60", here, code=2)
    policy.edit(mode="Observe")
    assert "Observe mode" in seawall("pin", "web", "5", here, code=2)
    assert "annotations" not in policy.get()["metadata"]

    stranger = cluster.write_kubeconfig(tmp_path / "stranger", {"token": "hunter2"})
    assert "log in again" in seawall("explain", "web", here, kubeconfig=stranger, code=2)
    assert "no-such-context" in seawall("explain", "web", "--context=no-such-context", code=2)
    api_proxy.drop()
    cut_off = cluster.write_kubeconfig(tmp_path / "cut-off", {}, api_proxy.url)
    assert "check that the cluster is up" in seawall("pause", kubeconfig=cut_off, code=2)


def test_a_user_who_may_only_get_policies_can_explain_them(cluster, namespace, seawall, tmp_path):
    web_policy(namespace)
    namespace.kubectl("create", "serviceaccount", "reader")
    namespace.kubectl("create", "role", "reader", "--verb=get", "--resource=scalingpolicies.seawall.dev")
    namespace.kubectl("create", "rolebinding", "reader", "--role=reader", f"--serviceaccount={namespace.name}:reader")
    user = {"token": cluster.token("reader", namespace.name)}
    reader = cluster.write_kubeconfig(tmp_path / "reader", user, namespace=namespace.name)

    assert "maxReplicas 100" in seawall("explain", "web", kubeconfig=reader)
    assert "cannot patch resource" in seawall("pin", "web", "5", kubeconfig=reader, code=2)
