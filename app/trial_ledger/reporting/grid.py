"""The rows on which trials' returns line up.

Dated trials share the union of their timestamps, so each keeps its whole sample. Undated ones line up at
the last row. Where that would take too many rows, neighbouring periods share one and are summed.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from trial_ledger.analysis.calendar import DAY, on_local_dates, weekdays
from trial_ledger.analysis.periods import Microseconds
from trial_ledger.reporting.trials import Indices, Trials, given

MOST_CELLS = 130_000_000
FREE_CELLS = 4_000_000
_MOST_WEEKS, _MOST_DAYS = 53, 370  # in a year
_FREE_ROWS = 8_192
_POOLED_STAMPS = 8_000_000


@dataclass(frozen=True)
class Grid:
    rows: int
    ends: Microseconds  # the latest timestamp of each of the last rows; earlier rows have no date
    strides: dict[float, float]  # for undated trials, by periods a year: steps from one period to the next
    steps: Indices  # the distances from the last row, in such steps, that are rows
    local: bool  # whether a bar goes by its own date, and not by its date in UTC

    @classmethod
    def of(cls, trials: Trials, calendars: Iterable[Microseconds]) -> Grid:
        """`trials` all have returns, and `calendars` are their distinct timestamps."""
        count, total = len(trials), float(trials.observations.sum())
        most = max(int(min(MOST_CELLS / count, max(max(4 * total, FREE_CELLS) / count, _FREE_ROWS))), 64)
        dated, rates = given(trials.timestamps), trials.periods_per_year
        several = len(set(trials.timestamps[dated])) > 1
        local = several and bool(rates[dated].max() <= _MOST_DAYS)
        ends = _union(map(on_local_dates, calendars) if local else calendars, most)
        if several:
            ends = _merge_labels(ends, float(rates[dated].max()), trials.observations[dated].max())

        finest = float(rates[np.argmax(trials.observations * dated)] if dated.any() else rates.max())
        strides, steps = {}, np.arange(len(ends))
        for rate in np.unique(rates[~dated]).tolist():
            longest = int(trials.observations[~dated & (rates == rate)].max())
            strides[rate] = min(max(finest / rate, 1), (most - 1) / (longest - 1))
            steps = _distinct([steps, (np.arange(longest) * strides[rate]).astype(np.intp)])
        return cls(len(steps), ends, strides, steps, local)

    def place(self, stamps: Microseconds | None, periods: int, rate: float) -> Indices:
        """The row of each period of a trial. Rows never fall, and may repeat."""
        if stamps is not None:
            stamps = on_local_dates(stamps) if self.local else stamps
            return self.rows - len(self.ends) + np.searchsorted(self.ends, stamps)
        distances = (np.arange(periods - 1, -1, -1) * self.strides[rate]).astype(np.intp)
        return self.rows - 1 - np.searchsorted(self.steps, distances)


def calendar_periods(stamps: Microseconds, periods_per_year: float) -> Microseconds:
    """The end of the month, week or day that holds each timestamp, whichever is that frequency's period."""
    if periods_per_year > _MOST_DAYS:
        return stamps
    if periods_per_year <= 13:
        months = stamps.view("datetime64[us]").astype("datetime64[M]")
        return np.asarray((months + np.timedelta64(1, "M")).astype("datetime64[us]").view(np.int64) - 1)
    days = stamps // DAY
    if periods_per_year <= _MOST_WEEKS:
        days = days + 6 - weekdays(stamps)
    return (days + 1) * DAY - 1


def _union(calendars: Iterable[Microseconds], most: int) -> Microseconds:
    pool: list[Microseconds] = [np.empty(0, np.int64)]
    pooled = 0
    for stamps in calendars:
        # Thinned first, so that one very fine trial does not take the rows of the others.
        pool.append(stamps if len(stamps) <= most else _thin(stamps, most // 2))
        pooled += len(pool[-1])
        if pooled > _POOLED_STAMPS:
            pool, pooled = [_thin(_distinct(pool), max(most, _POOLED_STAMPS // 8))], 0
    return _thin(_distinct(pool), most)


def _distinct(rising: list[Microseconds]) -> Microseconds:
    # A stable sort merges runs that are already in order.
    merged = np.sort(np.concatenate(rising), kind="stable")
    return merged[np.diff(merged, append=merged[-1:] + 1) > 0]


def _thin(stamps: Microseconds, most: int) -> Microseconds:
    """At most that many, evenly chosen, the last among them."""
    return stamps[:: -max(-(-len(stamps) // most), 1)][::-1].copy()


def _merge_labels(ends: Microseconds, periods_per_year: float, longest: float) -> Microseconds:
    """One row a period where trials label it differently, as with midnight and the close."""
    periods = calendar_periods(ends, periods_per_year)
    merged = ends[np.diff(periods, append=periods[-1] + 1) > 0]
    # Trades may fall several to a day, and must keep their rows.
    return merged if 0.95 * longest <= len(merged) < 0.9 * len(ends) else ends
