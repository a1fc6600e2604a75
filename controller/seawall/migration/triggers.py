"""KEDA's triggers as signals. KEDA asks each broker itself; Seawall reads the broker's usual exporter."""

from collections.abc import Callable

from seawall.migration.fields import Field
from seawall.migration.signals import RATE_RANGE, Json, equals, kind_measured_by, selector, signal
from seawall.promql.syntax import one_of, quote


def _prometheus(settings: Field) -> Json:
    query = settings["query"].read(str).strip()
    settings["serverAddress"].drop(
        "not copied. Check that this is the controller's Prometheus, or name one of its servers in the signal."
    )
    settings["namespace"].drop("left out. Put it in the query, as a label.")
    settings["metricName"].pass_over()  # It only named the metric within KEDA.
    kind = kind_measured_by(query)
    name = {"requestRate": "requests", "queueDepth": "queue"}.get(kind, "load")
    imported = signal(name, kind, query, settings["threshold"].read(float))
    nulls = settings["ignoreNullValues"]
    if nulls.read(bool, False):
        nulls.note("became absentMeansZero, so a lost exporter looks idle. Remove it unless idle series vanish.")
        return imported | {"absentMeansZero": True}
    if not nulls:
        settings.note("an empty result now holds the count. To read it as 0, as KEDA does, set absentMeansZero: true.")
    return imported


def _rabbitmq(settings: Field) -> Json | None:
    mode = settings["mode"].read(str, "QueueLength")
    if mode not in ("QueueLength", "MessageRate"):
        return None
    queue = _named(settings, "queueName")
    by_pattern = settings["useRegex"].read(bool, False)
    # RabbitMQ finds a pattern anywhere in a name, and Prometheus only as the whole of it.
    matchers = [f"queue=~{quote(f'.*(?:{queue}).*')}"] if by_pattern else equals(queue=queue)
    matchers += equals(vhost=settings["vhostName"].read(str, ""))
    across = settings["operation"].read(str, "sum")
    target = settings["value" if settings["value"] else "queueLength"].read(float, 20.0)
    advice = (
        "needs RabbitMQ's /metrics/per-object to be scraped. From /metrics/detailed, names start rabbitmq_detailed_."
    )
    settings.note(advice if settings["vhostName"] else f"{advice} Add a vhost label if several have this queue.")
    if mode == "MessageRate":
        published = selector("rabbitmq_queue_exchange_messages_published_total", matchers)
        query = f"{across}(sum by (vhost, queue) (rate({published}[{RATE_RANGE}])))"
        imported = signal(queue, "requestRate", query, target)
        imported["requestRate"]["wakesFromZero"] = True
        return imported
    # Over AMQP, KEDA is told only of the messages that no consumer has taken.
    protocol = settings["protocol"].read(str, "auto")
    over_amqp = (str(settings["host"].value) if protocol == "auto" else protocol).startswith("amqp")
    ready_only = settings["excludeUnacknowledged"].read(bool, False) or over_amqp
    depth = selector("rabbitmq_queue_messages_ready" if ready_only else "rabbitmq_queue_messages", matchers)
    return signal(queue, "queueDepth", f"{across}(max by (vhost, queue) ({depth}))", target)


def _kafka(settings: Field) -> Json:
    group, topics = _named(settings, "consumerGroup"), settings["topic"].read(str, "")
    of_topics = [one_of("topic", [topic.strip() for topic in topics.split(",")])] if topics else []
    lag = selector("kafka_consumergroup_lag", [*equals(consumergroup=group), *of_topics])
    newest, oldest = (selector(f"kafka_topic_partition_{end}_offset", of_topics) for end in ("current", "oldest"))
    settings.note("needs kafka_exporter.")
    if not settings["allowIdleConsumers"].read(bool, False):
        settings.note("KEDA stopped at the number of partitions. Set maxReplicas to no more than that.")
    if (to_zero := settings["scaleToZeroOnInvalidOffset"]).read(bool, False):
        to_zero.note("left out. A partition with no committed offset keeps a consumer, or nothing would ever read it.")
    # A partition with no committed offset has a lag of -1, or no series. It must keep a consumer, even while it is
    # empty: one that starts later, at the latest offset, would skip the message that woke it.
    by_partition = "by (topic, partition)"
    if not topics:
        uncommitted = f"group {by_partition} ({lag})"
        settings.note(
            "names no topic, so a topic that the group has never committed to is not seen. Add it to the query."
        )
    elif settings["offsetResetPolicy"].read(str, "latest") == "earliest":
        uncommitted = f"max {by_partition} ({newest}) - max {by_partition} ({oldest})"
    else:
        uncommitted = f"group {by_partition} ({newest})"
    query = f"sum(max {by_partition} ({lag} >= 0) or {uncommitted})"
    return signal(topics or group, "queueDepth", query, settings["lagThreshold"].read(float, 10.0))


def _redis_list(settings: Field) -> Json:
    key = _named(settings, "listName")
    size = selector("redis_key_size", equals(db=_database(settings), key=key))
    settings.note("needs redis_exporter with this list in --check-single-keys. Narrow redis_up to its server.")
    # Redis deletes an empty list, so no series means 0, but only while the server is up.
    query = f"max({size}) or 0 * (min(redis_up) == 1)"
    return signal(key, "queueDepth", query, settings["listLength"].read(float, 5.0))


