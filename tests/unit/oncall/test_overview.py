from os import terminal_size

from seawall.oncall.controllers import Controller
from seawall.oncall.fleet import assess
from seawall.oncall.overview import as_json, overview
from tests.unit.oncall.making import NOW, condition, policy, quota

COUNTS = {"currentReplicas": 4, "readyReplicas": 3, "desiredReplicas": 4}
SLOW = {"perReplica": 50, "source": "Backlog", "target": 50, "drift": -0.5}
FLAG = {"whenOverloaded": {"flags": {"ads": {"normal": "on", "degraded": "off"}}}}
LIMITED = condition("Limited", "True", "maxReplicas is 4")


def fleet(*policies, quotas=(), controllers=()):
    return assess("shop", policies, quotas, controllers, NOW)


def test_the_worst_trouble_comes_first():
    policies = [
        policy("a-fine"),
        policy("b-observing", spec={"mode": "Observe"}, conditions=[LIMITED]),
        policy("c-parked", limit="Parked"),
        policy("d-pinned", pin={"replicas": 3, "until": "2027-01-02T04:00:00Z"}),
        policy("e-slower", signals=[{"name": "jobs", "capacity": SLOW}]),
        policy("f-degraded", spec=FLAG, flags={"ads": "off"}),
        policy("g-blind", conditions=[condition("MetricsAvailable", "False", "", "NoData")]),
        policy("h-held", conditions=[LIMITED]),
        policy("i-saturated", conditions=[LIMITED, condition("Saturated", "True", "")]),
        policy("j-waiting", limit="Parked", conditions=[LIMITED]),
    ]
    found = as_json(fleet(*policies))["policies"]
    assert [(each["name"][0], [trouble["state"] for trouble in each["troubles"]]) for each in found] == [
        ("j", ["parked with load"]),
        ("i", ["saturated", "held back"]),
        ("h", ["held back"]),
        ("g", ["blind"]),
        ("f", ["degraded"]),
        ("e", ["slower"]),
        ("d", ["pinned"]),
        ("c", ["parked"]),
        ("b", ["held back"]),
        ("a", []),
    ]


def test_the_screen():
    held = policy("web", conditions=[LIMITED], **COUNTS)
    old = policy("cart", reason="load \x1b[2J\nis low", readAt="2027-01-02T03:00:00Z", **COUNTS)
    assert overview(fleet(old, held, quotas=[quota(shop=10)]), NOW, None).splitlines() == [
        "2 policies in shop, with 8 replicas.",
        "1 needs attention: 1 held back.",
        "",
        "POLICY  READY  WANTED  STATE      WHY",
        "web     3/4    4       HELD BACK  maxReplicas is 4",
        r"cart    3/4    4       ok         (read 10m ago) load \x1b[2J is low",
        "",
        "ClusterBulkhead db: 10 of 10 units in use, 20 wanted",
        "",
        "For one policy: seawall explain web -n shop",
    ]


def test_a_large_fleet_fits_a_screen_and_is_whole_in_a_pipe():
    large = fleet(*(policy(f"app-{n}", reason="x" * 200, conditions=[LIMITED] * (n % 20 == 0)) for n in range(1000)))
    lines = overview(large, NOW, terminal_size((100, 30))).splitlines()
    assert len(lines) < 30
    assert max(map(len, lines)) <= 100
    assert "... and 979 more, of which 29 need attention. For all, pipe this to less." in lines
    assert overview(large, NOW, None).count("\napp-") == 1000


def test_a_dead_controller_or_a_pause_is_never_called_fine():
    dead, alive = Controller("ops", [], True, NOW - 300), Controller("ops", ["shop"], True, NOW)
    text = overview(fleet(policy(), controllers=[dead]), NOW, None)
    assert "No controller has led since" in text
    assert "None needs attention" not in text
    assert "None needs attention" in overview(fleet(policy(), controllers=[dead, alive]), NOW, None)
    assert "Scaling is paused" in overview(fleet(policy(limit="Paused")), NOW, None)
