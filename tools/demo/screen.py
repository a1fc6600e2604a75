"""What the viewer sees: the story and the controller's own words scroll by, above a line that shows the present."""

import time

from rich.console import Console
from rich.live import Live
from rich.table import Table
from rich.text import Text

_WIDEST = 110


class Screen(Live):
    def __init__(self):
        super().__init__(console=Console(width=min(Console().width, _WIDEST), highlight=False), transient=True)
        self._start = None

    def chapter(self, title, text):
        self._start = self._start or time.monotonic()
        self.console.print(Text.assemble("\n", (title, "bold"), " ", text))

    def news(self, what, why, style):
        line = Table.grid(padding=(0, 2))
        line.add_column(width=6, justify="right", style="dim")
        line.add_column(width=16, style=style)
        line.add_column()
        line.add_row(f"{time.monotonic() - self._start:.0f} s", Text(what), Text(why))
        self.console.print(line)

    def present(self, shop):
        replicas, ready = shop.workload.replicas(), shop.workload.ready()
        ready = min(ready, replicas)
        breaker = (shop.breaker, "green" if shop.breaker == "closed" else "red")
        load = f"\n{shop.requests:,} requests/s   {shop.connections():,.0f} connections   breaker "
        pods = [f"\n{ready} of {replicas} pods ready  ", ("█" * ready, "cyan"), ("░" * (replicas - ready), "dim")]
        self.update(Text.assemble(load, breaker, *pods))
