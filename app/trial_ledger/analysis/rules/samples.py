"""The Sharpe ratio of one fresh sample, such as a holdout or a live record, and how far chance moves it."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from trial_ledger.analysis.domains import Floats
from trial_ledger.analysis.luck import gumbel_maximum
from trial_ledger.analysis.sharpe import moments

FEWEST_PERIODS = 10
_MOST_AUTOCORRELATION = 0.9


@dataclass(frozen=True)
class Sample:
    sharpe: float  # annualised, as is its standard error
    error: float
    periods: int

    @classmethod
    def of(cls, returns: Floats, periods_per_year: float) -> Sample | None:
        """None for returns that never vary. Skew and autocorrelation widen the error, and never narrow it."""
        if len(returns) < 2 or np.ptp(returns) <= 1e-14 + 1e-7 * abs(returns[0]):
            return None
        found = moments(returns[:, None])
        ratio, skew, kurtosis = float(found.sharpe[0]), float(found.skew[0]), float(found.kurtosis[0])
        shape = max(1 - skew * ratio + (kurtosis - 1) * ratio * ratio / 4, 1)
        deviations = returns - returns.mean()
        rho = np.clip(deviations[1:] @ deviations[:-1] / (deviations @ deviations), 0, _MOST_AUTOCORRELATION)
        variance = shape * (1 + rho) / (1 - rho) * periods_per_year / len(returns)
        return cls(ratio * math.sqrt(periods_per_year), math.sqrt(variance), len(returns))

    def p_value(self, looks: int) -> float:
        """How often the best of that many independent, worthless samples does as well (Šidák)."""
        single = float(special.stdtr(self.periods - 1, -self.sharpe / self.error))
        return 1.0 if single >= 1 else -math.expm1(looks * math.log1p(-single))

    def corrected(self, looks: int) -> float:
        return self.sharpe - self.error * float(gumbel_maximum(looks))

    def widen(self, estimate: float, low: float, high: float) -> tuple[float, float]:
        """Where such a sample's Sharpe falls 95 times in 100, given a 95% interval for the true one."""
        noise = self.error * float(special.stdtrit(self.periods - 1, 0.975))
        centre = min(max(estimate, low), high)
        return centre - math.hypot(centre - low, noise), centre + math.hypot(high - centre, noise)
