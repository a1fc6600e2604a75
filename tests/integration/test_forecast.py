"""The forecast in the running controller, on history that it reads back from Prometheus."""

import time

from tests.rig.waiting import wait_for


def test_a_new_controller_provides_for_an_hourly_rise_that_it_has_never_seen(namespace, start_controller):
    web = namespace.deployment("web", replicas=2)
    start_controller()
    # A query on the time alone has a past without any samples: 100, and 400 for four minutes of each hour.
    rise = int(time.time()) + 150
    query = f"100 + 300 * ((vector(time()) - {rise % 3600}) % 3600 < bool 240)"
    policy = namespace.policy(
        "web", signals=[{"name": "http", "requestRate": {"query": query, "targetPerReplica": 50}}]
    )

    # The forecast looks ahead once a minute.
    wait_for(web.replicas, 8, timeout=130)
    assert time.time() < rise
    wait_for(lambda: "forecast" in policy.status()["reason"])
    assert policy.status()["signals"][0]["value"] == 100
