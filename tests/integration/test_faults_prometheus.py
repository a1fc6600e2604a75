"""Whatever Prometheus does, the running controller holds, and scales out again once it can see."""

import signal

import pytest

from tests.integration.steady import Steady
from tests.rig.proxy import FaultProxy
from tests.rig.waiting import stays, wait_for


@pytest.fixture
def web(namespace, exporter, prometheus):
    # Absence reads as zero, so a failure that passed for an empty answer would remove replicas.
    web = Steady(namespace, exporter)
    web.policy.edit(signals=[web.load.signal | {"absentMeansZero": True}])
    wait_for(lambda: prometheus.value(web.load.query), 4)
    return web


def holds_while_blind(web):
    web.wait_until_blind()
    stays(web.workload.replicas, 4, seconds=3)


def test_prometheus_hangs(web, prometheus, start_controller):
    start_controller()
    web.wait_until_read()

    prometheus.signal(signal.SIGSTOP)
    try:
        holds_while_blind(web)
    finally:
        prometheus.signal(signal.SIGCONT)
    web.grows_to(5)


@pytest.mark.parametrize(("fault", "cause"), [("html", "sign-in page"), ("flood", "larger than")])
def test_an_answer_that_is_no_reading(web, prometheus_proxy, start_controller, fault, cause):
    controller = start_controller(prometheus_url=prometheus_proxy.url)
    web.wait_until_read()
    memory = controller.memory_mib()

    getattr(prometheus_proxy, fault)()
    holds_while_blind(web)
    assert cause in web.policy.condition("MetricsAvailable")["message"]
    assert controller.memory_mib() < memory + 20

    prometheus_proxy.heal()
    web.grows_to(5)


def test_answers_with_warnings_and_slow_answers_still_add_replicas(web, prometheus_proxy, start_controller):
    prometheus_proxy.warn()
    controller = start_controller(prometheus_url=prometheus_proxy.url)
    web.load.set(1)
    wait_for(lambda: controller.metric("seawall_signal_value"), 1)
    stays(web.workload.replicas, 4, seconds=3)
    web.grows_to(5)

    prometheus_proxy.slow(2.5)  # Longer than a query that has been quick is first given.
    web.grows_to(6)


class Gateway(FaultProxy):
    """Lets one token through, and quotes any other in its refusal."""

    token = "first-secret"

    def answer(self, exchange):
        given = exchange.headers["Authorization"]
        if given == f"Bearer {self.token}":
            super().answer(exchange)
        else:
            exchange.reply(401, {"status": "error", "error": f"unknown credentials: {given}"})


def test_a_rotated_token_is_taken_up_and_never_shown(web, prometheus, start_controller, tmp_path):
    token = tmp_path / "token"
    token.write_text(Gateway.token)
    with Gateway(prometheus.url) as gateway:
        controller = start_controller(
            f"--prometheus-token-file={token}", "--log-level=debug", prometheus_url=gateway.url
        )
        web.wait_until_read()

        gateway.token = "second-secret"
        holds_while_blind(web)
        shown = str(web.policy.get())
        token.write_text(gateway.token)
        web.grows_to(5)

    assert "-secret" not in f"{shown}{web.policy.events()}{controller.logs()}{controller.get('/metrics').text}"
