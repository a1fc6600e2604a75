"""`--prometheus-url URL --since 7d`: a world made from the history of the policies' own queries."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from math import ceil
from typing import NamedTuple

from seawall.api.bulkhead import BulkheadSpec
from seawall.api.durations import format_duration
from seawall.api.policy import PolicySpec
from seawall.api.signals import Signal
from seawall.decision.inputs import Key
from seawall.errors import InputError
from seawall.prometheus.answers import PrometheusError
from seawall.prometheus.servers import NoServerError, Servers
from seawall.simulation.fitting import Record
from seawall.simulation.flows import rate_range
from seawall.simulation.load import Load
from seawall.simulation.self_check import SelfCheck
from seawall.simulation.traces import demand
from seawall.simulation.traces.demand import Values
from seawall.simulation.traces.recording import NoHistoryError, Recording
from seawall.simulation.traces.trace import Trace
from seawall.simulation.world import Service, World, check_length, default_capacity, lead_signal, service

_HIDES_PEAKS_SECONDS = 120
_GIVE_ARRIVALS = (
    "Give the signal an arrivalRateQuery in place of any targetPerReplica, or pass its arrivals with --trace"
)


def replay(
    servers: Servers,
    policies: Mapping[Key, PolicySpec],
    *,
    since: float,
    bulkheads: Mapping[Key, BulkheadSpec] | None = None,
    capacity: float | None = None,
    scrape_interval: int = 15,
    progress: Callable[[float], None] = lambda _: None,
) -> World:
    """The last `since` seconds. A policy whose demand cannot be told is left out, with a note."""
    check_length(since, scrape_interval, len(policies))
    end = int(time.time()) // scrape_interval * scrape_interval
    times = range(end - ceil(since / scrape_interval) * scrape_interval, end + 1, scrape_interval)[1:]
    if len(times) < 2:
        raise InputError("must cover at least two scrapes", field="--since")
    warnings: set[str] = set()
    notes: list[str] = []
    left_out: list[str] = []
    workloads: dict[Key, _Workload] = {}
    demands: dict[Key, dict[str, Values]] = {}
    for done, (key, spec) in enumerate(policies.items(), 1):
        try:
            workloads[key] = _Workload(servers, times, key, spec, notes, warnings)
            demands[key] = workloads[key].demands(capacity)
            workloads[key].read_evidence()
        except NoServerError as error:
            raise InputError(f"cannot read the history of {key[1]}: {error.cause}") from None
        except NoHistoryError as error:
            left_out.append(f"{key[1]} cannot be replayed: {error}.")
        except PrometheusError as error:
            raise InputError(f"cannot read the history of {key[1]}: {error}") from None
        progress(done / len(policies))
    if not demands:
        raise InputError("\n".join(left_out))

    kept = _with_data([values for signals in demands.values() for values in signals.values()])
    duration = len(times[kept]) * scrape_interval
    if duration < 0.9 * since:
        notes.append(f"Prometheus has only {format_duration(duration)} of the last {format_duration(since)}.")
    services = []
    contradictions: list[str] = []
    for key, signals in demands.items():
        traces = {name: _trace(f"{key[1]}/{name}", times[kept], values[kept]) for name, values in signals.items()}
        notes += [note for trace in traces.values() for note in trace.notes]
        loads = {name: Load(trace) for name, trace in traces.items()}
        services.append(
            workloads[key].check(service(key, policies[key], loads, capacity=capacity), kept, contradictions)
        )
    notes += [f"Prometheus warned, so load may be understated: {warning}" for warning in sorted(warnings)]
    return World(
        services,
        times[kept].start,
        duration,
        bulkheads or {},
        scrape_interval=scrape_interval,
        notes=left_out + notes,
        contradictions=contradictions,
    )


class _Evidence(NamedTuple):
    """What was recorded beside the lead signal's rate."""

    rates: Values
    ready: Values
    depths: Values | None
    utilization: Values | None


