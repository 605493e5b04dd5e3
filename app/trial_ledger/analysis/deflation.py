"""Is a Sharpe ratio above a bar: a benchmark, or the luckiest of many trials? Sharpes are annualised.

Bailey and López de Prado, "The Sharpe Ratio Efficient Frontier", 2012, and "The Deflated Sharpe Ratio", 2014.
"""

import math
from dataclasses import dataclass

from numpy.typing import ArrayLike
from scipy import special

from trial_ledger.analysis.domains import finite_array, formula, require
from trial_ledger.analysis.luck import expected_max_sharpe
from trial_ledger.analysis.sharpe import moments, variance_factor


@dataclass(frozen=True)
class TrackRecord:
    """Both are None when no length suffices."""

    periods: float | None
    years: float | None


@dataclass(frozen=True)
class DeflatedSharpe:
    dsr: float
    threshold: float


@dataclass(frozen=True)
class DeflatedWinner(DeflatedSharpe):
    winner: int
    sharpe: float
    sharpe_variance: float


@formula
def probabilistic_sharpe(
    sharpe: float,
    benchmark: float,
    n: float,
    periods_per_year: float,
    skew: float = 0.0,
    kurtosis: float = 3.0,
) -> float:
    """Probability that the true Sharpe ratio exceeds `benchmark` (PSR)."""
    root = math.sqrt(periods_per_year)
    factor = variance_factor(sharpe / root, skew, kurtosis)
    return float(special.ndtr((sharpe - benchmark) / root * math.sqrt((n - 1) / factor)))


@formula
def min_track_record(
    sharpe: float,
    benchmark: float,
    periods_per_year: float,
    skew: float = 0.0,
    kurtosis: float = 3.0,
    level: float = 0.95,
) -> TrackRecord:
    """The length of record at which that probability reaches `level`."""
    require(level > 0.5, f"level is {level:g}. It must be above 0.5, such as 0.95.")
    root = math.sqrt(periods_per_year)
    factor = variance_factor(sharpe / root, skew, kurtosis)
    if sharpe <= benchmark:
        return TrackRecord(None, None)
    periods = 1 + factor * (float(special.ndtri(level)) * root / (sharpe - benchmark)) ** 2
    return TrackRecord(periods, periods / periods_per_year)


@formula
def deflated_sharpe(
    sharpe: float,
    n: float,
    periods_per_year: float,
    n_trials: float,
    sharpe_variance: float,
    skew: float = 0.0,
    kurtosis: float = 3.0,
) -> DeflatedSharpe:
    """The PSR against the expected best of `n_trials` Sharpes with that variance and a mean of 0."""
    threshold = expected_max_sharpe(n_trials, math.sqrt(sharpe_variance))
    return DeflatedSharpe(
        probabilistic_sharpe(sharpe, threshold, n, periods_per_year, skew, kurtosis), threshold
    )


@formula
def deflated_sharpe_from_returns(returns: ArrayLike, periods_per_year: float) -> DeflatedWinner:
    """The deflated Sharpe of the best column of `returns`, shape (periods, trials)."""
    matrix = finite_array("returns", returns, 2)
    periods, trials = matrix.shape
    columns = moments(matrix)
    sharpes = columns.sharpe * math.sqrt(periods_per_year)
    winner = int(sharpes.argmax())
    best, variance = float(sharpes[winner]), float(sharpes.var(ddof=1)) if trials > 1 else 0.0
    shape = float(columns.skew[winner]), float(columns.kurtosis[winner])
    deflated = deflated_sharpe(best, periods, periods_per_year, trials, variance, *shape)
    return DeflatedWinner(deflated.dsr, deflated.threshold, winner, best, variance)
