"""A seeded part of the table of `python -m benchmarks.verdict`."""

import numpy as np
import pytest

from benchmarks.verdict import goals, habits
from benchmarks.verdict.__main__ import main
from benchmarks.verdict.goals import most_errors
from benchmarks.verdict.markets import sharpe
from benchmarks.verdict.measure import SKILL, Rates, Row, outcomes, trap_outcomes, watching_rate
from trial_ledger.analysis import skill_test

FIXED = ["autocorrelated", "skewed", "crossover_grid", "monthly"]
# Left uncorrected, each passes noise a fifth of the time or more.
ADAPTIVE = [
    *("greedy_signals", "stacked_filters", "hill_climb", "cross_entropy", "many_climbs"),
    *("average_top", "majority_vote", "one_at_a_time", "surrogate", "lasso_path"),
]


@pytest.mark.parametrize("names", [FIXED, ADAPTIVE], ids=["fixed", "adaptive"])
def test_noise_rarely_beats_luck_and_the_interval_covers_it(names):
    found = {name: outcomes(name, 0.0, 40) for name in names}
    assert [name for name in names if found[name].verdict.mean() > most_errors(40)] == []
    assert np.mean([each.verdict for each in found.values()]) <= most_errors(40 * len(names))
    assert 1 - np.mean([each.covered for each in found.values()]) <= most_errors(40 * len(names))


def test_skill_is_found_twice_as_often_as_by_the_deflated_sharpe_and_the_interval_covers_it():
    found = [outcomes(name, SKILL, 40) for name in ("independent", "costly", "crossover_grid")]
    power = np.mean([each.verdict for each in found])
    assert power >= max(0.42, 2 * np.mean([each.deflated for each in found]))
    assert 1 - np.mean([each.covered for each in found]) <= most_errors(120)


def test_skill_is_found_after_an_adaptive_search():
    assert outcomes("stacked_filters", SKILL, 40).verdict.mean() >= 0.45


@pytest.mark.parametrize(
    "name",
    [
        "short_equity_curve",
        "short_running_totals",
        "short_smoothed",
        "few_safe_bets",
        "option_sellers",
        "nearly_constant",
        "short_lived",
        "equity_summaries",
        "named_summaries",
        "best_of_a_climb",
        "split_search",
        "wide_blend",
        "tiny_probes",
    ],
)
def test_traps_rarely_beat_luck(name):
    assert trap_outcomes(name, 20)["beats_luck"] / 20 <= most_errors(20)


@pytest.mark.parametrize("order", ["shuffled", "reversed", "best first"])
def test_a_greedy_search_whose_order_is_lost_rarely_beats_luck(order):
    rng, passed = np.random.default_rng(0), []
    for _ in range(40):
        returns = habits.greedy_signals(rng, 0).real
        ran = np.arange(returns.shape[1])
        places = {"shuffled": rng.random(len(ran)), "reversed": -ran, "best first": -sharpe(returns)}
        passed.append(skill_test(returns[:, np.argsort(places[order])]).p_value <= 0.05)
    assert np.mean(passed) <= most_errors(40)


def test_a_budget_makes_watching_safe():
    free, planned = (watching_rate("independent", 40, planned=each) for each in (False, True))
    assert planned <= most_errors(40)
    assert free > planned


def test_a_missed_goal_is_named():
    row = Row(1000, 1000, Rates(0.08, 0.3), Rates(0.0, 0.2), ceiling=0.5, covered=0.96)
    assert [goal.measured for goal in goals.check({"independent": row}) if not goal.met] == [
        "mean 8.0%; highest: `independent` 8.0%",
        "60.0%",
        "lowest: `independent` 60%",
        "1.5×",
    ]


def test_the_command_prints_the_chosen_rows_and_the_goals(monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", ["verdict", "few_trials", "few_bets", "--histories", "10"])
    with pytest.raises(SystemExit):
        main()
    rows = [line.split("|")[1].strip() for line in capsys.readouterr().out.splitlines() if "|" in line]
    assert {"`few_trials`", "`few_bets`", "False alarms at most 5% on each"} < set(rows)
