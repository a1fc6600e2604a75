"""The installed `seawall run`, with the rights of the shipped ServiceAccount."""

import contextlib
import json

from prometheus_client.parser import text_string_to_metric_families

from tests.rig.api import path
from tests.rig.cluster import SYSTEM_NAMESPACE
from tests.rig.process import LOOPBACK, Process, free_port, local_session
from tests.rig.programs import SEAWALL


class Controller(Process):
    """Counts as started once `/healthz` answers.

    It watches `namespaces`, or the whole cluster if there are none. `api_url` puts a proxy before the API server, and
    `token` gives it another identity. The token is read from `token_file`, which a test may rewrite.
    """

    def __init__(
        self,
        folder,
        cluster,
        prometheus_url,
        *arguments,
        namespaces=(),
        lease_namespace=SYSTEM_NAMESPACE,
        api_url=None,
        token=None,
        environment=None,
        executable=(SEAWALL,),
    ):
        folder.mkdir(parents=True, exist_ok=True)
        self.address = f"{LOOPBACK}:{free_port()}"
        self._session, self._api, self._lease_namespace = local_session(), cluster.api, lease_namespace
        self.token_file = folder / "token"
        self.token_file.write_text(token or cluster.token())
        kubeconfig = cluster.write_kubeconfig(folder / "kubeconfig", {"tokenFile": str(self.token_file)}, api_url)
        options = [
            f"--kubeconfig={kubeconfig}",
            f"--prometheus-url={prometheus_url}",
            f"--listen={self.address}",
            f"--lease-namespace={lease_namespace}",
            "--log-format=json",
            *(f"--namespace={name}" for name in namespaces),
        ]
        super().__init__([*executable, "run", *options, *arguments], folder / "seawall.log", environment)

    def ready(self):
        return self.get("/healthz").ok

    def start_again(self):
        """Start a killed controller without the wait for its Lease to expire."""
        self._api.delete(path("leases", self._lease_namespace), labelSelector="app.kubernetes.io/managed-by=seawall")
        self.start()

    def get(self, where):
        return self._session.get(f"http://{self.address}{where}", timeout=10)

    def metric(self, name, /, **labels):
        """The sum of the samples with this name and these labels, or None if there are none."""
        values = [
            sample.value
            for family in text_string_to_metric_families(self.get("/metrics").text)
            for sample in family.samples
            if sample.name == name and labels.items() <= sample.labels.items()
        ]
        return sum(values) if values else None

    def records(self, **fields):
        """The JSON log lines that have these fields."""
        records = []
        for line in self.logs().splitlines():
            with contextlib.suppress(ValueError):
                records.append(json.loads(line))
        return [record for record in records if fields.items() <= record.items()]
