"""What happens to the shop. Each chapter ends when the controller has really answered it."""

import time

from tests.rig.waiting import wait_for

# Longer than the policy's scale-in window, to show that it is the outage that holds the count.
DIP_SECONDS = 8
# Readings lag the pods, so the count may be right for a moment and then take one more step.
SETTLING_SECONDS = 3


class Story:
    def __init__(self, shop, controller, screen, pause):
        self._shop, self._controller, self._screen, self._pause = shop, controller, screen, pause
        self._records_shown = 0

    def tell(self):
        shop, workload, chapter = self._shop, self._shop.workload, self._screen.chapter

        chapter("A quiet morning.", "Checkout serves 150 requests a second. The policy has no figure for one pod.")
        self._until(lambda: shop.learnt() and self._recommending())
        self._show_capacity()

        chapter("A traffic spike.", "Requests jump to 1,500 a second. Full pods count only what they serve.")
        shop.requests = 1500
        self._until(shop.settled, lasting=SETTLING_SECONDS)
        busy = workload.replicas()

        chapter("The database slows down.", "Connections pile up, which looks just like demand.")
        shop.latency = 0.8
        self._until(lambda: workload.ready() > busy)

        chapter("The app's circuit breaker opens.", "It was an outage, and more pods only add to the database's load.")
        shop.breaker = "open"
        self._until(lambda: workload.replicas() <= busy and not self._recommending())

        chapter("Customers give up.", "Traffic falls to 15%, but they will be back: this is no time to scale in.")
        shop.requests = 225
        self._watch_for(DIP_SECONDS)
        self._screen.news(f"holds at {workload.replicas()}", shop.policy.status()["reason"], "yellow")
        self._watch_for(self._pause)

        chapter("The database recovers.", "The breaker closes, and traffic returns to pods that are still there.")
        shop.requests, shop.latency, shop.breaker = 1500, 0.1, "closed"
        self._until(self._recommending)

        chapter("The rush ends.", "Pods go in steps, once load has stayed low for the whole window.")
        shop.requests = 400
        self._until(lambda: workload.replicas() < busy / 2 and shop.settled(), lasting=SETTLING_SECONDS)

        chapter("A slower deploy.", "Pods now serve only 45 a second. Their rate falls, which looks like less load.")
        shop.capacity = 45
        self._until(lambda: shop.learnt() < 50 and shop.settled(), lasting=SETTLING_SECONDS)
        self._show_capacity()

    def _show_capacity(self) -> None:
        self._screen.news("learns", f"one pod can serve {self._shop.learnt()} requests a second", "bold green")

    def _recommending(self):
        return self._shop.policy.flags()["recommendations"] == "true"

    def _until(self, answered, lasting=0):
        wait_for(lambda: self._refresh() or answered(), lasting=lasting, timeout=90)
        self._watch_for(self._pause)

    def _watch_for(self, seconds):
        end = time.monotonic() + seconds
        wait_for(lambda: self._refresh() or time.monotonic() > end, timeout=seconds + 45)

    def _refresh(self):
        self._shop.export_breakers()
        self._screen.present(self._shop)
        for record in self._controller.records()[self._records_shown :]:
            self._records_shown += 1
            if record["event"] == "scaled":
                self._screen.news(f"{record['from']} → {record['to']} pods", record["reason"], "bold cyan")
            elif record["event"] == "flags written":
                flags = ", ".join(f"{name}={value}" for name, value in record["flags"].items())
                self._screen.news("sets flags", flags, "bold magenta")
