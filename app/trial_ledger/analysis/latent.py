"""How many return streams a family's trials are mixtures of, and the best portfolio of those streams."""

import math

import numpy as np

from trial_ledger.analysis.domains import Floats, require

EXPLAINED = 0.95


def latent_optimum(returns: Floats, periods_per_year: float) -> tuple[int, float]:
    """Latent dimension of `returns`, shape (periods, trials), and the annualised Markowitz Sharpe over it.

    The dimension is the number of principal components that hold 95% of the variance of the trials, each
    scaled to the same volatility. The components are uncorrelated, so their squared Sharpes add up.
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
    means = (mean * scale) @ components[:, :dimension]
    return dimension, math.sqrt(periods_per_year * float((means**2 / variances[:dimension]).sum()))
