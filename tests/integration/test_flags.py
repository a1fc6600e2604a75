"""The flag ConfigMap through a policy's life, and apps that read it."""

import itertools
import json
import tempfile
import time
from pathlib import Path

from openfeature import api
from openfeature.contrib.provider.flagd import FlagdProvider
from openfeature.contrib.provider.flagd.config import ResolverType

from seawall.api import names
from tests import markdown
from tests.integration.apps import FLAGS, App, breaker
from tests.integration.stories import side_by_side
from tests.rig import REPOSITORY
from tests.rig.hpa import create_hpa
from tests.rig.waiting import stays, wait_for

EACH_TYPE = FLAGS | {
    "calls": {"normal": 10, "degraded": 2},
    "sample": {"normal": 1, "degraded": 0.25},
    "source": {"normal": "live", "degraded": 'the "cached" copy'},
}


def degraded(namespace, exporter):
    app = App(namespace, exporter).govern(breaker(flags=FLAGS))
    app.breaker("open")
    wait_for(app.flag, "false")
    return app


def plain_keys(app):
    return {name: value for name, value in app.policy.flags().items() if name != names.FLAGD_KEY}


@side_by_side
def test_flags_start_normal_degrade_and_are_restored_after_recover_after(namespace, exporter):
    app = App(namespace, exporter).govern(breaker(flags=EACH_TYPE, recover_after="5s"))
    normal = {"payments-enabled": "true", "calls": "10", "sample": "1", "source": "live"}
    wait_for(lambda: plain_keys(app), normal)
    app.breaker("open")
    reduced = {"payments-enabled": "false", "calls": "2", "sample": "0.25", "source": 'the "cached" copy'}
    wait_for(lambda: plain_keys(app), reduced)

    closed = time.monotonic()
    app.breaker("closed")
    wait_for(lambda: plain_keys(app), normal)
    assert time.monotonic() - closed >= 5
    wait_for(lambda: {"FlagsDegraded", "FlagsRestored"} <= {event["reason"] for event in app.policy.events()})


@side_by_side
def test_a_shared_flag_is_degraded_while_any_breaker_is_open_and_the_first_supplies_its_value(namespace, exporter):
    app = App(namespace, exporter).govern(
        breaker("payments", flags={"calls": {"normal": 10, "degraded": 1}}),
        breaker("stock", flags={"calls": {"normal": 10, "degraded": 5}}),
    )
    for name, state, value in [("stock", "open", 5), ("payments", "open", 1), ("payments", "closed", 5)]:
        app.breaker(state, name)
        wait_for(lambda: app.flag("calls"), str(value))
    app.breaker("closed", "stock")
    wait_for(lambda: app.flag("calls"), "10")


@side_by_side
def test_a_flag_that_is_edited_out_goes_back_to_normal(namespace, exporter):
    app = degraded(namespace, exporter)
    app.policy.edit(breakers=[breaker(flags={"calls": EACH_TYPE["calls"]})])
    wait_for(lambda: plain_keys(app), {"payments-enabled": "true", "calls": "2"})
    app.policy.edit(breakers=[])
    wait_for(lambda: plain_keys(app), {"payments-enabled": "true", "calls": "10"})


@side_by_side
def test_an_unrelated_edit_does_not_end_a_degradation(namespace, exporter):
    app = degraded(namespace, exporter)
    generation = app.policy.edit(maxReplicas=50)["metadata"]["generation"]
    stays(app.flag, "false", seconds=4)
    wait_for(lambda: app.policy.status()["observedGeneration"], generation)


@side_by_side
def test_after_an_invalid_edit_the_flags_still_follow_the_breaker(namespace, exporter):
    app = degraded(namespace, exporter)
    app.policy.edit(signals=[{"name": "http", "requestRate": {"query": "sum(", "targetPerReplica": 1}}])
    wait_for(lambda: "breakers" in app.policy.status()["lastValidSpec"])
    assert app.policy.condition("Ready")["reason"] == "InvalidSpec"
    stays(app.flag, "false", seconds=2)
    app.breaker("closed")
    wait_for(app.flag, "true")


@side_by_side
def test_observe_resets_the_flags_once_and_then_leaves_them(namespace, exporter):
    app = degraded(namespace, exporter)
    app.policy.edit(mode="Observe")
    wait_for(app.flag, "true")
    stays(app.flag, "true", seconds=4)
    namespace.resource("configmaps", "web-flags").patch({"data": {"payments-enabled": "by hand"}})
    stays(app.flag, "by hand", seconds=3)
    app.policy.edit(mode="Active")
    wait_for(app.flag, "false")


@side_by_side
def test_standing_down_resets_the_flags(namespace, exporter):
    app = degraded(namespace, exporter)
    create_hpa(namespace, "web", 100)
    wait_for(app.flag, "true")


