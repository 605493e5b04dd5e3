"""A seeded part of the table of `python -m benchmarks.verdict`."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.verdict import goals, habits
from benchmarks.verdict.__main__ import main
from benchmarks.verdict.goals import most_errors
from benchmarks.verdict.ledgers import History
from benchmarks.verdict.markets import sharpe
from benchmarks.verdict.measure import SKILL, Rates, Row, measure, outcomes, trap_outcomes, watching_rate
from trial_ledger.analysis import skill_test
from trial_ledger.reporting.verdict import judge

FIXED = ["autocorrelated", "skewed", "crossover_grid", "monthly"]
# Left uncorrected, each passes noise a fifth of the time or more.
ADAPTIVE = [
    *("greedy_signals", "stacked_filters", "hill_climb", "cross_entropy", "many_climbs"),
    *("average_top", "majority_vote", "one_at_a_time", "surrogate", "lasso_path", "cluster_champions"),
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
        "numbered_greedy",
        "numbered_filters",
        "best_of_a_climb",
        "split_search",
        "wide_blend",
        "tiny_probes",
        "climb_past_losers",
        "many_studies",
        "summaries_first",
        "declared_first",
        "portfolio_of_summaries",
    ],
)
def test_traps_rarely_beat_luck(name):
    assert trap_outcomes(name, 20)["beats_luck"] / 20 <= most_errors(20)


def test_a_climb_that_logs_each_step_in_several_forms_rarely_beats_luck():
    names = "climb_on_three_markets", "climb_both_ways"
    assert np.mean([outcomes(name, 0.0, 30).verdict for name in names]) <= most_errors(60)


def test_noise_on_awkward_returns_rarely_beats_luck():
    names = "climb_on_stale_prices", "timing_with_monthly_crashes"
    assert np.mean([outcomes(name, 0.0, 60).verdict for name in names]) <= most_errors(120)


@pytest.mark.parametrize(
    ("name", "power"), [("grid_with_crashes", 0.35), ("weights_on_bouncing_prices", 0.25)]
)
def test_skill_is_found_on_awkward_returns(name, power):
    assert outcomes(name, SKILL, 40).verdict.mean() >= power


def test_a_climb_whose_losers_left_no_result_rarely_beats_luck():
    passed = sum(trap_outcomes(name, 60)["beats_luck"] for name in ("thinned_greedy", "thinned_filters"))
    assert passed / 120 <= most_errors(120)


@pytest.mark.parametrize("order", ["shuffled", "reversed", "best first"])
def test_a_greedy_search_whose_order_is_lost_rarely_beats_luck(order):
    rng, passed = np.random.default_rng(0), []
    for _ in range(40):
        returns = habits.greedy_signals(rng, 0).real
        ran = np.arange(returns.shape[1])
        places = {"shuffled": rng.random(len(ran)), "reversed": -ran, "best first": -sharpe(returns)}
        passed.append(skill_test(returns[:, np.argsort(places[order])]).p_value <= 0.05)
    assert np.mean(passed) <= most_errors(40)


def ideas_and_blends(rng, count, sizes):
    ideas = rng.standard_normal((1260, count)) / 100
    return np.column_stack([ideas, *(ideas[:, np.argsort(ideas.sum(0))[-size:]].mean(1) for size in sizes)])


def growing_blends(rng):
    return skill_test(ideas_and_blends(rng, 1000, [2, 5, 10, 20, 50, 100])).p_value


def copied_blend(rng):
    return skill_test(np.repeat(ideas_and_blends(rng, 100, [20]), 4, axis=1)).p_value


def blend_behind_a_real_edge(rng):
    returns = np.c_[rng.normal(0.0025, 0.01, 1260), ideas_and_blends(rng, 60, [20])]
    return judge(replace(History(returns).contest(), subject=61)).verdict.p_value


def brief_trials_beside_a_long_one(rng):
    returns = np.full((40_000, 100), np.nan, np.float32)
    returns[:, 0], returns[-26:, 1:] = rng.normal(0, 0.01, 40_000), rng.normal(0, 0.01, (26, 99))
    return skill_test(returns).p_value


@pytest.mark.parametrize(
    "p_value", [growing_blends, copied_blend, blend_behind_a_real_edge, brief_trials_beside_a_long_one]
)
def test_noise_in_awkward_company_rarely_beats_luck(p_value):
    rng = np.random.default_rng(0)
    assert np.mean([p_value(rng) <= 0.05 for _ in range(20)]) <= most_errors(20)


def test_a_strong_edge_passes_though_its_near_copies_foretell_each_other():
    rng = np.random.default_rng(0)
    copies = rng.normal(0.003, 0.01, (1260, 1)) + rng.normal(0, 0.003, (1260, 20))
    assert skill_test(np.c_[ideas_and_blends(rng, 1000, []), copies]).p_value < 0.001


def test_a_universe_that_grows_in_a_fixed_order_is_no_climb():
    assert outcomes("growing_universe", 2 * SKILL, 30).verdict.all()
    assert outcomes("growing_universe", 0.0, 60).verdict.mean() <= most_errors(60)


def test_a_budget_makes_watching_safe():
    free, planned = (watching_rate("independent", 40, planned=each) for each in (False, True))
    assert planned <= most_errors(40)
    assert free > planned


def test_a_row_near_the_goal_for_power_gets_more_histories():
    clear, close = measure("shared_edge", 80, rounds=4), measure("grid_then_filters", 10, rounds=4)
    assert (clear.histories, clear.skilled) == (80, 40)
    assert close.histories == 2 * close.skilled > 10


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
