"""What the best of many independent, worthless trials shows, and how long a backtest that calls for.

Bailey, Borwein, López de Prado and Zhu, Notices of the AMS 61(5), 2014.
"""

import math
from bisect import bisect_right
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from trial_ledger.analysis.domains import Floats, formula, require
from trial_ledger.analysis.roots import solve

_EXACT_INTEGERS = 2**53
_MOST_TRIALS = 1e300


def gumbel_maximum(n_trials: ArrayLike) -> Floats:
    """Expected maximum of that many standard normals, by Gumbel's approximation, floored at 0."""
    log_share = -np.log(np.asarray(n_trials, dtype=np.float64))
    near, far = special.ndtri_exp(log_share), special.ndtri_exp(log_share - 1)
    return np.asarray(np.maximum(-(1 - np.euler_gamma) * near - np.euler_gamma * far, 0))


@formula
def expected_max_sharpe(
    n_trials: float, sharpe_std: float = 1.0, method: Literal["gumbel", "exact"] = "gumbel"
) -> float:
    """Expected best of `n_trials` Sharpes with mean 0. Without skill, `sharpe_std` is 1 / sqrt(years)."""
    require(method in ("gumbel", "exact"), f"method is {method!r}. Choose gumbel or exact.")
    if method == "gumbel" or n_trials == 1:
        return sharpe_std * float(gumbel_maximum(n_trials))
    # The maximum's density is smooth and dies out at both ends, so a plain sum is exact to rounding.
    x = np.linspace(-10, 40, 10_001)
    log_density = (float(n_trials) - 1) * special.log_ndtr(x) - x * x / 2
    return sharpe_std * float(np.average(x, weights=np.exp(log_density - log_density.max())))


@formula
def min_backtest_length(n_trials: float, target_sharpe: float = 1.0) -> float:
    """Years at which the expected best of `n_trials` worthless trials falls to the annualised target."""
    return float((gumbel_maximum(n_trials) / target_sharpe) ** 2)


@formula
def max_trials(years: float, target_sharpe: float = 1.0) -> int | float:
    """The most trials whose minimum backtest length is within `years`: a float past 2**53."""

    def length(n_trials: float) -> float:
        return float((gumbel_maximum(n_trials) / target_sharpe) ** 2)

    require(
        length(_MOST_TRIALS) > years,
        f"{years:g} years allow more than 1e300 trials at a Sharpe of {target_sharpe:g}, which is no limit "
        "at all. Lower the target Sharpe.",
    )
    bar = target_sharpe * math.sqrt(years)
    log_trials = solve(
        lambda log: float(gumbel_maximum(math.exp(log))), bar, start=1.0, lowest=0, highest=700
    )
    estimate = math.exp(log_trials)
    if estimate >= _EXACT_INTEGERS:
        return estimate
    nearby = range(max(int(estimate * (1 - 1e-9)) - 1, 1), int(estimate * (1 + 1e-9)) + 2)
    return nearby.start + bisect_right(nearby, years, key=length) - 1