@side_by_side
def test_deleting_the_policy_leaves_normal_flags_for_pods_to_mount(namespace, exporter):
    app = degraded(namespace, exporter)
    app.policy.delete()
    wait_for(app.flag, "true")
    metadata = namespace.resource("configmaps", "web-flags").get()["metadata"]
    assert not metadata.keys() & {"ownerReferences", "finalizers"}
    assert metadata["labels"] == {names.MANAGED_BY_LABEL: "seawall", names.POLICY_LABEL: "web"}
    assert json.loads(app.flag(names.FLAGD_KEY))["flags"]["payments-enabled"]["defaultVariant"] == "normal"


@side_by_side
def test_a_config_map_that_is_changed_or_deleted_is_repaired(namespace, exporter):
    app, config_map = degraded(namespace, exporter), namespace.resource("configmaps", "web-flags")
    config_map.patch({"data": {"payments-enabled": "true"}})
    wait_for(app.flag, "false")
    config_map.delete()
    wait_for(app.flag, "false")


@side_by_side
def test_someone_else_s_config_map_is_never_touched_and_scaling_goes_on(namespace, exporter):
    foreign = namespace.create("configmaps", "web-flags", data={"payments-enabled": "mine"})
    before = foreign.get()
    app = App(namespace, exporter).govern(breaker(flags=FLAGS))
    app.breaker("open")
    app.load(requests=400)
    wait_for(app.replicas, 4)
    wait_for(app.in_incident)
    wait_for(lambda: app.policy.condition("FlagsBlocked")["reason"], "ForeignConfigMap")
    assert foreign.get() == before

    foreign.delete()
    wait_for(app.flag, "false")


@side_by_side
def test_running_pods_are_nudged_at_each_change_and_none_restarts(namespace, exporter):
    def versions(workload):
        return {pod["metadata"].get("annotations", {}).get(names.FLAGS_VERSION_ANNOTATION) for pod in workload.pods()}

    neighbour = namespace.deployment("web-admin", 1)
    app = App(namespace, exporter, replicas=3).govern(breaker(flags=FLAGS))
    pods, template = app.workload.pod_names(), app.workload.get()["spec"]["template"]
    for state, value in [("open", "false"), ("closed", "true")]:
        before = versions(app.workload)
        app.breaker(state)
        wait_for(app.flag, value)
        wait_for(lambda before=before: versions(app.workload).isdisjoint(before))
    assert (app.workload.pod_names(), app.workload.get()["spec"]["template"]) == (pods, template)
    assert versions(neighbour) == {None}


@side_by_side
def test_the_openfeature_flagd_provider_follows_the_mounted_file(namespace, exporter):
    def read():
        return (
            client.get_boolean_value("payments-enabled", None),
            client.get_integer_value("calls", -1),
            client.get_float_value("sample", -1.0),
            client.get_string_value("source", ""),
        )

    app = App(namespace, exporter).govern(breaker(flags=EACH_TYPE))
    volume = Volume(Path(namespace.enter_context(tempfile.TemporaryDirectory())))
    volume.refresh(wait_for(app.policy.flags))
    provider = FlagdProvider(
        resolver_type=ResolverType.FILE, offline_flag_source_path=str(volume.folder / names.FLAGD_KEY)
    )
    api.set_provider_and_wait(provider, namespace.name)
    namespace.callback(provider.shutdown)
    client = api.get_client(namespace.name)
    assert read() == (True, 10, 1.0, "live")

    app.breaker("open")
    wait_for(app.flag, "false")
    volume.refresh(app.policy.flags())
    wait_for(read, (False, 2, 0.25, 'the "cached" copy'))


@side_by_side
def test_the_python_app_in_the_docs_limits_its_calls(namespace, exporter):
    def depth():
        """How many calls the app lets be under way at once."""
        return payments["call_payments"](lambda: 1 + depth(), lambda: 0)

    app = App(namespace, exporter).govern(
        breaker("payments", flags={"payments-max-concurrent-calls": {"normal": 7, "degraded": 2}}),
        breaker("gateway", flags=FLAGS),
    )
    volume = Volume(Path(namespace.enter_context(tempfile.TemporaryDirectory())))
    volume.refresh(wait_for(app.policy.flags))
    [code] = [block.text for block in markdown.blocks(REPOSITORY / "docs/outages.md") if block.title == "payments.py"]
    payments = {}
    exec(code.replace("/etc/flags", str(volume.folder)), payments)
    namespace.callback(payments["provider"].shutdown)
    wait_for(depth, 7)

    for name, calls in [("payments", 2), ("gateway", 0)]:
        before = app.policy.flags()
        app.breaker("open", name)
        wait_for(lambda before=before: app.policy.flags() != before)
        volume.refresh(app.policy.flags())
        wait_for(depth, calls)


class Volume:
    """A ConfigMap as the kubelet mounts it: each key is a link through `..data`, which is swapped in one step."""

    def __init__(self, folder):
        self.folder, self._versions = folder, itertools.count()

    def refresh(self, data):
        version = self.folder / f"..{next(self._versions)}"
        version.mkdir()
        for key, value in data.items():
            (version / key).write_text(value)
            if not (self.folder / key).is_symlink():
                (self.folder / key).symlink_to(f"..data/{key}")
        (self.folder / "..next").symlink_to(version)
        (self.folder / "..next").replace(self.folder / "..data")
