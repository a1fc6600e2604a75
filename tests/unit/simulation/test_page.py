"""The HTML page, used with a mouse in a real browser that is not on UTC."""

import json

import pytest
from selenium.webdriver import ActionChains
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from seawall.simulation.output import plots
from tests.browser import ZONE, start_browser
from tests.unit.simulation.making import BREAKER, rate

CLOCKS_GO_BACK = 1793523600  # 2026-11-01 09:00 UTC, when Los Angeles repeats an hour


class Page:
    def __init__(self, browser, path):
        self.browser = browser
        browser.get(path.as_uri())
        self.charts = browser.find_elements(By.CLASS_NAME, "chart")
        self.until(lambda: all(chart.find_elements(By.CLASS_NAME, "xtick") for chart in self.charts))

    def until(self, condition):
        WebDriverWait(self.browser, 30, 0.05).until(lambda _: condition())

    def texts(self, selector, chart=0):
        found = self.charts[chart].find_elements(By.CSS_SELECTOR, selector)
        return [each.get_attribute("textContent") for each in found]

    def drawn(self, name, chart=0):
        return self.browser.execute_script(
            "return arguments[0].data.filter(trace => trace.name === arguments[1])"
            ".map(({x, y, line}) => ({x, y, colour: line?.color}))",
            self.charts[chart],
            name,
        )

    def view(self, chart=0):
        return self.browser.execute_script("return arguments[0].layout.xaxis.range", self.charts[chart])

    def _mouse_at(self, share, actions):
        panel = self.charts[0].find_element(By.CLASS_NAME, "nsewdrag")
        width = float(panel.get_attribute("width"))
        return actions.move_to_element_with_offset(panel, round((share - 0.5) * width), 0)

    def point(self, share):
        self._mouse_at(share, ActionChains(self.browser, duration=0)).perform()
        return self.browser.find_element(By.ID, "tip").text

    def drag(self, start, end):
        before = self.view()
        held = self._mouse_at(start, ActionChains(self.browser, duration=50)).click_and_hold()
        self._mouse_at(end, held).release().perform()
        self.until(lambda: self.view() != before)

    def double_click(self):
        self._mouse_at(0.5, ActionChains(self.browser, duration=0)).double_click().perform()


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with start_browser(tmp_path_factory.mktemp("browser")) as browser:
        assert browser.execute_script("return Intl.DateTimeFormat().resolvedOptions().timeZone") == ZONE
        yield browser


@pytest.fixture
def simulate(browser, seawall, files):
    def simulate(*arguments):
        seawall("simulate", *arguments, "--report", "page.html")
        return Page(browser, files.folder / "page.html")

    yield simulate
    assert not browser.get_log("browser")


def test_times_are_utc_across_a_change_of_clocks_and_a_flat_line_gives_its_reason(simulate, files):
    rows = (f"{CLOCKS_GO_BACK + minute * 60},{400 if minute < 44 else 1600}\n" for minute in range(-120, 120))
    page = simulate(files.policy(rate(), forecast=False), "--trace", files.text("load.csv", "".join(rows)))

    ticks = page.texts(".xtick:has(text)")
    assert ticks[0] == "2026-11-0107:00:00 UTC"
    assert ticks == sorted(set(ticks))
    (load,) = page.drawn("load")
    assert load["x"] == sorted(load["x"])
    tip = page.point(0.878)
    assert tip.startswith("2026-11-01 10:30:")
    assert "load: 1,600" in tip
    assert "Replicas\nseawall: 20\nSince 2026-11-01 09:4" in tip
    assert "2026-11-01 09:4" in page.browser.find_elements(By.TAG_NAME, "table")[-1].text


def test_zooming_into_a_long_trace_draws_the_load_that_happened(simulate, files, monkeypatch):
    load = [100 + row % 7 for row in range(30_000)]
    load[15_000] = 999
    given = files.policy(rate()), "--trace", files.trace(load, step=1)
    page = simulate(*given)
    (whole,) = page.drawn("load")
    assert len(whole["x"]) < 5000
    assert max(whole["y"]) == 999

    page.drag(0.49, 0.51)
    page.until(lambda: len(page.drawn("load")[0]["x"]) < 1000)
    (part,) = page.drawn("load")
    assert part["x"][:-1] == list(range(part["x"][0], part["x"][-2] + 1))
    assert part["y"][:-1] == [load[second] for second in part["x"][:-1]]

    monkeypatch.setattr(plots, "_POINTS_ON_A_PAGE", 3100)
    page = simulate(*given)
    assert "drawn as means" in page.browser.find_element(By.CLASS_NAME, "legend").text
    lows, highs, means = (max(trace["y"]) for trace in page.drawn("load"))
    assert (lows, highs) == (100, 999)
    assert means < 150
    assert "(mean of " in page.point(0.3)


def test_six_members_in_an_outage(simulate, files):
    names = [f"app-{number}" for number in range(6)]
    policies = [files.policy(rate(), name=name, breakers=[BREAKER]) for name in names]
    bulkhead = files.resource("Bulkhead", "db", {"capacity": 200, "members": [{"policy": name} for name in names]})
    page = simulate(*policies, bulkhead, "--scenario", "outage-rebound")

    assert len({page.drawn(name, chart=-1)[0]["colour"] for name in names}) == 6
    assert {"outage", "breaker open"} <= set(page.texts(".annotation-text"))
    assert "outage · breaker open" in page.point(0.33)
    whole = page.view()
    page.drag(0.2, 0.5)
    page.until(lambda: page.view(chart=-1) == page.view(chart=3) == page.view() != whole)
    page.double_click()
    page.until(lambda: page.view(chart=-1) == whole)


def test_users_text_stays_text_in_the_legend_and_the_tip(simulate, files):
    rival = files.policy(rate(), file="<img src=x><b>.yaml")
    scenario = files.text("short.yaml", json.dumps({"duration": "5m", "workloads": [{"load": 800}]}))
    page = simulate(files.policy(rate()), "--scenario", scenario, "--compare", rival)
    assert f"{rival}: 10" in page.point(0.5)
    assert rival in page.browser.find_element(By.CLASS_NAME, "legend").text
    assert not page.browser.find_elements(By.TAG_NAME, "img")

    page.browser.find_element(By.CSS_SELECTOR, ".legend .entry").click()
    page.until(lambda: not page.drawn("seawall"))
