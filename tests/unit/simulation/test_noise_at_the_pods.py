import math
import random

from seawall.simulation.contenders import Seawall
from seawall.simulation.engine import run
from tests.unit.simulation.making import pod_rate, rate, spec, traced


def test_days_of_noisy_load_cost_no_more_for_being_counted_at_the_pods():
    noise = random.Random(1)
    load = [1600 * (1 + math.sin(minute / 1440 * math.tau) / 2) * noise.gauss(1, 0.03) for minute in range(3 * 1440)]
    at_pods, at_gateway = (run(traced(spec(each(over="2m")), load), Seawall()).total for each in (pod_rate, rate))
    assert at_pods.replica_hours < 1.01 * at_gateway.replica_hours
