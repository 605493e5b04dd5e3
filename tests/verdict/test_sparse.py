"""Trials that hardly trade, or that are flat for long stretches."""

import json

import numpy as np
import pytest
from scipy import signal

from benchmarks.verdict.goals import most_errors
from trial_ledger import analyze
from trial_ledger.analysis import skill_test
from trial_ledger.analysis.skill.peers import Peers
from trial_ledger.analysis.skill.tails import measure_tails

DAYS = 1_260
DAY = np.arange(DAYS)
IN_THE_MARKET = {"late": DAY >= 630, "retired": DAY < 630, "spells": DAY // 210 % 2 == 0}


def with_an_edge(rng, held, t=6.0):
    """Twenty trials, of which the first has exactly that t statistic."""
    returns = rng.standard_normal((DAYS, 20))
    returns[:, 0] += t / held.sum() ** 0.5 - returns[held, 0].mean()
    return 0.01 * returns * held[:, None]


def test_one_losing_trade_has_a_verdict_and_no_interval():
    returns = np.zeros((36, 1))
    returns[5] = -0.01
    report = analyze(returns, 252)
    assert (report.verdict.outcome, report.winner) == ("within_luck", None)
    assert "so short a sample" in report.model_dump_json()


@pytest.mark.parametrize("periods", [20, 24, 36, 60])
@pytest.mark.parametrize("trades", [[-0.01], [0.01], [-0.01, 0.001], [-0.05, 0.005, 0.005], [-0.01, -0.01]])
def test_a_few_trades_give_a_finite_report(periods, trades):
    returns = np.zeros((periods, 1))
    returns[5 : 5 + 3 * len(trades) : 3, 0] = trades
    report = analyze(returns, 252)
    json.dumps(report.model_dump(), allow_nan=False, default=str)
    assert report.verdict.outcome != "beats_luck"


@pytest.mark.parametrize("trades", [[1e-4, -0.01], [2e-4, 3e-4, -0.015], [1e-7, -0.01]])
def test_a_loss_beside_a_few_tiny_wins_does_not_sink_an_edge(trades):
    rare = np.zeros(DAYS)
    rare[100 : 100 * (len(trades) + 1) : 100] = trades
    test = skill_test(np.c_[with_an_edge(np.random.default_rng(0), DAY >= 0), rare])
    assert test.p_value < 0.001


def test_a_usual_loss_is_no_crash_beside_two_small_wins():
    returns = np.random.default_rng(0).standard_normal((5, DAYS))
    returns[1] = 0
    returns[1, [100, 200, 300]] = 0.03, 0.04, -1.5
    assert measure_tails(Peers(returns, np.full(5, float(DAYS))))[1] is None


@pytest.mark.parametrize("fee", [0, 0.04 / 252])
@pytest.mark.parametrize("held", IN_THE_MARKET.values(), ids=IN_THE_MARKET)
def test_a_flat_stretch_is_not_dependence(held, fee):
    rng = np.random.default_rng(0)
    tests = [skill_test(with_an_edge(rng, held) - fee) for _ in range(9)]
    assert np.median([each.odds.shape.inflation for each in tests]) == pytest.approx(1, abs=0.1)
    assert max(each.p_value for each in tests) <= 0.05


def test_dependence_is_still_measured_after_a_flat_stretch():
    returns = with_an_edge(np.random.default_rng(0), DAY >= 630)
    smoothed = signal.lfilter([1], [1, -0.5], returns, axis=0)
    assert skill_test(smoothed).odds.shape.inflation == pytest.approx((1 + 0.5) / (1 - 0.5), rel=0.25)


def test_a_slow_drift_after_a_flat_stretch_is_no_edge():
    rng, passed = np.random.default_rng(0), []
    for _ in range(100):
        drift = signal.lfilter([0.04], [1, -0.98], rng.standard_normal((DAYS, 20)), axis=0)
        returns = 0.01 * (rng.standard_normal((DAYS, 20)) + drift) * IN_THE_MARKET["late"][:, None]
        passed.append(skill_test(returns).p_value <= 0.05)
    assert np.mean(passed) <= most_errors(100)
