"""The pass with no thread, socket or real clock: objects and readings go in, and its writes can be looked at.

`Objects` only stores what it is given. What a real API server makes of the same calls is in tests/integration.
"""

import copy
import itertools
import threading

from seawall.decision.circuit import BreakerState
from seawall.decision.inputs import BreakerReading, PodWork, Reading, SignalReading
from seawall.kube.cache import Cache, Watching
from seawall.kube.client import ApiError
from seawall.kube.custom import CustomTargets
from seawall.kube.lease import Shard
from seawall.prometheus.backfill import HistoryFetcher
from seawall.prometheus.connection import Connection
from seawall.prometheus.polling.poller import Poller
from seawall.prometheus.servers import Servers
from seawall.reconcile import faults
from seawall.reconcile.observe.cluster import Cluster
from seawall.reconcile.reconciler import Reconciler, Surroundings
from seawall.resilience.pool import Pool
from seawall.resilience.rate import RateLimit

NAMESPACE = "shop"
QUICK = {"sustainedFor": "5s", "stepPercent": 100, "stepEvery": "1s"}
CONNECTIONS = {"name": "load", "activeConnections": {"query": "sum(load)", "targetPerReplica": 1}}
JOBS = {"name": "jobs", "queueDepth": {"query": "sum(jobs)", "targetPerReplica": 1}}
EVERYWHERE = Shard("seawall-system", ())
_CUSTOM = [{"name": "rollouts", "kind": "Rollout"}, {"name": "rollouts/scale", "kind": "Scale"}]


class Objects(dict):
    """By plural, namespace and name."""

    def __init__(self):
        super().__init__()
        self.writes, self.forbidden, self.pruned = [], set(), set()
        self._numbers = itertools.count(1)

    def put(self, plural, name, namespace=NAMESPACE, metadata=None, **fields):
        """Make the object, or merge these fields into it."""
        new = {
            "name": name,
            "uid": str(next(self._numbers)),
            "generation": 0,
            "creationTimestamp": "2027-01-01T00:00:00Z",
        }
        body = self.setdefault(
            (plural, namespace, name), {"metadata": new | ({"namespace": namespace} if namespace else {})}
        )
        _merge(body, copy.deepcopy({"metadata": metadata or {}, **fields}))
        body["metadata"]["generation"] += "spec" in fields
        body["metadata"]["resourceVersion"] = str(next(self._numbers))
        return body

    def get(self, path, query=None, **_):
        plural, namespace, name, _ = self._parse(path, "get")
        if not plural:
            return {"resources": _CUSTOM}
        if not name:
            only = (query or {}).get("fieldSelector", "").removeprefix("metadata.name=")
            items = [
                body
                for key, body in self.items()
                if key[0] == plural and namespace in ("", key[1]) and only in ("", key[2])
            ]
            return {"metadata": {"resourceVersion": "1"}, "items": items}
        if (plural, namespace, name) not in self:
            raise ApiError(404, "not found")
        return self[plural, namespace, name]

    def create(self, path, body):
        plural, namespace, _, _ = self._parse(path, "create")
        self.writes.append((plural, body["metadata"]["name"]))
        return self.put(plural, body["metadata"]["name"], namespace, **body)

    def patch(self, path, change):
        plural, namespace, name, part = self._parse(path, "patch")
        body = self.get(path)
        self.writes.append((part or plural, name))
        if part == "status":
            body["status"] = {field: value for field, value in change[-1]["value"].items() if field not in self.pruned}
            change = {}
        elif part == "scale":
            change = {"spec": {"replicas": change[-1]["value"]}}
        return self.put(plural, name, namespace, **change)

    def _parse(self, path, verb):
        words = path.split("/")[3 if path.startswith("/api/") else 4 :]
        namespace, words = (words[1], words[2:]) if words[:1] == ["namespaces"] else ("", words)
        plural, name, part = (*words, "", "", "")[:3]
        if (verb if name or verb != "get" else "list", plural) in self.forbidden:
            raise ApiError(403, f"may not {verb} {plural}")
        return plural, namespace, name, part


def _merge(body, change):
    for field, value in change.items():
        if value is None:
            body.pop(field, None)
        elif isinstance(value, dict):
            _merge(body.setdefault(field, {}), value)
        else:
            body[field] = value


