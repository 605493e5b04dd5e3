"""Tells annual yields, sent as a benchmark, from the returns of each period."""

from dataclasses import dataclass

import numpy as np

from trial_ledger.analysis.domains import Floats

_FEWEST_PERIODS = 10
# A step is 1.4 times the level for a market's returns, and a small share of it for a yield.
_STEADY = 0.35
_SUSPECT = 0.15


@dataclass(frozen=True)
class Yields:
    """A benchmark that is as steady as cash, and pays what cash hardly does."""

    annual: float  # what it would earn in a year, not compounded
    impossible: bool  # no cash ever did, in any inflation that a risk-free rate may state

    def __str__(self) -> str:
        return (
            f"is as steady as cash and makes {self.annual:,.0%} a year, so it looks like annual yields or "
            "percentages. Send each period's return as a fraction (yields / periods a year), or one annual "
            "risk_free_rate"
        )


def as_yields(returns: Floats, periods_per_year: float) -> Yields | None:
    """None if finite `returns`, shape (periods,), pass for those of a market or of cash."""
    values, years = returns[returns != 0], len(returns) / periods_per_year
    steps = values[1:] - values[:-1]
    if len(values) < _FEWEST_PERIODS or steps @ steps > _STEADY**2 * (values @ values):
        return None
    size = float(np.abs(values).mean())
    # A market's months, spread over days, are steady too. But they change sign, given the time.
    turns = np.count_nonzero(np.diff(values[np.abs(values) > 0.1 * size] > 0))
    level, annual = size * periods_per_year, float(values.mean()) * periods_per_year
    if turns > years / 2 or (years < 0.5 and level < 3):
        return None
    impossible = level >= 1 or (years >= 1 and annual < -0.05)
    return Yields(annual, impossible) if impossible or level > _SUSPECT else None
