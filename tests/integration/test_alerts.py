"""From a decision to its alerts: the controller's own exposition, and the shipped rules in a real Prometheus."""

import time

import yaml
from prometheus_client.parser import text_string_to_metric_families

from seawall.decision.outcome import CapacityReport, CapacitySource, Cause, Decision, SignalNeed
from seawall.decision.phrase import Phrase
from seawall.reconcile.policy_metrics import exposition
from seawall.reconcile.policy_record import PolicyRecord
from tests.integration.archive import Archive
from tests.rig import chart
from tests.rig.waiting import wait_for
from tests.unit.decision.timeline import spec

WHY = Phrase("")


def record(name, signal=(), **decided):
    need = SignalNeed(**{"name": "http", "value": 400.0, "replicas": 4, "why": WHY} | dict(signal))
    usual = {"current": 4, "replicas": 4, "need": 4, "serving": 4, "cause": Cause.DEMAND, "why": WHY, "acts": True}
    rest = {"signals": [need], "breakers": [], "flags": {}, "degraded": False, "wake": 0}
    decision = Decision(**usual | rest | decided)
    return PolicyRecord(key=("shop", name), uid="", target=None, since=0, spec=spec(), decision=decision)


def learnt(figure, drift=None):
    return {"capacity": CapacityReport(figure, CapacitySource.UTILIZATION, figure * 0.8, drift)}


def samples(*records):
    families = text_string_to_metric_families(exposition(records, time.time()))
    return [({"__name__": each.name, **each.labels}, each.value) for family in families for each in family.samples]


def test_a_healthy_policy_has_few_series_and_text_stays_text():
    found = samples(record('a"b\\c\n', learnt(100, 0.1)))
    assert len(found) <= 11
    assert {labels["policy"] for labels, _ in found} == {'a"b\\c\n'}


def test_a_parked_workload_is_not_reported_as_observed():
    parked = record("parked", cause=Cause.PARKED, acts=False, current=0, replicas=0, serving=0)
    observed = record("observed", acts=False)
    observed.spec = spec(mode="Observe")
    found = samples(parked, observed)
    assert [each["policy"] for each, _ in found if each["__name__"] == "seawall_policy_observing"] == ["observed"]


def test_each_state_raises_its_own_alert(tmp_path):
    now = int(time.time())
    today = samples(
        record("healthy", learnt(120, 0.2)),
        record("saturated", {"saturated": True}),
        record("unscraped", {"missing_pods": 2}),
        record("implausible", {"cause": Cause.IMPLAUSIBLE}),
        record("bursty", {"objective_missed": True}),
        record("overloaded", overloaded=True),
        record("parked", cause=Cause.PARKED, current=0, replicas=0, serving=0),
        record("below-policy", learnt(50, -0.5)),
        record("slow-deploy", learnt(60)),
    )
    earlier = samples(record("healthy", learnt(130, 0.3)), record("slow-deploy", learnt(100)))
    history = [(labels, lambda second, v=value: v if second < now - 3600 else None) for labels, value in earlier]
    history += [(labels, lambda second, v=value: v if second > now - 3600 else None) for labels, value in today]
    config = yaml.safe_dump({"global": {"evaluation_interval": "1s"}, "rule_files": [str(chart.ALERTS)]})

    def alerts():
        found = (alert for alert in archive.ask("alerts")["alerts"] if "policy" in alert["labels"])
        return {(each["labels"]["alertname"], each["labels"]["policy"]): each["annotations"] for each in found}

    with Archive(tmp_path, config=config) as archive:
        archive.write(history, range(now - 6 * 3600 - 120, now + 120, 60))
        expected = {
            ("SeawallPodsSaturated", "saturated"),
            ("SeawallPodsNotScraped", "unscraped"),
            ("SeawallImplausibleReading", "implausible"),
            ("SeawallObjectiveMissed", "bursty"),
            ("SeawallOverloaded", "overloaded"),
            ("SeawallParkedWithLoad", "parked"),
            ("SeawallCapacityBelowPolicy", "below-policy"),
            ("SeawallCapacityFell", "slow-deploy"),
        }
        wait_for(lambda: set(alerts()), expected)
        summary = alerts()["SeawallCapacityFell", "slow-deploy"]["summary"]
    assert summary == "A replica of shop/slow-deploy serves 40% less than it did 6 hours ago."
