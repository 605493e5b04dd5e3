"""The Sharpe ratio of the best portfolio of k return streams, and what it says of the true optimum.

For normal returns Hotelling's T², rescaled, is noncentral F. After Pav, "Overfitting for fun but not profit".
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from trial_ledger.analysis.domains import Floats, finite_array, formula, require, require_moderate
from trial_ledger.analysis.roots import solve


@dataclass(frozen=True)
class OptimalInference:
    """Sharpes are annualised. `unbiased_squared` and `krs` need n - k > 2, and `sric` a Sharpe above 0."""

    f_statistic: float
    p_value: float
    lower: float
    upper: float
    unbiased_squared: float | None
    krs: float | None
    mle: float
    sric: float | None


@formula
def optimal_sharpe(returns: ArrayLike, periods_per_year: float) -> float:
    """Annualised in-sample Sharpe of the Markowitz portfolio of `returns`, shape (periods, streams)."""
    matrix = finite_array("returns", returns, 2)
    periods, streams = matrix.shape
    require(
        1 <= streams < periods, f"{streams} streams need more than {periods} periods. Pass fewer streams."
    )
    matrix = unit_columns(matrix)
    mean = matrix.mean(axis=0)
    _, whiten = decompose(matrix - mean, "A stream is constant or a mixture of the others. Drop it.")
    return float(np.linalg.norm(mean @ whiten)) * math.sqrt((periods - 1) * periods_per_year)


def unit_columns(matrix: Floats) -> Floats:
    """Each column over its largest magnitude, so that its units neither overflow nor look singular."""
    size = np.abs(matrix).max(axis=0)
    return np.asarray(matrix / np.where(size > 0, size, 1))


def decompose(matrix: Floats, if_singular: str) -> tuple[Floats, Floats]:
    """An orthonormal basis of the columns of `matrix`, and the W for which it equals `matrix @ W`."""
    basis, sizes, directions = np.linalg.svd(matrix, full_matrices=False)
    require(sizes[-1] > 1e-10 * max(sizes[0], 1), if_singular)
    return basis, directions.T / sizes


def f_statistic(sharpe: float, n: float, k: float, periods_per_year: float) -> float:
    return n * sharpe * sharpe / periods_per_year * (n - k) / (k * (n - 1))


def optimal_p_value(sharpe: float, n: float, k: float, periods_per_year: float) -> float:
    """How often k worthless streams have an optimum this high, for 1 <= k < n."""
    return float(special.fdtrc(k, n - k, f_statistic(sharpe, n, k, periods_per_year)))


@formula
def optimal_sharpe_inference(
    sharpe: float, n: float, k: float, periods_per_year: float, level: float = 0.95
) -> OptimalInference:
    """Inference on the true optimum from the annualised in-sample one. `k` may be fractional."""
    require(sharpe >= 0, f"An optimal Sharpe is never negative, and this one is {sharpe:g}.")
    require(k < n, f"k is {k:g}, and must be below the {n:g} periods. Use a longer backtest or a smaller k.")
    years = n / periods_per_year
    t = sharpe * math.sqrt(years)
    require_moderate(t)
    f = f_statistic(sharpe, n, k, periods_per_year)
    p_value = optimal_p_value(sharpe, n, k, periods_per_year)
    guess = math.sqrt(max(k * (f - 1), 0))
    step = math.sqrt(1 + guess * guess / (2 * (n - k)))

    def end(tail: float) -> float:
        if p_value >= tail:
            return 0.0

        def survival(root: float) -> float:
            return 1 - float(special.ncfdtr(k, n - k, root * root, f))

        return solve(survival, tail, start=guess, step=step, lowest=0) / math.sqrt(years)

    unbiased = k * f * (n - k - 2) / (n - k) - k if n - k > 2 else None
    return OptimalInference(
        f_statistic=f,
        p_value=p_value,
        lower=end((1 - level) / 2),
        upper=end((1 + level) / 2),
        unbiased_squared=None if unbiased is None else unbiased / years,
        krs=None if unbiased is None else math.sqrt(max(unbiased, 2 * (unbiased + k) / (k + 2), 0) / years),
        mle=math.sqrt(_likeliest_noncentrality(f, k, n - k) / years),
        sric=sharpe - (k - 1) / (years * sharpe) if sharpe > 0 else None,
    )


def _likeliest_noncentrality(f: float, k: float, rest: float) -> float:
    """The noncentrality that maximises the density of F(k, rest) at f.

    The density is a Poisson mixture over j, and its slope is zero where the mean of
    x(a + j)/(b + j) over the mixture's terms is 1.
    """
    if f <= 1:
        return 0.0
    a, b, x = (k + rest) / 2, k / 2, k * f / (k * f + rest)

    def minus_slope(noncentrality: float) -> float:
        z = max(noncentrality, 1e-300) * x / 2
        mode = (z - b + math.sqrt((z - b) ** 2 + 4 * a * z)) / 2
        reach = 9 * math.sqrt(mode) + 20
        j = np.arange(max(int(mode - reach), 0), int(mode + reach))
        growth = (a + j) / (b + j)
        ratios = np.log(growth * z / (j + 1))
        logs = ratios.cumsum() - ratios
        terms = np.exp(logs - logs.max())
        return -x * float(terms @ growth / terms.sum())

    guess = k * (f - 1)
    return solve(minus_slope, -1, start=guess, step=1 + guess / rest, lowest=0)
