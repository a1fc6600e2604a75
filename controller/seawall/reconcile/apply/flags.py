"""Keeps each policy's flag ConfigMap as its decision says, and puts it back to normal when Seawall lets go of it."""

from collections.abc import Callable, Mapping
from functools import partial

import structlog

from seawall.api import names
from seawall.api.breakers import FlagValue
from seawall.api.policy import PolicySpec
from seawall.decision.inputs import Key
from seawall.kube.cache import is_older
from seawall.kube.client import ApiError, Client, Json
from seawall.kube.kinds import CONFIG_MAPS
from seawall.kube.records import ConfigMap, slim_config_map
from seawall.reconcile.apply import flag_data
from seawall.reconcile.apply.pod_annotations import PodAnnotations
from seawall.reconcile.faults import contained
from seawall.reconcile.observe.cluster import Cluster
from seawall.reconcile.policy_record import PolicyRecord
from seawall.reconcile.problem import Problem
from seawall.reconcile.writer import Priority, Writer, passing
from seawall.resilience.guard import CallError

log = structlog.get_logger()

_SUFFIX = names.flags_config_map("")
_RETRY_SECONDS = 1.0
_REFUSED_RETRY_SECONDS = 5.0


class _Foreign(ApiError):
    def __init__(self, name: str) -> None:
        label = f"{names.MANAGED_BY_LABEL}={names.FIELD_MANAGER}"
        super().__init__(409, f"the ConfigMap {name} is not Seawall's (label {label}), so it is left alone; delete it")


