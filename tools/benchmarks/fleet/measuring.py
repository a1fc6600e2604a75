"""One contender's figures."""

import time
from dataclasses import dataclass

from prometheus_client.parser import text_string_to_metric_families

ROUNDS = 3
LONGEST_QUICK_ROUND_SECONDS = 6


@dataclass
class Rest:
    """Averages over a time in which only the noise moves."""

    controller_cores: float
    all_cores: float
    api_requests_per_second: float


def api_requests(api):
    """How many requests the API server has answered, by its own count."""
    lines = api.request("GET", "metrics").text.splitlines()
    counted = "\n".join(line for line in lines if line.startswith("apiserver_request_total"))
    return sum(sample.value for family in text_string_to_metric_families(counted) for sample in family.samples)


def at_rest(api, controller, servers, seconds, meanwhile=None):
    counting_since, requests = time.monotonic(), api_requests(api)
    processes = [controller, *servers]
    start, used = time.monotonic(), [process.cpu_seconds() for process in processes]
    if meanwhile:
        meanwhile()
    time.sleep(max(0, start + seconds - time.monotonic()))
    elapsed = time.monotonic() - start
    cores = [(process.cpu_seconds() - before) / elapsed for process, before in zip(processes, used, strict=True)]
    counted_for = time.monotonic() - counting_since
    return Rest(cores[0], sum(cores), (api_requests(api) - requests) / counted_for)


def reactions(workloads, patience):
    """Seconds from change to write. Quick rounds are repeated, a third of a scrape later each time."""
    seconds = []
    for round_ in range(ROUNDS):
        time.sleep((round_ / ROUNDS - time.monotonic()) % 1)
        seconds += workloads.raise_tenth(patience)
        if max(seconds) > LONGEST_QUICK_ROUND_SECONDS:
            break
        time.sleep(2)
    return seconds
