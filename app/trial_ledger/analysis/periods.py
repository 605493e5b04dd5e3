"""The stretches of time that a series' timestamps may stand for. Times are UTC microseconds."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from trial_ledger.analysis.calendar import DAY, FURTHEST_EAST, YEAR_DAYS, on_local_dates, weekdays

Microseconds = NDArray[np.int64]

HOUR, WEEK = DAY // 24, 7 * DAY
MONTH = YEAR_DAYS * DAY / 12
LONGEST_CLOSURE = 10 * DAY
"""Markets shut this long for the lunar new year. A benchmark that is silent for longer lacks data."""
# A month's first trading day comes this soon, but for a long holiday.
_FIRST_DAYS = 5 * DAY


@dataclass(frozen=True)
class Periods:
    """Each period runs up to and including its end. A benchmark's serve many trials, so much is kept."""

    ends: Microseconds

    @cached_property
    def spacing(self) -> int:
        """The usual step from one end to the next."""
        return _quantile(np.diff(self.ends), 0.5)

    @cached_property
    def bar(self) -> int:
        """The length of one period, however many are left out."""
        steps = np.diff(self.ends)
        bar = _quantile(steps[steps <= 1.5 * _quantile(steps, 0.1)], 0.5)
        # A few days around a weekend may show no step of one day.
        return DAY if len(steps) < 10 and DAY < bar < 5 * DAY else bar

    @cached_property
    def own_starts(self) -> Microseconds:
        """Where each starts if a gap before it was left out."""
        return self._starts(1.5 * self.bar, self.bar)

    def spanning_starts(self, *, holes_too: bool) -> Microseconds:
        """Where each starts if it takes in a gap before it."""
        return self._starts(np.inf if holes_too else max(10 * self.spacing, WEEK), self.spacing)

    @cached_property
    def by_hour(self) -> NDArray[np.intp]:
        """How many end in each hour of the week, which starts on Thursday as the epoch does."""
        return np.bincount(self.ends % WEEK // HOUR, minlength=WEEK // HOUR)

    @cached_property
    def has_saturdays(self) -> bool:
        return bool((weekdays(self.ends) == 5).any())

    def time_lacking(self, starts: Microseconds, ends: Microseconds) -> Microseconds:
        """How much of each span lies before these periods, after them, or in a hole that is no holiday."""
        return ends - starts - (self._covered_until(ends) - self._covered_until(starts))

    def _covered_until(self, moments: Microseconds) -> Microseconds:
        opens, before = self._coverage
        at = np.minimum(np.searchsorted(self.ends, moments), len(self.ends) - 1)
        return np.asarray(before[at] + np.clip(moments, opens[at], self.ends[at]) - opens[at])

    @cached_property
    def _coverage(self) -> tuple[Microseconds, Microseconds]:
        """Where each starts if it takes in a holiday before it, and the time covered until then."""
        opens, closes = self.own_starts.copy(), self.ends
        opens[1:] = np.where(opens[1:] - closes[:-1] > LONGEST_CLOSURE + 2 * DAY, opens[1:], closes[:-1])
        return opens, np.append(0, (closes - opens).cumsum())

    def _starts(self, longest: float, length: int) -> Microseconds:
        starts = np.append(self.ends[0], self.ends[:-1])
        alone = (starts == self.ends) | (self.ends - starts > longest)
        starts[alone] = self.ends[alone] - length
        if length > 27 * DAY and (_months(self.ends + _FIRST_DAYS) > self.ends).all():
            starts[alone] = _months(starts[alone] + 15 * DAY) - 1
        return starts


@dataclass(frozen=True)
class Dating:
    """The ways to read a calendar, the customary one first."""

    readings: list[Periods]
    in_doubt: bool = False  # whether custom leaves the choice open


def datings(stamps: Microseconds, *, beside_its_like: bool, beside_intraday: bool) -> Dating:
    """How rising `stamps`, shape (periods >= 2,), may be read.

    Weeks or months beside their like are whole calendar periods, whichever day names them. Only beside
    finer intraday bars does it matter at which end of a day or an hour its timestamp is.
    """
    exact = Periods(stamps)
    by_the_clock = [exact, Periods(stamps + exact.bar - 1)] if beside_intraday else [exact]
    local = on_local_dates(stamps)
    days = Periods(local // DAY * DAY + DAY - 1)
    if exact.spacing < 0.9 * DAY or not _rise(days.ends):
        return Dating(by_the_clock)
    if (months := _whole(days.bar / MONTH)) and days.spacing < 1.5 * days.bar:
        found = _of_months(stamps, days, months, beside_its_like)
    elif (weeks := _whole(days.bar / WEEK)) and days.spacing < 1.5 * days.bar:
        found = _of_weeks(days, weeks, beside_its_like)
    else:
        return Dating([days, *by_the_clock] if beside_intraday else [days])
    return Dating([each for each in found.readings if _rise(each.ends)] or [days], found.in_doubt)


def _of_months(stamps: Microseconds, days: Periods, months: int, whole: bool) -> Dating:
    ended = Periods(_months(days.ends - _FIRST_DAYS, 1) - 1) if whole else days
    if _mostly(days.ends - _months(days.ends) < _FIRST_DAYS):
        return Dating([Periods(_months(days.ends, months) - 1), ended], in_doubt=True)
    if (_months(days.ends, 1) - days.ends < _FIRST_DAYS).all():
        ended = Periods(_months(days.ends, 1) - 1)
    # East of Greenwich, a month's first midnight is in the month before in UTC.
    if _mostly((eastern := stamps + FURTHEST_EAST) - _months(eastern) < _FIRST_DAYS):
        return Dating([ended, Periods(_months(eastern, months) - 1)])
    return Dating([ended])


def _of_weeks(days: Periods, weeks: int, whole: bool) -> Dating:
    ended = Periods(_mondays(days.ends - DAY) + WEEK - 1) if whole else days
    begun = Periods(_mondays(days.ends + DAY) + weeks * WEEK - 1)
    if _mostly(weekdays(days.ends) == 0):
        return Dating([begun, ended] if whole else [ended, begun], in_doubt=True)
    return Dating([ended, begun] if _mostly(weekdays(days.ends) == 6) else [ended])


def _months(moments: Microseconds, later: int = 0) -> Microseconds:
    """The start of each one's month, or of a later month."""
    months = moments.view("datetime64[us]").astype("datetime64[M]") + np.timedelta64(later, "M")
    return np.asarray(months.astype("datetime64[us]").view(np.int64))


def _mondays(moments: Microseconds) -> Microseconds:
    return (moments // DAY - weekdays(moments)) * DAY


def _whole(count: float) -> int:
    """The whole number that it is near, or 0."""
    return round(count) if abs(count - round(count)) < 0.15 else 0


def _mostly(holds: NDArray[np.bool_]) -> bool:
    return bool(holds.mean() >= 0.75)


def _rise(moments: Microseconds) -> bool:
    return bool((moments[1:] > moments[:-1]).all())


def _quantile(steps: Microseconds, level: float) -> int:
    place = int(level * (len(steps) - 1))
    return max(int(np.partition(steps, place)[place]), 1)
