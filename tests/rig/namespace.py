"""One namespace, and the workloads and policies that a story puts in it."""

import contextlib
import time

import yaml

from tests.rig.api import NotFound, Watch, path
from tests.rig.kubelet import condition
from tests.rig.waiting import wait_for

# Owners come before what they own, so that nothing is made again while the namespace is being emptied.
CONTENTS = [
    "scalingpolicies",
    "bulkheads",
    "horizontalpodautoscalers",
    "deployments",
    "statefulsets",
    "replicasets",
    "pods",
    "configmaps",
]


class Namespace(contextlib.ExitStack):
    """Made at once, and emptied on exit."""

    def __init__(self, cluster, name):
        super().__init__()
        self.cluster, self.api, self.name = cluster, cluster.api, name
        self.api.create(path("namespaces"), {"metadata": {"name": name}})
        self.callback(self._empty)

    def _empty(self):
        for plural in CONTENTS:
            with contextlib.suppress(NotFound):
                self.api.delete(path(plural, self.name), gracePeriodSeconds=0)

    def kubectl(self, *arguments, stdin=None):
        return self.cluster.kubectl("--namespace", self.name, *arguments, stdin=stdin)

    def apply(self, manifest):
        """`kubectl apply` YAML text or one object."""
        return self.kubectl("apply", "-f", "-", stdin=manifest if isinstance(manifest, str) else yaml.dump(manifest))

    def list(self, plural, **parameters):
        return self.api.get(path(plural, self.name), **parameters)["items"]

    def resource(self, plural, name):
        """A handle on an object that may not exist yet."""
        return Resource(self, plural, name)

    def create(self, plural, name, **fields):
        self.api.create(path(plural, self.name), {"metadata": {"name": name}, **fields})
        return Resource(self, plural, name)

    def deployment(self, name, replicas=2, *, wait=True, **behaviour):
        """A Deployment whose pods have the label `app: <name>`; `behaviour` is that of `PodBehaviour`."""
        return self._workload("deployments", name, workload_spec(name, replicas), wait, behaviour)

    def statefulset(self, name, replicas=2, *, wait=True, **behaviour):
        spec = workload_spec(name, replicas) | {"podManagementPolicy": "Parallel"}
        return self._workload("statefulsets", name, spec, wait, behaviour)

    def _workload(self, plural, name, spec, wait, behaviour):
        self.create(plural, name, spec=spec)
        workload = Workload(self, plural, name)
        if wait:
            wait_for(workload.ready, spec["replicas"])
        # Set afterwards, so that the story starts from a workload that is already running.
        for setting, value in behaviour.items():
            setattr(workload.behaviour, setting, value)
        return workload

    def policy(self, name, text="", /, **spec):
        """A ScalingPolicy for the Deployment of the same name, at most 100 replicas, unless its spec says otherwise.

        The spec is given as YAML text, as keywords, or both.
        """
        defaults = {"scaleTargetRef": deployment_reference(name), "maxReplicas": 100}
        spec = defaults | (yaml.safe_load(text) or {}) | spec
        self.create("scalingpolicies", name, apiVersion="seawall.dev/v1alpha1", kind="ScalingPolicy", spec=spec)
        return Policy(self, "scalingpolicies", name)

    def load_policy(self, name, target_per_replica, **spec):
        """A policy on the gauge `load{namespace, app}`, read as a request rate."""
        query = f'sum(load{{namespace="{self.name}",app="{name}"}})'
        signal = {"name": "http", "requestRate": {"query": query, "targetPerReplica": target_per_replica}}
        return self.policy(name, signals=[signal], **spec)

    def bulkhead(self, name, text="", /, **spec):
        spec = (yaml.safe_load(text) or {}) | spec
        return self.create("bulkheads", name, apiVersion="seawall.dev/v1alpha1", kind="Bulkhead", spec=spec)


def deployment_reference(name):
    return {"apiVersion": "apps/v1", "kind": "Deployment", "name": name}


def workload_spec(name, replicas):
    pod = {"metadata": {"labels": {"app": name}}, "spec": {"containers": [{"name": "app", "image": "app:1"}]}}
    return {"replicas": replicas, "selector": {"matchLabels": {"app": name}}, "template": pod}


class Resource:
    def __init__(self, namespace, plural, name):
        self.namespace, self.api, self.plural, self.name = namespace, namespace.api, plural, name
        self.path = path(plural, namespace.name, name)

    def get(self):
        return self.api.get(self.path)

    def patch(self, body, **parameters):
        return self.api.patch(self.path, body, **parameters)

    def edit(self, **spec):
        return self.patch({"spec": spec})

    def delete(self):
        self.api.delete(self.path)

    def status(self):
        return self.get().get("status", {})

    def condition(self, kind):
        return condition(self.get(), kind)

    def events(self):
        return self.namespace.list("events", fieldSelector=f"involvedObject.name={self.name}")


class Policy(Resource):
    def flags(self):
        """The data of the policy's flag ConfigMap."""
        return self.namespace.resource("configmaps", f"{self.name}-flags").get()["data"]


class Workload(Resource):
    """Anything with `spec.replicas`. `history` has every count that it has had, and `changed_at` their times."""

    def __init__(self, namespace, plural, name):
        super().__init__(namespace, plural, name)
        self.behaviour = namespace.cluster.kubelet.behaviours[namespace.name, name]
        self.history, self.changed_at = [], []
        watch = Watch(self.api, path(plural, namespace.name), self._record, fieldSelector=f"metadata.name={name}")
        namespace.callback(watch.close)

    def _record(self, _change, item):
        if self.history[-1:] != [item["spec"]["replicas"]]:
            self.changed_at.append(time.monotonic())
            self.history.append(item["spec"]["replicas"])

    def replicas(self):
        """The latest count in `history`, so that the two always agree."""
        return self.history[-1]

    def ready(self):
        return self.status().get("readyReplicas", 0)

    def scale(self, replicas, manager="someone-else"):
        before = len(self.history) if replicas != self.replicas() else 0
        self.api.patch(f"{self.path}/scale", {"spec": {"replicas": replicas}}, fieldManager=manager)
        wait_for(lambda: replicas in self.history[before:])

    def roll_out(self, image="app:2"):
        self.edit(template={"spec": {"containers": [{"name": "app", "image": image}]}})

    def pods(self):
        """The pods that are not terminating."""
        pods = self.namespace.list("pods", labelSelector=f"app={self.name}")
        return [pod for pod in pods if "deletionTimestamp" not in pod["metadata"]]

    def pod_names(self):
        return [pod["metadata"]["name"] for pod in self.pods()]
