"""What one replica of a queue really completes, where the arrivals are measured. It is reported to `Capacity`."""

from math import inf

from seawall.decision.inputs import Situation
from seawall.decision.outcome import CapacitySource
from seawall.decision.queues.backlog import Backlog
from seawall.decision.queues.completions import Completions, Wavering
from seawall.decision.signals.capacity import Capacity

_SHORTEST_RUN = 30.0
"""Seconds. One sample may be a hiccup, or a scrape that came late."""
_LONGEST_RUN, _LONGEST_RUN_IN_JOBS = 300.0, 20.0
"""Seconds, or job lengths if that is longer. Then the count starts again, so that old work does not hide a change."""
_CLOSE_ENOUGH = 0.03
"""A figure within this share of the measurement stands."""
_MOST_FALL = 0.5
"""A correction at most doubles the replicas for the arrivals until those are ready, so that a stall shows early."""
_UNKNOWN_LAG = 60.0
"""Seconds that a rate is taken to be averaged over when its query names no range, as with a recording rule."""

_FIRST_PATIENCE, _MORE_PATIENCE, _MOST_PATIENCE = 900.0, 4.0, 86_400.0
"""Seconds with no backlog before a trial. Each trial that fails makes messages wait, so the next comes much later."""
_ABOUT_RIGHT, _PATIENCE_WHEN_RIGHT = 1.25, 14_400.0
"""A backlog that shows less than this multiple of the figure has done a trial's work, for this many seconds."""
_FIRST_STEP, _LARGEST_STEP = 0.05, 0.4
"""The share by which a trial raises the figure. It doubles with each step that leaves no backlog."""
_SETTLING = 180.0
"""Seconds, after the scale-in window, for a step's replicas to go and for a backlog to show."""
_FEWEST_FOR_A_TRIAL = 2.0
"""Below this many replicas' worth of arrivals, a trial has little to save."""


