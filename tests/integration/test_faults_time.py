"""The running controller's wall clock jumps, or its process stands still."""

import signal
import sys
import time
from datetime import datetime

from tests.integration import skewed_clock
from tests.integration.steady import Steady
from tests.rig.waiting import stays, wait_for


def days_until_scale_in(policy):
    due = datetime.fromisoformat(policy.status()["nextScaleIn"]["time"])
    return round((due.timestamp() - time.time()) / skewed_clock.DAY)


def test_a_jump_of_the_wall_clock_ends_no_window_and_no_lease(namespace, exporter, start_controller):
    web, waiting = Steady(namespace, exporter), Steady(namespace, exporter, "waiting", window="10m")
    waiting.load.set(2)
    skewed = (sys.executable, skewed_clock.__file__)
    leader = start_controller(executable=skewed)
    wait_for(lambda: days_until_scale_in(waiting.policy), 0)
    standby = start_controller(executable=skewed)
    wait_for(lambda: standby.records(event="standing by"))

    for jump, days, replicas in ((signal.SIGUSR1, 1, 5), (signal.SIGUSR2, -1, 6)):
        standby.signal(jump)
        leader.signal(jump)
        wait_for(lambda: days_until_scale_in(waiting.policy), days)
        web.grows_to(replicas)
        assert leader.get("/healthz").ok

    assert waiting.workload.history == [4]
    assert not standby.records(event="leading")


def test_time_spent_frozen_does_not_count_as_low_load(namespace, exporter, start_controller):
    web = Steady(namespace, exporter, window="12s")
    controller = start_controller()
    web.wait_until_read()
    web.load.set(2)
    wait_for(lambda: controller.metric("seawall_signal_value"), 2)

    controller.signal(signal.SIGSTOP)
    time.sleep(12)
    controller.signal(signal.SIGCONT)

    stays(web.workload.replicas, 4, seconds=2)
    web.grows_to(5)
