import math
import random

import pytest

from seawall.simulation.contenders import Seawall
from seawall.simulation.engine import run
from tests.unit.simulation.making import pod_rate, rate, spec, traced


@pytest.mark.parametrize(("mean", "wavers", "most"), [(1600, 0.03, 1.01), (500, 0.1, 1.03)])
def test_days_of_noisy_load_cost_little_more_for_being_counted_at_the_pods(mean, wavers, most):
    noise = random.Random(1)
    load = [mean * (1 + math.sin(minute / 1440 * math.tau) / 2) * noise.gauss(1, wavers) for minute in range(3 * 1440)]
    at_pods, at_gateway = (run(traced(spec(each(over="2m")), load), Seawall()).total for each in (pod_rate, rate))
    assert at_pods.replica_hours < most * at_gateway.replica_hours
