"""Each trace as a queue's arrivals: cost and mean wait."""

from collections.abc import Sequence

from seawall.simulation.baselines.hpa import Hpa
from seawall.simulation.contenders import TUNED_WINDOWS
from tools.benchmarks.control.runs import SWEEP, Bench, at_cost
from tools.benchmarks.reporting import print_table


def measure(bench: Bench) -> list[str]:
    arrivals = bench.queue(arrivalRateQuery="sum(rate(published[30s]))")
    points = bench.peer(Hpa(), bench.queue()), bench.seawall(bench.queue()), bench.seawall(arrivals)
    experts = [
        [bench.peer(Hpa("expert", window, queue_utilisation=share), arrivals) for share in SWEEP[::2]]
        for window in TUNED_WINDOWS
    ]
    cells = [f"{point.cost:.2f}, {point.wait:.2f} s" for point in points]
    return [bench.name, *cells, f"{at_cost(experts, points[-1].cost, 'wait'):.2f} s"]


def report(rows: Sequence[list[str]]) -> None:
    columns = ["Stock HPA on depth", "Seawall on depth", "With arrivalRateQuery", "Expert's formula at that cost"]
    print_table("Queues: cost and mean wait.", ["Trace", *columns], rows)
