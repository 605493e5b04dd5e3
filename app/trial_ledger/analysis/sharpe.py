"""One backtest's Sharpe ratio and its precision. Sharpes are annualised, and kurtosis is 3 for a normal."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from trial_ledger.analysis.domains import Floats, finite_array, formula, require, require_moderate
from trial_ledger.analysis.optimal import unit_columns
from trial_ledger.analysis.outcomes import Outcomes, summarise
from trial_ledger.analysis.roots import solve


@dataclass(frozen=True)
class SharpeRatio:
    sharpe: float
    skew: float
    kurtosis: float


@dataclass(frozen=True)
class SharpeInterval:
    lower: float
    upper: float
    p_value: float


def moments(matrix: Floats) -> Outcomes:
    """Per-period figures of each column, whatever its units: profits in money ruin nobody."""
    require(len(matrix) >= 2 and matrix.size, "A Sharpe ratio needs at least 2 returns.")
    outcomes = summarise(unit_columns(matrix) / 2)
    require((outcomes.status == "complete").all(), "Returns that never vary have no Sharpe ratio.")
    return outcomes


@formula
def sharpe_ratio(returns: ArrayLike, periods_per_year: float) -> SharpeRatio:
    """Mean over sample standard deviation (ddof 1) of one series, with its skew and kurtosis (divisor n)."""
    series = moments(finite_array("returns", returns, 1)[:, None])
    sharpe = float(series.sharpe[0]) * math.sqrt(periods_per_year)
    return SharpeRatio(sharpe, float(series.skew[0]), float(series.kurtosis[0]))


def variance_factor(per_period: float, skew: float, kurtosis: float) -> float:
    """Mertens's V: n times the variance of a per-period Sharpe estimate."""
    least = 1 + skew * skew
    require(
        kurtosis >= least * (1 - 1e-9),
        f"No returns have a skew of {skew:g} and a kurtosis of {kurtosis:g}: it is at least 1 + skew². "
        "Pass raw kurtosis, which is 3 for a normal, and not excess kurtosis.",
    )
    factor = 1 - skew * per_period + (kurtosis - 1) * per_period * per_period / 4
    require(factor > 0, "This skew and kurtosis leave the Sharpe ratio no sampling error. Check them.")
    if factor == math.inf:
        raise OverflowError
    return factor


@formula
def sharpe_standard_error(
    sharpe: float, n: float, periods_per_year: float, skew: float = 0.0, kurtosis: float = 3.0
) -> float:
    """Mertens's standard error of the Sharpe ratio of n independent returns."""
    factor = variance_factor(sharpe / math.sqrt(periods_per_year), skew, kurtosis)
    return math.sqrt(factor * periods_per_year / n)


@formula
def sharpe_confidence_interval(
    sharpe: float, n: float, periods_per_year: float, level: float = 0.95
) -> SharpeInterval:
    """The exact interval for independent normal returns. The p-value is against a true Sharpe <= 0."""
    scale, df = math.sqrt(n / periods_per_year), n - 1.0
    t = sharpe * scale
    require_moderate(t)
    error = math.sqrt(1 + t * t / (2 * df))

    def survival(noncentrality: float) -> float:
        below = float(special.nctdtr(df, noncentrality, t))
        # SciPy gives NaN where a tail is too thin to sum.
        return float(noncentrality > t) if math.isnan(below) else 1 - below

    lower, upper = (
        solve(survival, p, start=t + error * float(special.ndtri(p)), step=error / 16) / scale
        for p in ((1 - level) / 2, (1 + level) / 2)
    )
    return SharpeInterval(lower, upper, float(special.stdtr(df, -t)))


@formula
def lo_adjusted_sharpe(sharpe: float, periods_per_year: float, autocorrelations: ArrayLike = ()) -> float:
    """Lo's annual Sharpe from the plain one. `autocorrelations` start at lag 1; missing ones are 0."""
    rho = finite_array("autocorrelations", autocorrelations, 1)
    require((np.abs(rho) <= 1).all(), "An autocorrelation must lie between -1 and 1.")
    weights = np.maximum(1 - np.arange(1, len(rho) + 1) / periods_per_year, 0)
    inflation = 1 + 2 * float(weights @ rho)
    require(
        inflation > 0, "These autocorrelations give a year's return no variance. Check them, or use fewer."
    )
    return sharpe / math.sqrt(inflation)


@formula
def lo_adjusted_sharpe_from_returns(returns: ArrayLike, periods_per_year: float, max_lag: int) -> float:
    """The same for one series, with its sample autocorrelations at lags 1 to `max_lag`."""
    series = finite_array("returns", returns, 1)
    sharpe = sharpe_ratio(series, periods_per_year).sharpe
    series = unit_columns(series)
    deviations = series - series.mean()
    lags = int(min(max_lag, len(series) - 1))
    size = 1 << (len(series) + lags).bit_length()
    products = np.fft.irfft(np.abs(np.fft.rfft(deviations, size)) ** 2)
    return lo_adjusted_sharpe(sharpe, periods_per_year, products[1 : lags + 1] / products[0])
