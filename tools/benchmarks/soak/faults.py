"""What goes wrong. A fault is a context manager, and its cause is gone once it has been left."""

import contextlib
import itertools
import signal
from collections.abc import Iterator

import requests

from tests.rig.api import path
from tests.rig.cluster import SYSTEM_NAMESPACE
from tests.rig.proxy import FaultProxy
from tests.rig.waiting import wait_for

FLOOD = "Prometheus floods"
REPLACING = ("leader killed", "leader terminated")
LEADER_LOST = (*REPLACING, "leader frozen")


class Faults(contextlib.ExitStack):
    """While entered, runs two controllers that reach both servers through fault proxies."""

    def __init__(self, stage, fleet):
        super().__init__()
        self._stage, self._fleet, self._api = stage, fleet, stage.cluster.api
        self._secrets = (f"token-{number}" for number in itertools.count())

    def __enter__(self):
        cluster = self._stage.cluster
        self._api_proxy = self.enter_context(FaultProxy(cluster.api.url, cluster.api_server.certificate))
        self._prometheus_proxy = self.enter_context(FaultProxy(self._stage.prometheus.url))
        urls = {"api_url": self._api_proxy.url, "prometheus_url": self._prometheus_proxy.url}
        token = self._new_token()
        self.controllers = [self.enter_context(self._stage.controller(token=token, **urls)) for _ in range(2)]
        return self

    def by_name(self):
        api, prometheus = self._api_proxy, self._prometheus_proxy
        api_server = self._stage.cluster.api_server
        return {
            "leader killed": lambda: self._stop(self._leader(), signal.SIGKILL),
            "leader terminated": lambda: self._stop(self._leader(), signal.SIGTERM),
            "leader frozen": lambda: self._freeze(self._leader()),
            "API server killed": lambda: self._stop(api_server, signal.SIGKILL),
            "API server frozen": lambda: self._freeze(api_server),
            "API server answers 429": lambda: _misbehave(api, api.throttle),
            "watches expired": lambda: contextlib.nullcontext(api.expire_watches()),
            "watches silently dead": lambda: contextlib.nullcontext(api.silence_watches()),
            "token rotated": self._rotate_token,
            "rights removed": self._remove_rights,
            "policy recreated": lambda: self._recreate("scalingpolicies"),
            "target recreated": lambda: self._recreate("deployments"),
            "invalid edit": self._edit_badly,
            "bad Bulkhead": self._add_bad_bulkhead,
            "scrapes lost": self._lose_scrapes,
            "counter steps back": lambda: contextlib.nullcontext(self._fleet.step_counter_back()),
            "Prometheus killed": lambda: self._stop(self._stage.prometheus, signal.SIGKILL),
            "Prometheus hung": lambda: _misbehave(prometheus, prometheus.hang),
            "Prometheus slow": lambda: _misbehave(prometheus, prometheus.slow, 3),
            "Prometheus answers HTML": lambda: _misbehave(prometheus, prometheus.html),
            "Prometheus warns": lambda: _misbehave(prometheus, prometheus.warn),
            FLOOD: lambda: _misbehave(prometheus, prometheus.flood),
        }

    def _leader(self):
        return wait_for(lambda: next(filter(_leads, self.controllers), None))

    @contextlib.contextmanager
    def _stop(self, process, number):
        process.signal(number)
        process.exit_code()
        yield
        process.start()

    @contextlib.contextmanager
    def _freeze(self, process):
        process.signal(signal.SIGSTOP)
        yield
        process.signal(signal.SIGCONT)

    def _new_token(self):
        """A token that stops working once `self._secret` is deleted."""
        name = next(self._secrets)
        self._api.create(path("secrets", SYSTEM_NAMESPACE), {"metadata": {"name": name}})
        self._secret = path("secrets", SYSTEM_NAMESPACE, name)
        return self._stage.cluster.token(boundObjectRef={"apiVersion": "v1", "kind": "Secret", "name": name})

    @contextlib.contextmanager
    def _rotate_token(self):
        old, token = self._secret, self._new_token()
        for controller in self.controllers:
            fresh = controller.token_file.with_suffix(".new")
            fresh.write_text(token)
            fresh.replace(controller.token_file)
        self._api.delete(old)
        yield

    @contextlib.contextmanager
    def _remove_rights(self):
        binding = path("rbac.authorization.k8s.io/v1/clusterrolebindings", name="seawall")
        subjects = self._api.get(binding)["subjects"]
        self._api.patch(binding, {"subjects": None})
        # Open watches keep the rights that they started with.
        self._api_proxy.expire_watches()
        yield
        self._api.patch(binding, {"subjects": subjects})

    @contextlib.contextmanager
    def _recreate(self, plural):
        resource = self._fleet.namespace.resource(plural, "steady-0")
        old = resource.get()
        resource.delete()
        yield
        resource.namespace.create(plural, resource.name, **{key: old[key] for key in ("apiVersion", "kind", "spec")})

    @contextlib.contextmanager
    def _edit_badly(self) -> Iterator[None]:
        """The policy is in an incident, so its flag must not move."""
        policy = self._fleet.namespace.resource("scalingpolicies", "guarded")
        signals = policy.get()["spec"]["signals"]
        policy.edit(signals=[{"name": "http", "requestRate": {"query": "sum(rate(", "targetPerReplica": 1}}])
        yield
        policy.edit(signals=signals)

    @contextlib.contextmanager
    def _add_bad_bulkhead(self) -> Iterator[None]:
        """The most extreme numbers that the CRD accepts, on a workload of its own."""
        namespace = self._fleet.namespace
        members = [{"policy": "extreme", "costPerReplica": 1e15, "weight": 2e-6}, {"policy": "none", "weight": 1e15}]
        made = [
            namespace.deployment("extreme"),
            namespace.load_policy("extreme", 2e-6),
            namespace.bulkhead("extreme", capacity=2e-6, members=members),
        ]
        yield
        for resource in made:
            resource.delete()

    @contextlib.contextmanager
    def _lose_scrapes(self) -> Iterator[None]:
        self._fleet.scrape_pods(0.5)
        yield
        self._fleet.scrape_pods(1)


def schedule(names, chance):
    """Every fault in turn, shuffled. Those that replace a process come first, so that memory has time to grow."""
    replacing = [name for name in names if name in REPLACING]
    yield from chance.sample(replacing * 2, 2 * len(replacing))
    others = [name for name in names if name not in REPLACING] or replacing
    while True:
        yield from chance.sample(others, len(others))


@contextlib.contextmanager
def _misbehave(proxy, start, *arguments):
    start(*arguments)
    yield
    proxy.heal()


def _leads(controller):
    try:
        return controller.metric("seawall_leader") == 1
    except requests.RequestException:
        return False
