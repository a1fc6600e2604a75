"""The running controller's watches expire, or die without a word."""

from tests.integration.apps import FLAGS, App, breaker
from tests.integration.steady import RECOVERY_SECONDS, Steady
from tests.rig.waiting import stays, wait_for


def test_what_an_expired_watch_missed_is_found(namespace, exporter, api_proxy, start_controller):
    web, gone = (Steady(namespace, exporter, name) for name in ("web", "gone"))
    controller = start_controller(api_url=api_proxy.url)
    web.wait_until_read()

    api_proxy.refuse(410, only="GET /apis/seawall.dev")
    api_proxy.expire_watches()
    wait_for(lambda: controller.metric("seawall_watch_current", kind="scalingpolicies"), 0)
    gone.policy.delete()
    gone.load.set(1)
    new = Steady(namespace, exporter, "new")
    stays(gone.workload.replicas, 4, seconds=4)

    api_proxy.heal()
    new.grows_to(5)
    web.grows_to(5)
    assert controller.metric("seawall_policies") == 2
    assert gone.workload.history == [4]


def test_nothing_is_removed_on_the_word_of_a_silently_dead_watch(namespace, exporter, api_proxy, start_controller):
    web, edited, raised = (Steady(namespace, exporter, name) for name in ("web", "edited", "raised"))
    start_controller(api_url=api_proxy.url)
    for each in (web, edited, raised):
        each.wait_until_read()

    api_proxy.silence_watches()
    edited.policy.edit(minReplicas=5)
    edited.load.set(2)
    raised.workload.scale(7)
    raised.load.set(7)
    web.grows_to(5)

    wait_for(edited.workload.replicas, 5, timeout=RECOVERY_SECONDS)
    assert edited.workload.history == [4, 5]
    raised.grows_to(8)


def test_a_dead_watch_and_a_failed_write_leave_no_flag_stuck(namespace, exporter, api_proxy, start_controller):
    start_controller(api_url=api_proxy.url)
    app = App(namespace, exporter).govern(breaker(flags=FLAGS))
    api_proxy.silence_watches(only="/configmaps")
    app.breaker("open")
    wait_for(app.flag, "false")

    api_proxy.refuse(500, only="/configmaps/web-flags", times=1)
    app.policy.delete()

    wait_for(app.flag, "true", timeout=RECOVERY_SECONDS)
