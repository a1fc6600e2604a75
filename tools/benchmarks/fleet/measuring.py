"""What a controller and its servers use while nothing happens."""

import time
from dataclasses import dataclass

from prometheus_client.parser import text_string_to_metric_families


@dataclass
class Rest:
    """Averages over a time in which only the noise moves."""

    controller_cores: float
    all_cores: float
    server_cores: list[float]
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
    return Rest(cores[0], sum(cores), cores[1:], (api_requests(api) - requests) / counted_for)
