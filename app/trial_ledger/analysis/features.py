"""Do features, known before each period, predict returns? The Hotelling-Lawley test."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from trial_ledger.analysis.domains import finite_array, formula, require
from trial_ledger.analysis.optimal import decompose, unit_columns


@dataclass(frozen=True)
class FeatureTest:
    trace: float
    f_statistic: float
    df1: int
    df2: float
    p_value: float


@formula
def hotelling_lawley(
    returns: ArrayLike, features: ArrayLike, test: Literal["all", "features"] = "all"
) -> FeatureTest:
    """Regress `returns`, shape (periods, streams), on a constant and `features`, shape (periods, features).

    `all` tests every coefficient; its trace is the mean squared per-period Sharpe of the portfolio that is
    optimal given the features. `features` tests the slopes alone. The p-value is McKeon's approximation.
    """
    require(test in ("all", "features"), f"test is {test!r}. Choose all or features.")
    y, x = finite_array("returns", returns, 2), finite_array("features", features, 2)
    (n, p), f = y.shape, x.shape[1]
    require(len(x) == n, f"returns has {n} rows and features has {len(x)}. Give both one row a period.")
    require(p and f, "Pass at least one stream of returns and one feature.")
    m = (n - f - p - 2) / 2
    require(m > 1, f"{p} streams and {f} features need more than {f + p + 4} periods, and there are {n}.")

    y, x = unit_columns(y), unit_columns(x)
    mean = y.mean(axis=0)
    basis, _ = decompose(x - x.mean(axis=0), "A feature is constant or a mixture of the others. Drop it.")
    explained = basis.T @ (y - mean)
    residuals = y - mean - basis @ explained
    _, whiten = decompose(
        residuals, "A stream is constant, or a mixture of the rest and the features. Drop it."
    )
    if test == "all":
        explained = np.vstack([explained, mean * np.sqrt(n)])
    trace = float(np.square(explained @ whiten).sum())

    h = len(explained)
    b = (p + 2 * m) * (h + 2 * m) / (2 * (2 * m + 1) * (m - 1))
    df1 = p * h
    df2 = 4 + (df1 + 2) / (b - 1)
    statistic = trace * df2 / df1 * 2 * m / (df2 - 2)
    return FeatureTest(trace, statistic, df1, df2, float(special.fdtrc(df1, df2, statistic)))