class Flags:
    """Keys are policies'. `on_problem` is told of a policy whose `problem` has changed."""

    def __init__(
        self, cluster: Cluster, writer: Writer, pod_annotations: PodAnnotations, on_problem: Callable[[Key], None]
    ) -> None:
        self._cluster, self._cache = cluster, cluster.config_maps
        self._writer, self._pod_annotations, self._on_problem = writer, pod_annotations, on_problem
        self._wanted: dict[Key, tuple[PolicySpec, Mapping[str, FlagValue]]] = {}
        self._released: set[Key] = set()
        self._written: dict[Key, ConfigMap] = {}
        self._due: dict[Key, float] = {}
        self._problems: dict[Key, Problem] = {}

    def follow(self, policy: PolicyRecord, values: Mapping[str, FlagValue] | None) -> None:
        """Publish these values, or the normal ones, if the policy is in charge of its workload."""
        key, spec = policy.key, policy.spec
        if not spec or not policy.active or self._cluster.rival(key) or not (values := values or spec.normal_flags):
            self.release(key)
            return
        if (policy.breakers_unread or (spec.when_overloaded and policy.unread)) and self._stored(key):
            return  # The last leader may have degraded them and had no time to store its state.
        before = self._wanted.get(key)
        if not before or before[0] is not spec or before[1] != values:
            self._wanted[key] = (spec, values)
            self._released.discard(key)
            self._due[key] = 0.0

    def release(self, key: Key) -> None:
        """Reset the ConfigMap once, if there is one, and then leave it alone."""
        if key not in self._released:
            self._released.add(key)
            self._problems.pop(key, None)
            if self._wanted.pop(key, None) or self._stored(key):
                self._due[key] = 0.0

    def leave(self, key: Key) -> None:
        """Another controller has the policy now, so the ConfigMap stays as it is."""
        for known in (self._wanted, self._due, self._problems):
            known.pop(key, None)

    def forget(self, key: Key) -> None:
        """The policy is gone. Its ConfigMap, if it has one, is remembered as reset for as long as that exists."""
        if not self._stored(key):
            self._released.discard(key)

    def check(self, config_map: Key) -> None:
        """The ConfigMap was seen for the first time, or changed, perhaps by someone else's hand."""
        if not config_map[1].endswith(_SUFFIX):
            return
        key, cached = (config_map[0], config_map[1].removesuffix(_SUFFIX)), self._cache.get(config_map)
        if key in self._written and not (cached and is_older(cached.version, self._written[key].version)):
            del self._written[key]
        if key in self._wanted:
            self._due[key] = 0.0
        elif self._cluster.lacks_policy(key):
            self.release(key)
            self.forget(key)

    def in_use(self, key: Key) -> bool:
        """Whether the workload's pods may yet have to be told of a change."""
        return (
            key in self._wanted
            or key in self._due
            or self._writer.busy(("flags", key))
            or self._pod_annotations.pending(key)
        )

    def problem(self, key: Key) -> Problem | None:
        """Why the flags cannot be published."""
        return self._problems.get(key)

    def flush(self, now: float) -> None:
        for key in [key for key, due in self._due.items() if due <= now and not self._writer.busy(("flags", key))]:
            if refusal := self._cache.refusal(key[0]):
                self._failed(now, key, refusal)
            elif self._cache.current(key[0]):
                del self._due[key]
                with contained("publishing flags", key):
                    self._sync(now, key)
        self._pod_annotations.flush(now)

    def _stored(self, key: Key) -> ConfigMap | None:
        return self._written.get(key) or self._cache.get((key[0], names.flags_config_map(key[1])))

    def _sync(self, now: float, key: Key) -> None:
        stored, wanted = self._stored(key), self._wanted.get(key)
        existing = stored.data if stored else {}
        data = flag_data.publish(*wanted, existing) if wanted else flag_data.reset(existing)
        if data.items() <= existing.items():
            self._note(key, None)
            return
        # Running pods need no telling that a ConfigMap with normal values has come to exist.
        tell_pods = bool(stored or (wanted and wanted[1] != wanted[0].normal_flags))
        send = partial(_update, key, stored, data) if stored else partial(_create, key, data)
        self._writer.submit(Priority.FLAGS, ("flags", key), send, partial(self._sent, now, key, tell_pods))

    def _sent(self, now: float, key: Key, tell_pods: bool, result: ConfigMap | CallError) -> None:
        if isinstance(result, CallError):
            # After any other failure the last write still stands, though the watch may not have shown it yet.
            if isinstance(result, ApiError) and result.status == 404:
                self._written.pop(key, None)
            self._failed(now, key, result)
            return
        values = {name: value for name, value in result.data.items() if name != names.FLAGD_KEY}
        log.info("flags written", namespace=key[0], policy=key[1], flags=values)
        self._note(key, None)
        cached = self._cache.get((key[0], names.flags_config_map(key[1])))
        if not cached or is_older(cached.version, result.version):
            self._written[key] = result
        if tell_pods:
            self._pod_annotations.start(now, key, result.version)

    def _failed(self, now: float, key: Key, error: CallError) -> None:
        raced = isinstance(error, ApiError) and error.status in (404, 409)
        lasting = isinstance(error, _Foreign) or not (passing(error) or raced)
        self._due[key] = now + (_REFUSED_RETRY_SECONDS if lasting else _RETRY_SECONDS)
        if lasting and key in self._wanted:
            self._note(key, Problem("ForeignConfigMap" if isinstance(error, _Foreign) else "WriteRefused", str(error)))

    def _note(self, key: Key, problem: Problem | None) -> None:
        if problem != self._problems.pop(key, None):
            self._on_problem(key)
        if problem:
            self._problems[key] = problem


def _update(key: Key, stored: ConfigMap, data: dict[str, str], client: Client) -> ConfigMap:
    # The version makes sure that it is still the object that was seen with Seawall's labels.
    change = {"metadata": {"resourceVersion": stored.version}, "data": data}
    return slim_config_map(client.patch(CONFIG_MAPS.path(key[0], names.flags_config_map(key[1])), change), None)


def _create(key: Key, data: dict[str, str], client: Client) -> ConfigMap:
    name = names.flags_config_map(key[1])
    # A label's value is shorter than a name may be.
    labels = {names.MANAGED_BY_LABEL: names.FIELD_MANAGER, names.POLICY_LABEL: key[1][:63].rstrip(".-")}
    body: Json = {"metadata": {"name": name, "labels": labels}, "data": data}
    try:
        return slim_config_map(client.create(CONFIG_MAPS.path(key[0]), body), None)
    except ApiError as error:
        if error.status == 409:
            found = client.get(CONFIG_MAPS.path(key[0], name))["metadata"].get("labels", {})
            if found.get(names.MANAGED_BY_LABEL) != names.FIELD_MANAGER or names.POLICY_LABEL not in found:
                raise _Foreign(name) from None
        raise
