"""Each test process has one control plane and one Prometheus; each test has a namespace and metrics of its own."""

import contextlib
import itertools

import pytest

from tests.rig.api import path
from tests.rig.cluster import SYSTEM_NAMESPACE, Cluster
from tests.rig.controller import Controller
from tests.rig.exporter import Exporter
from tests.rig.namespace import Namespace
from tests.rig.prometheus import Prometheus
from tests.rig.proxy import FaultProxy

_numbers = itertools.count(1)


@pytest.fixture(scope="session")
def shared_cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        cluster.install_seawall()
        yield cluster


@pytest.fixture(scope="session")
def shared_exporter():
    with Exporter() as exporter:
        yield exporter


@pytest.fixture(scope="session")
def shared_prometheus(tmp_path_factory, shared_exporter):
    with Prometheus(tmp_path_factory.mktemp("prometheus"), shared_exporter) as prometheus:
        yield prometheus


@pytest.fixture
def cluster(shared_cluster):
    """A control plane with Seawall's CRDs and rights installed. A test may kill its API server."""
    shared_cluster.api_server.start()
    return shared_cluster


@pytest.fixture
def namespace(cluster):
    with Namespace(cluster, f"test-{next(_numbers)}") as namespace:
        yield namespace
        cluster.api_server.start()


@pytest.fixture
def exporter(shared_exporter):
    yield shared_exporter
    shared_exporter.remove()


@pytest.fixture
def prometheus(shared_prometheus):
    """Scrapes `exporter` every second. A test may kill it."""
    shared_prometheus.start()
    return shared_prometheus


@pytest.fixture
def api_proxy(cluster):
    with FaultProxy(cluster.api.url, cluster.api_server.certificate) as proxy:
        yield proxy


@pytest.fixture
def prometheus_proxy(prometheus):
    with FaultProxy(prometheus.url) as proxy:
        yield proxy


@pytest.fixture
def start_controller(tmp_path, cluster, namespace, prometheus):
    """Starts a `Controller` for the test's namespace. pytest shows its log if the test fails."""
    with contextlib.ExitStack() as running:

        def start(*arguments, prometheus_url=prometheus.url, **options):
            options.setdefault("namespaces", [namespace.name])
            folder = tmp_path / f"controller-{next(_numbers)}"
            controller = running.enter_context(Controller(folder, cluster, prometheus_url, *arguments, **options))
            running.callback(lambda: print(f"--- {controller.log}\n{controller.logs()[-20_000:]}"))
            return controller

        yield start
    # A killed leader's Lease, or a pause, would keep the next test's controller waiting.
    cluster.api_server.start()
    cluster.api.delete(path("leases", SYSTEM_NAMESPACE))
    cluster.api.delete(path("configmaps", SYSTEM_NAMESPACE))
