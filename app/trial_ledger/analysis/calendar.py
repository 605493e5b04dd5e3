"""The number of periods in a year, from timestamps."""

import numpy as np
from numpy.typing import NDArray

from trial_ledger.errors import InvalidInput

DAY = 86_400_000_000
FURTHEST_EAST = 14 * DAY // 24
YEAR_DAYS = 365.25
SESSIONS_A_YEAR = {5: 252.0, 6: 313.0, 7: 365.0}
LONG_PERIODS_A_YEAR = (52.0, 26.0, 12.0, 4.0, 2.0, 1.0)
# Holidays and a few missing rows leave a calendar well above this share of its nominal periods.
REGULAR_DENSITY = 0.85


def infer_periods_per_year(microseconds: NDArray[np.int64]) -> float:
    """Periods in a year, from strictly rising UTC times of shape (periods >= 2,).

    Gives 252 for weekdays, 365 for all days, 52, 12, 4 or 1, and bars a day times days a year for
    intraday data. An irregular calendar, such as one row a trade, gets the rate that it really has.
    """
    if len(microseconds) < 2:
        raise InvalidInput("One timestamp does not show the frequency. State periods_per_year.")
    gaps = np.diff(microseconds) / DAY
    typical = float(np.partition(gaps, (len(gaps) - 1) // 2)[(len(gaps) - 1) // 2])
    if typical < 0.75:
        return _intraday(microseconds, gaps, typical)
    # A hole in the data says nothing of its frequency.
    observed = YEAR_DAYS / float(gaps[gaps <= 20 * typical].mean())
    if (gaps.min() < 1.25 and (typical < 1.25 or len(gaps) < 10)) or (len(gaps) == 1 and typical < 4.25):
        nominal = _sessions_a_year(on_local_dates(microseconds))
        return nominal if len(gaps) < 30 or observed > REGULAR_DENSITY * nominal else _rounded(observed)
    for nominal in LONG_PERIODS_A_YEAR:
        if abs(YEAR_DAYS / typical / nominal - 1) < 0.15 and observed > REGULAR_DENSITY * nominal:
            return nominal
    return _rounded(observed)


def observed_rate(microseconds: NDArray[np.int64]) -> float:
    """Periods in a year by the plain count, for a check that must not fail on an odd calendar."""
    return YEAR_DAYS * DAY * max(len(microseconds) - 1, 1) / max(int(microseconds[-1] - microseconds[0]), 1)


def weekdays(microseconds: NDArray[np.int64]) -> NDArray[np.int64]:
    """Monday is 0."""
    return (microseconds // DAY + 3) % 7


def on_local_dates(microseconds: NDArray[np.int64]) -> NDArray[np.int64]:
    """The times of daily bars, moved if need be so that each falls on its own date in UTC.

    Monday's midnight in Tokyo, or in a London summer, is late on Sunday in UTC. Friday's evening in New York
    is early on Saturday.
    """
    days = weekdays(microseconds)
    late_sundays = (days == 6) & (microseconds % DAY >= DAY - FURTHEST_EAST)
    if late_sundays.mean() > 0.05 and not (days == 5).any():
        return microseconds + FURTHEST_EAST
    early_saturdays = (days == 5) & (microseconds % DAY < DAY // 3)
    # Dates from Tuesday to Saturday at midnight sharp are meant as they stand.
    if 0.05 < early_saturdays.mean() < 0.5 and not (days == 0).any() and (microseconds % DAY).any():
        return microseconds - DAY // 3
    return microseconds


def _sessions_a_year(microseconds: NDArray[np.int64]) -> float:
    counts = np.bincount(weekdays(microseconds), minlength=7)
    if microseconds[-1] // DAY - microseconds[0] // DAY < 7:
        return SESSIONS_A_YEAR[7 if counts[5] else 5]
    # Counted, not named: some markets trade from Sunday to Thursday.
    return SESSIONS_A_YEAR[max(5, int((counts > 0.3 * counts.max()).sum()))]


def _intraday(microseconds: NDArray[np.int64], gaps: NDArray[np.float64], bar: float) -> float:
    closed = gaps > max(1.5 * bar, 0.24)
    span = float(gaps.sum())
    if gaps[closed].sum() < 0.1 * span or _is_open_all_week(gaps, closed, span):
        if span < 1:
            raise InvalidInput(
                "Under a day of timestamps does not show the bars in a year. State periods_per_year."
            )
        regular = bar / float(gaps[gaps <= max(20 * bar, 0.24)].mean()) > REGULAR_DENSITY
        return _rounded(365 / bar if regular else YEAR_DAYS * len(gaps) / span)
    if closed.sum() < (open_days := float(gaps[~closed].sum())) / 2:  # shut at weekends only
        return _rounded(SESSIONS_A_YEAR[5] * int((~closed).sum()) / open_days)
    # Cut days where the market is most often shut, so that no session straddles two.
    opening = np.bincount(microseconds[1:][closed] % DAY // (DAY // 24)).argmax()
    days, bars = np.unique((microseconds - (opening - 2) * (DAY // 24)) // DAY, return_counts=True)
    full = bars[1:-1] if len(bars) > 2 else bars.max(keepdims=True)
    usual = float(np.median(full))
    bars_a_day = usual if abs(full.mean() / usual - 1) < 0.1 else float(full.mean())
    sessions = infer_periods_per_year(days * DAY) if days[-1] - days[0] >= 7 else SESSIONS_A_YEAR[5]
    return _rounded(bars_a_day * sessions)


def _is_open_all_week(gaps: NDArray[np.float64], closed: NDArray[np.bool_], span: float) -> bool:
    """Whether the closures are a few holes in round-the-clock data, too rare to be weekends."""
    return bool(closed.sum() < (span - gaps[gaps > 7].sum()) / 14)


def _rounded(periods: float) -> float:
    return float(round(periods)) if periods >= 100 else float(f"{periods:.3g}")
