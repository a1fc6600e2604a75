"""An incident outlives the controller's process."""

from seawall.api import names
from tests.integration.apps import FLAGS, App, breaker
from tests.rig.waiting import stays, wait_for


def test_a_restart_keeps_degradation_and_replicas_and_resets_orphans(namespace, exporter, start_controller):
    controller = start_controller("--no-leader-elect", "--no-annotate-pods")
    apps = [App(namespace, exporter, name, replicas=4).govern(breaker(flags=FLAGS)) for name in ("web", "dark", "gone")]
    for app in apps:
        app.breaker("open")
        app.load(requests=100)
    for app in apps:
        wait_for(app.flag, "false")
        wait_for(app.in_incident)
    still_open, silent, orphan = apps

    def versions():
        config_maps = [namespace.resource("configmaps", f"{app.name}-flags").get() for app in (still_open, silent)]
        return [config_map["metadata"]["resourceVersion"] for config_map in config_maps]

    before = versions()
    controller.kill()
    # Only what was saved in its status can tell the next process of this one's incident.
    silent.stop_reporting()
    orphan.policy.delete()
    controller.start()

    wait_for(orphan.flag, "true")
    stays(versions, before, seconds=8)
    assert still_open.history == silent.history == [4]

    still_open.breaker("closed")
    wait_for(still_open.flag, "true")
    annotations = [pod["metadata"].get("annotations", {}) for pod in namespace.list("pods")]
    assert not any(names.FLAGS_VERSION_ANNOTATION in each for each in annotations)
