"""A project's benchmark, brought onto the periods of a trial."""

from dataclasses import dataclass

import numpy as np

from trial_ledger.analysis.calendar import DAY, YEAR_DAYS
from trial_ledger.analysis.domains import Floats
from trial_ledger.chain.entries import Entry, SeriesReader, series_of
from trial_ledger.reporting.grid import Microseconds, calendar_periods

LEAST_COVER = 0.9
"""The share of a trial's periods that a benchmark must cover for the trial to be measured against it."""


@dataclass(frozen=True)
class Benchmark:
    name: str
    rate: float | None
    returns: Floats
    stamps: Microseconds

    @classmethod
    def read(cls, entry: Entry, read_series: SeriesReader) -> "Benchmark":
        if (rate := entry.get("risk_free_rate")) is not None:
            return cls(entry.get("name") or rate_name(rate), rate, np.empty(0), np.empty(0, np.int64))
        series = dict(read_series(series_of(entry)))
        returns, stamps = np.frombuffer(series[entry["returns"]], "<f8"), series[entry["timestamps"]]
        return cls(
            entry.get("name") or "the project's benchmark", None, returns, np.frombuffer(stamps, "<i8")
        )

    def onto(self, stamps: Microseconds | None, periods: int, periods_per_year: float) -> Floats | None:
        """Its return over each of a trial's periods, NaN where it has none; None if it covers too few."""
        if self.rate is not None:
            return np.full(periods, self.rate / periods_per_year)
        if stamps is None or len(self.stamps) < 2:
            return None
        returns = _resample(self.returns, *_comparable(self.stamps, stamps))
        return returns if np.isfinite(returns).sum() >= max(int(LEAST_COVER * periods), 2) else None


def rate_name(rate: float) -> str:
    return f"a risk-free rate of {100 * rate:.4g}%"


def _spacing(stamps: Microseconds) -> int:
    return max(int(np.median(np.diff(stamps))), 1)


def _comparable(theirs: Microseconds, ours: Microseconds) -> tuple[Microseconds, Microseconds]:
    """Both calendars with each timestamp at its period's end, however the two label a day or a month."""
    rates = [YEAR_DAYS * DAY / _spacing(stamps) for stamps in (theirs, ours)]
    alike = max(rates) < 1.15 * min(rates)

    def ends(stamps: Microseconds, rate: float) -> Microseconds:
        if rate > 370:
            return stamps
        months = calendar_periods(stamps, 12)
        starts_month = calendar_periods(stamps - DAY, 12) != months
        by_label = alike or (11 < rate < 13 and (starts_month | (months - stamps < 5 * DAY)).all())
        labelled = calendar_periods(stamps, rate if by_label else 365)
        return labelled if (np.diff(labelled) > 0).all() else stamps

    return ends(theirs, rates[0]), ends(ours, rates[1])


def _starts(ends: Microseconds) -> Microseconds:
    """Where each period begins: at the end of the one before, unless the data has a hole there."""
    usual = _spacing(ends)
    lengths = np.diff(ends, prepend=ends[0] - usual)
    starts = ends - np.where(lengths > max(10 * usual, 7 * DAY), usual, lengths)
    if 27 * DAY < usual < 32 * DAY and (calendar_periods(ends[:1], 12) == ends[:1]).all():
        starts[0] = calendar_periods(ends[:1] - 32 * DAY, 12)[0]
    return starts


def _resample(returns: Floats, theirs: Microseconds, ours: Microseconds) -> Floats:
    holder = np.minimum(np.searchsorted(theirs, ours), len(theirs) - 1)
    alike = 1 / 1.15 < _spacing(ours) / _spacing(theirs) < 1.15
    # A trial's gaps are periods that it skipped, unless they recur, as weekends do beside a 7-day market.
    if alike and (theirs[holder] == ours).all() and not _skips_weekends(theirs, ours):
        return returns[holder]

    growth = np.log1p(np.maximum(returns, -1 + 1e-12))
    their_starts = _starts(theirs)
    if _spacing(theirs) > 1.15 * _spacing(ours):
        # A longer period's return is spread evenly over the trial's periods within it.
        covered = (ours > their_starts[holder]) & (ours <= theirs[holder])
        shares = np.bincount(holder[covered], minlength=len(theirs))
        # The trial may hold only a part of the first and the last.
        edges, usual = holder[[0, -1]], np.median(shares[holder])
        shares[edges] = np.where(shares[edges] < 0.85 * usual, usual, shares[edges])
        return np.where(covered, np.expm1(growth[holder] / np.maximum(shares[holder], 1)), np.nan)

    starts, wealth = _starts(ours), np.concatenate([[0], growth.cumsum()])
    first, last = np.searchsorted(theirs, starts, side="right"), np.searchsorted(theirs, ours, side="right")
    # A long period may begin or end on days when the benchmark's market is shut.
    slack = min(_spacing(ours) // 2, 4 * DAY)
    opening = np.minimum(np.searchsorted(theirs, starts + slack, side="right"), len(theirs) - 1)
    closing = np.minimum(np.searchsorted(theirs, ours - slack), len(theirs) - 1)
    covered = (starts + slack >= their_starts[opening]) & (ours - slack <= theirs[-1])
    covered &= ours - slack >= their_starts[closing]
    with np.errstate(over="ignore"):
        return np.where(covered, np.expm1(wealth[last] - wealth[first]), np.nan)


def _skips_weekends(theirs: Microseconds, ours: Microseconds) -> bool:
    saturdays = [bool(((stamps // DAY + 3) % 7 == 5).any()) for stamps in (theirs, ours)]
    return saturdays == [True, False]
