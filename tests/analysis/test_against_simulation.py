"""Each formula against a slow reference, or a simulation in which the truth is known."""

import math
import statistics

import numpy as np
import pytest
from scipy import optimize, stats

from trial_ledger import analysis
from trial_ledger.analysis.haircuts import log_p_values
from trial_ledger.analysis.roots import solve
from trial_ledger.analysis.winner import Lead
from trial_ledger.errors import InvalidInput


@pytest.fixture
def rng():
    return np.random.default_rng(5)


def sharpes(returns):
    return returns.mean(axis=0) / returns.std(axis=0, ddof=1)


def assert_rate(hits, expected):
    assert np.mean(hits) == pytest.approx(
        expected, abs=3.5 * math.sqrt(expected * (1 - expected) / len(hits))
    )


def test_solve_finds_roots_far_from_the_start_and_stops_at_bounds():
    assert solve(math.atan, 1.5707, start=-3) == pytest.approx(math.tan(1.5707), rel=1e-9)
    assert solve(lambda x: float(x > 7), 0.5, start=0) == pytest.approx(7)
    assert solve(math.exp, 0.5, start=3, lowest=0) == 0
    with pytest.raises(InvalidInput):
        solve(math.atan, 2, start=0)


@pytest.mark.parametrize("unit", [1e-200, 0.01, 1e6, 1e200])
def test_sharpe_ratio_matches_the_standard_library_in_any_unit(rng, unit):
    returns = rng.standard_t(5, 50)
    found = analysis.sharpe_ratio(returns * unit, 12)
    assert found.sharpe == pytest.approx(statistics.mean(returns) / statistics.stdev(returns) * 12**0.5)
    assert (found.skew, found.kurtosis) == pytest.approx((stats.skew(returns), stats.kurtosis(returns) + 3))


def test_standard_error_is_the_spread_of_estimates_from_skewed_returns(rng):
    estimates = sharpes(1.5 - rng.exponential(size=(500, 3000)))
    expected = analysis.sharpe_standard_error(0.5, 500, 1, skew=-2, kurtosis=9)
    assert estimates.std() == pytest.approx(expected, rel=0.05)


def test_lo_adjustment_gives_the_sharpe_of_yearly_sums(rng):
    shocks = rng.normal(0.1, 1, 240_001)
    monthly = shocks[1:] + 0.6 * shocks[:-1]
    yearly = sharpes(monthly.reshape(-1, 12).sum(axis=1))
    assert analysis.lo_adjusted_sharpe_from_returns(monthly, 12, 11) == pytest.approx(yearly, rel=0.03)


def test_sharpe_interval_covers_on_short_samples(rng):
    intervals = [
        analysis.sharpe_confidence_interval(s, 8, 1, 0.9) for s in sharpes(rng.normal(0.7, 1, (8, 800)))
    ]
    assert_rate([each.lower < 0.7 < each.upper for each in intervals], 0.9)


@pytest.mark.parametrize("n", [30, 1260, 10**6, 10**12])
@pytest.mark.parametrize("t", [-2900, -40, 0.001, 8, 40, 300, 2900])
def test_intervals_hold_up_far_from_the_usual(n, t):
    error = math.sqrt(1 + t * t / (2 * n))
    found = analysis.sharpe_confidence_interval(t, n, n)
    assert (found.lower, found.upper) == pytest.approx((t - 1.96 * error, t + 1.96 * error), abs=0.1 * error)
    if t >= 8:
        optimum = analysis.optimal_sharpe_inference(t, n, 1, n)
        assert (optimum.lower, optimum.upper) == pytest.approx((found.lower, found.upper), abs=0.01 * error)
        assert optimum.mle == pytest.approx(t, abs=0.2 * error)


def test_expected_maximum_is_the_mean_of_simulated_maxima(rng):
    maxima = rng.standard_normal((20_000, 45)).max(axis=1)
    assert analysis.expected_max_sharpe(45, 1, "exact") == pytest.approx(maxima.mean(), abs=0.01)
    years = analysis.min_backtest_length(45, 0.5)
    assert maxima.mean() / math.sqrt(years) == pytest.approx(0.5, rel=0.02)


def test_max_trials_inverts_the_minimum_length():
    for trials in [2, 3, 45, 46, 1000, 10**6, 10**9]:
        years = analysis.min_backtest_length(trials, 1.5)
        assert analysis.max_trials(years, 1.5) == trials
        assert analysis.max_trials(years * (1 - 1e-13), 1.5) == trials - 1


def test_psr_is_uniform_at_the_true_sharpe_and_reaches_its_level_at_the_track_record(rng):
    estimates = sharpes(rng.normal(0.1, 1, (400, 2000)))
    assert_rate([analysis.probabilistic_sharpe(s, 0.1, 400, 1) > 0.9 for s in estimates], 0.1)
    periods = analysis.min_track_record(1.2, 0.3, 52, -1, 7, 0.9).periods
    assert analysis.probabilistic_sharpe(1.2, 0.3, periods, 52, -1, 7) == pytest.approx(0.9)


