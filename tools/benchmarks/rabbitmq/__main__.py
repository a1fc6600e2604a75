import argparse
import contextlib
import statistics
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pika

from seawall.simulation.baselines.hpa import Hpa
from seawall.simulation.contenders import Seawall
from seawall.simulation.engine import run
from seawall.simulation.world import QUEUE_TARGET_SECONDS
from tests.rig.hpa import create_hpa, running_hpa
from tests.rig.namespace import Namespace
from tests.rig.process import LOOPBACK
from tests.rig.prometheus import scrape_job
from tests.rig.stage import staged
from tests.rig.waiting import wait_for
from tools.benchmarks import rabbitmq
from tools.benchmarks.predicting import error, world_of
from tools.benchmarks.rabbitmq.broker import Broker
from tools.benchmarks.rabbitmq.consumers import Consumers
from tools.benchmarks.reporting import each_second, percentile, print_table, progress

THROUGHPUT = 5
FIRST_RATE, SECOND_RATE = 8, 48
SCRAPE_SECONDS = 5
QUEUES = {"seawall": "Seawall", "hpa": "Stock HPA"}
HEADER = ["Controller", "Mean wait", "p99", "Pod-minutes", "Peak replicas", "Writes"]


def parse_options():
    parser = argparse.ArgumentParser(prog="make bench-rabbitmq", description=rabbitmq.__doc__)
    parser.add_argument("--seconds", type=int, default=495, help="how long messages are published")
    parser.add_argument("--step-at", type=int, default=60, help="the second at which their rate steps up")
    parser.add_argument("--startup", type=int, default=30, help="seconds that a pod takes to become ready")
    parser.add_argument("--max-replicas", type=int, default=40)
    return parser.parse_args()


def depth_query(queue):
    return f'sum(rabbitmq_queue_messages{{queue="{queue}"}})'


def connect(broker):
    return pika.Connection(pika.ConnectionParameters(LOOPBACK, broker.port))


def produce(broker, rates):
    """Publish the same evenly spaced messages to every queue, and return when each was published."""
    published, start = [], time.monotonic()
    moments = (second + part / rate for second, rate in enumerate(rates) for part in range(rate))
    with connect(broker) as connection:
        channel = connection.channel()
        for number, moment in enumerate(moments):
            time.sleep(max(0, start + moment - time.monotonic()))
            published.append(time.time())
            channel.basic_publish("amq.fanout", "", str(number))
    return published


def run_for_real(rates, spec, startup):
    """For each queue: every message's wait, the pod-minutes, and the counts."""
    with contextlib.ExitStack() as stack:
        # Left last, because after Ctrl-C the producer ends only once the broker has gone.
        producer = stack.enter_context(ThreadPoolExecutor(1))
        broker = Broker(Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="seawall-"))))
        job = scrape_job("rabbitmq", broker.metrics_address, scrape_interval=f"{SCRAPE_SECONDS}s")
        stage = stack.enter_context(staged(jobs=[job]))
        stack.enter_context(broker)
        namespace = stack.enter_context(Namespace(stage.cluster, "bench"))
        consumers = {}
        with connect(broker) as connection:
            channel = connection.channel()
            for queue in QUEUES:
                channel.queue_declare(queue, durable=True)
                channel.queue_bind(queue, "amq.fanout")
                workload = namespace.deployment(queue, startup_seconds=startup)
                consumers[queue] = Consumers(stage.folder, workload, broker, 1 / THROUGHPUT)
                stack.callback(consumers[queue].close)
                consumers[queue].follow_pods()
        namespace.policy("seawall", **spec)
        create_hpa(namespace, "hpa", round(THROUGHPUT * QUEUE_TARGET_SECONDS), maxReplicas=spec["maxReplicas"])
        stack.enter_context(stage.controller())
        wait_for(lambda: [stage.prometheus.value(depth_query(queue)) for queue in QUEUES], [0, 0])
        looked = threading.Event()

        def read(_namespace, queue):
            looked.set()
            return stage.prometheus.value(depth_query(queue))

        stack.enter_context(running_hpa(stage.cluster, read))
        # The simulated HPA first looks at second 0.
        wait_for(looked.is_set, timeout=90)

        producing = producer.submit(produce, broker, rates)
        for second in each_second(len(rates)):
            for each in consumers.values():
                each.pod_seconds += each.follow_pods()
            if second % 30 == 0:
                depths = {queue: stage.prometheus.value(depth_query(queue)) for queue in QUEUES}
                progress(
                    "; ".join(
                        f"{q}: {c.workload.replicas()} replicas, {depths[q]} queued" for q, c in consumers.items()
                    )
                )
        published, end = producing.result(), time.time()
        return {
            queue: (each.waits(published, end), each.pod_seconds / 60, each.workload.history)
            for queue, each in consumers.items()
        }


def main():
    options = parse_options()
    rates = [FIRST_RATE if second < options.step_at else SECOND_RATE for second in range(options.seconds)]
    signal = {"name": "jobs", "queueDepth": {"query": depth_query("seawall"), "throughputPerReplica": THROUGHPUT}}
    spec = {"maxReplicas": options.max_replicas, "signals": [signal]}
    world = world_of(rates, spec, capacity=THROUGHPUT, startup=options.startup, scrape_interval=SCRAPE_SECONDS)
    simulated = {"seawall": run(world, Seawall()).total, "hpa": run(world, Hpa()).total}

    real_rows, simulated_rows = [], []
    for queue, (waits, pod_minutes, counts) in run_for_real(rates, spec, options.startup).items():
        progress(f"{queue}: {counts}")
        mean, figures = statistics.fmean(waits), simulated[queue]
        timing = [f"{mean:.1f} s", f"{percentile(waits, 0.99):.1f} s"]
        real_rows.append([QUEUES[queue], *timing, f"{pod_minutes:.1f}", max(counts), len(counts) - 1])
        waiting = [f"{figures.mean_wait:.1f} s", error(figures.mean_wait, mean)]
        cost = [f"{figures.replica_hours * 60:.1f}", error(figures.replica_hours * 60, pod_minutes)]
        simulated_rows.append([QUEUES[queue], *waiting, *cost, figures.peak_replicas])
    print_table("On a real RabbitMQ", HEADER, real_rows)
    header = ["Controller", "Mean wait", "Error", "Pod-minutes", "Error", "Peak replicas"]
    print_table("What the simulator predicted", header, simulated_rows)
    print(
        f"\n{FIRST_RATE} messages a second, then {SECOND_RATE} from {options.step_at} s until {options.seconds} s. "
        f"A worker completes {THROUGHPUT} a second and starts in {options.startup} s. Both see only the queue's depth, "
        f"scraped every {SCRAPE_SECONDS} s; the HPA's target is {QUEUE_TARGET_SECONDS:g} s of one worker's work."
    )


main()
