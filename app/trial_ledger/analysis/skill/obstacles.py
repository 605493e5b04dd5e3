"""Samples on which no test holds its level, however good they look."""

from typing import Literal

from trial_ledger.analysis.domains import Floats

Obstacle = Literal["too_short", "too_dependent", "too_smooth"]

FEWEST_PERIODS = 20
# Dependence must leave a third of the periods as independent ones, within these bounds.
_FEWEST_INDEPENDENT, _AMPLE_INDEPENDENT = 10, 20
_FEWEST_LOSSES = 3
# Normal returns reach this ratio of gains to losses at that Sharpe per period: 20 a year, on daily returns.
_MOST_PROFIT_FACTOR, _MOST_SHARPE = 25, 1.25


def obstacle_in_returns(series: Floats, inflation: float) -> Obstacle | None:
    """`series` varies and has no gaps. `inflation` is its long-run variance over that of one period."""
    periods = len(series)
    if periods < FEWEST_PERIODS:
        return "too_short"
    deviations = series - series.mean()
    correlation = float(deviations[1:] @ deviations[:-1] / (deviations @ deviations))
    correlation += (1 + 3 * correlation) / periods  # Kendall's correction for a short sample
    independent = periods * min((1 - correlation) / max(1 + correlation, 1e-9), 1 / inflation)
    if independent < min(max(periods / 3, _FEWEST_INDEPENDENT), _AMPLE_INDEPENDENT):
        return "too_dependent"
    # Without losses to measure, a safe strategy looks like one whose rare loss is still to come.
    gained, losses = series[series > 0].sum(), -series[series < 0]
    few = len(losses) < _FEWEST_LOSSES and gained > losses.sum()
    return "too_smooth" if few or gained > _MOST_PROFIT_FACTOR * losses.sum() else None


def obstacle_in_summary(sharpe_per_period: float) -> Obstacle | None:
    return "too_smooth" if sharpe_per_period > _MOST_SHARPE else None
