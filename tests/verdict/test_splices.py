"""Trials that hold, in each regime, the earlier trial that did best in it."""

import numpy as np
import pytest

from benchmarks.verdict import traps
from benchmarks.verdict.goals import most_errors
from benchmarks.verdict.markets import DAYS
from benchmarks.verdict.measure import trap_outcomes
from trial_ledger.analysis import skill_test
from trial_ledger.analysis.skill.columns import Columns
from trial_ledger.analysis.skill.draws import noise
from trial_ledger.analysis.skill.splices import splice_bar

CALM = np.arange(DAYS) // 21 % 2 == 0


def bar_of(returns):
    columns = Columns(returns)
    return splice_bar(columns, np.arange(returns.shape[1]), noise(columns, 256, 0))


@pytest.mark.parametrize(
    "name",
    ["best_by_month", "better_of_two_by_month", "best_by_regime", "long_or_short_by_regime", "hedged_splice"],
)
def test_noise_spliced_with_hindsight_rarely_beats_luck(name):
    assert trap_outcomes(name, 40)["beats_luck"] / 40 <= most_errors(40)


def as_equity_in_cents(returns, start=10_000):
    equity = (start * np.cumprod(1 + np.r_[0 * returns[:1], returns], axis=0)).round(2)
    return equity[1:] / equity[:-1] - 1


def splice_of(styles, regime):
    held = (np.nan_to_num(styles).T @ np.eye(regime.max() + 1)[regime]).argmax(0)[regime]
    return styles[np.arange(len(styles)), held]


@pytest.mark.parametrize(
    ("styles", "regime", "active"),
    [
        (100, np.arange(DAYS) // 21, 1),
        (12, np.arange(DAYS) // 21, 1),
        (300, np.arange(DAYS) // 21 % 12, 1),
        (12, np.arange(DAYS) // 21 % 12, 0.5),
        (12, np.arange(1320) % 2, 1),
        (12, np.arange(12_000) % 12, 1),
    ],
    ids=["many each month", "few each month", "very many", "often flat", "by session", "by hour"],
)
def test_other_ways_to_splice_noise_rarely_beat_luck(styles, regime, active):
    rng, shape, passed = np.random.default_rng(0), (len(regime), styles), []
    for _ in range(12):
        logged = rng.normal(0, 0.01, shape) * (rng.random(shape) < active)
        returns = np.c_[logged, splice_of(logged, regime)]
        assert bar_of(returns) > 0 or Columns(returns).score.argmax() < styles
        passed.append(skill_test(returns).p_value <= 0.05)
    assert np.mean(passed) <= most_errors(12)


@pytest.mark.parametrize(
    ("leverage", "fee", "rate"), [(1, 1e-5, 0), (2, 0, 0), (1, 0, 2e-4), (1.5, 1e-4, 2e-4)]
)
def test_leverage_a_fee_and_a_risk_free_rate_leave_the_bar_as_it_is(leverage, fee, rate):
    returns = traps.spliced(6, 12, 1, short=True)(np.random.default_rng(0), 0)
    plain = bar_of(returns)
    returns[:, -1] = leverage * returns[:, -1] - fee
    assert bar_of(returns - rate) == pytest.approx(plain, abs=0.2)
    assert plain > 5


@pytest.mark.parametrize(
    "stored",
    [
        lambda returns: returns.round(4),
        lambda returns: returns.astype(np.float32),
        lambda returns: np.where(np.arange(DAYS)[:, None] < 10 * np.arange(13), np.nan, returns),
        lambda returns: np.tile(returns, (3, 1)),
        as_equity_in_cents,
        lambda returns: as_equity_in_cents(returns, 100),
        lambda returns: returns - np.random.default_rng(0).exponential(5e-5, returns.shape),
    ],
    ids=[
        "rounded",
        "single precision",
        "ragged",
        "long",
        "equity in cents",
        "equity from 100",
        "daily costs",
    ],
)
def test_a_splice_is_found_however_its_returns_were_stored(stored):
    assert bar_of(stored(traps.spliced(12, 6, 1)(np.random.default_rng(0), 0))) > 4


def test_styles_that_really_suit_their_regimes_pass():
    styles = np.random.default_rng(0).normal(0, 0.01, (DAYS, 8))
    styles[:, :2] += 0.002 * np.c_[CALM, ~CALM]
    returns = np.c_[styles, np.where(CALM, styles[:, 0], styles[:, 1])]
    assert bar_of(returns) > 0
    assert skill_test(returns).p_value < 0.001


def test_an_edge_that_only_shares_a_market_with_a_splice_passes():
    rng = np.random.default_rng(0)
    styles = rng.normal(0, [0.01, 0.004], (DAYS, 2))
    edge = 0.8 * styles[:, 0] + rng.normal(0.003, 0.006, DAYS)
    returns = np.c_[styles, splice_of(styles, np.arange(DAYS) // 21 % 12), edge]
    assert bar_of(returns) > 0
    assert skill_test(returns).p_value < 0.001


def test_a_rotation_into_what_led_before_is_not_charged():
    for seed in range(5):
        rng = np.random.default_rng(seed)
        styles = rng.normal(0, 0.01, (DAYS, 5)) + 0.003 * np.eye(5)[rng.permutation(5).repeat(252)]
        held = np.array([styles[max(day - 42, 0) : day].sum(0).argmax() for day in range(0, DAYS, 5)]).repeat(
            5
        )
        assert bar_of(np.c_[styles, styles[np.arange(DAYS), held]]) == 0


def test_a_real_edge_in_timing_is_not_charged_for_each_spell():
    for seed in range(5):
        rng = np.random.default_rng(seed)
        risk_on = rng.integers(2, size=DAYS // 7).repeat(7)
        stocks, bonds = rng.normal(0.003 * (2 * risk_on - 1), 0.01), rng.normal(0, 0.004, DAYS)
        assert bar_of(np.c_[stocks, bonds, np.where(risk_on, stocks, bonds)]) < 4.5


def test_a_splice_that_passed_over_better_sources_is_not_charged():
    styles = np.random.default_rng(0).normal(0, 0.01, (DAYS, 3)) + 0.002 * np.c_[CALM, ~CALM, 0 * CALM]
    styles[:, 2] += np.where(CALM, 0.006, -0.006)
    returns = np.c_[styles, np.where(CALM, styles[:, 0], styles[:, 1])]
    assert Columns(returns).score.argmax() == 3
    assert bar_of(returns) == 0


@pytest.mark.parametrize("positions", [[-1, 1], [0, 1], [-5, -3, -1, 1, 3, 5], [1, 2, 3, 4]], ids=str)
@pytest.mark.parametrize(
    "stored",
    [np.asarray, as_equity_in_cents, lambda returns: returns.round(4), lambda returns: returns - 2e-4],
    ids=["exact", "equity in cents", "rounded", "less a rate"],
)
def test_rules_on_one_market_are_no_splices(positions, stored):
    rng = np.random.default_rng(0)
    for _ in range(20):
        assert bar_of(stored(rng.normal(0, 0.01, (DAYS, 1)) * rng.choice(positions, (DAYS, 100)))) == 0
