"""The chart and the plain manifests, installed on an empty control plane as docs/install.md says."""

import re
import shutil

import pytest

from tests.rig import REPOSITORY, chart
from tests.rig.api import path
from tests.rig.cluster import SYSTEM_NAMESPACE, Cluster
from tests.rig.controller import Controller
from tests.rig.namespace import Namespace
from tests.rig.waiting import stays, wait_for

URL = "--set=prometheus.url=http://prometheus.monitoring.svc:9090"
GUIDE = (REPOSITORY / "docs/install.md").read_text()


@pytest.fixture
def empty(tmp_path):
    with Cluster(tmp_path / "cluster") as cluster:
        yield cluster


@pytest.fixture
def shop(empty):
    with Namespace(empty, "shop") as namespace:
        yield namespace


@pytest.fixture
def run_as_installed(tmp_path, empty, prometheus):
    """The controller as a process, with the identity and the arguments that its Deployment would give it."""

    def controller(namespace):
        empty.wait_for_crds()
        # Where the namespace enforces the restricted Pod Security level, this shows that the pods meet it.
        wait_for(lambda: empty.api.get(path("deployments", namespace, "seawall"))["status"]["readyReplicas"], 2)
        pod = empty.api.get(path("pods", namespace))["items"][0]["spec"]
        _run, *arguments = (word for word in pod["containers"][0]["args"] if not word.startswith("--listen="))
        token = empty.token(pod["serviceAccountName"], namespace)
        return Controller(
            tmp_path / "controller", empty, prometheus.url, *arguments, token=token, lease_namespace=namespace
        )

    return controller


def scale_out(shop, exporter):
    web = shop.deployment("web")
    exporter.gauge("load", 500, namespace="shop", app="web")
    policy = shop.load_policy("web", 100)
    wait_for(web.replicas, 5)
    wait_for(lambda: policy.condition("Ready")["status"], "True")
    assert not policy.condition("RightsMissing")
    return web, policy


def assert_left_alone(web, policy):
    stays(lambda: web.history, [2, 5], seconds=1)
    assert "deletionTimestamp" not in policy.get()["metadata"]
    # With the controller gone, a finalizer would make this hang.
    policy.delete()
    assert not policy.namespace.list("scalingpolicies")


def cluster_wide_objects(cluster):
    kinds = "clusterroles,clusterrolebindings,validatingadmissionpolicies,validatingadmissionpolicybindings"
    return cluster.kubectl("get", kinds, "--selector=app.kubernetes.io/name=seawall", "--output=name").split()


def test_the_plain_manifests_install_scale_and_uninstall(tmp_path, empty, shop, exporter, run_as_installed):
    shutil.copytree(chart.MANIFESTS, tmp_path / "manifests")
    overlay = tmp_path / "deploy/kustomization.yaml"
    overlay.parent.mkdir()
    overlay.write_text(re.search(r'title="deploy/kustomization.yaml"(.*?)```', GUIDE, re.DOTALL)[1])

    assert empty.run("kubectl", "apply", "-k", overlay.parent).stderr == ""
    (container,) = empty.api.get(path("deployments", SYSTEM_NAMESPACE, "seawall"))["spec"]["template"]["spec"][
        "containers"
    ]
    assert container["image"].startswith("registry.example.com/seawall:")
    assert {"name": "SEAWALL_PROMETHEUS_URL", "value": "http://prometheus.example.svc:9090"} in container["env"]
    wait_for(lambda: empty.confines(empty.token()))
    with run_as_installed(SYSTEM_NAMESPACE):
        web, policy = scale_out(shop, exporter)

    empty.kubectl("delete", "-f", chart.PLAIN / "seawall.yaml")
    assert not cluster_wide_objects(empty)
    assert_left_alone(web, policy)


def test_the_controller_stays_confined_when_an_overlay_moves_it(tmp_path, empty):
    shutil.copytree(chart.MANIFESTS, tmp_path / "manifests")
    (tmp_path / "kustomization.yaml").write_text("{resources: [manifests], namespace: elsewhere}")

    empty.kubectl("apply", "-k", tmp_path)

    wait_for(lambda: empty.confines(empty.token("seawall", "elsewhere")))


def test_the_chart_installs_upgrades_scales_and_uninstalls(empty, shop, exporter, run_as_installed):
    empty.kubectl("apply", "-f", chart.PLAIN / "namespace.yaml")
    release = ["seawall", chart.CHART, "--namespace", SYSTEM_NAMESPACE]

    empty.run("helm", "install", *release, URL)
    empty.kubectl("apply", "--server-side", "--force-conflicts", "-f", chart.PLAIN / "crds.yaml")
    empty.run("helm", "upgrade", *release, "--reset-then-reuse-values", "--set=networkPolicy.enabled=true")
    assert empty.api.get(path("poddisruptionbudgets", SYSTEM_NAMESPACE, "seawall"))["spec"]["maxUnavailable"] == 1
    assert "seawall" in empty.kubectl("get", "networkpolicies", "--namespace", SYSTEM_NAMESPACE)
    with run_as_installed(SYSTEM_NAMESPACE):
        web, policy = scale_out(shop, exporter)

    empty.run("helm", "uninstall", "seawall", "--namespace", SYSTEM_NAMESPACE)
    assert not cluster_wide_objects(empty)
    assert_left_alone(web, policy)


def test_one_namespace_needs_no_cluster_wide_right(empty, shop, exporter, run_as_installed):
    settings = "--set=watchNamespaces={shop},annotatePods=false,admissionPolicy.enabled=false"

    empty.kubectl("apply", "-f", chart.PLAIN / "crds.yaml")
    empty.run("helm", "install", "seawall", chart.CHART, "--namespace=shop", "--skip-crds", URL, settings)
    assert not cluster_wide_objects(empty)
    with run_as_installed("shop") as controller:
        scale_out(shop, exporter)
        assert controller.get("/readyz").ok
        # The API server turns away the first watch of a kind while it sets up its own cache.
        assert [
            record for record in controller.records(event="cannot watch") if "initializing" not in record["error"]
        ] == []
        assert "cannot watch clusterbulkheads" in controller.logs()

    seawall = empty.api_as(empty.token("seawall", "shop"))
    assert seawall.allowed("patch", "apps", "deployments/scale", "shop")
    assert not seawall.allowed("patch", "apps", "deployments/scale", "default")
    assert not seawall.allowed("list", "seawall.dev", "scalingpolicies")
    assert not seawall.allowed("patch", "", "pods", "shop")
