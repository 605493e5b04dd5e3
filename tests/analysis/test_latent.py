import numpy as np
import pytest
from scipy import signal

from trial_ledger import analysis
from trial_ledger.analysis.latent import latent_optimum, latent_streams


@pytest.fixture
def rng():
    return np.random.default_rng(5)


def optimum(returns):
    return latent_optimum(latent_streams(returns), 252)


def autoregressive(rng, periods, coefficients):
    """A column of unit variance for each coefficient."""
    columns = [
        signal.lfilter([(1 - each**2) ** 0.5], [1, -each], rng.normal(size=periods + 30))[30:]
        for each in coefficients
    ]
    return np.column_stack(columns)


def test_independent_mixtures_give_their_streams_and_hotellings_values(rng):
    streams = rng.normal(0.1, 1, (600, 4))
    trials = streams @ rng.normal(size=(4, 80))
    sharpe, found = analysis.optimal_sharpe(streams, 252), optimum(trials)
    textbook = analysis.optimal_sharpe_inference(sharpe, 600, 4, 252)
    assert latent_streams(trials).shape == (600, 4)
    assert list(vars(found).values()) == pytest.approx(
        [sharpe, textbook.p_value, textbook.lower, textbook.upper, textbook.sric, 1]
    )


def test_related_noise_passes_at_the_stated_rate_and_is_seldom_corrected(rng):
    found = [optimum(rng.normal(size=(300, 25)).cumsum(axis=1)) for _ in range(400)]
    assert np.mean([each.p_value < 0.1 for each in found]) == pytest.approx(0.1, abs=0.045)
    assert np.mean([each.inflation == 1 for each in found]) > 0.96


@pytest.mark.parametrize(
    "coefficients",
    [[0.1] * 20, [0.3] * 20, [0.7] * 2 + [0] * 18, [0.5, -0.5] * 10, [0.3]],
    ids=["slight", "strong", "in a few", "of both signs", "in a lone trial"],
)
def test_autocorrelated_noise_passes_at_the_stated_rate(rng, coefficients):
    found = [optimum(autoregressive(rng, 756, coefficients)) for _ in range(300)]
    assert 0.015 < np.mean([each.p_value < 0.05 for each in found]) < 0.085
    inflation = np.mean([(1 + each) / (1 - each) for each in coefficients])
    assert np.mean([each.inflation for each in found]) == pytest.approx(inflation, rel=0.1)
    if len(coefficients) > 1:
        assert np.mean([each.sric for each in found]) == pytest.approx(0, abs=0.3)


def test_with_autocorrelation_the_interval_covers_and_sric_is_what_the_portfolio_earns(rng):
    means, covered, errors = np.full(10, 3 / (10 * 252) ** 0.5), [], []
    for _ in range(300):
        returns = autoregressive(rng, 1260, [0.3] * 10) + means
        found, weights = optimum(returns), np.linalg.solve(np.cov(returns.T), returns.mean(axis=0))
        covered.append(found.low <= 3 <= found.high)
        errors.append(found.sric - weights @ means / np.linalg.norm(weights) * 252**0.5)
    assert np.mean(covered) == pytest.approx(0.95, abs=0.035)
    assert np.mean(errors) == pytest.approx(0, abs=0.15)
