"""The true Sharpe ratio of a trial that was picked for having the highest estimate.

Andrews, Kitagawa and McCloskey, "Inference on Winners". The estimates are taken as normal.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from trial_ledger.analysis.domains import Floats, finite_array, formula, require
from trial_ledger.analysis.roots import solve


@dataclass(frozen=True)
class WinnerInterval:
    winner: int
    lower: float
    median: float
    upper: float


@dataclass(frozen=True)
class ConditionalInterval(WinnerInterval):
    p_value: float


@dataclass(frozen=True)
class Lead:
    """A winning estimate, and how far it could move, in standard errors, and still be the winner."""

    estimate: float
    error: float
    below: float
    above: float = math.inf

    @classmethod
    def over(cls, estimates: Floats, covariances: Floats, winner: int) -> Lead:
        """`covariances`, shape (trials,), is the winner's row of the covariance matrix."""
        variance = float(covariances[winner])
        require(variance > 0, "The winner's variance must be above 0. Check the covariance's diagonal.")
        error = math.sqrt(variance)
        # Raising the winner by one gains `closing` on each rival. A copy of the winner moves with it.
        closing = 1 - covariances / variance
        rivals = np.abs(closing) > 1e-12
        closing = closing[rivals]
        room = (estimates[winner] - estimates[rivals]) / np.abs(closing) / error
        below, above = (float(room[side].min(initial=np.inf)) for side in (closing > 0, closing < 0))
        return cls(float(estimates[winner]), error, below, above)

    def exceedance(self, truth: float, cap: float = math.inf) -> float:
        """Probability of a higher estimate, given that it wins and lies within `cap` errors of `truth`."""
        z = (self.estimate - truth) / self.error
        if abs(z) >= cap:
            return float(z < 0)
        return _truncated_tail(z, min(self.below, cap + z), min(self.above, cap - z))

    def conditional(self, level: float) -> tuple[float, float, float]:
        """Lower end, median-unbiased estimate and upper end, exact for each winner."""
        return self._quantiles((1 - level) / 2, math.inf)

    def hybrid(self, level: float, beta: float, critical_value: float) -> tuple[float, float, float]:
        """The same within a simultaneous band of level 1 - beta, which keeps near ties finite."""
        return self._quantiles((1 - level - beta) / (2 * (1 - beta)), critical_value)

    def _quantiles(self, tail: float, cap: float) -> tuple[float, float, float]:
        centred = Lead(0.0, 1.0, self.below, self.above)
        lower, median, upper = (
            self.estimate
            + self.error * solve(lambda x: centred.exceedance(x, cap), p, start=0.0, lowest=-cap, highest=cap)
            for p in (tail, 0.5, 1 - tail)
        )
        return lower, median, upper


@formula
def sharpe_covariance(
    sharpes: ArrayLike, correlation: ArrayLike, n: float, periods_per_year: float
) -> Floats:
    """Covariance, shape (trials, trials), of annualised Sharpe estimates from normal returns."""
    s = finite_array("sharpes", sharpes, 1) / math.sqrt(periods_per_year)
    rho = _square("correlation", correlation, len(s))
    require((np.abs(rho) <= 1 + 1e-9).all(), "A correlation must lie between -1 and 1.")
    return np.asarray((rho + np.outer(s, s) * rho**2 / 2) * (periods_per_year / n))


@formula
def winner_conditional(
    estimates: ArrayLike, covariance: ArrayLike, level: float = 0.95
) -> ConditionalInterval:
    """Interval for the true value behind the largest estimate. The p-value is against a value <= 0."""
    winner, lead = _winner(estimates, covariance)
    require(
        min(lead.below, lead.above) > 0,
        "Two distinct trials tie for the best, so the conditional interval is endless. Use winner_hybrid.",
    )
    return ConditionalInterval(winner, *lead.conditional(level), p_value=lead.exceedance(0.0))


@formula
def winner_hybrid(
    estimates: ArrayLike,
    covariance: ArrayLike,
    level: float = 0.95,
    beta: float | None = None,
    critical_value: float | None = None,
) -> WinnerInterval:
    """The hybrid interval, which covers on average over winners.

    `beta` defaults to a tenth of 1 - level, and `critical_value` to that of independent trials,
    which is large enough for any covariance.
    """
    winner, lead = _winner(estimates, covariance)
    beta = (1 - level) / 10 if beta is None else beta
    require(beta < 1 - level, "beta must be below 1 - level. A tenth of it is usual.")
    if critical_value is None:
        critical_value = simultaneous_critical_value(np.size(estimates), 0.0, beta)
    return WinnerInterval(winner, *lead.hybrid(level, beta, critical_value))


@formula
def simultaneous_critical_value(n_trials: float, correlation: float = 0.0, beta: float = 0.005) -> float:
    """The 1 - beta quantile of the largest absolute value among equally correlated standard normals."""
    require(
        0 <= correlation <= 1,
        f"correlation is {correlation:g}. It must be from 0 to 1; 0 is a safe stand-in for a negative one.",
    )
    independent = -float(special.ndtri(-math.expm1(math.log1p(-beta) / n_trials) / 2))
    alone = -float(special.ndtri(beta / 2))
    if correlation in (0, 1):
        return alone if correlation else independent
    # Given the common factor the trials are independent, so integrate over it.
    factor = np.linspace(0, alone + 7, 4001)
    weights = np.exp(-(factor**2) / 2)
    weights[0] /= 2
    common, own = math.sqrt(correlation) * factor, math.sqrt(1 - correlation)

    def minus_tail(c: float) -> float:
        outside = np.minimum(special.ndtr((common - c) / own) + special.ndtr((-common - c) / own), 1)
        return float(weights @ np.expm1(n_trials * np.log1p(-outside)) / weights.sum())

    return solve(minus_tail, -beta, start=alone, lowest=alone, highest=max(independent, alone))


def _square(name: str, values: ArrayLike, size: int) -> Floats:
    matrix = finite_array(name, values, 2)
    require(size and matrix.shape == (size, size), f"{name} needs one row and one column for each trial.")
    return matrix


def _winner(estimates: ArrayLike, covariance: ArrayLike) -> tuple[int, Lead]:
    values = finite_array("estimates", estimates, 1)
    matrix = _square("covariance", covariance, len(values))
    winner = int(values.argmax())
    return winner, Lead.over(values, matrix[winner], winner)


def _truncated_tail(z: float, below: float, above: float) -> float:
    """P(Z > z) for a standard normal Z that is confined to [z - below, z + above]."""
    if below + above < 1e-12:
        return 0.5 if below == above else above / (below + above)
    if z + above <= 0:
        return 1 - _truncated_tail(-z, above, below)
    floor = z - below
    if floor <= 0:
        top = special.ndtr(-z - above)
        return float((special.ndtr(-z) - top) / (special.ndtr(-floor) - top))
    beyond = math.exp(_log_tail_ratio(floor, below)) * math.expm1(_log_tail_ratio(z, above))
    return beyond / math.expm1(_log_tail_ratio(floor, below + above))


def _log_tail_ratio(start: float, gap: float) -> float:
    """log P(Z > start + gap) - log P(Z > start), exact even where both tails underflow."""
    if gap == math.inf:
        return -math.inf
    scaled = special.erfcx((start + gap) / math.sqrt(2)) / special.erfcx(start / math.sqrt(2))
    return float(np.log(scaled)) - gap * (start + gap / 2)