class Throughput:
    """While messages wait, every replica is busy, so what they complete is their throughput.

    With no backlog, a figure that is too low would never show. So after a quiet time there is a trial: the queue is
    sized for a higher figure, step by step, and what the fewer replicas are seen to complete becomes the figure.
    """

    def __init__(self, capacity: Capacity, window: float, patience: float | None) -> None:
        self.seen: float | None = None
        """The last measurement in this backlog, even if the figure has not followed it all the way."""
        self.trial_step = 0.0
        """0 unless a trial is under way."""
        self._capacity, self._window = capacity, window
        self._run: Completions | None = None
        self._wavering = Wavering()
        self._lag = _UNKNOWN_LAG
        self._proved: tuple[float, CapacitySource] | None = None
        """The figure from before it was lowered, until more replicas are seen to help."""
        self._awaits_pods = False
        self._highest = 0.0
        """The highest figure that was corrected. A lower one may be from a bad spell that is over."""
        self._patience, self._quiet_since = patience or _FIRST_PATIENCE, inf
        self._step_ends = 0.0
        self._step_count = 0

    @property
    def learnt_patience(self) -> float | None:
        return self._patience if self._patience > _FIRST_PATIENCE else None

    def see_busy(self, situation: Situation, backlog: Backlog, arrivals: float, lag: float, busy: float) -> None:
        """Take in a sample in which `busy` replicas had work all the time."""
        self._wavering.see(arrivals, backlog.elapsed)
        if self._quiet_since != inf:
            self.interrupt()
        self._lag = lag or _UNKNOWN_LAG
        if self._run is None:
            self._run = Completions(arrivals)
            return
        run, starting = self._run, max(0.0, backlog.most_pods - backlog.serving)
        run.add(backlog, arrivals, busy=busy, starting=starting)
        self._awaits_pods = self._awaits_pods and starting >= 1
        if run.seconds < _SHORTEST_RUN or not run.busy_seconds:
            return
        over = run.seconds >= max(_LONGEST_RUN, _LONGEST_RUN_IN_JOBS / self._capacity.target)
        if self._correct(situation.now, run, arrivals) or (over and self._capacity.figure):
            self._run = Completions(arrivals)

    def see_spare(self, situation: Situation, backlog: Backlog, arrivals: float, lag: float) -> None:
        """Take in a sample with no backlog."""
        now, figure = situation.now, self._capacity.figure
        self._wavering.see(arrivals, backlog.elapsed)
        if self._quiet_since == inf:
            self._quiet_since, self._run, self.seen, self._proved = now, None, None, None
        if situation.workload.rollout is not None:
            self._patience = _FIRST_PATIENCE
        if figure is None:
            return
        if not self.trial_step:
            if now - self._quiet_since >= self._patience and arrivals > _FEWEST_FOR_A_TRIAL * figure:
                self._try(now, figure, _FIRST_STEP)
            return
        if self._run is None or situation.count != self._step_count:
            self._run, self._step_count = Completions(arrivals), situation.count
        else:
            self._run.add(backlog, arrivals, busy=backlog.most_pods, starting=0.0)
        if now >= self._step_ends and self._run.seconds >= _SHORTEST_RUN:
            self._end_step(now, figure, self._run, lag or _UNKNOWN_LAG)

    def confirm(self) -> None:
        """The backlog is draining, so a lowered figure was right."""
        self._proved = None

    def interrupt(self) -> None:
        """The samples from now on do not belong with those before."""
        self._run, self._quiet_since = None, inf
        if self.trial_step and self._capacity.figure:
            self._capacity.target, self.trial_step = self._capacity.figure, 0.0
            self._patience = min(_MORE_PATIENCE * self._patience, _MOST_PATIENCE)

    def retract(self, now: float) -> None:
        """It is a stall or an outage, so the replicas were not slow: they were waiting for something else."""
        self.interrupt()
        if self._proved:
            self._capacity.measure(now, *self._proved)
            self._proved = None

    def _correct(self, now: float, run: Completions, arrivals: float) -> bool:
        capacity, figure = self._capacity, self._capacity.figure
        error = run.error(self._lag, capacity.target) + self._wavering.error(self._lag)
        # Work that cannot be told from none is a stall, and not a throughput.
        if run.messages <= 2 * run.error(self._lag, inf):
            return False
        self.seen = measured = run.messages / run.busy_seconds
        if figure is not None:
            if run.messages - error > (1 + _CLOSE_ENOUGH) * figure * run.pod_seconds:
                measured = run.messages / run.pod_seconds
            elif run.messages + error < (1 - _CLOSE_ENOUGH) * figure * run.busy_seconds and not self._awaits_pods:
                measured = max(measured, _MOST_FALL * min(figure, arrivals * run.seconds / run.busy_seconds))
                self._proved = self._proved or (figure, capacity.source)
                # A slow release is often rolled back soon.
                self._awaits_pods, self._patience = True, _FIRST_PATIENCE
            else:
                if measured < _ABOUT_RIGHT * figure and figure >= self._highest:
                    self._patience = max(self._patience, _PATIENCE_WHEN_RIGHT)
                return False
            self._highest = max(self._highest, figure)
        capacity.measure(now, measured, CapacitySource.BACKLOG)
        return True

    def _try(self, now: float, figure: float, step: float) -> None:
        self._capacity.target, self.trial_step = figure * (1 + step), step
        self._run, self._step_ends = None, now + self._window + _SETTLING

    def _end_step(self, now: float, figure: float, run: Completions, lag: float) -> None:
        # Work that was seen to be done is proof, whatever the messages cost. Only the rate's lag can overstate it.
        shown = (run.messages - run.lag_error(lag)) / run.pod_seconds if run.pod_seconds else 0.0
        if shown > (1 + _CLOSE_ENOUGH) * figure:
            self._capacity.measure(now, shown, CapacitySource.BACKLOG)
            figure = shown
        elif self.trial_step >= _LARGEST_STEP:
            # Something else holds the count, such as minReplicas.
            self.interrupt()
            return
        self._try(now, figure, min(2 * self.trial_step, _LARGEST_STEP))
