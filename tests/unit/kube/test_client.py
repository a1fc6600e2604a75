import os

import yaml

from seawall.kube.client import Client


def kubeconfig(folder, name):
    config = {
        "current-context": name,
        "contexts": [{"name": name, "context": {"cluster": name, "user": name, "namespace": name}}],
        "clusters": [{"name": name, "cluster": {"server": f"https://{name}.invalid"}}],
        "users": [{"name": name, "user": {"token": name}}],
    }
    (folder / name).write_text(yaml.safe_dump(config))
    return str(folder / name)


def test_of_several_kubeconfigs_the_first_chooses_the_context_as_for_kubectl(tmp_path, monkeypatch):
    monkeypatch.setenv("KUBECONFIG", os.pathsep.join(kubeconfig(tmp_path, name) for name in ("staging", "production")))
    assert Client().namespace == "staging"
    assert Client(context="production").namespace == "production"
