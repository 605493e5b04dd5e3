"""Common searches, on awkward returns or after a screen of many ideas."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.random import Generator

from benchmarks.verdict import optimisers as using
from benchmarks.verdict.habits import hill_climb
from benchmarks.verdict.markets import (
    DAYS,
    DRIFT,
    VOL,
    YEAR,
    Array,
    Log,
    Space,
    period_sharpe,
    plant,
    sharpe,
    signals,
    smooth_rows,
)
from benchmarks.verdict.optimisers import Scenario, search

Shocks = Callable[[Generator, int], Array]
"""That many rows with no mean and a long-run variance of one."""


def crashing(chance: float, periods: int = DAYS) -> Shocks:
    """Nearly two thirds of the variance comes from crashes."""

    def shocks(rng: Generator, count: int) -> Array:
        crash = ((rng.random((count, periods)) < chance) - chance) / np.sqrt(chance * (1 - chance))
        return 0.6 * rng.standard_normal((count, periods)) - 0.8 * crash

    return shocks


def dependent(phi: float, periods: int = DAYS) -> Shocks:
    return lambda rng, count: smooth_rows(rng, periods, count, phi) * np.sqrt((1 - phi) / (1 + phi))


def _timed(
    rng: Generator, shocks: Shocks, skill: float, hold: Callable[[Array], Array]
) -> tuple[Array, Array]:
    """Ten features, and a market on which it pays to follow the first."""
    noise = shocks(rng, 1)[0]
    features = smooth_rows(rng, len(noise), 10, 0.9)
    edge = hold(features[0]) * period_sharpe(skill, len(noise))
    return features, VOL * (noise + DRIFT * edge / np.sqrt(np.mean(hold(features[0]) ** 2)))


def _long_or_flat(signal: Array) -> Array:
    return 1.0 * (signal > 0)


def thresholds(shocks: Shocks) -> Scenario:
    """A grid that holds the market while one feature is above one level."""

    def scenario(rng: Generator, skill: float) -> Array:
        features, market = _timed(rng, shocks, skill, _long_or_flat)
        return ((features[:, None] > np.linspace(-1, 1, 5)[:, None]).reshape(50, -1) * market).T

    return scenario


def timing(shocks: Shocks, hold: Callable[[Array], Array], rng: Generator, skill: float) -> Space:
    features, market = _timed(rng, shocks, skill, hold)
    return Space(len(features), lambda knobs: hold((2 * knobs - 1.001) @ features) * market)


def filters(shocks: Shocks, rng: Generator, skill: float) -> Space:
    noise = shocks(rng, 1)[0]
    skips = smooth_rows(rng, len(noise), 30, 0.7) > 1.5
    market = VOL * (noise + DRIFT * period_sharpe(skill, len(noise)))
    return Space(len(skips), lambda knobs: market * ~skips[knobs > 0.5].any(0))


def weights(shocks: Shocks, rng: Generator, skill: float) -> Space:
    """Long positions in 15 streams, of which three share the skill."""
    noise = shocks(rng, 15)
    edge = (np.arange(15) < 3)[:, None] * period_sharpe(skill, noise.shape[1]) / np.sqrt(3)
    streams = VOL * (noise + DRIFT * edge)
    return Space(len(streams), lambda knobs: (knobs**3 + 1e-3) @ streams)


def variants_among_ideas(rng: Generator, skill: float) -> Array:
    """A few variants of one idea, which has any skill, early in a list of 100 that may share a market."""
    count, alike = rng.integers(2, 11), rng.uniform(0.5, 0.95)
    noise = rng.standard_normal((DAYS, 100)) + 0j
    noise[:, :count] = np.sqrt(alike) * noise[:, -1:] + np.sqrt(1 - alike) * noise[:, :count]
    noise[:, :count] += DRIFT * period_sharpe(skill, DAYS)
    noise[:, -1] = rng.standard_normal(DAYS)
    noise += rng.choice([0, 0.5]) * rng.standard_normal((DAYS, 1))
    return VOL * np.roll(noise, rng.choice([0, 0, 10]), axis=1)


def screen_then_climb(rng: Generator, skill: float) -> Array:
    """Thirty ideas, then 25 small changes to the best; keep what helps."""
    log = Log()
    for idea in plant(rng, rng.standard_normal((DAYS, 30)), skill).T:
        log(idea)
    for change in VOL * rng.standard_normal((25, DAYS)):
        log((log.rows[log.best(1)[0]] + 0.3 * change) / np.hypot(1, 0.3))
    return log.matrix()


def screen_then_each_filter(rng: Generator, skill: float) -> Array:
    """Thirty ideas, 20 filters on the best, one at a time, and then all that helped."""
    ideas, keeps = plant(rng, rng.standard_normal((DAYS, 30)), skill), rng.random((DAYS, 20)) < 0.9
    best = ideas[:, [sharpe(ideas).argmax()]]
    helped = sharpe(best * keeps) > sharpe(best)
    return np.c_[ideas, best * keeps, best[:, 0] * keeps[:, helped].all(1)]


def best_rule_per_asset(rng: Generator, skill: float) -> Array:
    """Three like rules on each of 30 assets, which share any skill, then a portfolio of each one's best."""
    assets = signals(rng, 30, skill, good=30)[..., None]
    grids = np.sqrt(0.7) * assets + np.sqrt(0.3) * VOL * rng.standard_normal((DAYS, 30, 3))
    return np.c_[grids.reshape(DAYS, -1), grids[:, np.arange(30), sharpe(grids).argmax(1)].mean(1)]


