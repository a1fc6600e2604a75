"""A workload that a controller would shrink within seconds if a fault made it misjudge."""

from tests.integration.load import Load, quick, reason
from tests.rig.waiting import wait_for

# Longer than any backoff or watch, and far shorter than a wait for something to expire.
RECOVERY_SECONDS = 25


class Steady:
    """Starts with four replicas, and a load that needs them all."""

    def __init__(self, namespace, exporter, name="web", window="2s", **spec):
        self._namespace, self._name = namespace, name
        self.load = Load(exporter, namespace, name, 4)
        self._spec = {"signals": [self.load.signal], "scaleIn": quick(window)} | spec
        self.create_workload(4)
        self.create_policy()

    def create_workload(self, replicas):
        self.workload = self._namespace.deployment(self._name, replicas, wait=False)

    def create_policy(self):
        self.policy = self._namespace.policy(self._name, **self._spec)

    def wait_until_read(self):
        wait_for(reason(self.policy, "MetricsAvailable"), "AllSignalsRead")

    def wait_until_blind(self):
        wait_for(reason(self.policy, "MetricsAvailable"), "NoData")

    def grows_to(self, replicas):
        """Check that this much load is met soon, and that the count has never fallen."""
        __tracebackhide__ = True
        self.load.set(replicas)
        wait_for(self.workload.replicas, replicas, timeout=RECOVERY_SECONDS)
        assert self.workload.history == sorted(self.workload.history)