def test_deflated_sharpe_of_noise_centres_on_a_half(rng):
    found = [analysis.deflated_sharpe_from_returns(rng.normal(size=(100, 60)), 12).dsr for _ in range(200)]
    assert np.mean(found) == pytest.approx(0.49, abs=0.04)


def test_adjusted_p_values_match_scipy_and_a_loop(rng):
    p = rng.random(40) ** 6
    np.testing.assert_allclose(
        analysis.adjust_p_values(p, "bhy"), stats.false_discovery_control(p, method="by")
    )
    holm = [min(1, max(other * (p >= other).sum() for other in p[p <= own])) for own in p]
    np.testing.assert_allclose(analysis.adjust_p_values(p, "holm"), holm)


def test_haircut_survives_a_p_value_that_underflows():
    assert log_p_values(50, 10**12) == pytest.approx(math.log(2) + stats.norm.logsf(50), abs=1e-3)
    found = analysis.haircut_sharpe([50], 1e6, 10**12, 10**12)
    assert found.haircut_sharpe == pytest.approx(math.sqrt(50**2 - 2 * math.log(1e6)), abs=1e-3)


def test_holm_counts_a_large_loser_as_the_stronger_result():
    holm, bonferroni = (analysis.haircut_sharpe([1.2, -3], 2, 1260, 252, m) for m in ("holm", "bonferroni"))
    assert holm.adjusted_p_value == pytest.approx(holm.p_value)
    assert bonferroni.adjusted_p_value == pytest.approx(2 * holm.p_value)


def test_optimal_sharpe_is_the_best_that_an_optimiser_finds(rng):
    returns = rng.normal(0.1, 1, (80, 3)) @ rng.normal(size=(3, 3))
    best = optimize.minimize(lambda weights: -sharpes(returns @ weights), np.ones(3))
    assert analysis.optimal_sharpe(returns * [1e-9, 1, 1e9], 1) == pytest.approx(-best.fun, rel=1e-5)


def test_optimal_sharpe_inference_covers_and_is_unbiased(rng):
    truth = math.sqrt(5 * 0.2**2)
    optima = [analysis.optimal_sharpe(rng.normal(0.2, 1, (120, 5)), 1) for _ in range(500)]
    found = [analysis.optimal_sharpe_inference(optimum, 120, 5, 1, 0.9) for optimum in optima]
    assert_rate([each.lower < truth < each.upper for each in found], 0.9)
    assert np.mean([each.unbiased_squared for each in found]) == pytest.approx(truth**2, abs=0.015)


def test_likeliest_optimum_maximises_the_density_for_fractional_k():
    found = analysis.optimal_sharpe_inference(0.3, 200, 3.4, 1)
    best = optimize.minimize_scalar(
        lambda z: -stats.ncf.pdf(found.f_statistic, 3.4, 196.6, 200 * z * z), bounds=(0, 0.6)
    )
    assert found.mle == pytest.approx(best.x, abs=1e-4)


@pytest.mark.parametrize("test", ["all", "features"])
def test_hotelling_lawley_holds_its_level(rng, test):
    draws = [
        analysis.hotelling_lawley(rng.normal(size=(25, 3)), rng.normal(size=(25, 2)), test)
        for _ in range(800)
    ]
    assert_rate([each.p_value < 0.1 for each in draws], 0.1)


def test_sharpe_covariance_is_that_of_simulated_estimates(rng):
    correlation = np.array([[1, 0.7], [0.7, 1]])
    estimates = sharpes(rng.multivariate_normal([0.8, 0.5], correlation, (100, 5000)))
    expected = analysis.sharpe_covariance([0.8, 0.5], correlation, 100, 1)
    np.testing.assert_allclose(np.cov(estimates.T), expected, rtol=0.08)


@pytest.mark.parametrize("interval", ["winner_conditional", "winner_hybrid"])
def test_winner_intervals_cover_the_winners_truth(rng, interval):
    truth, covariance = np.linspace(0, 1, 20), 0.6 * np.eye(20) + 0.4
    draws = rng.multivariate_normal(truth, covariance, 600)
    found = [getattr(analysis, interval)(draw, covariance, 0.9) for draw in draws]
    assert_rate([each.lower < truth[each.winner] < each.upper for each in found], 0.9)


def test_a_very_near_tie_gives_the_exponential_limit():
    lower, _, _ = Lead(1.0, 1.0, below=1e-9).conditional(0.95)
    assert lower == pytest.approx(math.log(0.025) / 1e-9, rel=1e-6)


def test_critical_value_is_the_quantile_of_simulated_maxima(rng):
    draws = 0.9**0.5 * rng.normal(size=(20_000, 1)) + 0.1**0.5 * rng.normal(size=(20_000, 30))
    assert_rate(np.abs(draws).max(axis=1) > analysis.simultaneous_critical_value(30, 0.9, 0.05), 0.05)
