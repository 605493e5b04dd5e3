"""The Sharpe ratio that is left after a correction for multiple testing.

Harvey and Liu, "Backtesting", 2015. The p-values are kept as logarithms, since strong ones underflow.
"""

import math
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from trial_ledger.analysis.domains import Floats, finite_array, formula, require
from trial_ledger.analysis.roots import solve

Correction = Literal["bonferroni", "holm", "bhy"]


@dataclass(frozen=True)
class HaircutSharpe:
    p_value: float
    adjusted_p_value: float
    haircut_sharpe: float
    haircut: float


@formula
def adjust_p_values(p_values: ArrayLike, method: Correction = "holm") -> Floats:
    """Adjusted p-values, in the order given."""
    p = finite_array("p_values", p_values, 1)
    require(len(p) and ((p >= 0) & (p <= 1)).all(), "Pass one or more p_values, each from 0 to 1.")
    order = np.argsort(p)
    adjusted = np.empty_like(p)
    adjusted[order] = np.exp(_adjust(np.log(p[order]), len(p), method))
    return adjusted


@formula
def haircut_sharpe(
    sharpes: ArrayLike, n_trials: float, n: float, periods_per_year: float, method: Correction = "bonferroni"
) -> HaircutSharpe:
    """Haircut of the highest of `sharpes`, annualised. The rest of the `n_trials` have a p-value of 1."""
    values = finite_array("sharpes", sharpes, 1)
    require(
        1 <= len(values) <= n_trials, f"Pass from 1 to n_trials ({n_trials:g}) sharpes, not {len(values)}."
    )
    ranked = np.sort(log_p_values(values * math.sqrt(n / periods_per_year), n))
    return haircut_among(float(values.max()), n, periods_per_year, ranked, n_trials, method)


@formula
def haircut_among(
    sharpe: float, n: float, periods_per_year: float, ranked: Floats, n_trials: float, method: Correction
) -> HaircutSharpe:
    """Haircut of one trial. `ranked` holds the rising log p-values of the trials, its own among them."""
    require(sharpe > 0, f"The Sharpe ratio is {sharpe:.3g}, so there is nothing to cut. It must be above 0.")
    t = sharpe * math.sqrt(n / periods_per_year)
    own = float(log_p_values(t, n))
    place = int(np.abs(ranked - own).argmin())
    adjusted = float(_adjust(ranked, n_trials, method)[place])
    left = 0.0
    if adjusted < 0:
        left = solve(
            lambda x: -float(log_p_values(x, n)), -adjusted, start=t, step=t / 4, lowest=0, highest=t
        )
    return HaircutSharpe(math.exp(own), math.exp(adjusted), sharpe * left / t, 1 - left / t)


def log_p_values(t: ArrayLike, n: ArrayLike) -> Floats:
    """Logarithm of the two-sided p-value of each t statistic from n periods."""
    size, df = np.abs(t), np.asarray(n, dtype=np.float64) - 1
    p = 2 * special.stdtr(df, -size)
    if (p > 1e-300).all():
        return np.asarray(np.log(p))
    # Far out, the tail is the density over the slope of its logarithm.
    with np.errstate(all="ignore"):
        log_density = (
            -(df + 1) / 2 * np.log1p(size * size / df) - special.betaln(df / 2, 0.5) - np.log(df) / 2
        )
        far = log_density + np.log(2 * (1 / size + size / df))
        return np.asarray(np.where(p > 1e-300, np.log(p), far))


def _adjust(ranked: Floats, n_trials: float, method: Correction) -> Floats:
    require(method in get_args(Correction), f"method is {method!r}. Choose bonferroni, holm or bhy.")
    trials, place = float(n_trials), np.arange(1, len(ranked) + 1)
    if method == "bonferroni":
        adjusted = ranked + math.log(trials)
    elif method == "holm":
        adjusted = np.maximum.accumulate(ranked + np.log(trials - place + 1))
    else:
        harmonic = special.digamma(trials + 1) + np.euler_gamma
        adjusted = np.minimum.accumulate((ranked + np.log(trials / place) + math.log(harmonic))[::-1])[::-1]
    return np.asarray(np.minimum(adjusted, 0))
