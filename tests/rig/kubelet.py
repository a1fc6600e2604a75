"""Stands in for the scheduler and the kubelet: binds pods, makes them ready, and ends them."""

import contextlib
import datetime
import threading
import time
from collections import defaultdict
from dataclasses import dataclass

import requests

from tests.rig.api import Refused, Watch, path


@dataclass
class PodBehaviour:
    """How one workload's pods behave. A change applies at once, also to pods that exist, but none starts twice."""

    startup_seconds: float = 0
    shutdown_seconds: float = 0
    pass_readiness: bool = True
    room_for: float = float("inf")  # Pods beyond this many are unschedulable.


class Kubelet:
    def __init__(self, api):
        self._api = api
        self.behaviours = defaultdict(PodBehaviour)  # By namespace and the pod's `app` label.
        self._pods = {}
        self._since = {}
        self._started = set()
        self._stopped = threading.Event()

    def __enter__(self):
        self._watch = Watch(self._api, path("pods"), self._note)
        threading.Thread(target=self._run, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._stopped.set()
        self._watch.close()

    def _note(self, change, pod):
        uid = pod["metadata"]["uid"]
        if change == "DELETED":
            self._pods.pop(uid, None)
        else:
            self._pods[uid] = pod

    def _run(self):
        while not self._stopped.wait(0.1):
            pods = list(self._pods.values())
            placed = defaultdict(int)
            for pod in sorted(pods, key=lambda pod: "nodeName" not in pod["spec"]):
                workload = (pod["metadata"]["namespace"], pod["metadata"].get("labels", {}).get("app"))
                placed[workload] += 1
                # A pod that has just gone, or a server that is away, is dealt with in a later round.
                with contextlib.suppress(requests.RequestException, Refused):
                    self._tend(pod, self.behaviours[workload], placed[workload])

    def _tend(self, pod, behaviour, place):
        metadata = pod["metadata"]
        where = path("pods", metadata["namespace"], metadata["name"])
        if "deletionTimestamp" in metadata:
            if self._seconds(pod, "terminating") >= behaviour.shutdown_seconds:
                self._api.delete(where, gracePeriodSeconds=0)
        elif "nodeName" in pod["spec"]:
            if self._seconds(pod, "bound") >= behaviour.startup_seconds:
                self._started.add(metadata["uid"])
            ready = metadata["uid"] in self._started and behaviour.pass_readiness
            if condition(pod, "Ready").get("status") != str(ready):
                self._set_status(where, "Running", _condition("PodScheduled", True), _condition("Ready", ready))
        elif place <= behaviour.room_for:
            self._api.create(f"{where}/binding", {"metadata": {"name": metadata["name"]}, "target": {"name": "rig"}})
        elif not condition(pod, "PodScheduled"):
            why = {"reason": "Unschedulable", "message": "0/1 nodes are available: 1 Insufficient cpu."}
            self._set_status(where, "Pending", _condition("PodScheduled", False) | why)

    def _seconds(self, pod, stage):
        return time.monotonic() - self._since.setdefault((pod["metadata"]["uid"], stage), time.monotonic())

    def _set_status(self, where, phase, *conditions):
        self._api.patch(f"{where}/status", {"status": {"phase": phase, "conditions": conditions}})


def condition(item, kind):
    """An object's status condition of this type, or an empty mapping."""
    return next((found for found in item.get("status", {}).get("conditions") or [] if found["type"] == kind), {})


def _condition(kind, status):
    now = datetime.datetime.now(datetime.UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    return {"type": kind, "status": str(status), "lastTransitionTime": now}
