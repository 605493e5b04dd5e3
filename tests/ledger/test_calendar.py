import numpy as np
import pandas as pd
import pytest

from trial_ledger.analysis.calendar import infer_periods_per_year
from trial_ledger.errors import InvalidInput

WEEKDAYS = pd.bdate_range("2020-01-01", periods=600)


def sessions(opens, closes, bar, zone, days=WEEKDAYS[:120]):
    bars = [
        pd.date_range(f"{day.date()} {opens}", f"{day.date()} {closes}", freq=bar, tz=zone) for day in days
    ]
    return bars[0].append(bars[1:])


def infer(index):
    return infer_periods_per_year(pd.DatetimeIndex(index).as_unit("us").asi8)


HOURS = pd.date_range("2023-01-02", periods=24 * 200, freq="h")
CALENDARS = {
    "weekdays": (WEEKDAYS, 252),
    "weekdays less holidays": (WEEKDAYS.delete(slice(3, None, 25)), 252),
    "weekdays with a year missing": (WEEKDAYS.delete(slice(100, 360)), 252),
    "midnight in Tokyo": (WEEKDAYS.tz_localize("Asia/Tokyo"), 252),
    "midnight in London, across DST": (WEEKDAYS.tz_localize("Europe/London"), 252),
    "midnight in Auckland": (WEEKDAYS.tz_localize("Pacific/Auckland"), 252),
    "closes in New York, across DST": ((WEEKDAYS + pd.Timedelta(hours=16)).tz_localize("US/Eastern"), 252),
    "three weekdays": (["2024-01-02", "2024-01-03", "2024-01-04"], 252),
    "Friday and Monday": (["2024-01-05", "2024-01-08"], 252),
    "over a weekend": (["2024-01-05", "2024-01-06", "2024-01-07"], 365),
    "all days": (pd.date_range("2020-01-01", periods=400), 365),
    "ten days": (pd.date_range("2020-01-01", periods=10), 365),
    "weeks": (pd.date_range("2020-01-03", periods=100, freq="W-FRI"), 52),
    "month ends": (pd.date_range("2020-01-31", periods=60, freq="BME"), 12),
    "two months": (["2023-01-31", "2023-02-28"], 12),
    "quarters": (pd.date_range("2010-01-01", periods=40, freq="QS"), 4),
    "years": (pd.date_range("1990-01-01", periods=30, freq="YS"), 1),
    "hours round the clock": (HOURS, 8760),
    "hours with an outage": (HOURS.delete(slice(500, 1300)), 8760),
    "two days of minutes": (pd.date_range("2023-01-02", periods=3000, freq="min"), 525_600),
    "four hours": (HOURS[::4], 2190),
    "twelve hours": (HOURS[::12], 730),
    "hours on weekdays": (HOURS[HOURS.day_of_week < 5], 24 * 252),
    "four hours on weekdays": (HOURS[HOURS.day_of_week < 5][::4], 6 * 252),
    "New York's five minutes": (sessions("09:35", "16:00", "5min", "US/Eastern"), 78 * 252),
    "Sydney's hours, across UTC midnight": (sessions("10:00", "16:00", "h", "Australia/Sydney"), 7 * 252),
    "three sessions": (sessions("10:00", "16:00", "h", "UTC", WEEKDAYS[:3]), 7 * 252),
}


@pytest.mark.parametrize("name", CALENDARS)
def test_a_regular_calendar_gets_its_conventional_frequency(name):
    index, expected = CALENDARS[name]
    assert infer(index) == expected


@pytest.mark.parametrize("share", [0.1, 0.3, 0.6])
def test_a_row_for_each_trade_is_not_annualised_as_daily(share):
    days = pd.bdate_range("2010-01-01", periods=3000)
    traded = days[np.random.default_rng(1).random(len(days)) < share]
    assert infer(traded) == pytest.approx(261 * share, rel=0.15)


def test_part_of_a_day_does_not_show_the_frequency():
    with pytest.raises(InvalidInput, match="periods_per_year"):
        infer(pd.date_range("2024-01-02 10:00", periods=60, freq="min"))