def growing_universe(rng: Generator, skill: float) -> Array:
    """The first asset, the first two, and so on to all 100, which share any skill."""
    return signals(rng, 100, skill, good=100).cumsum(1) / np.arange(1, 101)


def screen_then_portfolio(ideas: int, held: int, periods: int = DAYS, year: int = YEAR) -> Scenario:
    """Ideas of unequal risk, of which a fifth share twice the skill, then equal amounts of the best."""

    def scenario(rng: Generator, skill: float) -> Array:
        edge = (rng.permutation(ideas) < ideas // 5) * 2 * skill / np.sqrt(year * (ideas // 5))
        screen = (rng.standard_normal((periods, ideas)) + DRIFT * edge) * rng.lognormal(
            np.log(VOL), 0.3, ideas
        )
        return np.c_[screen, screen[:, np.argsort(sharpe(screen))[-held:]].mean(1)]

    return scenario


def with_companions(scenario: Scenario, companions: Callable[[Generator], Array]) -> Scenario:
    """Each step is logged again in other forms: its returns, times each row of `companions`."""

    def run(rng: Generator, skill: float) -> Array:
        steps = scenario(rng, skill)
        return (steps[:, :, None] * np.r_[np.ones((1, DAYS)), companions(rng)].T[:, None]).reshape(DAYS, -1)

    return run


SEARCHES = {
    "variants_among_ideas": variants_among_ideas,
    "screen_then_climb": screen_then_climb,
    "screen_then_each_filter": screen_then_each_filter,
    "best_rule_per_asset": best_rule_per_asset,
    "growing_universe": growing_universe,
    "climb_on_three_markets": with_companions(hill_climb, lambda rng: rng.choice([-1, 1], (2, DAYS))),
    "climb_both_ways": with_companions(hill_climb, lambda _: -np.ones((1, DAYS))),
    "grid_with_crashes": thresholds(crashing(0.02)),
    "grid_with_rare_crashes": thresholds(crashing(0.005)),
    "filters_with_crashes": search(using.flip, partial(filters, crashing(0.02)), 60),
    "timing_with_crashes": search(using.parents, partial(timing, crashing(0.02), _long_or_flat), 100),
    "timing_with_monthly_crashes": search(
        using.parents, partial(timing, crashing(0.08, 120), _long_or_flat), 100
    ),
    "weights_with_crashes": search(using.parents, partial(weights, crashing(0.02)), 100),
    "climb_on_stale_prices": search(using.polish(1), partial(timing, dependent(0.6), np.sign), 100),
    "weights_on_bouncing_prices": search(using.parents, partial(weights, dependent(-0.3)), 100),
    "weights_on_many_bars": search(using.parents, partial(weights, dependent(0, 6_000)), 60),
}
