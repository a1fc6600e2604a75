"""What the outputs hold, and that users' text stays text in each."""

import json
import re
from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt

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


def figures(html):
    return json.loads(re.search(r"const figures = (.*);", html)[1])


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
    assert "=1+1 &lt;b&gt;|*x*.yaml" in {trace["name"] for trace in figures(html)[0]["data"]}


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
    checkout, worker, bulkhead = figures(html)
    assert {trace["name"] for trace in checkout["data"]} == {"load", "seawall", "hpa"}
    assert {shape["name"] for shape in checkout["layout"]["shapes"]} == {"outage", "breaker open"}
    assert any("per replica" in text for trace in checkout["data"] for text in trace.get("hovertext", ()))
    assert any("Backlog" in title["text"] for title in worker["layout"]["annotations"])
    assert {trace["name"] for trace in bulkhead["data"]} == {"checkout", "worker", "capacity"}


def test_a_long_line_is_thinned_but_keeps_its_peak(seawall, files):
    load = [100 + row % 7 for row in range(40_000)]
    load[31_234] = 999
    seawall("simulate", files.policy(rate()), "--trace", files.trace(load, step=1), "--report", "out.html")
    drawn = figures((files.folder / "out.html").read_text("utf-8"))[0]["data"][0]["y"]
    assert len(drawn) < 25_000
    assert max(drawn) == 999
