import numpy as np
import pytest

from tests.reporting.ledgers import Chain, noise, weekdays
from trial_ledger.reporting import grid, returns
from trial_ledger.reporting.evidence import gather

HOUR = np.timedelta64(1, "h")


def align(chain):
    return returns.measure(gather(chain.entries).trials, {}, chain.read).aligned


def test_ragged_starts_and_gaps_keep_every_return_on_its_date(monkeypatch):
    monkeypatch.setattr(returns, "_BATCH_VALUES", 150)
    chain, matrix, days = Chain(), noise(100, 5), weekdays(100)
    matrix[:60, 1] = matrix[20:50, 2] = matrix[90:, 3] = matrix[::3, 4] = np.nan
    for column in matrix.T:
        chain.trial(column[~np.isnan(column)], timestamps=days[~np.isnan(column)])
    aligned = align(chain)
    np.testing.assert_array_equal(aligned.matrix, matrix)
    np.testing.assert_array_equal(aligned.timestamps, days)
    assert (aligned.periods_per_year, aligned.summed) == (252, False)


@pytest.mark.parametrize("dated", [False, True])
def test_undated_trials_line_up_at_their_ends(dated):
    chain, matrix = Chain(), noise(100, 3)
    chain.trial(matrix[:, 0])
    chain.trial(matrix[30:, 1], timestamps=weekdays(70) if dated else None)
    chain.trial(matrix[80:, 2])
    matrix[:30, 1] = matrix[:80, 2] = np.nan
    np.testing.assert_array_equal(align(chain).matrix, matrix)


def test_midnight_and_the_close_are_the_same_day():
    chain, matrix, days = Chain(), noise(50, 2), weekdays(50)
    chain.trial(matrix[:, 0], timestamps=days)
    chain.trial(matrix[:, 1], timestamps=days + 21 * HOUR)
    np.testing.assert_array_equal(align(chain).matrix, matrix)


def test_the_first_and_the_last_day_label_the_same_month():
    chain, matrix, months = Chain(), noise(36, 2), np.arange("2020-01", "2023-01", dtype="M8[M]")
    chain.trial(matrix[:, 0], 12, timestamps=months.astype("datetime64[us]"))
    chain.trial(
        matrix[:, 1], 12, timestamps=(months + np.timedelta64(1, "M")).astype("datetime64[us]") - 24 * HOUR
    )
    np.testing.assert_array_equal(align(chain).matrix, matrix)


@pytest.mark.parametrize("dated", [False, True])
def test_a_monthly_trial_does_not_coarsen_a_daily_one(dated):
    chain, daily, monthly, days = Chain(), noise(504, 1)[:, 0], noise(24, 1, 1)[:, 0], weekdays(504)
    chain.trial(daily, timestamps=days if dated else None)
    chain.trial(monthly, 12, timestamps=days[20::21] if dated else None)
    aligned = align(chain)
    np.testing.assert_array_equal(aligned.matrix[:, 0], daily)
    np.testing.assert_array_equal(aligned.matrix[20::21, 1], monthly)
    assert aligned.periods_per_year == 252


@pytest.mark.parametrize("dated", [False, True])
def test_one_very_fine_trial_is_summed_and_the_daily_ones_keep_their_days(dated):
    chain, fine, daily = Chain(), noise(400_000, 1)[:, 0], noise(1260, 60)
    minutes = np.datetime64("2018-01-01", "us") + np.arange(len(fine)) * np.timedelta64(1, "m")
    chain.trial(fine, 525_600, timestamps=minutes if dated else None)
    chain.trials(daily, timestamps=weekdays(1260) if dated else None)
    aligned = align(chain)
    assert aligned.summed
    assert aligned.matrix.size < 1.1 * grid.FREE_CELLS
    assert aligned.series(0).sum() == pytest.approx(fine.sum(), abs=1e-4)
    assert len(aligned.series(0)) > 10_000
    np.testing.assert_allclose(aligned.series(5), daily[:, 4], rtol=1e-6)


def test_trials_that_each_trade_at_their_own_times_share_bounded_rows(monkeypatch):
    monkeypatch.setattr(grid, "_POOLED_STAMPS", 100_000)
    chain, matrix, rng = Chain(), noise(300, 700), np.random.default_rng(1)
    for column in matrix.T:
        chain.trial(column, 100, timestamps=np.sort(rng.integers(0, 10**14, 300)))
    aligned = align(chain)
    assert 1000 < len(aligned.matrix) <= 8192
    np.testing.assert_allclose(np.nansum(aligned.matrix, axis=0), matrix.sum(axis=0), atol=1e-5)
    assert np.isfinite(aligned.matrix).sum(axis=0).min() > 200


def test_a_large_matrix_is_float32_in_fortran_order(monkeypatch):
    monkeypatch.setattr(returns, "FREE_CELLS", 100)
    chain = Chain()
    chain.trials(noise(50, 3))
    matrix = align(chain).matrix
    assert (matrix.dtype, matrix.flags.f_contiguous) == (np.float32, True)