def _redis_stream(settings: Field) -> Json:
    stream, group = _named(settings, "stream"), settings["consumerGroup"].read(str, "")
    if not group:
        metric, target = "redis_stream_length", "streamLength"
    elif settings["lagCount"]:
        metric, target = "redis_stream_group_lag", "lagCount"
    else:
        metric, target = "redis_stream_group_messages_pending", "pendingEntriesCount"
    settings.note("needs redis_exporter with this stream in --check-single-streams.")
    query = f"max({selector(metric, equals(db=_database(settings), stream=stream, group=group))})"
    return signal(stream, "queueDepth", query, settings[target].read(float, 5.0))


def _sqs(settings: Field) -> Json:
    queue = _named(settings, "queueURL").rstrip("/").rpartition("/")[2]
    counted = {
        "visible": True,
        "not_visible": settings["scaleOnInFlight"].read(bool, True),
        "delayed": settings["scaleOnDelayed"].read(bool, False),
    }
    metrics = [f"aws_sqs_approximate_number_of_messages_{state}_average" for state, counts in counted.items() if counts]
    query = " + ".join(f"max({selector(metric, equals(dimension_QueueName=queue))})" for metric in metrics)
    settings.note("needs YACE with the Average statistic. CloudWatch is minutes behind the queue, which KEDA was not.")
    return signal(queue, "queueDepth", query, settings["queueLength"].read(float, 5.0))


def _service_bus(settings: Field) -> Json:
    target = settings.either("messageCount", "queueLength").read(float, 5.0)
    by_pattern, across = settings["useRegex"].read(bool, False), settings["operation"].read(str, "sum")
    is_queue = bool(settings.either("queueName", "queueNameFromEnv"))
    name = _named(settings, "queueName" if is_queue else "subscriptionName")

    def depth(metric: str, label: str, *others: str) -> str:
        series = selector(metric, [f"{label}=~{quote(name)}" if by_pattern else one_of(label, [name]), *others])
        return f"{across}(max by ({label}) ({series}))" if by_pattern else f"max({series})"

    if not is_queue:
        settings.note("needs servicebus_exporter. Azure Monitor has no count for a single subscription.")
        topic = equals(topic_name=_named(settings, "topicName"))
        return signal(name, "queueDepth", depth("servicebus_subscription_active_messages", "name", *topic), target)
    settings.note(
        "needs servicebus_exporter, or Grafana Alloy's Azure exporter with the dimension EntityName, which is minutes "
        "behind. Keep the half of the query that you have. With Promitor, use your own metric and entity_name."
    )
    direct = depth("servicebus_queue_active_messages", "name")
    monitored = depth("azure_microsoft_servicebus_namespaces_activemessages_average_count", "dimension")
    return signal(name, "queueDepth", f"{direct} or {monitored}", target)


def _storage_queue(settings: Field) -> Json:
    queue = _named(settings, "queueName")
    size = selector("azure_storage_queues_size", equals(queue=queue, account=settings["accountName"].read(str, "")))
    settings.note("needs Telegraf's azure_storage_queue input. Azure Monitor has no count for a single queue.")
    return signal(queue, "queueDepth", f"max({size})", settings["queueLength"].read(float, 5.0))


def _pubsub(settings: Field) -> Json | None:
    is_backlog = settings["mode"].read(str, "SubscriptionSize") in ("SubscriptionSize", "NumUndeliveredMessages")
    if not is_backlog:
        return None
    subscription = _named(settings, "subscriptionName").rpartition("/")[2]
    metric = "stackdriver_pubsub_subscription_pubsub_googleapis_com_subscription_num_undelivered_messages"
    settings.note("needs stackdriver_exporter, with the prefix pubsub.googleapis.com/subscription.")
    query = f"max({selector(metric, equals(subscription_id=subscription))})"
    return signal(subscription, "queueDepth", query, settings.either("value", "subscriptionSize").read(float, 10.0))


def _jetstream(settings: Field) -> Json:
    stream, consumer = _named(settings, "stream"), _named(settings, "consumer")
    matchers = equals(account=settings["account"].read(str, ""), stream_name=stream, consumer_name=consumer)
    parts = (selector(f"jetstream_consumer_num_{state}", matchers) for state in ("pending", "ack_pending"))
    settings.note("needs prometheus-nats-exporter with -jsz=all. With its -prefix, the names start differently.")
    query = " + ".join(f"max({part})" for part in parts)
    return signal(consumer, "queueDepth", query, settings["lagThreshold"].read(float, 10.0))


def _database(settings: Field) -> str:
    return f"db{settings['databaseIndex'].read(int, 0)}"


def _named(settings: Field, setting: str) -> str:
    """A name that the query needs. KEDA can also take it from the workload's environment, which is not at hand."""
    variable = settings[f"{setting}FromEnv"]
    if variable and not settings[setting]:
        variable.drop(f"is not known here. Replace ${variable.value} in the query with the name that it holds.")
        return f"${variable.value}"
    return settings[setting].read(str)


READERS: dict[str, Callable[[Field], Json | None]] = {
    "prometheus": _prometheus,
    "rabbitmq": _rabbitmq,
    "kafka": _kafka,
    "apache-kafka": _kafka,
    "aws-sqs-queue": _sqs,
    "azure-servicebus": _service_bus,
    "azure-queue": _storage_queue,
    "gcp-pubsub": _pubsub,
    "nats-jetstream": _jetstream,
    **dict.fromkeys(["redis", "redis-cluster", "redis-sentinel"], _redis_list),
    **dict.fromkeys(["redis-streams", "redis-cluster-streams", "redis-sentinel-streams"], _redis_stream),
}
"""By the trigger's type. Each takes its `metadata`, and gives a signal, or None for a mode that has no metric."""