class Desk:
    """`load`, `breaker` and `work` hold what Prometheus says, by the policy's name."""

    def __init__(self, monkeypatch, log):
        self.objects, self.log, self.peers = Objects(), log, frozenset()
        self.load, self.breaker, self.work = {}, {}, {}
        self._time = 1_800_000_000.0
        for owner, method, replacement in [
            (Cache, "start", lambda cache: self._start(cache)),
            (CustomTargets, "_follow", lambda _: None),
            (Pool, "submit", lambda _, job: job()),
            (RateLimit, "take", lambda _: None),
            (HistoryFetcher, "start", lambda _: None),
            (Poller, "start", lambda _: None),
            (Poller, "drain", lambda _: set(self.reconciler.policies)),
            (Poller, "signals", lambda _, key: self._signals(key)),
            (Poller, "breakers", lambda _, key, pods: self._breakers(key)),
            (Poller, "pod_work", lambda _, key, pods: PodWork({pod: self.work.get(pod) for pod in pods})),
        ]:
            monkeypatch.setattr(owner, method, replacement)
        monkeypatch.setattr("seawall.kube.cache._REFUSAL_LASTS_SECONDS", 0)
        monkeypatch.setattr(faults, "_logged_at", {})
        self.restart()

    def now(self):
        return self._time

    wall = now

    def restart(self, shard=EVERYWHERE, *, annotate_pods=True):
        """A new process, which knows only what the objects hold."""
        self._caches, self._annotate_pods, self.reconciler = [], annotate_pods, None
        self.cluster = Cluster(Watching(self.objects, shard.namespaces or [""], lambda: None, threading.Event()), shard)
        self.cluster.start()

    def run(self, seconds=3):
        for _ in range(seconds):
            self._time += 1
            self._pass()

    def deployment(self, name, replicas, namespace=NAMESPACE, plural="deployments"):
        spec = {"replicas": replicas, "selector": {"matchLabels": {"app": name}}}
        self.objects.put(plural, name, namespace, spec=spec, status={"replicas": replicas, "readyReplicas": replicas})

    def pod(self, name, *, ready=True, managed_by="ReplicaSet", **metadata):
        metadata |= {
            "labels": {"app": name.rpartition("-")[0]},
            "ownerReferences": [{"kind": managed_by, "controller": True}],
        }
        self.objects.put(
            "pods", name, metadata=metadata, status={"conditions": [{"type": "Ready", "status": str(ready)}]}
        )

    def policy(self, name, namespace=NAMESPACE, **spec):
        usual = {"scaleTargetRef": {"name": name}, "maxReplicas": 100, "signals": [CONNECTIONS], "scaleIn": QUICK}
        self.objects.put("scalingpolicies", name, namespace, spec=usual | {"forecast": False} | spec)

    def app(self, name, replicas, namespace=NAMESPACE, **spec):
        """A Deployment with just enough load, and its policy."""
        self.deployment(name, replicas, namespace)
        self.policy(name, namespace, **spec)
        self.load[name] = replicas

    def edit(self, name, **spec):
        self.objects.put("scalingpolicies", name, spec=spec)

    def delete(self, plural, name):
        del self.objects[plural, NAMESPACE, name]

    def replicas(self, name, plural="deployments", namespace=NAMESPACE):
        return self.objects[plural, namespace, name]["spec"]["replicas"]

    def status(self, name, plural="scalingpolicies", namespace=NAMESPACE):
        return self.objects[plural, namespace, name].get("status", {})

    def condition(self, name, kind, *where):
        return next((each for each in self.status(name, *where).get("conditions", ()) if each["type"] == kind), {})

    def flags(self, name):
        return self.objects["configmaps", NAMESPACE, f"{name}-flags"]["data"]

    def errors(self):
        return [line for line in self.log if line["log_level"] == "error"]

    def _start(self, cache):
        if not cache.started:
            cache.started = True
            self._caches.append(cache)

    def _pass(self):
        self.cluster.targets._custom._read_those_due()
        for cache in self._caches:
            for namespace in cache._streams:
                try:
                    cache._relist(namespace)
                    cache._note(namespace, None)
                except ApiError as error:
                    cache._note(namespace, error)
        changes = self.cluster.refresh(self.peers)
        if not self.reconciler:
            around = Surroundings(
                cluster=self.cluster,
                client=self.objects,
                servers=Servers(Connection("http://127.0.0.1:1")),
                clock=self,
                wake=lambda: None,
                dry_run=False,
                annotate_pods=self._annotate_pods,
            )
            self.reconciler, changes = Reconciler(around, lambda: True), self.cluster.everything()
        self.reconciler.run_pass(changes)

    def _signals(self, key):
        reading = Reading(self.load.get(key[1]), at=self._time, period=1)
        return [
            SignalReading(
                reading, reading if signal.arrival_rate_query else None, reading if signal.utilization_query else None
            )
            for signal in self.reconciler.policies[key].spec.signals
        ]

    def _breakers(self, key):
        reading = BreakerReading({"all": BreakerState(self.breaker.get(key[1], "closed"))}, calls=10, failures=0)
        return [reading] * len(self.reconciler.policies[key].spec.breakers)
