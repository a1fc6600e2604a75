import pytest


def trigger(kind, **metadata):
    return {"type": kind, "metadata": metadata}


RATE = trigger("prometheus", query="sum(rate(hits_total[2m]))", threshold="12.5", ignoreNullValues="false")
QUEUE = trigger("redis", listName="jobs")
CRON = trigger("cron", timezone="Asia/Tokyo", start="0 8 * * *", end="0 18 * * *", desiredReplicas="9")
PUBSUB = "stackdriver_pubsub_subscription_pubsub_googleapis_com_subscription_num_undelivered_messages"
SQS = 'max(aws_sqs_approximate_number_of_messages_{}_average{{dimension_QueueName="mail"}})'


@pytest.mark.parametrize(
    ("given", "query", "target"),
    [
        (trigger("prometheus", query="sum(queue_size)\n", threshold=7), "sum(queue_size)", 7),
        (
            trigger("rabbitmq", queueName="q", vhostName="v", protocol="http", value="30"),
            'sum(max by (vhost, queue) (rabbitmq_queue_messages{queue="q", vhost="v"}))',
            30,
        ),
        (
            trigger("rabbitmq", queueName=r"^a\.", useRegex="true", operation="max", excludeUnacknowledged="true"),
            r'max(max by (vhost, queue) (rabbitmq_queue_messages_ready{queue=~".*(?:^a\\.).*"}))',
            20,
        ),
        (
            trigger("azure-servicebus", topicName="t", subscriptionName="s", messageCount="3"),
            'max(servicebus_subscription_active_messages{name="s", topic_name="t"})',
            3,
        ),
        (trigger("azure-queue", queueName="q"), 'max(azure_storage_queues_size{queue="q"})', 5),
        (
            trigger("gcp-pubsub", subscriptionName="projects/p/subscriptions/s", value="4"),
            f'max({PUBSUB}{{subscription_id="s"}})',
            4,
        ),
        (
            trigger("redis", listName="l", databaseIndex="2", listLength="50"),
            'max(redis_key_size{db="db2", key="l"}) or 0 * (min(redis_up) == 1)',
            50,
        ),
        (
            trigger("redis-streams", stream="s", consumerGroup="g", lagCount="8"),
            'max(redis_stream_group_lag{db="db0", stream="s", group="g"})',
            8,
        ),
        (
            trigger("aws-sqs-queue", queueURL="https://sqs.example/123/mail"),
            f"{SQS.format('visible')} + {SQS.format('not_visible')}",
            5,
        ),
        (trigger("aws-sqs-queue", queueURL="mail", scaleOnInFlight="false", queueLength="9"), SQS.format("visible"), 9),
    ],
)
def test_a_queue_trigger_keeps_its_target_and_may_go_to_zero(keda, given, query, target):
    spec = keda(given).policy["spec"]
    assert spec["signals"][0]["queueDepth"] == {"query": query, "targetPerReplica": target}
    assert (spec["minReplicas"], spec["maxReplicas"]) == (0, 100)


def test_a_rate_does_not_go_to_zero_unless_it_is_measured_outside_the_workload(keda):
    result = keda(RATE)
    assert result.policy["spec"]["signals"][0]["requestRate"]["targetPerReplica"] == 12.5
    assert result.policy["spec"]["minReplicas"] == 1
    assert "wakesFromZero" in result.notes[0]
    assert keda(trigger("rabbitmq", queueName="q", mode="MessageRate", value="5")).policy["spec"]["minReplicas"] == 0


@pytest.mark.parametrize(("setting", "zero"), [({}, False), ({"ignoreNullValues": "true"}, True)])
def test_absence_is_zero_only_where_that_was_written(keda, setting, zero):
    result = keda(trigger("prometheus", query="sum(x)", threshold="1", **setting))
    assert result.policy["spec"]["signals"][0].get("absentMeansZero", False) == zero
    assert "absentMeansZero" in result.notes[0]


def test_cron_triggers_become_schedules_even_alone(keda):
    spec = keda(CRON, CRON).policy["spec"]
    schedule = {"start": "0 8 * * *", "end": "0 18 * * *", "timeZone": "Asia/Tokyo", "minReplicas": 9}
    assert spec["schedules"] == [{"name": "cron"} | schedule, {"name": "cron-2"} | schedule]
    assert spec["signals"][0]["requestRate"]["query"] == "vector(0)"


