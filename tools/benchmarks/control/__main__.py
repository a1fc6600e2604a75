"""Unserved requests at equal cost against the stock HPA, the tuned HPA and KPA; the choice of headroom; and queues.

    make bench-control TRACES=DIR [ARGS="--chart FILE"]
    make bench-control TRACES=DIR ARGS="--table pods --stock-only --only 'azure-*' --cache peers.json"

DIR holds traces as CSV files. Runs are deterministic, so the figures do not depend on the machine.
docs/benchmarks.md gives the method.
"""

import argparse
import json
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from tools.benchmarks.control import headroom, queues, rates
from tools.benchmarks.control.runs import Bench, Point
from tools.benchmarks.reporting import progress

TABLES = {
    "gateway": partial(rates.report, counted_at="Gateway"),
    "pods": partial(rates.report, counted_at="Pods"),
    "headroom": headroom.report,
    "queues": queues.report,
}


def measure(path: Path, tables: list[str], peers: list[str], cached: dict[str, Point]) -> tuple[Any, dict[str, Point]]:
    """Each table's figures for one trace, and the peers' runs."""
    bench = Bench(path, cached)
    measures = {
        "gateway": partial(rates.measure, bench, "Gateway", peers),
        "pods": partial(rates.measure, bench, "Pods", peers),
        "headroom": partial(headroom.measure, bench),
        "queues": partial(queues.measure, bench),
    }
    figures = {table: measures[table]() for table in tables}
    progress(bench.name)
    return figures, cached


def read_cache(path: Path | None) -> dict[str, Point]:
    if path is None or not path.exists():
        return {}
    return {key: Point(*point) for key, point in json.loads(path.read_text()).items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("traces", type=Path, metavar="DIR")
    parser.add_argument("--table", action="append", choices=TABLES, help="print only this table; may be repeated")
    parser.add_argument("--only", action="append", metavar="GLOB", help="run only traces so named; may be repeated")
    parser.add_argument("--stock-only", action="store_true", help="leave out the tuned HPA and KPA")
    parser.add_argument(
        "--cache", type=Path, help="keep the peers' runs in this file; delete it when the model or a peer changes"
    )
    parser.add_argument("--jobs", type=int, help="how many traces to run at a time (default: one for each core)")
    parser.add_argument("--chart", type=Path, help="draw the gateway table in this image file")
    options = parser.parse_args()
    tables = options.table or list(TABLES)
    paths = sorted({path for name in options.only or ["*"] for path in options.traces.glob(f"{name}.csv")})
    if not paths:
        parser.error(f"{options.traces} has no such CSV files")
    if options.chart and "gateway" not in tables:
        parser.error("--chart draws the gateway table")
    peers = [rates.STOCK] if options.stock_only else list(rates.PEERS)
    cached, traces = read_cache(options.cache), []
    with ProcessPoolExecutor(options.jobs) as pool:
        for figures, runs in pool.map(partial(measure, tables=tables, peers=peers, cached=cached), paths):
            traces.append(figures)
            if options.cache:
                options.cache.write_text(json.dumps(read_cache(options.cache) | runs))
    for table in tables:
        TABLES[table]([trace[table] for trace in traces])
    if options.chart:
        rates.draw([trace["gateway"] for trace in traces], options.chart)


if __name__ == "__main__":
    main()
