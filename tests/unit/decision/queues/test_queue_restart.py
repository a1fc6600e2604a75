"""What a queue has taught, such as how long to wait before trying fewer replicas, outlasts a restart."""

from copy import deepcopy

import pytest

from tests.unit.decision.queues.brokers import ARRIVALS, Stream, Workers, queue
from tests.unit.decision.timeline import first_scale_in

either = pytest.mark.parametrize("more", [{}, ARRIVALS], ids=["depth", "arrivals"])


def assert_no_restart_scales_in_sooner(broker, run, seconds):
    for _ in range(8):
        run(broker, 613)
        unbroken, restarted, before = deepcopy(broker), deepcopy(broker), broker.t.app.replicas
        restarted.t.restart()
        assert first_scale_in(run(restarted, seconds), before) >= first_scale_in(run(unbroken, seconds), before)


@either
@pytest.mark.parametrize("pause", [0, 45])
def test_a_steady_stream(more, pause):
    stream = Stream(queue(**more), 4, pause=pause, maxReplicas=24)
    stream.run(300, 35)
    assert_no_restart_scales_in_sooner(stream, lambda broker, seconds: broker.run(seconds, 72), 1500)


@either
@pytest.mark.parametrize("kind", [{}, {"waiting_only": True}, {"scaleIn": {"busyPodsQuery": "busy"}}], ids=str)
def test_long_jobs(more, kind):
    # For the 4 job lengths of the average, and a window. After that, chance tells the two runs apart.
    assert_no_restart_scales_in_sooner(Workers(queue(1 / 180, **more), 8, [8] * 2, **kind), Workers.run, 720 + 300)


@either
def test_the_first_pause_after_a_restart_is_not_taken_for_load(more):
    stream = Stream(queue(**more), 4, pause=45, maxReplicas=60)
    stream.run(300, 35)
    stream.run(1800, 72)
    unbroken = deepcopy(stream)
    stream.t.restart()
    for each in (stream, unbroken):
        each.run(120, 72)
    assert max(stream.run(1200, 100)) <= max(unbroken.run(1200, 100))


@either
def test_load_that_is_over_still_goes_after_a_restart(more):
    stream = Stream(queue(**more), 4, minReplicas=1)
    stream.run(3600, 72)
    stream.t.restart()
    assert stream.run(3600, 0)[-1] == 1
