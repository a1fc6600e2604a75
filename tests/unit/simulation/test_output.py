"""What the outputs hold, and that users' text stays text in each."""

import json
import re
from html.parser import HTMLParser
from io import StringIO

import pytest
from markdown_it import MarkdownIt

from seawall.decision.outcome import Cause
from seawall.simulation.output.causes import meaning
from seawall.simulation.output.markdown import as_markdown
from seawall.simulation.output.plots import Plots
from seawall.simulation.output.report import write_report
from seawall.simulation.output.summary import Result, Summary, Table
from seawall.simulation.output.terminal import print_summary
from tests.unit.simulation.making import BREAKER, queue, rate

HOSTILE = "</script><img src=x onerror=alert(1)> [red]**b**[/] [a](http://a.example) | ``` @team \x1b[2J {0}"
RIVAL = "=1+1 <b>|*x*.yaml"


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text, self.addresses = [], "", []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def charts(html):
    return json.loads(re.search(r"const plots = (.*);", html)[1])["charts"]


def lines(chart):
    return [line for panel in chart["panels"] for line in panel["lines"]]


@pytest.fixture
def hostile(files):
    breaker = BREAKER | {"whenOpen": {"flags": {"banner": {"normal": "", "degraded": HOSTILE}}}}
    workload = {"load": 800, "breakers": [{"name": "payments", "at": "1m", "for": "1m"}]}
    expect = [{"at": "70s", "flags": {"banner": HOSTILE}}]
    scenario = {"description": HOSTILE, "duration": "5m", "workloads": [workload], "expect": expect}
    given = files.policy(rate(), breakers=[breaker]), "--scenario", files.text("<i>\x1b.yaml", json.dumps(scenario))
    return "simulate", *given, "--compare", files.policy(rate(), file=RIVAL)


def test_in_a_terminal(seawall, hostile):
    result = seawall(*hostile)
    assert "\x1b" not in result.out
    assert "[red]**b**[/]" in result.out


def test_in_markdown(seawall, hostile):
    page = Page(MarkdownIt("commonmark").enable("table").render(seawall(*hostile, "-o", "markdown").out))
    assert not {"img", "script", "a", "b", "i", "em"} & set(page.tags)
    assert "</script><img src=x onerror=alert(1)> [red]**b**[/]" in page.text
    assert RIVAL in page.text
    assert not re.search("@team|http://|\x1b", page.text)


def test_in_the_timeline(seawall, files, hostile):
    seawall(*hostile, "--timeline", "out.csv")
    assert {row["contender"] for row in files.rows("out.csv")} == {"seawall", f"'{RIVAL}"}


def test_in_the_report(seawall, files, hostile):
    seawall(*hostile, "--report", "out.html")
    html = (files.folder / "out.html").read_text("utf-8")
    page = Page(html)
    assert page.tags.count("script") == 2
    assert not {"img", "b", "i"} & set(page.tags)
    assert "</script><img src=x" in page.text
    assert RIVAL in {line["name"] for line in lines(charts(html)[0])}


def test_the_report_needs_no_network_and_draws_each_part(seawall, files):
    members = [{"policy": "checkout"}, {"policy": "worker"}]
    given = [
        files.policy(rate(), breakers=[BREAKER]),
        files.policy(queue(), name="worker"),
        files.resource("Bulkhead", "db", {"capacity": 60, "members": members}),
    ]
    seawall("simulate", *given, "--scenario", "outage-rebound", "--compare", "hpa", "--report", "out.html")
    html = (files.folder / "out.html").read_text("utf-8")
    assert not Page(html).addresses
    checkout, worker, bulkhead = charts(html)
    assert {line["name"] for line in lines(checkout)} == {"load", "seawall", "hpa"}
    assert {band["name"] for band in checkout["bands"]} >= {"outage", "breaker open"}
    assert any("Backlog" in panel["title"] for panel in worker["panels"])
    assert {line["name"] for line in lines(bulkhead)} == {"checkout", "worker", "capacity"}


def test_a_queues_headline_gives_both_peak_backlogs(seawall, files):
    given = "simulate", files.policy(queue()), "--scenario", "queue-burst", "--compare", "hpa"
    ours, theirs = (each["peakBacklog"] for each in seawall(*given, "-o", "json").json["contenders"])
    which = "higher" if ours > theirs else "lower"
    assert f"a {which} peak backlog ({ours:,.0f} against {theirs:,.0f})" in seawall(*given).words


def test_every_cause_has_plain_words():
    assert [cause for cause in Cause if meaning(cause) == cause] == []


def test_jobs_killed_are_in_the_table_and_the_headline(seawall, files):
    given = "simulate", files.policy(queue(throughputPerReplica=0.005)), "--scenario", "long-jobs", "--compare", "hpa"
    ours, theirs = seawall(*given, "-o", "json").json["contenders"]
    words = seawall(*given).words
    assert f"{theirs['jobsKilled']:,} of {theirs['jobs']:,}" in words
    assert re.search(f"{ours['jobsKilled']:,} jobs? killed", words)


def test_a_doubt_comes_before_any_figure(capsys):
    result = Result(Table(["", "Unserved"], [["seawall", "0%"]], 1), [])
    summary = Summary(title="", subtitle="", doubts=["It is off."], results=[result], sketches=[], notes=[], basis=[])
    print_summary(summary, [])
    write_report(summary, Plots(start=None, duration=1, charts=[]), page := StringIO())
    for text in (capsys.readouterr().out, as_markdown(summary), page.getvalue()):
        assert text.index("It is off.") < text.index("Unserved")
