"""A benchmark on a trial's periods, and whether it covers enough of them to be applied."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from trial_ledger.analysis.domains import Floats, Mask
from trial_ledger.analysis.periods import LONGEST_CLOSURE, Microseconds, Periods

LEAST_COVER = 0.9
_FEW = 2


@dataclass(frozen=True)
class Cover:
    """Arrays have an item for each of the trial's periods."""

    returns: Floats  # 0 where it has none, as for a market that is shut: no loss of the trial's is left out
    lacking: Mask  # periods for which it has no return, or only a part of one
    stretch: bool  # whether it lacks more at a time than a holiday explains
    stamps: Microseconds | None

    @classmethod
    def by_position(cls, returns: Floats, stamps: Microseconds | None) -> Cover:
        """From one value a period, NaN where there is none. `stamps` only tell a holiday from a stretch."""
        lacking = np.isnan(returns)
        if not lacking.any():
            return cls(returns, lacking, False, None)
        if stamps is None:
            firsts, lasts = _runs(lacking)
            stretch = bool((lasts - firsts >= _FEW).any())
        else:
            stretch = has_stretch(lacking, stamps - Periods(stamps).bar, stamps)
        return cls(np.where(lacking, 0.0, returns), lacking, stretch, None)

    def bar(self, returns: Floats) -> Floats:
        """What each row of `returns`, shape (trials, periods), must beat. It broadcasts against them.

        A market catches up after a holiday, so what a trial made meanwhile is compared on that day too.
        This moves some excess to a later period, and leaves its sum as it is.
        """
        moved, shut = np.flatnonzero(self.returns[:-1]), np.flatnonzero(self.lacking & (self.returns == 0))
        after = np.searchsorted(moved, shut)
        if not (inside := (after > 0) & (after < len(moved))).any():
            return self.returns[None]
        shut, reopened = shut[inside], moved[after[inside]]
        bar = np.tile(self.returns, (len(returns), 1))
        bar[:, shut] = returns[:, shut]
        np.subtract.at(bar.T, reopened, returns[:, shut].T)
        return bar

    @cached_property
    def suffices(self) -> bool:
        lacking, periods = int(self.lacking.sum()), len(self.lacking)
        allowed = max(periods - LEAST_COVER * periods, min(_FEW, periods // 4))
        return not self.stretch and lacking <= allowed

    @cached_property
    def shortfall(self) -> str:
        """What it lacks, in words."""
        places = np.flatnonzero(self.lacking)
        if self.stamps is None:
            first, last = (f"period {place + 1:,}" for place in places[[0, -1]])
        else:
            first, last = np.datetime_as_string(self.stamps[places[[0, -1]]].view("datetime64[us]"), "D")
        when = first if first == last else f"{first} to {last}"
        return f"lacks {len(places):,} of the trial's {len(self.lacking):,} periods ({when})"


def has_stretch(lacking: Mask, starts: Microseconds, ends: Microseconds) -> bool:
    """The first period alone is none, however long: prices give no return for it."""
    if not lacking.any():
        return False
    firsts, lasts = _runs(lacking)
    return bool(((ends[lasts] - starts[firsts] > LONGEST_CLOSURE) & (lasts > 0)).any())


def _runs(mask: Mask) -> tuple[Microseconds, Microseconds]:
    """The first and last place of each run of True."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    return edges[::2], edges[1::2] - 1
