import argparse
import math
import random
import statistics
import sys
import time
from collections import defaultdict
from typing import NamedTuple

from tests.rig.namespace import Namespace
from tests.rig.stage import staged
from tools.benchmarks import soak
from tools.benchmarks.reporting import print_table, progress
from tools.benchmarks.soak.faults import FLOOD, LEADER_LOST, Faults, schedule
from tools.benchmarks.soak.fleet import Fleet

MEMORY_ROWS = 10


class Episode(NamedTuple):
    fault: str
    start: float
    recovery: float
    crashes: int
    memory_before_mib: list[float]
    memory_mib: list[float]
    """Of each replica, at the end of the calm after the fault."""


def parse_options():
    parser = argparse.ArgumentParser(prog="make bench-soak", description=soak.__doc__)
    parser.add_argument("--minutes", type=float, default=20, help="how long to go on starting faults")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--workloads", type=int, default=20)
    parser.add_argument("--lasting", type=float, nargs=2, default=[5, 30], help="least and most seconds of a fault")
    parser.add_argument("--calm", type=float, default=8, help="seconds between a recovery and the next fault")
    parser.add_argument("--only", nargs="+", default=[""], help="only the faults whose name contains one of these")
    parser.add_argument("--logs", type=argparse.FileType("w"), help="a file for the controllers' logs")
    return parser.parse_args()


def run_episodes(faults, fleet, options):
    chance, deadline = random.Random(options.seed), time.monotonic() + options.minutes * 60
    by_name = faults.by_name()
    for name in schedule([name for name in by_name if any(word in name for word in options.only)], chance):
        start, lasting = time.monotonic(), chance.uniform(*options.lasting)
        if start > deadline:
            return
        before = memory_of(faults)
        with by_name[name]():
            # There is a standby, so what counts is how soon it takes over, and not what happens once both are back.
            take_over = fleet.recovery() if name in LEADER_LOST else None
            time.sleep(max(0.0, start + lasting - time.monotonic()))
        # As the kubelet would, but it counts against the run.
        crashed = [controller for controller in faults.controllers if not controller.running()]
        for controller in crashed:
            controller.start()
        recovery = fleet.recovery() if take_over is None else take_over
        progress(f"{name} for {lasting:.0f} s: recovery {spell(recovery)}; {len(fleet.losses())} losses so far")
        time.sleep(options.calm)
        yield Episode(
            fault=name,
            start=start,
            recovery=recovery,
            crashes=len(crashed),
            memory_before_mib=before,
            memory_mib=memory_of(faults),
        )


def memory_of(faults: Faults) -> list[float]:
    return [controller.memory_mib() if controller.running() else math.nan for controller in faults.controllers]


def spell(seconds):
    return f"{seconds:.1f} s" if seconds < math.inf else "never"


def report(episodes, fleet):
    by_fault, losses = defaultdict(list), defaultdict(int)
    for episode in episodes:
        by_fault[episode.fault].append(episode.recovery)
    for when, name, before, after in fleet.losses():
        fault = next((episode.fault for episode in reversed(episodes) if episode.start <= when), "none")
        losses[fault] += 1
        progress(f"{name} fell from {before} to {after} at {when - episodes[0].start:.0f} s; last fault: {fault}")
    rows = [
        [fault, len(times), losses[fault], spell(statistics.median(times)), spell(max(times))]
        for fault, times in sorted(by_fault.items())
    ]
    print_table("Faults", ["Fault", "Times", "Writes that lost capacity", "Recovery, median", "Worst"], rows)

    sampled = episodes[:: -math.ceil(len(episodes) / MEMORY_ROWS)][::-1]
    rows = [
        [f"{(episode.start - episodes[0].start) / 60:.1f}", *(f"{mib:.0f} MiB" for mib in episode.memory_mib)]
        for episode in sampled
    ]
    print_table("Memory", ["Minute", "Replica 1", "Replica 2"], rows)

    floods = [episode for episode in episodes if episode.fault == FLOOD]
    rows = [
        [
            number,
            *(
                f"{before:.0f} to {after:.0f} MiB"
                for before, after in zip(flood.memory_before_mib, flood.memory_mib, strict=True)
            ),
        ]
        for number, flood in enumerate(floods, 1)
    ]
    print_table("Memory before and after a flood", ["Flood", "Replica 1", "Replica 2"], rows)

    changes = [after > before for _, _, before, after in fleet.changes()]
    totals = {
        "Faults": len(episodes),
        "Scale-outs": changes.count(True),
        "Scale-ins": changes.count(False),
        "Writes that lost capacity": len(fleet.losses()),
        "Flag flips under an open breaker": fleet.flag_flips(),
        "Highest count where a counter stepped back": f"{fleet.most_after_step_back():.1f} x its need",
        "Crashes": sum(episode.crashes for episode in episodes),
    }
    print_table("In all", list(totals), [totals.values()])
    print(
        "\nRecovery is the time from the end of a fault until a new rise in load is answered with a write. For the"
        "\nleader's faults it is from their start, until the standby writes. A killed process is started again when"
        "\nits fault ends. The leader is killed or terminated in the first faults only."
    )


def main():
    options, episodes = parse_options(), []
    with staged() as stage:
        fleet = Fleet(stage, Namespace(stage.cluster, "soak"), options.workloads)
        with Faults(stage, fleet) as faults:
            fleet.wait_until_guarded()
            try:
                for episode in run_episodes(faults, fleet, options):
                    episodes.append(episode)
            finally:
                if options.logs:
                    options.logs.writelines(controller.logs() for controller in faults.controllers)
                if episodes:
                    report(episodes, fleet)
    return int(
        bool(fleet.losses() or fleet.flag_flips())
        or any(episode.crashes or episode.recovery == math.inf for episode in episodes)
    )


sys.exit(main())
