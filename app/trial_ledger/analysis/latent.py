"""How many return streams a family's trials are mixtures of, and the best portfolio of those streams."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import fft

from trial_ledger.analysis.domains import Floats, require
from trial_ledger.analysis.optimal import f_statistic, optimal_sharpe_inference

EXPLAINED = 0.95
# Standard errors from independence at which autocorrelation is believed.
_EVIDENT = 2.5
_FEWEST_WAVES = 6


@dataclass(frozen=True)
class LatentOptimum:
    """Sharpes are annualised. `inflation` is the streams' mean long-run variance over that of one period."""

    sharpe: float
    p_value: float
    low: float
    high: float
    sric: float
    inflation: float


def latent_streams(returns: Floats) -> Floats:
    """The principal components that hold 95% of the variance of `returns`, shape (periods, trials).

    Each trial is first scaled to the same volatility. The result, shape (periods, streams), keeps the
    means, and its columns are uncorrelated with a variance of 1.
    """
    mean = returns.mean(axis=0)
    centred = returns - mean
    covariance = centred.T @ centred / max(len(returns) - 1, 1)
    spread = np.sqrt(covariance.diagonal())
    varies = spread > 1e-7 * np.abs(mean)
    require(varies.any(), "The trials' returns do not vary over their common periods. Log longer backtests.")
    scale = np.divide(1, spread, out=np.zeros_like(spread), where=varies)
    variances, components = np.linalg.eigh(covariance * np.outer(scale, scale))
    variances, components = variances[::-1], components[:, ::-1]
    dimension = int(np.searchsorted(variances.cumsum(), EXPLAINED * varies.sum() * (1 - 1e-12))) + 1
    require(
        2 * dimension <= len(returns),
        f"The trials span at least {dimension} dimensions, too many to fit a portfolio on "
        f"{len(returns)} periods. Log longer backtests.",
    )
    return np.asarray(returns @ (scale[:, None] * components[:, :dimension] / np.sqrt(variances[:dimension])))


def latent_optimum(streams: Floats, periods_per_year: float) -> LatentOptimum:
    """The Markowitz portfolio of `latent_streams`. Without autocorrelation the inference is Hotelling's.

    With it, T² is a weighted sum of chi-squares, to which a scaled one is matched (Satterthwaite).
    """
    n, k = streams.shape
    sharpe = float(np.linalg.norm(streams.mean(axis=0))) * math.sqrt(periods_per_year)
    require(
        sharpe > 0, "The trials' mean returns are all zero, so no portfolio is best. Find one that earns."
    )
    inflation, freedom, rest = _long_run_noise(streams)
    # The same F, written as that of `freedom` independent streams over one year.
    f = f_statistic(sharpe, n, k, periods_per_year) / inflation
    periods = freedom + rest
    found = optimal_sharpe_inference(math.sqrt(f * freedom * (periods - 1) / rest), periods, freedom, periods)
    variance = inflation * k / freedom * periods_per_year / n
    return LatentOptimum(
        sharpe=sharpe,
        p_value=found.p_value,
        low=found.lower * math.sqrt(variance),
        high=found.upper * math.sqrt(variance),
        sric=sharpe - (freedom - 1) * variance / sharpe,
        inflation=inflation,
    )


def _long_run_noise(streams: Floats) -> tuple[float, float, float]:
    """The inflation of T² with no skill, and the two degrees of freedom of its F.

    The mean is the slowest of the cosine waves that make up a series, so the next slowest show its noise.
    """
    n, k = streams.shape
    textbook, count = (1.0, k, n - k), max(round(math.sqrt(n)), _FEWEST_WAVES)
    if n < 2 * _FEWEST_WAVES:
        return textbook
    waves = fft.dct(streams, axis=0, norm="ortho")[1:] / math.sqrt(n - 1)
    shares = np.minimum(np.vecdot(waves, waves), 1 - 1e-9)
    if not any(_stands_out(shares, slowest, k) for slowest in (count, max(n // 8, count), n // 2)):
        return textbook
    waves, shares = waves[:count], shares[:count]
    # Each wave is weighed against the covariance of the others, as the mean is.
    inflation = float(np.mean(shares / (1 - shares))) * (n - k - 3) / k
    overlap = float(np.square((waves @ waves.T)[np.triu_indices(count, 1)]).mean())
    share = float(shares.mean())
    freedom = float(np.clip(share * share * (1 - share) / overlap, 1, k))
    return max(inflation, 1), freedom, 1 / (1 / (n - k) + 1 / (count * freedom))


def _stands_out(shares: Floats, slowest: int, streams: int) -> bool:
    """Whether that many of the slowest waves hold more of the variance than independent returns give them."""
    waves = len(shares)
    part = slowest / waves
    variance = 2 * streams * part * (1 - part) * (waves - streams) / ((waves - 1) * (waves + 2))
    # The cube root of a sum of squares is close to normal.
    ratio = float(shares[:slowest].sum()) / (streams * part)
    return 3 * (math.cbrt(ratio) - 1) * streams * part > _EVIDENT * math.sqrt(variance)
