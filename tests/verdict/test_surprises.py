"""The signs of an edge: fair under any search, and of no help to a trial that they may not speak of."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.verdict import habits
from benchmarks.verdict.ledgers import History
from trial_ledger.analysis import skill_test
from trial_ledger.analysis.skill.columns import Columns
from trial_ledger.analysis.skill.gauge import MOST_CREDIT
from trial_ledger.analysis.skill.surprises import signs
from trial_ledger.analysis.skill.survey import Survey
from trial_ledger.reporting.hearing import hear
from trial_ledger.reporting.verdict import judge

BETS = "spread_edge_novel", "smooth_edge_0.12", "smooth_edge_hopeful_0.6", "shared_edge_0.6"


def scores_and_correlations(returns):
    columns = Columns(returns.real)
    unit = columns.unit(np.arange(returns.shape[1]))
    return columns.score, unit @ unit.T


def winnings(search, skill):
    rng = np.random.default_rng(0)
    found = [signs(*scores_and_correlations(search(rng, skill))) for _ in range(150)]
    return np.array([[each[name] for name in BETS] for each in found])


def test_a_surprise_is_what_a_regression_on_the_earlier_trials_leaves():
    rng = np.random.default_rng(1)
    scores, gram = scores_and_correlations(rng.standard_normal((200, 12)) + rng.standard_normal((200, 1)))
    squares = []
    for trial in range(12):
        weights = np.linalg.solve(gram[:trial, :trial], gram[:trial, trial])
        squares.append((scores[trial] - weights @ scores[:trial]) ** 2 / (1 - weights @ gram[:trial, trial]))
    expected = (sum(squares) - 12) / np.sqrt(2 * 12)
    assert signs(scores, gram)["spread_edge"] == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("search", [habits.greedy_signals, habits.stacked_filters, habits.hill_climb])
def test_no_search_wins_the_bets_without_an_edge(search):
    luck = winnings(search, 0)
    assert np.abs(luck.mean(0)).max() < 0.3
    assert np.abs(luck.std(0) - 1).max() < 0.25
    assert winnings(search, 1.25).mean(0).max() > 0.5


@pytest.fixture(scope="module")
def credited():
    """A climb whose surprises show its edge."""
    climbs = (habits.stacked_filters(np.random.default_rng(seed), 1.25) for seed in range(10))
    return next(each for each in climbs if skill_test(each.real).odds.credit > 0.3)


def test_signs_lower_the_bar_but_not_what_comes_off_the_sharpe(credited):
    contest = History(credited).contest()
    hearing, winner = hear(contest, contest.subject), judge(contest).winner
    assert hearing.odds.credit <= MOST_CREDIT + 1e-6
    taken = hearing.t - winner.estimate / hearing.scale
    assert taken - hearing.odds.quantile(0.5) == pytest.approx(hearing.odds.credit, abs=0.05)


def test_signs_count_for_nothing_if_reruns_at_a_higher_cost_may_have_caused_them(credited):
    reruns = credited.real[:, ::2]
    reruns = reruns - 1e-3 * (np.random.default_rng(0).random(reruns.shape) < 0.1)
    assert skill_test(np.c_[credited.real, reruns]).odds.credit <= 0


def test_signs_count_for_nothing_if_many_trials_are_missing(credited):
    assert skill_test(credited.real, unseen=20).odds.credit == 0


def test_signs_count_for_nothing_if_a_better_trial_may_have_caused_them(credited):
    contest = History(credited).contest()
    runner_up = int(np.argsort(contest.sharpe)[-2])
    assert hear(replace(contest, subject=runner_up), runner_up).odds.credit <= 0


def test_signs_in_trials_that_are_unrelated_to_the_best_count_for_nothing(credited):
    luck = habits.greedy_signals(np.random.default_rng(0), 0, count=100).real
    test = skill_test(
        np.c_[np.tile(credited.real, 6) + 1e-3 * np.random.default_rng(1).normal(size=(1260, 366)), luck]
    )
    assert test.subject >= 366
    assert test.odds.credit <= 0


@pytest.mark.parametrize("sides", [[1] * 60, [1] * 340, [1, -1] * 60], ids=["short", "long", "mirrored"])
def test_an_edge_in_unrelated_trials_does_not_lower_the_bar_of_a_climb(sides):
    rng, lowered = np.random.default_rng(0), []
    while len(lowered) < 12:
        grid = rng.normal(0, 0.009, (1260, 1)) + rng.normal(0, 0.004, (1260, len(sides)))
        climb = habits.greedy_signals(rng, 0).real
        both = skill_test(np.c_[(grid - grid.mean() + 6e-4) * sides, climb])
        if both.subject >= len(sides):
            lowered.append(skill_test(climb).odds.quantile(0.95) - both.odds.quantile(0.95))
    assert np.mean(lowered) < 0.2


def test_brief_trials_are_not_related_by_chance_beside_a_long_one():
    returns = np.random.default_rng(0).normal(0, 0.01, (1260, 100))
    returns[:1000, 1:] = np.nan
    returns[:, 1] += 0.005
    assert Survey(Columns(returns), np.arange(100), 1).circle.tolist() == [1]