@pytest.mark.parametrize(
    ("behavior", "when_blind"),
    [
        (None, {"replicas": 6, "after": "1m30s"}),
        ("currentReplicasIfHigher", {"replicas": 6, "after": "1m30s"}),
        ("currentReplicas", None),
    ],
)
def test_a_fallback_goes_to_every_signal(keda, behavior, when_blind):
    result = keda(RATE, QUEUE, fallback={"failureThreshold": 3, "replicas": 6, "behavior": behavior})
    assert [signal.get("whenBlind") for signal in result.policy["spec"]["signals"]] == [when_blind] * 2


def test_a_workload_goes_to_zero_no_sooner_than_its_cooldown(keda):
    advanced = {"horizontalPodAutoscalerConfig": {"behavior": {"scaleDown": {"stabilizationWindowSeconds": 60}}}}
    assert keda(QUEUE, advanced=advanced).policy["spec"]["scaleIn"] == {"sustainedFor": "5m"}
    assert keda(QUEUE, advanced=advanced, minReplicaCount=1).policy["spec"]["scaleIn"] == {"sustainedFor": "1m"}


@pytest.mark.parametrize(
    ("given", "words"),
    [
        (trigger("cpu", value="60"), "not on CPU"),
        (trigger("azure-eventhub", eventHubName="q"), "the azure-eventhub trigger is left out"),
        (trigger("rabbitmq", queueName="q", mode="DeliverGetRate"), "in mode DeliverGetRate is left out"),
        (RATE | {"metricType": "Value"}, "A Value target"),
        (trigger("prometheus", query="sum(", threshold="1", ignoreNullValues="false"), "not valid PromQL"),
        (trigger("cron", start="0 1 * * *", end="0 1 * * *", desiredReplicas="2"), "never lifts"),
        (trigger("cron", start="@daily", end="0 1 * * *", desiredReplicas="2"), "a valid schedule"),
    ],
)
def test_a_trigger_that_cannot_carry_over_is_named_and_the_rest_do(keda, given, words):
    result = keda(given, QUEUE)
    assert len(result.policy["spec"]["signals"]) == 1
    assert result.notes[0].startswith("spec.triggers[0]: ")
    assert words in result.notes[0]


def test_every_setting_that_is_left_out_is_named_without_its_value(keda):
    settings = {"password": "hunter2", "activationListLength": "3", "newerSetting": "hunter2"}
    advanced = {"restoreToOriginalReplicaCount": True, "scalingModifiers": {"formula": "a + b"}}
    given = trigger("redis", listNameFromEnv="LIST", **settings) | {"useCachedMetrics": True}
    notes = "\n".join(keda(given, advanced=advanced, idleReplicaCount=0, minReplicaCount=2).notes)
    for name in (*settings, *advanced, "$LIST", "useCachedMetrics", "idleReplicaCount"):
        assert name in notes
    assert "hunter2" not in notes


def test_a_range_that_is_too_short_for_a_default_install_is_widened(keda):
    result = keda(trigger("prometheus", query="sum(rate(hits_total[30s]))", threshold="1"))
    assert result.policy["spec"]["signals"][0]["requestRate"]["query"] == "sum(rate(hits_total[2m]))"
    assert any("the range became [2m]" in note for note in result.notes)


def test_a_query_that_validate_would_flag_is_flagged_at_once(keda):
    assert "an average over pods" in keda(trigger("prometheus", query="avg(sessions)", threshold="1")).notes[-1]


def test_keda_1_names_its_target_differently_and_may_start_jobs(keda):
    result = keda(trigger("rabbitmq", queueName="q", queueLength="7"), scaleTargetRef={"deploymentName": "mailer"})
    assert result.policy["spec"]["scaleTargetRef"]["name"] == "mailer"
    assert result.policy["spec"]["signals"][0]["queueDepth"]["targetPerReplica"] == 7
    assert "starts no Jobs" in keda(QUEUE, scaleTargetRef=None, jobTargetRef={"parallelism": 1}).notes[0]
