"""`seawall simulate` as a reviewer uses it."""

import os
import subprocess
import sys

import pytest

from tests.unit.simulation.making import connections, queue, rate

SPIKE = [160] * 5 + [3200] * 10 + [160] * 30


@pytest.fixture
def spike(files):
    return files.policy(rate(), forecast=False), "--trace", files.trace(SPIKE)


def test_the_summary_has_figures_a_chart_and_reasons(seawall, spike):
    result = seawall("simulate", *spike, "--compare", "hpa")
    for expected in ("checkout on load.csv", "Replica-hours", "Against hpa:", "2 → 40", "3200 requests/s / 80", "█"):
        assert expected in result.words
    assert max(map(len, result.out.splitlines())) <= 100
    assert not result.err


def test_the_timeline_has_a_row_at_the_start_and_at_each_change(seawall, files, spike):
    seawall("simulate", *spike, "--compare", "hpa,kpa", "--timeline", "out.csv", "--startup", "20s")
    rows = files.rows("out.csv")
    assert [row["contender"] for row in rows if row["seconds"] == "0"] == ["seawall", "hpa", "kpa"]
    assert all(row["reason"] and row["policy"] == "checkout" for row in rows)
    ours = [[row[name] for name in ("seconds", "load", "replicas", "ready")] for row in rows[:5]]
    assert ours == [
        ["0", "160", "2", "2"],
        ["315", "3200", "21", "2"],
        ["330", "3200", "40", "2"],
        ["335", "3200", "40", "21"],
        ["350", "3200", "40", "40"],
    ]


def test_json_has_each_contenders_figures(seawall, spike):
    result = seawall("simulate", *spike, "--compare", "hpa-tuned", "--compare", "hpa-tuned:15m", "-o", "json")
    assert [each["name"] for each in result.json["contenders"]] == ["seawall", "hpa-tuned", "hpa-tuned:15m"]
    ours = result.contender()
    assert (ours["requests"], ours["unserved"]) == (sum(SPIKE) * 60, 3000 * 75 + 1100 * 15)
    assert (ours["peakReplicas"], ours["podStarts"]) == (40, 38)


def test_markdown_is_a_comment_with_a_table(seawall, spike):
    comment = seawall("simulate", *spike, "--compare", "hpa", "--max-unserved", "1%", "-o", "markdown", code=1).out
    assert comment.startswith("### Seawall: checkout on load.csv")
    assert "| seawall | 10.7% | 241,500 |" in comment
    assert "❌ at most 1% unserved: got 10.7%" in comment


@pytest.mark.parametrize("load", [0, 800, 1e12])
def test_a_trace_of_plain_seconds_is_shown_without_dates(seawall, files, load):
    trace = files.text("plain.csv", f"seconds,load\n0,{load}\n600,0\n1200,{load}\n")
    result = seawall("simulate", files.policy(rate()), "--trace", trace, "--compare", "hpa,kpa", "--report", "out.html")
    assert "It runs for 30m." in result.words


def test_capacity_decides_what_is_unserved(seawall, spike):
    assert seawall("simulate", *spike, "--capacity-per-replica", 1600, "-o", "json").contender()["unserved"] == 0


def test_a_raised_target_is_not_taken_for_faster_replicas(seawall, files):
    before, after = files.policy(rate(80), file="before.yaml"), files.policy(rate(200))
    result = seawall("simulate", after, "--trace", files.trace([2000] * 20), "--compare", before, "-o", "json")
    assert (result.contender()["unservedShare"], result.contender(before)["unservedShare"]) == (0.5, 0)
    assert "guessed from before.yaml as 100 requests/s" in " ".join(result.json["notes"])


def test_a_stated_throughput_beats_a_guess_from_the_earlier_policy(seawall, files):
    before = files.policy(queue(throughputPerReplica=None, targetPerReplica=5), file="before.yaml")
    result = seawall(
        "simulate", files.policy(queue()), "--trace", files.trace([200] * 9), "--compare", before, "-o", "json"
    )
    assert result.contender(before)["workloads"][0]["capacityPerReplica"] == 10


def test_a_policy_compared_with_itself_is_the_same(seawall, files, spike):
    result = seawall("simulate", *spike, "--compare", files.policy(rate(), forecast=False, file="same.yaml"))
    assert "Against same.yaml: the same unserved load and the same replica-hours." in result.words


def test_a_trace_can_be_for_any_signal_of_any_policy(seawall, files):
    policies = files.policy(rate(), connections()), files.policy(queue(), name="worker")
    options = "--trace", files.trace([2000] * 10), "--policy", "checkout", "--signal", "sockets", "-o", "json"
    workloads = seawall("simulate", *policies, *options).contender()["workloads"]
    assert [(each["policy"], each["peakReplicas"]) for each in workloads] == [("checkout", 10)]


