"""What a series of returns came to: its status, Sharpe ratio and shape."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

# Interest turned into equity and back varies in its last digits, and is constant all the same.
ABSOLUTE_NOISE = 1e-14
RELATIVE_NOISE = 1e-7


@dataclass(frozen=True)
class Outcomes:
    """Arrays of shape (trials,). The figures are NaN unless the status is complete."""

    status: NDArray[np.str_]
    sharpe: Floats
    skew: Floats
    kurtosis: Floats


def summarise(returns: Floats, benchmark: Floats | float | None = None) -> Outcomes:
    """Status and moments of each column of finite `returns`, shape (periods >= 2, trials).

    The Sharpe ratio is per period (not annualised): the mean of the returns over `benchmark`, which
    broadcasts against them, over their sample standard deviation. Kurtosis is raw, 3 for a normal.
    A trial is `ruined` by a return of -100% or worse, `flat` if it never traded, and `constant` if its
    returns, or their excess over the benchmark, never vary. A column's figures don't depend on the others.
    """
    rows = np.ascontiguousarray(returns.T)
    periods = rows.shape[1]
    low, high = rows.min(axis=1), rows.max(axis=1)
    constant = _never_varies(low, high)
    if benchmark is not None:
        rows = np.ascontiguousarray((returns - benchmark).T)
        constant |= _never_varies(rows.min(axis=1), rows.max(axis=1))
    status = np.full(len(rows), "complete")
    status[constant] = "constant"
    status[np.maximum(high, -low) <= ABSOLUTE_NOISE] = "flat"
    status[low <= -1] = "ruined"

    mean = rows.sum(axis=1) / periods
    deviations = rows - mean[:, None]
    squares = deviations * deviations
    variance = np.where(status == "complete", squares.sum(axis=1) / periods, np.nan)
    deviations *= squares
    squares *= squares
    return Outcomes(
        status=status,
        sharpe=mean / np.sqrt(variance * (periods / (periods - 1))),
        skew=deviations.sum(axis=1) / (periods * variance * np.sqrt(variance)),
        kurtosis=squares.sum(axis=1) / (periods * variance * variance),
    )


def _never_varies(low: Floats, high: Floats) -> NDArray[np.bool_]:
    return high - low <= ABSOLUTE_NOISE + RELATIVE_NOISE * np.abs(high)


def returns_from_equity(equity: Floats) -> Floats:
    """Simple returns, shape (periods - 1,), of account values that start above zero.

    An account that reaches zero is closed there: its later changes would come out with the wrong sign.
    """
    returns = np.zeros(len(equity) - 1)
    broke = np.flatnonzero(equity <= 0)
    end = int(broke[0]) if broke.size else len(returns)
    with np.errstate(over="ignore"):
        returns[:end] = equity[1 : end + 1] / equity[:end] - 1
    return returns
