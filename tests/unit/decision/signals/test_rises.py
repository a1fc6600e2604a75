import pytest

from seawall.decision.inputs import Reading
from seawall.decision.signals.rises import Rises, is_mean_over_range
from tests.unit.decision.service import Service, policy
from tests.unit.decision.timeline import START, Timeline, rate_over, spec


@pytest.mark.parametrize("over", [60, 120, 300])
@pytest.mark.parametrize("noise", [0, 0.1])
def test_a_clear_step_is_met_before_the_range_has_filled(over, noise):
    app = Service(policy(over), capacity=10_000, noise=noise)
    app.run(300)
    assert app.run(31, load=3200) >= 36
    app.run(over + 300)
    assert max(app.counts) <= 44


def test_a_step_is_met_whenever_the_few_pods_happen_to_be_scraped():
    for seed in range(30):
        app = Service(policy(), 6, seed=seed, capacity=10_000, load=470)
        app.run(120 + seed)
        assert 22 <= app.run(36, load=1880) <= 26, seed


@pytest.mark.parametrize("over", [60, 300])
def test_noise_is_not_taken_for_a_step(over):
    app = Service(policy(over), 12, capacity=10_000, noise=0.5, load=760)
    app.run(3600)
    assert all("rising" not in made.reason for made in app.decisions)


def scrapes(values):
    t = Timeline(spec(rate_over(120)), 10)
    for value in values:
        t.run(15, http=Reading(float(value), period=15))
    return t.app.counts


def test_a_steady_climb_before_a_step_is_not_taken_for_noise():
    app = Service(policy(300, {"minReplicas": 10}, targetPerReplica=80), capacity=10_000, load=1, noise=0.1)
    app.run(330, load=760)
    assert app.run(36, load=3040) >= 35


@pytest.mark.parametrize(("over", "age"), [(120, 80), (120, 115), (300, 80), (300, 240), (300, 280), (300, 295)])
def test_a_step_is_met_while_the_range_of_new_series_is_still_filling(over, age):
    for seed in range(8):
        app = Service(policy(over, {"minReplicas": 10}), seed=seed, capacity=10_000, load=760, noise=0.04)
        app.forget_samples()
        app.run(age + seed)
        assert app.run(36, load=3040) >= 35, seed
        app.run(over + 120)
        assert max(app.counts) <= 1.25 * 38, seed


@pytest.mark.parametrize("over", [60, 120, 300])
def test_a_ramp_is_not_taken_for_a_step_but_a_step_in_it_is(over):
    app = Service(policy(over, countedAt="Gateway", targetPerReplica=80), capacity=10_000, noise=0.04)
    app.run(120)
    for _ in range(over + 200):
        assert app.run(1, load=app.load + 6) <= 1.05 * app.load / 80 + 1

    need = 4 * app.load / 80
    assert 0.9 * need <= app.run(31, load=4 * app.load) <= 1.1 * need


def test_answers_that_come_late_by_turns_do_not_enlarge_a_step():
    t = Timeline(spec(rate_over(60)), 10)
    t.app.facts["ready"] = 10
    for scrape, value in enumerate([100] * 8 + [150, 250, 350, 400, 400]):
        late = 6 if scrape == 9 else 0
        t.run(late)
        t.run(15 - late, http=Reading(float(value), at=START + 15 * scrape, period=15))
    assert t.app.counts == [15, 40]


def test_a_pod_that_is_scraped_twice_between_two_answers_is_not_counted_twice():
    """Two pods go from 100 to 400 in all. Answers come every 2.55 s, so six of them span more than one scrape."""

    def rate(second):
        scraped = (second - (second - offset) % 15 for offset in (1, 7))
        return sum(50 + 150 * min(45, max(0, at - 120)) / 45 for at in scraped)

    for shift in range(25):
        rises, highest = Rises(), 0
        for second in (shift / 10 + 2.55 * poll for poll in range(80)):
            rises.see(second, rate(second), period=15, span=45, may_begin=True)
            highest = max(highest, rises.heading_for)
        assert 0.95 * 400 <= highest <= 1.15 * 400, shift


def test_one_jump_is_not_multiplied():
    assert scrapes([100] * 8 + [200] * 8) == [20]


def test_a_dip_that_leaves_the_range_is_not_a_step():
    assert scrapes([100] * 8 + [90, 80] + [80] * 5 + [90, 100, 100]) == []


@pytest.mark.parametrize(
    ("query", "is_mean"),
    [
        ('sum by (app) (rate(a{b="c"}[1m])) + sum(rate(d[1m])) or vector(0)', True),
        ("sum(increase(a[5m])) / 300", True),
        ("sum(irate(a[5m]))", False),
        ("max_over_time(sum(rate(a[1m]))[5m:1m])", False),
        ("sum(rate(a[1m])) + sum(b)", False),
        ("sum(rate(a[1m])) + sum(rate(b[5m]))", False),
        ("job:requests:rate5m", False),
    ],
)
def test_only_a_plain_mean_is_worked_out_ahead(query, is_mean):
    assert is_mean_over_range(query) is is_mean
