import argparse
import sys

from tools.benchmarks import fleet
from tools.benchmarks.fleet.gauges import comparison
from tools.benchmarks.fleet.gauges.contenders import NAMES
from tools.benchmarks.fleet.realistic import run


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="make bench-fleet", description=fleet.__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", help="policies, 30 or more; default: 900 and 5000")
    parser.add_argument("--parts", nargs="+", choices=run.PARTS, help="default: all that suit the size")
    parser.add_argument("--pods", type=int, help="pods of each workload; default: 6, or 3 above 2,000 policies")
    parser.add_argument("--rest", type=float, default=60, help="seconds to measure each contender's CPU")
    parser.add_argument("--gauges", action="store_true", help="run the fleet of plain gauges against the HPA instead")
    parser.add_argument("--contenders", nargs="+", choices=NAMES, help="with --gauges; default: all")
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    if options.gauges:
        return 0 if comparison.compare(options.sizes or comparison.SIZES, options.contenders) else 1
    for size in options.sizes or run.SIZES:
        large = size > run.MOST_WITH_ALL_PODS
        settings = run.Settings(
            size=size,
            pods=options.pods or (3 if large else 6),
            parts=options.parts or [part for part in run.PARTS if not (large and part == "forecasts")],
            rest_seconds=options.rest,
        )
        run.measure(settings)
    return 0


sys.exit(main())