@pytest.mark.parametrize(
    ("load", "options", "note"),
    [
        ([9000] * 20, (), "maxReplicas kept the count under what load asked for, for 20m"),
        ([800] * 5, ("--capacity-per-replica", 50), "The target of 80 is more than a replica can serve"),
        ([1, 2, 3], (), "The count never left minReplicas"),
        ([800] * 5, ("--scrape-interval", "1m"), "is under two scrape intervals"),
        ([800, 800, None, 800], (), "missing data"),
    ],
)
def test_what_needs_a_second_look_is_said(seawall, files, load, options, note):
    assert note in seawall("simulate", files.policy(rate()), "--trace", files.trace(load), *options).words


def test_a_hundred_workloads_make_a_comment_that_github_accepts(seawall, files):
    policies = [files.policy(rate(), name=f"service-{number}") for number in range(100)]
    comment = seawall(
        "simulate", *policies, "--trace", files.trace(SPIKE[:8]), "--compare", "hpa", "-o", "markdown"
    ).out
    assert "all 100" in comment
    assert len(comment) < 65_536


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "give the load"),
        ("--trace load.csv --scenario flash-crowd", "choose one"),
        ("--trace nowhere.csv", "nowhere.csv"),
        ("--scenario flashcrowd", "did you mean flash-crowd?"),
        ("--scenario flash-crowd --column 2", "--column: only applies to --trace"),
        ("--since 7d", "--since: needs --prometheus-url"),
        ("--trace load.csv --compare keda2", "neither a policy file nor a baseline"),
        ("--trace load.csv --compare hpa-tuned:5", "--compare: '5' is not a duration"),
        ("--trace load.csv --startup 60", "--startup: '60' is not a duration"),
        ("--trace load.csv --scrape-interval 0s", "--scrape-interval: must be whole seconds"),
        ("--trace load.csv --capacity-per-replica nan", "must be a number above 0"),
        ("--trace load.csv --max-unserved 1", "--max-unserved: '1' is not a percentage"),
        ("--trace load.csv --max-wait 1s", "--max-wait: there is no queue"),
        ("--trace load.csv --policy other", "--policy: there is no other; there is checkout"),
        ("--trace load.csv --signal other", "--signal: checkout has no signal"),
        ("--trace load.csv --timeline load.csv", "is also read or written"),
        ("--trace load.csv --report no/such/folder.html", "its folder does not exist"),
        ("--trace long.csv", "long.csv: 300d is too long to simulate; the limit is 92d"),
        ("--trace month.csv --scrape-interval 1s", "2,592,000 scrapes of one workload, and the limit is 1,000,000"),
    ],
)
def test_bad_usage_is_one_clear_error(seawall, files, spike, options, message):
    files.trace([1, 2, 3], step=100 * 86400, name="long.csv")
    files.trace([1, 2, 3], step=10 * 86400, name="month.csv")
    result = seawall("simulate", "checkout.yaml", *options.split(), code=2)
    assert message in result.err
    assert not result.out


def test_runs_in_different_processes_give_the_same_bytes(files):
    members = [{"policy": name} for name in ("checkout", "worker", "chat")]
    given = [
        files.policy(rate()),
        files.policy(queue(), name="worker"),
        files.policy(connections(), name="chat"),
        files.resource("Bulkhead", "nodes", {"capacity": 50, "members": members}),
    ]
    options = "--scenario", "noisy-neighbour", "--compare", "hpa", "--timeline", "out.csv", "--report", "out.html"

    def outputs(seed, **environment):
        command = [sys.executable, "-m", "seawall", "simulate", *given, *options]
        environment = os.environ | {"PYTHONHASHSEED": seed} | environment
        printed = subprocess.run(command, cwd=files.folder, env=environment, capture_output=True, check=True).stdout
        return printed, (files.folder / "out.csv").read_bytes(), (files.folder / "out.html").read_bytes()

    first = outputs("1")
    assert outputs("2") == first
    plain = outputs("3", TZ="Asia/Tokyo", PYTHONIOENCODING="ascii")
    assert plain[1:] == first[1:]
    assert b"###" in plain[0]


def test_a_table_too_wide_for_the_terminal_goes_on_below(seawall, files, monkeypatch):
    monkeypatch.setenv("COLUMNS", "60")
    lines = seawall("simulate", files.policy(rate(), queue()), "--scenario", "flash-crowd").out.splitlines()
    table = lines[lines.index("") + 1 :][:4]
    assert max(map(len, table)) <= 60
    assert [line.startswith("seawall") for line in table] == [False, True, False, True]
    assert table[2].endswith("Pod starts")


def test_a_destination_that_links_to_itself_gets_a_message(seawall, spike, tmp_path):
    (tmp_path / "loop").symlink_to("loop")
    assert "loop: cannot be written" in seawall("simulate", *spike, "--timeline", "loop", code=2).err
