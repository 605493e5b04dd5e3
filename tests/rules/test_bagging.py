import numpy as np
import pytest

from tests.rules.research import DAILY, DAYS, chain_of, correlated, family_of, rates, rule
from trial_ledger.analysis.rules import bagging as maths
from trial_ledger.reporting.rules.bagging import bagging

SHAPES = {
    "normal": lambda generator: generator.normal(size=DAYS),
    "fat tails": lambda generator: generator.standard_t(3, DAYS) / np.sqrt(3),
    "skewed": lambda generator: (generator.lognormal(0, 0.5, DAYS) - 1.133) / 0.604,
    "seldom trades": lambda generator: generator.normal(size=DAYS) * (generator.random(DAYS) < 0.1) / 0.316,
}


@pytest.mark.parametrize(
    ("rho", "skilled", "sharpe", "status", "least", "most"),
    [
        (0, 0, 0, "broken", 0.8, 1),
        (0.8, 0, 0, "met", 0, 0.06),
        (0, 1, 2, "met", 0.85, 1),
        (0.8, 50, 1.25, "broken", 0, 0.06),
    ],
)
def test_rates_on_fifty_trials(rho, skilled, sharpe, status, least, most):
    def outcome(generator):
        returns = correlated(generator, (DAYS, 50), rho)
        returns[:, :skilled] += sharpe * DAILY
        return bagging(family_of(chain_of(returns))).status

    assert least <= rates(outcome, 100)[status] <= most


def test_the_bag_matches_plain_loops(monkeypatch):
    monkeypatch.setattr(maths, "_TRIALS_AT_ONCE", 3)
    matrix = np.random.default_rng(1).normal(0.05, 1, (96, 7)) * np.arange(1, 8)
    matrix[:30, 2] = np.nan
    votes = [[] for _ in matrix]
    winners = []
    for counts in maths._draws(32).astype(int):
        rows = np.repeat(np.arange(96), np.repeat(counts, 3))
        winners.append(np.argmax(np.nanmean(matrix[rows], axis=0) / np.nanstd(matrix[rows], axis=0)))
        own = matrix[:, winners[-1]]
        for row in set(np.flatnonzero(~np.isnan(own))) - set(rows):
            votes[row].append(own[row] / np.sqrt(np.nanmean(own**2)))
    found = maths.bag(np.asfortranarray(matrix), np.arange(7), (~np.isnan(matrix)).sum(axis=0) / 12)
    assert found.winners.tolist() == winners
    np.testing.assert_allclose(found.returns, [np.mean(each) for each in votes])


@pytest.mark.parametrize("shape", SHAPES)
def test_an_ordinary_edge_does_not_rest_on_a_few_days(shape):
    def outcome(generator):
        returns = SHAPES[shape](generator)
        returns += 1.25 * DAILY * (returns != 0) / (returns != 0).mean()
        return bool(returns.sum() > 0) and maths.concentration(returns).rests_on_them

    assert rates(outcome, 1000)[True] <= 0.02


@pytest.mark.parametrize(("days", "size"), [(1, 60), (5, 15), (10, 10)])
def test_a_few_windfalls_are_flagged(days, size):
    def outcome(generator):
        returns = generator.normal(size=DAYS)
        returns[:days] += size
        return maths.concentration(returns).rests_on_them if returns.sum() > 0 else None

    found = rates(outcome, 1000)
    assert found[True] / (1 - found[None]) >= 0.97


@pytest.mark.parametrize("trials", [1, 20])
def test_the_report_says_that_a_winner_rests_on_a_few_days(trials):
    returns = np.random.default_rng(2).normal(size=(DAYS, trials))
    returns[::250, 0] += 30
    found = rule(chain_of(returns), 2)
    assert (found.status, found.details.rests_on_few_periods) == ("broken", True)
    assert f"{found.details.best_periods} of its 1,260 periods" in found.evidence


def test_a_monthly_winner_among_daily_trials_keeps_its_units():
    generator = np.random.default_rng(3)
    chain = chain_of(generator.normal(-0.3, 1, (DAYS, 3)))
    chain.trial(generator.normal(0.02, 0.02, 60), periods_per_year=12)
    found = rule(chain, 2).details
    assert found.bagged.sharpe == pytest.approx(found.winner_sharpe, rel=0.1)
