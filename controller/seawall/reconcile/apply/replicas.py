"""Writes the counts that were decided, one write at a time for each policy."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from math import inf

import structlog

from seawall.api.policy import PolicySpec
from seawall.decision.inputs import Key
from seawall.decision.outcome import Decision
from seawall.kube.client import Client
from seawall.kube.records import Resource, is_unedited
from seawall.kube.scale import Scalable, write_replicas
from seawall.kube.targets import Targets
from seawall.reconcile.clock import Clock
from seawall.reconcile.instruments import SCALE_WRITES
from seawall.reconcile.policy_record import PolicyRecord
from seawall.reconcile.problem import Problem
from seawall.reconcile.writer import Priority, Withheld, Writer, passing
from seawall.resilience.backoff import backoff
from seawall.resilience.guard import CallError

log = structlog.get_logger()

_SCALE_IN_TRUSTED_SECONDS = 2.0
_AFTER_CONFLICT_SECONDS = 0.5


@dataclass(frozen=True, kw_only=True)
class ReplicaWriter:
    targets: Targets
    writer: Writer
    clock: Clock
    on_scaled: Callable[[PolicyRecord, Decision], None]
    """Told of each count that was written."""
    on_done: Callable[[Key], None]
    """Told of each policy whose write has ended, however it went."""

    def write(self, policy: PolicyRecord, resource: Resource[PolicySpec], seen: Scalable, decision: Decision) -> None:
        policy.writing, policy.asked = True, decision.replicas
        adding = decision.replicas > seen.replicas

        def send(client: Client) -> str | None:
            # A watch that has died is not noticed at once, and may be hiding a higher floor or a pin.
            if adding or is_unedited(client, policy.key, resource):
                return write_replicas(client, policy.target, seen, decision.replicas)
            return None

        self.writer.submit(
            Priority.SCALE_OUT if adding else Priority.SCALE_IN,
            policy,
            send,
            partial(self._ended, policy, seen, decision),
            within=inf if adding else _SCALE_IN_TRUSTED_SECONDS,
        )

    def withdraw(self, policy: PolicyRecord) -> None:
        """Take back a write that is still waiting, because what it was decided from has changed."""
        if policy.writing and self.writer.cancel(policy):
            policy.writing = False

    def _ended(self, policy: PolicyRecord, seen: Scalable, decision: Decision, result: str | CallError | None) -> None:
        policy.writing = False
        outcome = "error" if isinstance(result, CallError) else "ok" if result else "conflict"
        if not isinstance(result, Withheld):
            SCALE_WRITES.labels("out" if decision.replicas > seen.replicas else "in", outcome).inc()
        if isinstance(result, str):
            self._succeeded(policy, seen, decision, result)
        else:
            self._failed(policy, decision, result)
        self.on_done(policy.key)

    def _succeeded(self, policy: PolicyRecord, seen: Scalable, decision: Decision, version: str) -> None:
        policy.workload = replace(seen, version=version, replicas=decision.replicas)
        self.targets.wrote(policy.target, policy.workload)
        policy.write_failures, policy.write_problem, policy.wrote_at = 0, None, self.clock.now()
        self.on_scaled(policy, decision)

    def _failed(self, policy: PolicyRecord, decision: Decision, error: CallError | None) -> None:
        policy.write_failures += 1
        if error is None:
            # The workload changed first. As a rule the watch has already said how, and the next write may go at once.
            if policy.write_failures > 1:
                self.targets.doubt(policy.target)
                policy.write_after = self.clock.now() + _AFTER_CONFLICT_SECONDS
            return
        pause = backoff(policy.write_failures, first=0.5, longest=2.0 if passing(error) else 8.0)
        policy.write_after = self.clock.now() + max(pause, min(error.retry_after or 0, 30))
        if not passing(error):
            policy.write_problem = Problem("ScaleRefused", f"cannot scale {policy.target}: {error}")
        if policy.write_failures.bit_count() == 1:  # Ever more rarely, so that a long outage does not flood the log.
            namespace, name = policy.key
            log.warning("cannot scale", namespace=namespace, policy=name, to=decision.replicas, error=str(error))
