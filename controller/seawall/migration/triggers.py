"""KEDA's triggers as signals. KEDA asks each broker itself; Seawall reads the broker's usual exporter."""

import re
from collections.abc import Callable

from seawall.migration.fields import Field
from seawall.migration.signals import RATE_RANGE, Json, equals, kind_measured_by, selector, signal
from seawall.promql.syntax import one_of, quote

_NOT_SUMMED = re.compile(r"\s*(histogram_quantile|quantile|avg)\b")


def _prometheus(settings: Field) -> Json:
    query = settings["query"].read(str).strip()
    if _NOT_SUMMED.match(query):
        settings["query"].note(
            "carried over, but it looks like an average or a latency. Use a total over all replicas."
        )
    settings["serverAddress"].drop(
        "every query goes to the controller's --prometheus-url; check that it is this server."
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
    matchers = equals(consumergroup=group)
    if topics:
        matchers.append(one_of("topic", [topic.strip() for topic in topics.split(",")]))
    settings.note("needs kafka_exporter.")
    if not settings["allowIdleConsumers"].read(bool, False):
        settings.note("KEDA stopped at the number of partitions. Set maxReplicas to no more than that.")
    # A partition with no committed offset has a lag of -1.
    query = f"sum(clamp_min(max by (topic, partition) ({selector('kafka_consumergroup_lag', matchers)}), 0))"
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
    **dict.fromkeys(["redis", "redis-cluster", "redis-sentinel"], _redis_list),
    **dict.fromkeys(["redis-streams", "redis-cluster-streams", "redis-sentinel-streams"], _redis_stream),
}
"""By the trigger's type. Each takes its `metadata`, and gives a signal, or None for a mode that has no metric."""
