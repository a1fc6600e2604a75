"""Whatever the API server does, the running controller removes nothing that is needed, and recovers."""

import signal

import pytest

from tests.integration.load import reason
from tests.integration.steady import RECOVERY_SECONDS, Steady
from tests.rig.hpa import create_hpa
from tests.rig.waiting import stays, wait_for


@pytest.fixture
def web(namespace, exporter):
    return Steady(namespace, exporter)


def test_the_api_server_hangs_and_is_then_restarted(web, cluster, start_controller):
    controller = start_controller()
    web.wait_until_read()

    cluster.api_server.signal(signal.SIGSTOP)
    try:
        web.load.set(5)
        wait_for(lambda: controller.records(event="cannot use the Lease"))
        wait_for(lambda: controller.metric("seawall_policy_desired_replicas"), 5)
        assert controller.get("/healthz").ok
    finally:
        cluster.api_server.signal(signal.SIGCONT)
    web.grows_to(5)

    cluster.api_server.restart()
    web.grows_to(6)
    web.policy.edit(minReplicas=7)
    wait_for(lambda: web.workload.history, [4, 5, 6, 7], timeout=RECOVERY_SECONDS)


def test_throttling_is_waited_out_and_not_made_worse(web, api_proxy, start_controller):
    controller = start_controller(api_url=api_proxy.url)
    web.wait_until_read()

    api_proxy.throttle(retry_after=2)
    api_proxy.expire_watches()
    web.load.set(5)
    wait_for(lambda: controller.records(event="cannot scale"))
    asked = api_proxy.count()
    stays(lambda: api_proxy.count() - asked < 60, seconds=3)

    api_proxy.heal()
    web.grows_to(5)


def test_one_refusal_from_a_server_that_is_starting_is_not_a_missing_right(web, namespace, api_proxy, start_controller):
    create_hpa(namespace, "web", 100)
    web.load.set(2)
    hpas = "/horizontalpodautoscalers"
    api_proxy.refuse(503, only=hpas)
    start_controller(api_url=api_proxy.url)
    wait_for(lambda: api_proxy.count(hpas) >= 6)  # By now it waits seconds between tries.

    api_proxy.refuse(403, only=hpas, times=1)

    assert wait_for(reason(web.policy, "MetricsAvailable"))
    assert not web.policy.condition("RightsMissing")
    assert web.policy.condition("Ready")["reason"] == "StandingDown"
    assert web.workload.history == [4]
