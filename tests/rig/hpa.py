"""The real HorizontalPodAutoscaler, fed through the external metrics API."""

import contextlib
import datetime
import ssl
from urllib.parse import urlsplit

from tests.rig.api import path
from tests.rig.kubelet import condition
from tests.rig.namespace import deployment_reference
from tests.rig.waiting import wait_for
from tests.rig.web import LoopbackServer

GROUP = "external.metrics.k8s.io"
VERSION = f"{GROUP}/v1beta1"
STOCK = {}
TUNED = {
    "horizontal-pod-autoscaler-sync-period": "1s",
    "concurrent-horizontal-pod-autoscaler-syncs": 50,
    "kube-api-qps": 1000,
    "kube-api-burst": 1000,
}
UNLIMITED_SCALE_OUT = {"scaleUp": {"policies": [{"type": "Pods", "value": 10_000, "periodSeconds": 1}]}}


class ExternalMetrics(LoopbackServer):
    """Answers with `read(namespace, name)` for the metric that is named after a workload."""

    def __init__(self, cluster, read):
        super().__init__()
        self._read = read
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(cluster.api_server.certificate, cluster.api_server.key)
        self.socket = tls.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)

    def answer(self, exchange):
        match urlsplit(exchange.path).path.removeprefix(f"/apis/{VERSION}").split("/"):
            case [""]:
                listing = {"kind": "APIResourceList", "apiVersion": "v1", "groupVersion": VERSION, "resources": []}
                exchange.reply(200, listing)
            case ["", "namespaces", namespace, name] if (value := self._read(namespace, name)) is not None:
                now = datetime.datetime.now(datetime.UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
                item = {"metricName": name, "timestamp": now, "value": f"{round(value * 1000)}m"}
                exchange.reply(200, {"kind": "ExternalMetricValueList", "apiVersion": VERSION, "items": [item]})
            case _:
                exchange.reply(404, {})


@contextlib.contextmanager
def running_hpa(cluster, read, flags=STOCK):
    """Run the HPA controller in a process of its own, which is yielded. `read` is as in `ExternalMetrics`."""
    api = cluster.api
    with contextlib.ExitStack() as stack:
        metrics = stack.enter_context(ExternalMetrics(cluster, read))
        service = {"type": "ExternalName", "externalName": "localhost"}
        api.create(path("services", "default"), {"metadata": {"name": "external-metrics"}, "spec": service})
        stack.callback(api.delete, path("services", "default", "external-metrics"))
        registration = {
            "group": GROUP,
            "version": "v1beta1",
            "service": {"namespace": "default", "name": "external-metrics", "port": metrics.server_port},
            "insecureSkipTLSVerify": True,
            "groupPriorityMinimum": 100,
            "versionPriority": 100,
        }
        api.create(path("apiservices"), {"metadata": {"name": f"v1beta1.{GROUP}"}, "spec": registration})
        registered = path("apiservices", name=f"v1beta1.{GROUP}")
        stack.callback(api.delete, registered)
        wait_for(lambda: condition(api.get(registered), "Available")["status"], "True")
        yield stack.enter_context(cluster.controller_manager("hpa", "horizontalpodautoscaling", flags))


def create_hpa(namespace, name, target_per_replica, **spec):
    """An HPA for the Deployment of this name, from 2 to 100 replicas unless `spec` says otherwise."""
    metric = {"metric": {"name": name}, "target": {"type": "AverageValue", "averageValue": str(target_per_replica)}}
    defaults = {
        "scaleTargetRef": deployment_reference(name),
        "minReplicas": 2,
        "maxReplicas": 100,
        "metrics": [{"type": "External", "external": metric}],
    }
    return namespace.create("horizontalpodautoscalers", name, spec=defaults | spec)
