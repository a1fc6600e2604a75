import pytest

from seawall.simulation.baselines.hpa import Hpa
from seawall.simulation.baselines.kpa import Kpa
from seawall.simulation.contenders import best, candidates
from seawall.simulation.engine import run
from seawall.simulation.scenarios.builtin import stage_built_in
from tests.unit.simulation.making import KEY, changes, connections, pod_rate, queue, rate, spec, staged, traced

INSTANT = rate(over="1s")


def test_the_stock_hpa_at_most_doubles_and_keeps_its_peak_for_five_minutes():
    steps = changes(run(traced(spec(INSTANT), [160] + [3200] * 3 + [160] * 8), Hpa()))
    assert steps == [(0, 2), (75, 4), (90, 8), (105, 16), (120, 32), (135, 40), (555, 2)]


def test_the_hpa_ignores_changes_of_a_tenth():
    assert changes(run(traced(spec(INSTANT), [1600, 1750, 1450, 1770]), Hpa())) == [(0, 20), (195, 23)]


def test_a_tuned_hpa_scales_out_at_once_and_in_after_its_window():
    steps = changes(run(traced(spec(INSTANT), [160] + [3200] * 3 + [160] * 8), Hpa("tuned", 60)))
    assert steps == [(0, 2), (75, 40), (315, 2)]


def test_the_hpa_does_not_scale_without_metrics():
    assert changes(run(traced(spec(connections()), [2000] + [None] * 20 + [2000]), Hpa())) == [(0, 10)]


def test_depth_over_a_target_swings_where_the_experts_formula_settles():
    world = traced(spec(queue(arrivalRateQuery="sum(rate(published[30s]))")), [200] * 60)
    assert run(world, Hpa()).total.pod_starts > 200
    assert changes(run(world, Hpa("expert", 300, queue_utilisation=0.8))) == [(0, 25)]


def test_kpa_panics_at_twice_the_ready_count_and_otherwise_follows_a_minutes_mean():
    assert dict(changes(run(traced(spec(INSTANT), [800] + [3200] * 3), Kpa())))[80] == 40
    calm = changes(run(traced(spec(INSTANT), [800] + [1200] * 3), Kpa()))
    assert [count for _, count in calm] == [10, 11, 12, 13, 14, 15]
    assert calm[-1][0] > 120


def test_the_best_tuning_is_the_cheapest_of_those_that_serve_best():
    world = traced(spec(rate()), ([1600] * 2 + [160] * 10) * 4 + [160] * 60)
    chosen = best(run(world, each) for each in candidates("hpa-tuned", world))
    assert "window of 15m" in chosen.settings
    assert chosen.total.unserved == 0


def test_the_hpa_starts_its_window_with_the_count_that_it_finds():
    world = traced(spec(queue()), [200] * 10)
    assert changes(run(world, Hpa()))[:2] == [(0, 20), (315, 2)]
    assert changes(run(world, Hpa("tuned", 60)))[:2] == [(0, 20), (75, 2)]


@pytest.mark.parametrize("baseline", [Hpa(), Kpa()], ids=["hpa", "kpa"])
@pytest.mark.parametrize("size", [{"capacityPerReplica": 100}, {"utilizationQuery": "sum(busy) / sum(threads)"}])
def test_with_no_target_a_baseline_aims_at_70_percent_of_the_capacity(baseline, size):
    scenario = {"duration": "20m", "workloads": [{"load": 1400, "capacityPerReplica": 100}]}
    assert changes(run(staged(scenario, spec(pod_rate(None, "1m", **size))), baseline))[-1][1] == 20


def test_the_hpa_asks_for_at_most_one_worker_for_each_long_job():
    world = stage_built_in("long-jobs", {KEY: spec(queue(throughputPerReplica=1 / 180))}, {}).world
    assert run(world, Hpa()).total.peak_replicas < 100
