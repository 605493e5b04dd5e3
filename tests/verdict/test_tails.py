"""What crashes and skew do to a t statistic, against simulations with a known truth."""

import numpy as np
import pytest
from scipy import stats

from trial_ledger.analysis.skill.peers import Peers
from trial_ledger.analysis.skill.tails import Crashes, measure_tails

DAYS = 1_000


def tails_of(returns):
    return measure_tails(Peers(returns, np.full(len(returns), float(DAYS))))


@pytest.mark.parametrize(("expected", "premium"), [(1, 5), (4, 3), (10, 4)])
def test_the_odds_of_a_t_statistic_match_a_simulation(expected, premium):
    rng, shape = np.random.default_rng(0), (6_000, DAYS)
    crashed = rng.random(shape, np.float32) < expected / DAYS
    returns = rng.standard_normal(shape, np.float32) + premium / DAYS**0.5 * (1 - crashed * DAYS / expected)
    t = returns.mean(1) / returns.std(1, ddof=1) * DAYS**0.5
    levels = np.array([0.5, 0.9, 0.99])
    found = Crashes(expected, premium, 0).normal_t(np.quantile(t, levels))
    assert found == pytest.approx(stats.norm.ppf(levels), abs=0.12)


def test_a_trial_owes_crashes_only_for_its_time_in_the_market():
    rng = np.random.default_rng(0)
    market = rng.standard_normal(DAYS)
    market[50::100] = -12
    held = rng.random((40, DAYS)) < 0.8
    held[0] = (rng.random(DAYS) < 0.25) & (market > -12)
    skew, crashes = tails_of(held * market)
    # A quarter of ten crashes, and a margin for a history that held too few.
    assert 2.4 < crashes.expected < 3.3
    assert crashes.premium == pytest.approx(crashes.expected * 12 / 250**0.5, rel=0.15)
    assert abs(skew) < 0.02


def test_bad_periods_count_though_most_trials_have_dropped_them():
    market = 4 - np.random.default_rng(0).gamma(4, size=DAYS)
    trials = np.array([*[market * (market > -4)] * 30, market])
    assert (
        tails_of(trials)[0] < 0.6 * stats.skew(trials[0]) / DAYS**0.5 + 0.4 * stats.skew(market) / DAYS**0.5
    )


def test_tails_that_are_heavy_on_both_sides_hold_no_crashes():
    assert tails_of(np.random.default_rng(0).standard_t(2.5, (40, DAYS)))[1] is None
