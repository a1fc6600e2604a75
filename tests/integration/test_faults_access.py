"""The running controller's token is replaced, and its rights are taken away and given back."""

import contextlib
import json

import pytest

from tests.integration.steady import Steady
from tests.rig.api import path
from tests.rig.cluster import SYSTEM_NAMESPACE
from tests.rig.waiting import stays, wait_for


@pytest.fixture
def web(namespace, exporter):
    return Steady(namespace, exporter)


def test_a_revoked_token_is_replaced_through_a_file_that_is_briefly_unusable(web, cluster, start_controller):
    cluster.api.create(path("secrets", SYSTEM_NAMESPACE), {"metadata": {"name": "anchor"}})
    old, new = cluster.token(boundObjectRef={"apiVersion": "v1", "kind": "Secret", "name": "anchor"}), cluster.token()
    controller = start_controller("--log-level=debug", token=old)
    web.grows_to(5)

    cluster.api.delete(path("secrets", SYSTEM_NAMESPACE, "anchor"))
    wait_for(lambda: controller.metric("seawall_api_requests_total", code="401"))
    controller.token_file.write_text("")
    wait_for(lambda: controller.metric("seawall_api_requests_total", code="403"))
    controller.token_file.write_text(f"{new}\n{new}\n")
    wait_for(lambda: "not one line" in controller.logs())
    controller.token_file.write_text(f"{new}\n")

    web.grows_to(6)
    assert old not in controller.logs()
    assert new not in controller.logs()


@contextlib.contextmanager
def without_right(cluster, role, group, resource):
    """Takes a resource out of one of the shipped roles."""
    rules = json.loads(cluster.kubectl("get", role, "-n", SYSTEM_NAMESPACE, "-o", "json"))["rules"]
    token = cluster.token()

    def grant(rules):
        cluster.kubectl("patch", role, "-n", SYSTEM_NAMESPACE, "--type=merge", "-p", json.dumps({"rules": rules}))

    grant([rule for rule in rules if resource not in rule["resources"]])
    try:
        wait_for(lambda: cluster.api_as(token).allowed("get", group, resource, SYSTEM_NAMESPACE), False)
        yield
    finally:
        grant(rules)


def test_rights_that_it_cannot_do_without_are_named_and_used_once_given(web, cluster, start_controller):
    with without_right(cluster, "role/seawall-leader", "coordination.k8s.io", "leases"):
        with without_right(cluster, "clusterrole/seawall", "seawall.dev", "scalingpolicies"):
            controller = start_controller()
            wait_for(lambda: "scalingpolicies.seawall.dev is forbidden" in controller.get("/readyz").text)
        wait_for(lambda: "cannot use the Lease" in controller.get("/readyz").text)
        assert controller.get("/healthz").ok
        web.load.set(5)
        stays(web.workload.replicas, 4, seconds=2)

    web.grows_to(5)
    assert controller.get("/readyz").ok
