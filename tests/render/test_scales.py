"""Ticks are round, distinct and on the axis, whatever the values."""

from datetime import datetime

from hypothesis import given
from hypothesis import strategies as st

from trial_ledger.render.charts import scales


def labels(scale):
    return [text for _, text in scale.ticks]


def assert_readable(scale, fewest):
    assert fewest <= len(set(labels(scale))) == len(scale.ticks) <= scales.MOST_TICKS
    slack = (scale.high - scale.low) * 1e-9
    assert all(scale.low - slack <= value <= scale.high + slack for value, _ in scale.ticks)


def test_ticks_are_round():
    assert labels(scales.linear([-0.6, 1.3])) == ["−0.5", "0", "0.5", "1"]
    assert labels(scales.linear([0, 1.3], 0, whole=True)) == ["0", "1"]
    assert labels(scales.logarithmic([1, 100_000], 0)) == ["1", "10", "100", "1k", "10k", "100k"]
    years = scales.dates(scales.seconds("2020-03-02"), scales.seconds("2024-06-28"))
    assert labels(years) == ["2021", "2022", "2023", "2024"]


@given(st.lists(st.floats(-1e9, 1e9), min_size=1, max_size=3))
def test_a_linear_axis_holds_its_values(values):
    scale = scales.linear(values)
    assert scale.low <= min(values) <= max(values) <= scale.high
    assert_readable(scale, 2)


@given(st.floats(0.01, 1e6), st.floats(5, 1e80))
def test_a_logarithmic_axis_is_readable(low, ratio):
    assert_readable(scales.logarithmic([low, low * ratio]), 2)


@given(st.datetimes(datetime(1700, 1, 1), datetime(2200, 1, 1)), st.floats(0, 10))
def test_a_time_axis_has_ticks(start, digits):
    low = scales.seconds(start.isoformat())
    scale = scales.dates(low, low + 10**digits)
    assert 1 <= len(scale.ticks) <= scales.MOST_TICKS
    assert all(scale.low <= value <= scale.high for value, _ in scale.ticks)
