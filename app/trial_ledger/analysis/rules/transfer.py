"""Whether a result on other securities is more than the winner's own luck, seen again through correlation."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from trial_ledger.analysis.blocks import Matrix
from trial_ledger.analysis.domains import Floats


@dataclass(frozen=True)
class Transfer:
    """The mean Sharpe elsewhere is `echo` times the Sharpe at home, give or take `error`, without skill."""

    echo: float
    error: float

    @classmethod
    def independent(cls, years: Floats) -> Transfer:
        return cls(0.0, math.sqrt((1 / years).sum()) / len(years))

    @classmethod
    def of(cls, home: Matrix, home_years: float, others: Iterable[Matrix], years: Floats) -> Transfer:
        """From series on common rows, NaN where they have no return, and the years of each."""
        own = _influence(home, home_years)
        mean = sum(map(_influence, others, years, strict=True), np.zeros(len(home))) / len(years)
        echo = float(mean @ own) * home_years
        return cls(max(echo, 0.0), float(np.linalg.norm(mean - max(echo, 0.0) * own)))


def _influence(series: Matrix, years: float) -> Floats:
    """Each row's part in the error of the annualised Sharpe, so that dot products are covariances."""
    present = ~np.isnan(series)
    deviations = np.where(present, series - series[present].mean(dtype=np.float64), 0.0)
    return np.asarray(deviations / (float(np.linalg.norm(deviations)) * math.sqrt(years) or 1))
