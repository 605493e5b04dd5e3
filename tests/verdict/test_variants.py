"""Variants of one idea among many others."""

import numpy as np
import pytest

from benchmarks.verdict import crossed, habits
from benchmarks.verdict.measure import SKILL, outcomes
from trial_ledger import analyze
from trial_ledger.analysis import skill_test
from trial_ledger.analysis.skill.columns import Columns
from trial_ledger.analysis.skill.variants import variants_of_best


def ideas(count, seed=0):
    return np.random.default_rng(seed).normal(0, 0.01, (1260, count))


def found_in(returns):
    return variants_of_best(Columns(returns), np.arange(returns.shape[1]))


@pytest.mark.parametrize("market", [0, 0.5])
@pytest.mark.parametrize("place", [0, 10, 97])
def test_a_real_edge_passes_wherever_its_variants_are_in_the_list(place, market):
    returns, idea = ideas(100) + market * ideas(1, 1), ideas(1, 2)
    returns[:, place : place + 3] = returns[:, place : place + 3] / 3 + idea - idea.mean() + 0.0014
    family = analyze(returns, periods_per_year=252)
    assert found_in(returns).tolist() == [place, place + 1, place + 2]
    assert family.verdict.outcome == "beats_luck"
    assert family.verdict.luck_sharpe < 1.7


@pytest.mark.parametrize("size", [2, 5, 30, 100])
def test_a_blend_of_winners_is_no_variant(size):
    returns = ideas(300)
    assert found_in(np.c_[returns, returns[:, np.argsort(-returns.sum(0))[:size]].mean(1)]) is None


@pytest.mark.parametrize("assets", [10, 30, 150])
def test_a_portfolio_of_each_assets_best_rule_is_no_variant(assets):
    grids = (1.5 * ideas(assets, 1)[..., None] + ideas(3 * assets).reshape(-1, assets, 3)) / 2
    portfolio = grids[:, np.arange(assets), grids.sum(0).argmax(1)].mean(1)
    assert found_in(np.c_[grids.reshape(len(grids), -1), portfolio + 2e-4]) is None


def test_a_loser_sold_short_is_no_variant():
    returns = ideas(50)
    returns[:, 0] -= 0.001
    assert found_in(np.c_[returns, -returns[:, 0]]) is None


def test_a_climb_from_the_winner_of_a_screen_is_charged_in_full():
    rng = np.random.default_rng(0)
    gains = [skill_test(crossed.screen_then_climb(rng, 2).real).odds.gain for _ in range(8)]
    assert np.median(gains) > 1.3


def test_a_climb_from_a_fresh_idea_is_not_charged_for_the_list_before_it():
    assert outcomes("many_climbs", SKILL, 30).verdict.mean() >= 0.45


def test_a_climb_is_no_set_of_variants():
    assert found_in(habits.greedy_signals(np.random.default_rng(0), 0).real) is None
