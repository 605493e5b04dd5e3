"""Fixed searches: the list of trials does not depend on their results."""

import numpy as np
from numpy.random import Generator

from benchmarks.verdict.markets import DAYS, DRIFT, VOL, YEAR, Array, crossover, market, plant, smooth


def independent(rng: Generator, skill: float) -> Array:
    return plant(rng, rng.standard_normal((DAYS, 100)), skill)


def correlated(rng: Generator, skill: float) -> Array:
    common, own = rng.standard_normal((DAYS, 1)), rng.standard_normal((DAYS, 100))
    return plant(rng, np.sqrt(0.7) * common + np.sqrt(0.3) * own, skill)


def clusters(rng: Generator, skill: float) -> Array:
    ideas = plant(rng, rng.standard_normal((DAYS, 10)), skill / np.sqrt(0.9))
    return np.sqrt(0.9) * np.repeat(ideas, 20, 1) + np.sqrt(0.1) * VOL * rng.standard_normal((DAYS, 200))


def lopsided(rng: Generator, skill: float) -> Array:
    """280 near-copies of one idea beside 20 unrelated ones."""
    copies = rng.standard_normal((DAYS, 1)) + 0.1 * rng.standard_normal((DAYS, 280))
    return np.hstack([copies * VOL, plant(rng, rng.standard_normal((DAYS, 20)), skill)])


def autocorrelated(rng: Generator, skill: float) -> Array:
    return plant(rng, smooth(rng, 100, 0.3), skill * np.sqrt(1.3 / 0.7))


def skewed(rng: Generator, skill: float) -> Array:
    """Small gains and rare large losses, as from selling options."""
    crash = (rng.random((DAYS, 100)) < 0.02) - 0.02
    return plant(rng, 0.6 * rng.standard_normal((DAYS, 100)) - 0.8 * crash / 0.14, skill)


def costly(rng: Generator, skill: float) -> Array:
    """Nine trials in ten lose steadily to trading costs."""
    losers = rng.standard_normal((DAYS, 90)) - DRIFT * rng.uniform(1, 4, 90) / np.sqrt(YEAR)
    return np.hstack([losers * VOL, plant(rng, rng.standard_normal((DAYS, 10)), skill)])


def crossover_grid(rng: Generator, skill: float) -> Array:
    position = crossover(rng)
    returns = market(rng, position(20, 100), skill)
    grid = [(fast, slow) for fast in range(5, 51, 5) for slow in range(60, 251, 20)]
    return np.column_stack([position(*windows) * returns for windows in grid])


def monthly(rng: Generator, skill: float) -> Array:
    """Three years of months, with twice the skill."""
    return plant(rng, rng.standard_normal((36, 50)), 2 * skill, year=12)


def monthly_skewed(rng: Generator, skill: float) -> Array:
    """Five years of months with a long left tail, and twice the skill."""
    return plant(rng, (4 - rng.gamma(4, size=(60, 50))) / 2, 2 * skill, year=12)


def heavy_tails(rng: Generator, skill: float) -> Array:
    return plant(rng, rng.standard_t(3, (DAYS, 100)) / np.sqrt(3), skill)


def shared_volatility(rng: Generator, skill: float) -> Array:
    volatility = np.exp(0.7 * smooth(rng, 1, 0.98))
    return plant(rng, rng.standard_normal((DAYS, 100)) * volatility / np.sqrt(np.mean(volatility**2)), skill)


def rare_trades(rng: Generator, skill: float) -> Array:
    """Each trial is in the market on about 25 days."""
    outcome = plant(rng, rng.standard_normal((DAYS, 100)), skill / np.sqrt(0.02))
    return outcome * (rng.random((DAYS, 100)) < 0.02)


def ragged_starts(rng: Generator, skill: float) -> Array:
    returns = independent(rng, skill)
    returns[np.arange(DAYS)[:, None] < rng.integers(DAYS // 2, size=100)] = np.nan
    return returns


def stale_prices(rng: Generator, skill: float) -> Array:
    """One trial in ten has smoothed returns, which flatter its Sharpe."""
    return np.hstack([plant(rng, rng.standard_normal((DAYS, 90)), skill), VOL * smooth(rng, 10, 0.5)])


def overlapping(rng: Generator, skill: float) -> Array:
    """Five-day returns, logged every day."""
    total = np.cumsum(plant(rng, rng.standard_normal((DAYS + 5, 50)), skill), axis=0)
    return total[5:] - total[:-5]


def slow_drift(rng: Generator, skill: float) -> Array:
    """Weak dependence that lasts for weeks."""
    return plant(rng, rng.standard_normal((DAYS, 50)) + 0.2 * smooth(rng, 50, 0.9), 1.3 * skill)


def shared_edge(rng: Generator, skill: float) -> Array:
    """Fifty variants of one idea, all with the same skill."""
    common = market(rng, np.ones(DAYS), skill / np.sqrt(0.7))[:, None]
    return np.sqrt(0.7) * common + np.sqrt(0.3) * VOL * rng.standard_normal((DAYS, 50))


def trend_following(rng: Generator, skill: float) -> Array:
    """Small losses and rare large gains."""
    return plant(rng, -skewed(rng, 0).real / VOL, skill)


def against_benchmark(rng: Generator, skill: float) -> Array:
    """A long-only grid in a rising market, less the share of that market that each trial holds."""
    position = crossover(rng)
    returns = market(rng, position(20, 100), skill) + DRIFT * 0.6 * VOL / np.sqrt(YEAR)
    held = np.column_stack(
        [position(fast, slow) > 0 for fast in range(5, 51, 9) for slow in range(60, 251, 27)]
    )
    return (held - held.mean(0)) * returns[:, None]


def few_trials(rng: Generator, skill: float) -> Array:
    return plant(rng, rng.standard_normal((DAYS, 5)), skill)


def fine_sweep(rng: Generator, skill: float) -> Array:
    """One window, a day at a time: each trial is a small step from the last, as in a climb."""
    position = crossover(rng)
    returns = market(rng, position(20, 100), skill)
    return np.column_stack([position(20, slow) * returns for slow in range(40, 140)])


def ideas_and_a_sweep(rng: Generator, skill: float) -> Array:
    """30 to 1,200 unrelated ideas, and among them a small sweep of one more, which has any skill."""
    count, swept = np.exp(rng.uniform(np.log([30, 3]), np.log([1200, 40]))).astype(int)
    own = rng.uniform(0.1, 0.6) * VOL * rng.standard_normal((DAYS, swept))
    ideas, place = VOL * rng.standard_normal((DAYS, count)), rng.choice([count, rng.integers(count)])
    return np.c_[ideas[:, :place], market(rng, np.ones(DAYS), skill)[:, None] + own, ideas[:, place:]]
