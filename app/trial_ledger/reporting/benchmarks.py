"""A project's benchmark, brought onto the periods of a trial."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from trial_ledger.analysis.calendar import DAY, YEAR_DAYS, on_local_dates, weekdays
from trial_ledger.analysis.domains import Floats, Mask
from trial_ledger.chain.entries import Entry, SeriesReader, series_of
from trial_ledger.reporting.grid import Microseconds, calendar_periods
from trial_ledger.reporting.trials import Indices, Trials, given
from trial_ledger.schemas.values import LARGEST_RETURN

LEAST_COVER = 0.9
"""The share of a trial's periods that a benchmark must cover for the trial to be measured against it."""
_ALIKE = 1.15


@dataclass(frozen=True)
class Benchmark:
    name: str
    rate: float | None
    returns: Floats
    stamps: Microseconds
    _periods: dict[bool, _Periods] = field(default_factory=dict)  # kept, since every calendar needs them

    @classmethod
    def read(cls, entry: Entry, read_series: SeriesReader) -> Benchmark:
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
        alike = _alike(self._spacing, _spacing(stamps))
        if alike not in self._periods:
            self._periods[alike] = _Periods.of(self.stamps, alike)
        returns = self._resample(self._periods[alike], _Periods.of(stamps, alike))
        return returns if np.isfinite(returns).sum() >= max(int(LEAST_COVER * periods), 2) else None

    @cached_property
    def _spacing(self) -> int:
        return _spacing(self.stamps)

    @cached_property
    def _log_wealth(self) -> Floats:
        """Before each period, and after the last."""
        return np.concatenate([[0], np.log1p(np.maximum(self.returns, -1 + 1e-12)).cumsum()])

    def _resample(self, theirs: _Periods, ours: _Periods) -> Floats:
        holder, wealth = theirs.holding(ours.ends), self._log_wealth
        # A trial's gaps are periods that it skipped, unless they are the weekends of a 7-day benchmark.
        same_periods = _alike(theirs.spacing, ours.spacing) and ours.saturdays >= theirs.saturdays
        if same_periods and (theirs.ends[holder] == ours.ends).all():
            return self.returns[holder]

        if theirs.spacing > _ALIKE * ours.spacing:
            # A longer period's return is spread evenly over the trial's periods within it.
            covered = theirs.cover(ours.ends)
            shares = np.bincount(holder[covered], minlength=holder[-1] + 1)
            # The trial may hold only a part of the first and the last.
            edges, usual = holder[[0, -1]], np.median(shares[holder])
            shares[edges] = np.where(shares[edges] < 0.85 * usual, usual, shares[edges])
            growth = (wealth[holder + 1] - wealth[holder]) / np.maximum(shares[holder], 1)
        else:
            # A long period may begin or end on days when the benchmark's market is shut.
            slack = min(ours.spacing // 2, 4 * DAY)
            covered = theirs.cover(ours.starts + slack + 1) & theirs.cover(ours.ends - slack)
            first, last = (
                np.searchsorted(theirs.ends, each, side="right") for each in (ours.starts, ours.ends)
            )
            growth = wealth[last] - wealth[first]
        return np.where(covered, np.expm1(np.minimum(growth, np.log(LARGEST_RETURN))), np.nan)


def applying(benchmarks: Mapping[str | None, Benchmark], trials: Trials) -> Mask:
    """The trials that must beat their project's benchmark.

    A trial's own benchmark comes first. Its own rate does so only before a rate: against a series it cancels.
    """
    owed = np.zeros(len(trials), np.bool_)
    for project, benchmark in benchmarks.items():
        owed |= (trials.project == project) & (np.isnan(trials.risk_free_rate) | (benchmark.rate is None))
    return owed & ~given(trials.benchmark)


def rate_name(rate: float) -> str:
    return f"a risk-free rate of {100 * rate:.4g}%"


@dataclass(frozen=True)
class _Periods:
    """When each period of a calendar starts and ends, however the calendar labels a day or a month."""

    starts: Microseconds
    ends: Microseconds
    spacing: int
    saturdays: bool

    @classmethod
    def of(cls, stamps: Microseconds, beside_its_like: bool) -> _Periods:
        ends = _period_ends(stamps, beside_its_like)
        spacing = _spacing(ends)
        # A period starts where the one before ended, unless the data has a hole there.
        lengths = np.diff(ends, prepend=ends[0] - spacing)
        starts = ends - np.where(lengths > max(10 * spacing, 7 * DAY), spacing, lengths)
        if spacing > 27 * DAY and (calendar_periods(ends[:2], 12) == ends[:2]).all():
            starts[0] = calendar_periods(ends[:1] - spacing - 14 * DAY, 12)[0]
        return cls(starts, ends, spacing, bool((weekdays(ends) == 5).any()))

    def holding(self, moments: Microseconds) -> Indices:
        return np.minimum(np.searchsorted(self.ends, moments), len(self.ends) - 1)

    def cover(self, moments: Microseconds) -> Mask:
        return np.asarray((moments > self.starts[self.holding(moments)]) & (moments <= self.ends[-1]))


def _period_ends(stamps: Microseconds, beside_its_like: bool) -> Microseconds:
    rate = YEAR_DAYS * DAY / _spacing(stamps)
    if rate > 370:
        return stamps
    stamps = on_local_dates(stamps)
    months = calendar_periods(stamps, 12)
    names_month = (calendar_periods(stamps - DAY, 12) != months) | (months - stamps < 5 * DAY)
    whole = beside_its_like or (11 < rate < 13 and names_month.all())
    ends = calendar_periods(stamps, rate if whole else 365)
    return ends if (np.diff(ends) > 0).all() else stamps


def _spacing(stamps: Microseconds) -> int:
    return max(int(np.median(np.diff(stamps))), 1)


def _alike(spacing: int, other: int) -> bool:
    return max(spacing, other) < _ALIKE * min(spacing, other)
