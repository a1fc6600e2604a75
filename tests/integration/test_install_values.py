"""What the chart makes of its values."""

import itertools
import json
import re
import subprocess

import pytest
import yaml

import seawall
from tests.rig import REPOSITORY, chart
from tests.rig.process import local_environment
from tests.rig.programs import SEAWALL

EVERYTHING = {
    "prometheus": {
        "url": "https://mimir.example.com/prometheus",
        "username": "seawall",
        "passwordSecret": "password",
        "caSecret": "authority",
        "clientCertificateSecret": "client",
        "headers": {"X-Scope-OrgID": "shop"},
        "minInterval": "30s",
        "servers": [
            {"name": "platform", "url": "http://platform:9090"},
            {
                "name": "shop",
                "url": "https://shop:9090",
                "namespaces": ["shop"],
                "tokenSecret": "shop-token",
                "clientCertificateSecret": "shop-client",
                "secretHeaders": {"X-Api-Key": {"name": "shop-keys", "key": "api"}},
            },
        ],
    },
    "rbac": {"extraRules": [{"apiGroups": ["argoproj.io"], "resources": ["rollouts"], "verbs": ["list", "watch"]}]},
    "image": {"pullSecrets": [{"name": "pull"}]},
    "sidecars": [{"name": "proxy", "image": "proxy:1"}],
    "extraEnv": [{"name": "TZ", "value": "UTC"}],
    "extraVolumes": [{"name": "more", "emptyDir": {}}],
    "extraVolumeMounts": [{"name": "more", "mountPath": "/more"}],
    "podLabels": {"team": "sre"},
    "podAnnotations": {"team": "sre"},
    "podSecurityContext": {"runAsUser": None, "runAsGroup": None},
    "nodeSelector": {"pool": "system"},
    "tolerations": [{"operator": "Exists"}],
    "networkPolicy": {"enabled": True, "metricsFrom": [{"podSelector": {}}]},
    "grafanaDashboard": {"enabled": True},
}


def rendered(values):
    objects = filter(None, yaml.safe_load_all(chart.render(values)))
    return {(item["kind"], item["metadata"]["name"]): item for item in objects}


def test_the_api_server_accepts_every_option_at_once(cluster, namespace):
    manifests = chart.render(EVERYTHING | {"watchNamespaces": ["default", namespace.name]})

    accepted = cluster.kubectl("apply", "--server-side", "--dry-run=server", "-f", "-", stdin=manifests)

    assert "deployment.apps/seawall" in accepted


def test_each_credential_is_read_from_where_its_secret_is_mounted():
    values = {"prometheus": EVERYTHING["prometheus"] | {"tokenSecret": "bearer"}}
    pod = rendered(values)["Deployment", "seawall"]["spec"]["template"]["spec"]
    container = pod["containers"][0]
    secrets = {volume["name"]: volume.get("secret", {}).get("secretName") for volume in pod["volumes"]}
    mounted = {mount["mountPath"]: secrets[mount["name"]] for mount in container["volumeMounts"]}

    files = dict(word.split("=") for word in container["args"] if "-file=" in word)

    assert {option: mounted[file.rpartition("/")[0]] for option, file in files.items()} == {
        "--prometheus-token-file": "bearer",
        "--prometheus-password-file": "password",
        "--prometheus-ca-file": "authority",
        "--prometheus-cert-file": "client",
        "--prometheus-key-file": "client",
    }


def test_each_server_reads_its_credentials_from_its_own_secrets():
    objects = rendered({"prometheus": {"url": "http://default:9090", "servers": EVERYTHING["prometheus"]["servers"]}})
    template = objects["Deployment", "seawall"]["spec"]["template"]
    volumes = {volume["name"]: volume for volume in template["spec"]["volumes"]}
    mounted = {
        mount["mountPath"]: volumes[mount["name"]] for mount in template["spec"]["containers"][0]["volumeMounts"]
    }
    config_map = objects["ConfigMap", mounted["/etc/seawall/servers"]["configMap"]["name"]]

    platform, shop = yaml.safe_load(config_map["data"]["servers.yaml"])["servers"]

    def source(file):
        folder, _, key = file.rpartition("/")
        return mounted[folder]["secret"]["secretName"], key

    assert platform == {"name": "platform", "url": "http://platform:9090"}
    assert shop["namespaces"] == ["shop"]
    assert source(shop["tokenFile"]) == ("shop-token", "token")
    assert source(shop["keyFile"]) == ("shop-client", "tls.key")
    assert source(shop["headerFiles"]["X-Api-Key"]) == ("shop-keys", "api")
    assert "checksum/prometheus-servers" in template["metadata"]["annotations"]


