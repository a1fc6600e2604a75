"""Notices when a sum over the pods leaves some of them out, because they are not being scraped."""

from math import inf

_MOST_REPORT = 0.75
"""Once this share of the ready pods has reported, the series are taken to come from the pods, and not a gateway."""
_NO_COINCIDENCE = 4
"""A gateway often has 2 or 3 replicas too. A match at this many, or at two different counts, is no coincidence."""
_FIRST_SCRAPE = 120.0
"""Seconds that a new pod may take to be found and scraped."""
_LONGEST_WAIT_FOR_NEW = 600.0
"""A pod that has served nothing has no series, so pods that never reported are waited for only this long."""
_LONGEST_WAIT_FOR_LOST = 1800.0
"""After this, pods that stopped reporting are assumed to have as much load as the others."""


class Coverage:
    """Compares the pods behind a query with the ready count. `per_pod` is what was known before a restart."""

    def __init__(self, *, per_pod: bool) -> None:
        self.per_pod = per_pod
        """The series come from the workload's own pods."""
        self.missing = 0
        """Ready pods that are not in the sum."""
        self.blocks = False
        """No replica may go."""
        self.scale = 1.0
        """What the sum would be multiplied by if the missing pods were like the others."""
        self.missing_at = -inf
        """When pods were last missing."""
        self.wake = inf
        self._expected = inf if per_pod else 0
        """How many of today's ready pods have reported at the same time."""
        self._matched_at = 0
        self._follows_ready = per_pod
        self._short_since: float | None = None

    def see(self, now: float, reporting: int | None, ready: int | None, *, rolling_out: bool) -> None:
        self.missing, self.blocks, self.scale, self.wake = 0, False, 1.0, inf
        if not reporting or ready is None:
            return
        if reporting == ready == self._expected == self._matched_at:
            self._short_since = None
            return
        if reporting > 1 and reporting >= _MOST_REPORT * ready:
            self._note_match(reporting, ready)
        elif rolling_out:
            # The pods that had series are being replaced by new ones, which may have none yet.
            self._expected = min(self._expected, reporting)
        self._expected = expected = min(self._expected, ready)
        if reporting >= ready:
            self._short_since = None
            return
        if self._short_since is None:
            self._short_since = now
        if reporting < expected:
            self.missing, self.scale = int(expected) - reporting, expected / reporting
            self._block(now, self._short_since, self._short_since + _LONGEST_WAIT_FOR_LOST)
        elif self._follows_ready:
            self._block(now, self._short_since + _FIRST_SCRAPE, self._short_since + _LONGEST_WAIT_FOR_NEW)
            self.missing = ready - reporting if self.blocks else 0
        elif now > self._short_since + _LONGEST_WAIT_FOR_NEW:
            self.per_pod, self._expected = False, 0
        if self.missing:
            self.missing_at = now

    def _note_match(self, reporting: int, ready: int) -> None:
        if reporting == ready:
            if ready >= _NO_COINCIDENCE or self._matched_at not in (0, ready):
                self.per_pod = self._follows_ready = True
            self._matched_at = ready
        if reporting > self._expected:
            self._expected, self._short_since = reporting, None

    def _block(self, now: float, start: float, end: float) -> None:
        self.blocks = start <= now < end
        self.wake = start if now < start else end if now < end else inf
