"""The Sharpe to expect, when trials have no returns or have not run."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.verdict.goals import most_errors
from benchmarks.verdict.ledgers import History
from trial_ledger.reporting.verdict import judge

TRUTH = 1.0


def alike(rng, trials):
    noise = 0.9**0.5 * rng.standard_normal((500, 1)) + 0.1**0.5 * rng.standard_normal((500, trials))
    return 0.01 * (noise + TRUTH / 252**0.5)


def summaries(rng):
    return History(alike(rng, 200), has_returns=np.zeros(200, bool), search="fixed").contest()


def planned(rng):
    return History(alike(rng, 5)).contest(budget=1_000)


def best_and_a_few(rng):
    returns = alike(rng, 220) + 0.001
    return History(returns[:, [returns.mean(0).argmax(), *range(19)]], search="fixed", declared=200).contest()


@pytest.mark.parametrize(
    ("contest", "truth", "bias"),
    [(summaries, TRUTH, 0.3), (planned, TRUTH, 0.3), (best_and_a_few, TRUTH + 0.1 * 252**0.5, 0.8)],
)
def test_the_interval_covers_trials_that_are_alike(contest, truth, bias):
    rng = np.random.default_rng(0)
    winners = [judge(contest(rng)).winner for _ in range(80)]
    assert np.mean([not each.low <= truth <= each.high for each in winners]) <= most_errors(80)
    assert abs(np.median([each.estimate for each in winners]) - truth) < bias


def test_an_unspent_budget_lowers_only_the_lower_end():
    contest = planned(np.random.default_rng(0))
    with_plan, without = judge(contest).winner, judge(replace(contest, budget=None)).winner
    assert (with_plan.estimate, with_plan.high) == (without.estimate, without.high)
    assert with_plan.low < without.low


def test_a_clear_loser_is_called_one():
    verdict = judge(History(alike(np.random.default_rng(0), 3) - 0.004).contest()).verdict
    assert (verdict.outcome, "clearly loses" in verdict.summary) == ("within_luck", True)