def test_no_shipped_role_may_write_a_cluster_bulkhead():
    for values in ({}, {"watchNamespaces": ["shop"], "rbac": {"aggregateToDefaultRoles": True}}):
        rules = [rule for item in rendered(values).values() for rule in item.get("rules", ())]
        assert {verb for rule in rules if "clusterbulkheads" in rule["resources"] for verb in rule["verbs"]} == {
            "get",
            "list",
            "watch",
        }


def test_the_controller_knows_every_argument_and_variable_that_it_is_given():
    prometheus = EVERYTHING["prometheus"] | {"tokenSecret": "bearer", "insecure": True}
    values = {"prometheus": prometheus, "watchNamespaces": ["shop"], "annotatePods": False}
    container = rendered(values)["Deployment", "seawall"]["spec"]["template"]["spec"]["containers"][0]
    command, *arguments = container["args"]

    usage = subprocess.check_output([SEAWALL, command, "--help"], text=True, env=local_environment(COLUMNS=300))

    given = {word.partition("=")[0] for word in arguments} | {variable["name"] for variable in container["env"]}
    assert given <= set(re.findall(r"[\w-]+", usage))


def test_the_security_page_gives_a_reason_for_each_right():
    rows = [line.split("|") for line in (REPOSITORY / "docs/security.md").read_text().splitlines() if line[:3] == "| `"]
    explained = {
        (resource, verb.strip())
        for _, resources, verbs, *_ in rows
        for resource in re.findall(r"`(.+?)`", resources.partition(" named ")[0])
        for verb in verbs.split(",")
    }

    objects = rendered({})
    rules = objects["ClusterRole", "seawall"]["rules"] + objects["Role", "seawall-leader"]["rules"]
    assert explained == {right for rule in rules for right in itertools.product(rule["resources"], rule["verbs"])}


def test_the_monitoring_objects_carry_the_shipped_files():
    objects = rendered({name: {"enabled": True} for name in ("serviceMonitor", "prometheusRule", "grafanaDashboard")})

    assert objects["PrometheusRule", "seawall"]["spec"] == yaml.safe_load(chart.ALERTS.read_text())
    dashboard = objects["ConfigMap", "seawall-dashboard"]["data"]["seawall.json"]
    assert json.loads(dashboard) == json.loads(chart.DASHBOARD.read_text())
    monitor, service = objects["ServiceMonitor", "seawall"]["spec"], objects["Service", "seawall"]
    assert monitor["selector"]["matchLabels"].items() <= service["metadata"]["labels"].items()
    assert monitor["endpoints"][0]["port"] == service["spec"]["ports"][0]["name"]


def test_writing_policies_joins_the_edit_role_only_when_asked():
    assert "aggregate-to" not in chart.render()
    assert "aggregate-to-edit" in chart.render({"rbac": {"aggregateToDefaultRoles": True}})


def test_the_chart_has_the_version_of_the_package():
    described = yaml.safe_load((chart.CHART / "Chart.yaml").read_text())

    assert described["version"] == described["appVersion"] == seawall.__version__


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"prometheus": {"url": ""}}, "Set prometheus.url"),
        ({"prometheus": {"url": "https://me:secret@prometheus"}}, "would show its password"),
        ({"prometheus": {"url": "https://prometheus", "username": "me"}}, "needs both"),
        (
            {"prometheus": {"url": "http://a", "servers": [{"name": "b", "url": "http://me:secret@b"}]}},
            "would show its",
        ),
        (
            {"prometheus": {"url": "http://a", "servers": [{"name": "b", "url": "http://b", "namespace": "c"}]}},
            "namespace",
        ),
        ({"admissionPolicy": {"enabled": False}}, "unsafe without the admission policy"),
        ({"watchNamespace": ["shop"]}, "watchNamespace"),
        ({"watchNamespaces": "shop"}, "want array"),
        ({"watchNamespaces": [""]}, "empty name"),
    ],
)
def test_unsafe_or_mistaken_values_are_refused(values, message):
    with pytest.raises(ValueError, match=message):
        chart.render(values)
