"""The steps of docs/migration.md, as it gives them, beside the real HPA."""

import os
import re
import subprocess

import pytest
import yaml

from seawall.files.parsing import parse_documents
from seawall.migration.importing import import_autoscalers
from tests.rig import REPOSITORY
from tests.rig.hpa import TUNED, running_hpa
from tests.rig.process import local_environment
from tests.rig.programs import SEAWALL, program
from tests.rig.waiting import stays, wait_for

GUIDE = (REPOSITORY / "docs/migration.md").read_text()


def blocks(heading, language):
    section = GUIDE.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    return re.findall(rf"^```{language}\b.*?\n(.*?)^```", section, re.MULTILINE | re.DOTALL)


@pytest.fixture
def follow(cluster, namespace, prometheus, tmp_path):
    """Run the commands under a heading of the guide, and return what they print."""
    user = {"token": cluster.api_server.admin_token}
    environment = local_environment(
        KUBECONFIG=cluster.write_kubeconfig(tmp_path / "kubeconfig", user, namespace=namespace.name),
        PATH=os.pathsep.join([str(SEAWALL.parent), str(program("kubectl").parent), os.defpath]),
        PROMETHEUS_URL=prometheus.url,
        HOME=tmp_path,
    )

    def follow(heading):
        command = ["sh", "-ec", "".join(blocks(heading, "sh"))]
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=90)
        print(done.stdout, done.stderr)
        assert done.returncode == 0
        return done.stdout

    return follow


def test_observing_taking_over_and_going_back_cause_no_dip(
    cluster, namespace, exporter, prometheus, start_controller, follow
):
    checkout = namespace.deployment("checkout", replicas=10)
    policy = namespace.resource("scalingpolicies", "checkout")
    hpa = namespace.resource("horizontalpodautoscalers", "checkout")
    metric = "checkout_requests_per_second"
    # Within the HPA's dead band, so the two disagree.
    exporter.gauge(metric, 1050)
    wait_for(lambda: prometheus.value(metric), 1050)
    controller = start_controller()
    autoscaler = yaml.safe_load(blocks("1. Import", "yaml")[0])
    # The rig has no metrics server, so its HPA cannot read CPU. tests/integration/test_discovery.py imports those.
    target = {"type": "AverageValue", "averageValue": "100"}
    autoscaler["spec"]["metrics"] = [{"type": "External", "external": {"metric": {"name": metric}, "target": target}}]
    # A window of minutes would hide a dip for longer than the test lasts.
    autoscaler["spec"]["behavior"] = {"scaleDown": {"stabilizationWindowSeconds": 1}}

    with running_hpa(cluster, lambda _, name: prometheus.value(name), TUNED):
        namespace.apply(autoscaler)
        wait_for(lambda: hpa.status()["desiredReplicas"], 10)
        follow("1. Import")
        follow("2. Observe")
        wait_for(lambda: (policy.status()["currentReplicas"], policy.status()["desiredReplicas"]), (10, 11))
        assert blocks("3. Compare", "text")[0] in follow("3. Compare")
        for count, replicas in (("current", 10), ("desired", 11)):
            assert controller.metric(f"seawall_policy_{count}_replicas", policy="checkout") == replicas
        assert checkout.history == [10]

        follow("4. Take over")
        wait_for(checkout.replicas, 11)
        exporter.gauge(metric, 1400)
        wait_for(checkout.ready, 14)

        follow("Going back")
        wait_for(
            lambda: (hpa.status()["desiredReplicas"], policy.status()["rival"]),
            (14, "HorizontalPodAutoscaler checkout"),
        )
        stays(checkout.replicas, 14, seconds=2)
        exporter.gauge(metric, 1750)
        wait_for(checkout.replicas, 18)

    assert checkout.history == [10, 11, 14, 18]
    assert [record["to"] for record in controller.records(event="scaled")] == [11, 14]


KAFKA = "{type: kafka, metadata: {consumerGroup: g, topic: t, offsetResetPolicy: %s}}"
LAG, NEWEST, OLDEST = (
    "kafka_consumergroup_lag",
    *(f"kafka_topic_partition_{end}_offset" for end in ("current", "oldest")),
)
SERVICE_BUS = "{type: azure-servicebus, metadata: {queueName: q3}}"
AZURE_MONITOR = "azure_microsoft_servicebus_namespaces_activemessages_average_count"


def partitions(metric, values, **labels):
    return [(metric, value, {"topic": "t", "partition": number, **labels}) for number, value in enumerate(values)]


@pytest.mark.parametrize(
    ("trigger", "series", "expected"),
    [
        (
            "{type: rabbitmq, metadata: {queueName: '^mail', useRegex: 'true'}}",
            [
                ("rabbitmq_queue_messages", 3, {"queue": "mail-a", "instance": "one"}),
                ("rabbitmq_queue_messages", 3, {"queue": "mail-a", "instance": "two"}),
                ("rabbitmq_queue_messages", 4, {"queue": "mail-b"}),
                ("rabbitmq_queue_messages", 99, {"queue": "email"}),
            ],
            7,
        ),
        ("{type: kafka, metadata: {consumerGroup: g}}", partitions(LAG, [5, -1, 6], consumergroup="g"), 12),
        (KAFKA % "latest", [*partitions(LAG, [0, 0], consumergroup="g"), *partitions(NEWEST, [9, 9])], 0),
        (KAFKA % "latest", [*partitions(LAG, [0, -1], consumergroup="g"), *partitions(NEWEST, [9, 0])], 1),
        (KAFKA % "latest", [*partitions(LAG, [7], consumergroup="other"), *partitions(NEWEST, [9, 4])], 2),
        (KAFKA % "earliest", [*partitions(NEWEST, [90, 40]), *partitions(OLDEST, [80, 0])], 50),
        (SERVICE_BUS, [("servicebus_queue_active_messages", n, {"name": f"q{n}"}) for n in (3, 4)], 3),
        (SERVICE_BUS, [(AZURE_MONITOR, n, {"dimension": f"q{n}"}) for n in (3, 4)], 3),
        (
            "{type: nats-jetstream, metadata: {stream: s, consumer: c}}",
            [
                (f"jetstream_consumer_num_{state}", 4, {"stream_name": "s", "consumer_name": "c"})
                for state in ("pending", "ack_pending")
            ],
            8,
        ),
        ("{type: redis, metadata: {listName: emptied}}", [("redis_up", 1, {})], 0),
    ],
    ids=[
        *("rabbitmq", "kafka-any-topic", "kafka-idle", "kafka-lag-of-minus-1", "kafka-no-lag-series", "kafka-earliest"),
        *("service-bus", "service-bus-by-azure-monitor", "jetstream", "redis"),
    ],
)
def test_an_imported_query_counts_what_keda_counts(request, exporter, prometheus, trigger, series, expected):
    text = (
        f"{{kind: ScaledObject, metadata: {{name: a}}, spec: {{scaleTargetRef: {{name: a}}, triggers: [{trigger}]}}}}"
    )
    [imported] = import_autoscalers(parse_documents(text, "in.yaml"))
    for metric, value, labels in series:
        exporter.gauge(metric, value, **labels)
    # The last case's series must have gone, or its answer could pass for this one's.
    exporter.gauge("case", 1, name=request.node.name)
    wait_for(lambda: prometheus.value(f'case{{name="{request.node.name}"}}'), 1)

    assert prometheus.value(imported.policy["spec"]["signals"][0]["queueDepth"]["query"]) == expected