@dataclass
class _Workload:
    servers: Servers
    times: range
    key: Key
    spec: PolicySpec
    notes: list[str]
    warnings: set[str]
    _evidence: _Evidence | None = None
    _unchecked: str = ""
    """Why there is no evidence, where some would help."""
    _read_before: dict[tuple[str, str], Values] = field(default_factory=dict)

    def demands(self, capacity: float | None) -> dict[str, Values]:
        """By signal, the lead first. `capacity` is the lead's."""
        lead = lead_signal(self.spec)
        demands = {lead.name: self._demand(lead, capacity)}
        for signal in self.spec.signals:
            try:
                if signal is not lead:
                    demands[signal.name] = self._demand(signal, None)
            except NoHistoryError as error:
                self._note(signal, f"cannot be replayed, so it is made to follow {lead.name}: {error}.")
        if self.spec.breakers:
            self.notes.append(
                f"The breakers of {self.key[1]} are not replayed, and stay closed. A scenario opens them."
            )
        return demands

    def read_evidence(self) -> None:
        """Only a rate can be held against the replicas. Other signals' demand is rebuilt to fit the record."""
        lead = lead_signal(self.spec)
        if lead.forecast_query:
            try:
                self._evidence = _Evidence(
                    rates=self._read(lead, lead.forecast_query),
                    ready=self._ready(),
                    depths=self._read(lead, lead.source.query) if lead.queue_depth else None,
                    utilization=self._utilization(lead),
                )
            except NoHistoryError as error:
                self._unchecked = str(error)

    def check(self, made: Service, kept: slice, contradictions: list[str]) -> Service:
        """Hold the steps that are kept against the capacity. Gives the service, with a measured one if it had none."""
        signal, evidence, times = made.lead_signal, self._evidence, self.times[kept]
        if self._unchecked:
            self._note(signal, f"has a capacity that cannot be checked against the ready replicas: {self._unchecked}.")
        if evidence is None:
            return made
        record = Record(evidence.rates[kept], evidence.ready[kept], times.step, rate_range(signal.forecast_query or ""))
        check = SelfCheck(made, record, times, self.notes, contradictions)
        if evidence.depths:
            check.of_queue(evidence.depths[kept])
        else:
            check.of_requests(evidence.utilization and evidence.utilization[kept])
        return check.service

    def _utilization(self, signal: Signal) -> Values | None:
        try:
            return self._recording(signal).read(signal.utilization_query) if signal.utilization_query else None
        except NoHistoryError as error:
            self._note(signal, f"has a utilizationQuery that cannot be replayed: {error}.")
            return None

    def _read(self, signal: Signal, query: str) -> Values:
        if (signal.name, query) not in self._read_before:
            absent = 0.0 if signal.absent_means_zero else None
            self._read_before[signal.name, query] = self._recording(signal).read(query, absent=absent)
        return self._read_before[signal.name, query]

    def _recording(self, signal: Signal | None = None) -> Recording:
        """From the signal's server, or else the namespace's."""
        return Recording(
            self.servers.client(self.key[0], signal.prometheus if signal else None), self.times, self.warnings
        )

    def _demand(self, signal: Signal, capacity: float | None) -> Values:
        if query := signal.forecast_query:
            seconds = rate_range(query)
            if seconds > _HIDES_PEAKS_SECONDS:
                self._note(signal, f"is a mean over {format_duration(seconds)}, so shorter peaks are not seen.")
            rates = self._read(signal, query)
            return demand.from_rate(rates, rate_range=seconds, step=self.times.step)
        recorded = self._read(signal, signal.source.query)
        if signal.queue_depth:
            return self._arrivals(signal, recorded, capacity or signal.queue_depth.throughput_per_replica)
        return self._connections(signal, recorded, capacity or default_capacity(signal))

    def _arrivals(self, signal: Signal, depths: Values, throughput: float | None) -> Values:
        depends = f"the depth of {signal.name} depends on the replicas that ran then"
        if throughput is None:
            raise NoHistoryError(f"{depends}, and on their throughput, which is not given. {_GIVE_ARRIVALS}")
        try:
            ready = self._ready()
        except NoHistoryError as error:
            raise NoHistoryError(f"{depends}, and {error}. {_GIVE_ARRIVALS}") from None
        arrivals, bounds = demand.from_depth(depths, ready, throughput=throughput, step=self.times.step)
        known = _count_known(arrivals)
        if known <= 2 * bounds:
            raise NoHistoryError(
                f"{signal.name} had no backlog for most of the time, and an empty queue does not show how much "
                f"arrived. {_GIVE_ARRIVALS}"
            )
        text = f"has its arrivals rebuilt from the depth and the ready replicas, at {throughput:g} messages/s each."
        if bounds:
            text += (
                f" For {_share(bounds, known)} of the time there was no backlog, so they cannot be told; all that the "
                "replicas could take is assumed, which overstates cost."
            )
        self._note(signal, text)
        return arrivals

    def _connections(self, signal: Signal, recorded: Values, capacity: float) -> Values:
        try:
            ready = self._ready()
        except NoHistoryError as error:
            self._note(
                signal,
                f"is replayed as recorded. Connections depend on the replicas that ran then, and {error}, so any that "
                "piled up for want of replicas, or behind a slow dependency, count as demand.",
            )
            return recorded
        connections, lowered = demand.from_connections(recorded, ready, capacity=capacity)
        text = "is replayed as recorded, since the replicas that ran then had room for all its connections."
        if lowered:
            text = (
                f"was above what the replicas that ran then could hold for {_share(lowered, _count_known(recorded))} "
                "of the time. Half of the excess is taken to be pile-up, not demand."
            )
        self._note(signal, f"{text} Connections held by a slow dependency cannot be told from demand.")
        return connections

    def _ready(self) -> Values:
        try:
            return self._recording().ready_replicas(self.key[0], self.spec.scale_target_ref)
        except NoServerError as error:
            raise NoHistoryError(error.cause) from None

    def _note(self, signal: Signal, text: str) -> None:
        self.notes.append(f"'{self.key[1]}/{signal.name}' {text}")


def _with_data(series: list[Values]) -> slice:
    """From the first step at which any series has a value to the last."""
    known = [index for index, values in enumerate(zip(*series, strict=True)) if _count_known(values)]
    if not known:
        raise InputError("Prometheus has too little history to replay")
    return slice(known[0], known[-1] + 1)


def _trace(name: str, times: range, values: Values) -> Trace:
    duration = len(times) * times.step
    return Trace(name, times.start, range(0, duration, times.step), values, duration).with_gaps_noted()


def _count_known(values: Values) -> int:
    return len(values) - values.count(None)


def _share(part: int, whole: int) -> str:
    return f"{part / whole:.0%}" if 100 * part >= whole else "under 1%"
