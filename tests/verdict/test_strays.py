"""Searches whose trials don't line up: undated, refreshed, dated differently, or on bars of several sizes."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.verdict.goals import most_errors
from benchmarks.verdict.habits import stacked_filters
from benchmarks.verdict.markets import DAYS
from benchmarks.verdict.measure import trap_outcomes
from tests.reporting.ledgers import Chain
from trial_ledger import Ledger

DATES = pd.bdate_range("2019-01-01", periods=DAYS)
SPELLINGS = {
    "refreshed": lambda returns, number: returns[: DAYS - number % 2],
    "rolling window": lambda returns, number: returns[number % 3 :][: DAYS - 2],
    "trades": lambda returns, number: returns[np.random.default_rng(number).random(DAYS) < 0.8],
    "dated by the signal": lambda returns, number: pd.Series(returns, DATES).shift(-(number % 2)).fillna(0),
    "weeks to other days": lambda returns, number: (
        pd.Series(returns, DATES).resample(("W-FRI", "W-WED")[number % 2]).sum()
    ),
    "hours in two zones": lambda returns, number: pd.Series(
        returns, pd.date_range("2024", periods=DAYS, freq="h", tz=("UTC", "Asia/Tokyo")[number % 2])
    ),
    "bars by their end": lambda returns, number: (
        pd.Series(returns, DATES).resample(("B", "W")[number % 2]).sum()
    ),
    "bars by their start": lambda returns, number: (
        pd.Series(returns, pd.date_range("2024", periods=DAYS, freq="h")).resample(f"{1 + number % 3}h").sum()
    ),
}


def verdict_of(trials, tmp_path, **fields):
    """The last trial is the best."""
    with Ledger("p", f"sqlite:///{tmp_path}/ledger.db", **fields) as ledger:
        for number, returns in enumerate(trials):
            rate = {} if isinstance(returns, pd.Series) else {"periods_per_year": 252}
            last = ledger.log(params={"number": number}, returns=returns, **rate)
        return ledger.report(candidate=last).verdict


def variants(spelling):
    """Of one strategy whose t statistic is about 4."""
    rng = np.random.default_rng(0)
    shared = rng.normal(0, 0.01, DAYS)
    shared += 0.0012 - shared.mean()
    noise = 0.002 * (spelling != "trades")
    return [SPELLINGS[spelling](shared + rng.normal(0, noise, DAYS), number) for number in range(30)]


@pytest.mark.parametrize("name", ["refreshed_climb", "mixed_bars", "undated_trades", "monthly_portfolio"])
def test_a_climb_out_of_step_rarely_beats_luck(name):
    assert trap_outcomes(name, 20)["beats_luck"] / 20 <= most_errors(20)


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_the_verdict_asks_for_returns_that_line_up(spelling, tmp_path):
    verdict = verdict_of(variants(spelling), tmp_path)
    assert verdict.outcome == ("within_luck" if verdict.search == "adaptive" else "cannot_tell")
    assert "timestamps" in verdict.next_step


def test_flat_days_less_a_rate_are_no_relation(tmp_path):
    returns = np.random.default_rng(0).normal(0, 0.01, (30, DAYS))
    returns[-1] += 0.002
    returns[:, :200] = returns[:, -60:] = 0
    assert verdict_of(returns, tmp_path, risk_free_rate=0.02).outcome == "beats_luck"


def test_one_market_may_lead_another(tmp_path):
    rng = np.random.default_rng(0)
    west, east = rng.normal(0.0012, 0.01, DAYS), rng.normal(0.0006, 0.0087, DAYS)
    east[1:] += 0.5 * west[:-1]
    dated = [pd.Series(each + rng.normal(0, 0.002, DAYS), DATES) for each in [east, west] * 15]
    verdict = verdict_of(dated, tmp_path)
    assert (verdict.outcome, "optimal-Sharpe" in verdict.method) == ("beats_luck", False)


@pytest.mark.parametrize("step", ["B", "W-FRI", "MS"])
def test_a_climb_whose_dates_slip_by_a_period_halfway_rarely_beats_luck(step):
    rng, passed = np.random.default_rng(0), 0
    summed = {"B": 1, "W-FRI": 5, "MS": 21}[step]
    dates = pd.date_range("2019", periods=DAYS // summed + 1, freq=step).to_numpy("datetime64[us]")
    for _ in range(25):
        chain, climb = Chain(), stacked_filters(rng, 0).real / 3
        for number, returns in enumerate(climb.T.reshape(climb.shape[1], -1, summed).sum(axis=2)):
            chain.trial(returns, round(252 / summed), timestamps=dates[number > 30 :][: len(returns)])
        passed += chain.report().verdict.outcome == "beats_luck"
    assert passed / 25 <= most_errors(25)


@pytest.mark.parametrize("zone", ["Asia/Tokyo", "Europe/Berlin", "America/New_York"])
def test_a_time_zone_on_some_trials_dates_changes_no_verdict(zone, tmp_path_factory):
    climb = stacked_filters(np.random.default_rng(3), 0).real.T / 3

    def p_value(later_dates):
        trials = [pd.Series(each, later_dates if place > 30 else DATES) for place, each in enumerate(climb)]
        return verdict_of(trials, tmp_path_factory.mktemp("ledger")).p_value

    assert p_value(DATES.tz_localize(zone)) == p_value(DATES)


def test_a_list_that_is_stated_to_be_fixed_passes_out_of_step(tmp_path):
    assert verdict_of(variants("refreshed"), tmp_path, search="fixed").outcome == "beats_luck"


@pytest.mark.parametrize("shared", [0, 0.01], ids=["unrelated", "related"])
def test_undated_trials_with_different_warm_ups_line_up(shared, tmp_path):
    rng = np.random.default_rng(0)
    returns = rng.normal(0, 0.005, (30, DAYS)) + rng.normal(0, shared, DAYS)
    returns[-1] += 0.002
    verdict = verdict_of([each[rng.integers(200) :] for each in returns], tmp_path)
    assert (verdict.outcome, "optimal-Sharpe" in verdict.method) == ("beats_luck", False)
