"""Where the API server is and how to sign in to it, from a kubeconfig or the pod's service account."""

import os
from pathlib import Path
from typing import Any

import yaml
from kubernetes import client, config

from seawall.errors import InputError
from seawall.kube.exec_plugin import ExecPlugin, PluginError

_POOL_SIZE = 32
_POD_NAMESPACE_FILE = Path("/var/run/secrets/kubernetes.io/serviceaccount/namespace")


def load_credentials(kubeconfig: Path | None, context: str | None, plugin: ExecPlugin) -> tuple[Any, str]:
    """The client library's configuration, and the default namespace. Raises InputError."""
    configuration = client.Configuration()
    configuration.keep_alive = True
    configuration.connection_pool_maxsize = _POOL_SIZE
    source = str(kubeconfig or os.environ.get("KUBECONFIG", ""))
    in_cluster = not source and "KUBERNETES_SERVICE_HOST" in os.environ
    source = source or ("the pod's service account" if in_cluster else "~/.kube/config")
    try:
        if in_cluster:
            config.load_incluster_config(configuration)
            return configuration, _POD_NAMESPACE_FILE.read_text().strip()
        if not any(Path(part).expanduser().is_file() for part in source.split(os.pathsep)):
            raise InputError("no such kubeconfig file; give one with --kubeconfig or KUBECONFIG", source=source)
        merger = config.kube_config.KubeConfigMerger(source)
        # Of several files, kubectl takes the first one's current context. The library would take the last one's.
        current = filter(None, (file.get("current-context") for file in merger.config_files.values()))
        chosen = context or next(current, None)
        loader = _Loader(plugin, merger.config, chosen)
        loader.load_and_set(configuration)
        return configuration, loader.current_context["context"].get("namespace") or "default"
    except yaml.MarkedYAMLError as error:
        # The parser's own message quotes the line, which may hold a token.
        line = error.problem_mark.line + 1 if error.problem_mark else None
        raise InputError("the kubeconfig is not valid YAML", source=source, line=line) from None
    except (config.ConfigException, OSError, PluginError) as error:
        raise InputError(str(error), source=source) from None
    except (yaml.YAMLError, AttributeError, KeyError, TypeError, ValueError):
        raise InputError("not a kubeconfig: expected clusters, contexts and users", source=source) from None


class _Loader(config.kube_config.KubeConfigLoader):  # type: ignore[misc]
    """The library's loader, with `ExecPlugin` to run the plugin.

    The library runs it with no timeout, and again for every call in a token's last five minutes.
    """

    def __init__(self, plugin: ExecPlugin, merged: Any, context: str | None) -> None:
        super().__init__(merged, active_context=context, config_base_path=None)
        self._plugin = plugin

    def _load_from_exec_plugin(self) -> bool:
        if "exec" not in self._user:
            return False
        credential = self._plugin.credential(
            self._user["exec"].value, self._cluster.value, self._get_base_path(self._user.path)
        )
        if credential.token:
            self.token = f"Bearer {credential.token}"
        else:
            self.cert_file, self.key_file = (
                config.kube_config.FileOrData(
                    {"pem": pem}, None, data_key_name="pem", base64_file_content=False
                ).as_file()
                for pem in (credential.certificate, credential.key)
            )
        if credential.expires:
            self.expiry = credential.expires
        return True
