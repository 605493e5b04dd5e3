import pytest

from tests.reporting.ledgers import Chain
from tests.rules.research import rule


def research(*steps):
    """A number logs that many trials of family f, a (family, number) pair those of another, a dict a plan."""
    chain = Chain()
    for step in steps:
        if isinstance(step, dict):
            chain.add("plan", **{"family": "f", "hypothesis": "h"} | step)
            continue
        family, count = step if isinstance(step, tuple) else ("f", step)
        for number in range(count):
            chain.summary(1 + number / 100, family=family, search="fixed")
    return chain


PROJECT = {"family": None}
HOLDOUT = {"holdout_start": "2020-01-01T00:00:00"}


@pytest.mark.parametrize(
    "steps",
    [
        [{"budget": 5}, 5],
        [PROJECT | {"budget": 5}, 2, ("g", 3)],
        [{"budget": 2}, {"budget": 9, "hypothesis": "mended before any trial"}, 5],
        [{}, 2, PROJECT, ("g", 3)],
        [{}, 2, {"family": "g"}, ("g", 3)],
    ],
)
def test_a_plan_that_is_kept(steps):
    report = research(*steps).report()
    assert {section.rules[2].status for section in [*report.families, report.overall]} == {"met"}


@pytest.mark.parametrize(
    ("steps", "said"),
    [
        ([3, {}, 1], "registered after 3 trials"),
        ([3, PROJECT], "registered after 3 trials"),
        ([PROJECT, 3, {}], "registered after 3 trials"),
        ([{"budget": 4}, 6], "allowed 4 trials, and 6 ran"),
        ([PROJECT | {"budget": 4}, 2, ("g", 3)], "project's plan allowed 4 trials, and 5 ran"),
        ([{"budget": 4}, 3, {"budget": 9}], "after 3 trials: its budget was raised from 4 to 9"),
        ([{"budget": 4}, 3, {}], "budget of 4 was dropped"),
        ([{}, 1, {"hypothesis": "what worked"}], "hypothesis was rewritten"),
        ([HOLDOUT, 1, {"holdout_start": "2021-01-01T00:00:00"}], "holdout was moved"),
    ],
)
def test_a_departure_shows_in_the_family_and_in_the_project(steps, said):
    report = research(*steps).report()
    for found in (report.families[0].rules[2], report.overall.rules[2]):
        assert found.status == "broken"
        assert said in found.evidence


@pytest.mark.parametrize(
    ("ran_at", "status"), [("2025-12-31T20:00:00", "broken"), ("2025-12-31T23:59:50", "met")]
)
def test_a_trial_that_ran_before_the_plan_and_was_sent_after_it(ran_at, status):
    chain = research({})
    chain.summary(1.0, ran_at=ran_at)
    assert rule(chain, 3).status == status


def test_declared_trials_come_before_a_plan_and_spend_its_budget():
    chain = Chain()
    chain.add("declaration", family="f", count=30, reason="earlier")
    chain.add("plan", family="f", hypothesis="h", budget=10)
    assert rule(chain, 3).details.departures == [
        "The plan was registered after 30 trials had run.",
        "The plan of 'f' allowed 10 trials, and 30 ran.",
    ]


def test_one_family_s_plan_does_not_vouch_for_another():
    report = research({}, 2, ("g", 3)).report()
    assert [section.rules[2].status for section in report.families] == ["met", "unknown"]
    assert "No plan covers 3 trials" in report.overall.rules[2].evidence


@pytest.mark.parametrize("first", ["f", None])
@pytest.mark.parametrize(
    "later", [{"family": "f", "budget": 3}, {"budget": 3}, {"family": "f"}, {}, {"family": "g", "budget": 1}]
)
def test_the_budget_reaches_the_verdict_and_no_later_plan_lowers_the_bar(first, later):
    chain = research({"family": first, "budget": 500}, 3)
    before, alone = chain.report(), research(3).report()
    assert (before.verdict.trials_judged, alone.verdict.trials_judged) == (500, 3)
    assert alone.verdict.p_value < 0.05 < before.verdict.p_value
    chain.add("plan", hypothesis="h", **later)
    after = chain.report()
    for verdict in (after.verdict, after.families[0].verdict):
        assert verdict.trials_judged >= 500
        assert verdict.p_value >= before.verdict.p_value
