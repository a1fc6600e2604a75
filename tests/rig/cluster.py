"""etcd, kube-apiserver and kube-controller-manager, with the stand-in kubelet."""

import contextlib
import functools
import secrets
import shutil
import subprocess

import yaml

from tests.rig import chart
from tests.rig.api import Api, Refused, path
from tests.rig.certificate import self_signed
from tests.rig.kubelet import Kubelet, condition
from tests.rig.process import LOOPBACK, Process, free_port, local_environment
from tests.rig.programs import SEAWALL, program
from tests.rig.waiting import wait_for

SYSTEM_NAMESPACE = "seawall-system"
WORKLOAD_CONTROLLERS = "deployment,replicaset,statefulset,garbagecollector,resourcequota"
RIGHTS = ["serviceaccount.yaml", "rbac.yaml", "admission-policy.yaml"]


class Etcd(Process):
    def __init__(self, folder):
        self.url, peer = (f"http://{LOOPBACK}:{free_port()}" for _ in range(2))
        self.data = folder / "etcd"
        flags = {
            "data-dir": self.data,
            "listen-client-urls": self.url,
            "advertise-client-urls": self.url,
            "listen-peer-urls": peer,
            "initial-advertise-peer-urls": peer,
            "initial-cluster": f"default={peer}",
            "unsafe-no-fsync": "true",
        }
        super().__init__(_command("etcd", flags), folder / "etcd.log")


class ApiServer(Process):
    def __init__(self, folder, etcd):
        port, self.admin_token = free_port(), secrets.token_hex()
        self.certificate, self.key = self_signed(folder)
        self.api = Api(f"https://{LOOPBACK}:{port}", self.certificate, self.admin_token)
        (folder / "tokens.csv").write_text(f"{self.admin_token},admin,admin,system:masters\n")
        flags = {
            "etcd-servers": etcd.url,
            "bind-address": LOOPBACK,
            "advertise-address": LOOPBACK,
            "secure-port": port,
            "cert-dir": folder,
            "tls-cert-file": self.certificate,
            "tls-private-key-file": self.key,
            "token-auth-file": folder / "tokens.csv",
            "authorization-mode": "RBAC",
            "service-account-issuer": "seawall-rig",
            "service-account-key-file": self.key,
            "service-account-signing-key-file": self.key,
            "service-cluster-ip-range": "10.0.0.0/24",
            "endpoint-reconciler-type": "none",
            "disable-admission-plugins": "ServiceAccount",
        }
        super().__init__(_command("kube-apiserver", flags), folder / "kube-apiserver.log")

    def ready(self):
        return self.api.session.get(f"{self.api.url}/readyz", timeout=5).ok


class Cluster(contextlib.ExitStack):
    """A control plane, running while it is entered. With `run_pods=False` workloads never get pods."""

    def __init__(self, folder, *, run_pods=True):
        super().__init__()
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self._run_pods = folder, run_pods
        self.etcd = Etcd(folder)
        self.api_server = ApiServer(folder, self.etcd)
        self.api = self.api_server.api
        self.kubelet = Kubelet(self.api)
        self.kubeconfig = self.write_kubeconfig(folder / "admin.kubeconfig", {"token": self.api_server.admin_token})

    def __enter__(self):
        with contextlib.ExitStack() as started:
            started.callback(shutil.rmtree, self.etcd.data, ignore_errors=True)
            started.enter_context(self.etcd)
            started.enter_context(self.api_server)
            if self._run_pods:
                unthrottled = {"kube-api-qps": 500, "kube-api-burst": 500}
                started.enter_context(self.controller_manager("workloads", WORKLOAD_CONTROLLERS, unthrottled))
                started.enter_context(self.kubelet)
            self.push(started.pop_all())
        return self

    def controller_manager(self, name, controllers, flags):
        common = {"kubeconfig": self.kubeconfig, "leader-elect": "false", "secure-port": 0, "controllers": controllers}
        return Process(_command("kube-controller-manager", common | flags), self.folder / f"{name}.log")

    def write_kubeconfig(self, file, user, server=None, namespace="default"):
        cluster = {"server": server or self.api.url, "certificate-authority": str(self.api_server.certificate)}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "rig",
            "clusters": [{"name": "rig", "cluster": cluster}],
            "users": [{"name": "rig", "user": user}],
            "contexts": [{"name": "rig", "context": {"cluster": "rig", "user": "rig", "namespace": namespace}}],
        }
        file.write_text(yaml.safe_dump(config))
        return file

    def run(self, tool, *arguments, stdin=None, check=True):
        """Run kubectl or helm as the administrator, and return the completed process."""
        done = subprocess.run(
            [program(tool), "--kubeconfig", self.kubeconfig, *map(str, arguments)],
            input=stdin,
            capture_output=True,
            text=True,
            timeout=120,
            env=local_environment(HOME=self.folder),
        )
        assert not check or done.returncode == 0, f"{tool} {arguments}: {done.stderr}"
        return done

    def kubectl(self, *arguments, stdin=None):
        """What kubectl prints. It must succeed."""
        return self.run("kubectl", *arguments, stdin=stdin).stdout

    def install_seawall(self):
        """Install the CRDs and the shipped ServiceAccount, RBAC and admission policy."""
        crds = subprocess.run([SEAWALL, "crds"], stdout=subprocess.PIPE, text=True, check=True).stdout
        self.api.create(path("namespaces"), {"metadata": {"name": SYSTEM_NAMESPACE}})
        self.kubectl("apply", "--server-side", "-f", "-", stdin=f"{crds}\n---\n{chart.render(templates=RIGHTS)}")
        self.wait_for_crds()
        wait_for(functools.partial(self.confines, self.token()))

    def wait_for_crds(self):
        """Wait until all CRDs are served. `kubectl wait` fails on one that is so new that its conditions are null."""

        def established():
            crds = self.api.get(path("apiextensions.k8s.io/v1/customresourcedefinitions"))["items"]
            return all(condition(crd, "Established").get("status") == "True" for crd in crds)

        wait_for(established)

    def confines(self, token, namespace="default"):
        """Whether the admission policy, which takes effect a moment after it is made, binds this identity yet."""
        try:
            self.api_as(token).create(path("configmaps", namespace), {"metadata": {"name": "other"}}, dryRun="All")
        except Refused as refusal:
            return "only its own flag ConfigMaps" in str(refusal)
        return False

    def api_as(self, token):
        return Api(self.api.url, self.api_server.certificate, token)

    def token(self, service_account="seawall", namespace=SYSTEM_NAMESPACE, **spec):
        """A new token for a ServiceAccount; `spec` is that of a TokenRequest."""
        where = path("serviceaccounts", namespace, f"{service_account}/token")
        return self.api.create(where, {"spec": {"expirationSeconds": 7200, **spec}})["status"]["token"]


def _command(name, flags):
    return [program(name), *(f"--{flag}={value}" for flag, value in flags.items())]
