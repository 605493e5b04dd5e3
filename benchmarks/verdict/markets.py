"""Simulated markets, and the spaces of strategies that a search explores in them.

With skill = 0 no strategy has a true Sharpe above zero. Otherwise one with that annual Sharpe is in reach.
Returns are complex: the real part is what a researcher sees, and the imaginary part its expected value.
So the truth follows a trial through whatever a search does to it.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.signal import lfilter

Array = NDArray[Any]
DAYS, YEAR, VOL = 1260, 252, 0.01
DRIFT = 1 + 1j


def sharpe(returns: Array) -> Array:
    return returns.real.mean(0) / np.maximum(returns.real.std(0, ddof=1), 1e-300)


def smooth(rng: Generator, columns: int, phi: float) -> Array:
    """Unit-variance AR(1) columns."""
    shocks = rng.standard_normal((DAYS + 100, columns))
    return lfilter([np.sqrt(1 - phi**2)], [1, -phi], shocks, axis=0)[100:]


def plant(rng: Generator, noise: Array, skill: float, year: int = YEAR) -> Array:
    lucky = np.arange(noise.shape[1]) == rng.integers(noise.shape[1])
    return noise * VOL + DRIFT * lucky * (skill * VOL / np.sqrt(year))


def market(rng: Generator, position: Array, skill: float) -> Array:
    """Returns on which holding `position` earns the given annual Sharpe."""
    return (rng.standard_normal(DAYS) + DRIFT * position * skill / np.sqrt(YEAR)) * VOL


def crossover(rng: Generator) -> Callable[[int, int], Array]:
    total = np.r_[0, np.cumsum(np.cumsum(rng.standard_normal(DAYS + 400)))]
    day = np.arange(401, DAYS + 401)
    return lambda fast, slow: np.sign(
        (total[day] - total[day - fast]) / fast - (total[day] - total[day - slow]) / slow
    )


def signals(rng: Generator, count: int, skill: float, good: int = 3) -> Array:
    """Independent return streams, of which `good` share the skill."""
    streams = rng.standard_normal((DAYS, count)) + 0j
    streams[:, rng.choice(count, good, replace=False)] += DRIFT * skill / np.sqrt(good * YEAR)
    return streams * VOL


@dataclass(frozen=True)
class Space:
    """Strategies indexed by a point of the unit cube."""

    knobs: int
    backtest: Callable[[Array], Array]


Landscape = Callable[[Generator, float], Space]


def rules(filters: int) -> Landscape:
    """Two moving-average windows, and thresholds that skip days."""

    def build(rng: Generator, skill: float) -> Space:
        position, features = crossover(rng), smooth(rng, filters, 0.8)
        returns = market(rng, position(20, 100), skill)

        def backtest(knobs: Array) -> Array:
            held = position(2 + int(48 * knobs[0]), 55 + int(195 * knobs[1]))
            return held * returns * (features < 3 * knobs[2:]).all(1)

        return Space(2 + filters, backtest)

    return build


def votes(count: int, respond: Callable[[Array], Array] = np.sign) -> Landscape:
    """Hold a position that follows a weighted sum of features."""

    def build(rng: Generator, skill: float) -> Space:
        features = smooth(rng, count, 0.9)
        ideal = respond(features[:, 0] + features[:, 1])
        returns = market(rng, ideal / np.sqrt(np.mean(ideal**2)), skill)
        return Space(count, lambda knobs: respond(features @ (2 * knobs - 1.001)) * returns)

    return build


def blend(count: int) -> Landscape:
    """Long and short weights on independent signals."""

    def build(rng: Generator, skill: float) -> Space:
        streams = signals(rng, count, skill)
        return Space(count, lambda knobs: streams @ (2 * knobs - 1.001))

    return build


def basket(count: int) -> Landscape:
    """Which assets to hold, at equal weights."""

    def build(rng: Generator, skill: float) -> Space:
        streams = signals(rng, count, skill, good=count // 2)
        return Space(count, lambda knobs: streams @ (knobs >= min(0.5, knobs.max())))

    return build


def switches(count: int) -> Landscape:
    """Which of many day-skipping rules to apply to one strategy."""

    def build(rng: Generator, skill: float) -> Space:
        skips, returns = smooth(rng, count, 0.7) > 1.7, market(rng, np.ones(DAYS), skill)
        return Space(count, lambda knobs: returns * ~skips[:, knobs > 0.5].any(1))

    return build


def smooth_rows(rng: Generator, periods: int, count: int, phi: float) -> Array:
    """Unit-variance AR(1) rows of any length."""
    return lfilter([np.sqrt(1 - phi**2)], [1, -phi], rng.standard_normal((count, periods + 100)))[:, 100:]


def lagged(rows: Array) -> Array:
    """What was known a period earlier, with time on the last axis."""
    return np.concatenate([np.zeros_like(rows[..., :1]), rows[..., :-1]], axis=-1)


def period_sharpe(skill: float, periods: int) -> float:
    """The Sharpe a period that gives the t statistic of five years of `skill`."""
    return skill * math.sqrt(DAYS / YEAR / periods)


def market_of_any_length(rng: Generator, position: Array, skill: float) -> Array:
    """Returns of any length on which `position` has the t statistic that five years of `skill` give."""
    edge = period_sharpe(skill, len(position)) * position / np.sqrt(np.mean(np.square(position)))
    return (rng.standard_normal(len(position)) + DRIFT * edge) * VOL


def score_of(returns: Array) -> float:
    """Ranks trials as their Sharpe does, and faster."""
    seen = returns.real.copy()
    return float(seen.sum()) / math.sqrt(seen @ seen + 1e-300)


class Log:
    """Trials in run order. Calling it logs one and returns its t statistic."""

    def __init__(self) -> None:
        self.rows: list[Array] = []
        self.scores: list[float] = []

    def __call__(self, returns: Array) -> float:
        self.rows.append(returns)
        self.scores.append(score_of(returns))
        return self.scores[-1]

    def best(self, count: int) -> Array:
        return np.argsort(self.scores)[::-1][:count]

    def matrix(self) -> Array:
        return np.array(self.rows).T


def long_only(count: int) -> Landscape:
    """Weights that sum to one, on assets that share a market factor."""

    def build(rng: Generator, skill: float) -> Space:
        assets = signals(rng, count, 1.25 * skill, good=4) + 0.35 * VOL * rng.standard_normal((DAYS, 1))
        return Space(count, lambda knobs: assets @ (np.exp(4 * knobs) / np.exp(4 * knobs).sum()))

    return build


def forecast(count: int, periods: int) -> Landscape:
    """A capped position that follows a weighted sum of correlated features."""

    def build(rng: Generator, skill: float) -> Space:
        features = 0.8 * smooth_rows(rng, periods, count, 0.85) + 0.6 * smooth_rows(rng, periods, 1, 0.85)
        returns = market_of_any_length(rng, np.clip(features[:2].sum(0), -1, 1), skill)
        return Space(count, lambda knobs: np.clip((2 * knobs - 1.001) @ features, -1, 1) * returns)

    return build


def sizing(count: int) -> Landscape:
    """One long strategy, whose size leans on each of many indicators."""

    def build(rng: Generator, skill: float) -> Space:
        features = smooth(rng, count, 0.9) / np.sqrt(count)
        returns = market_of_any_length(rng, 1 + np.tanh(2 * features[:, ::3].sum(1)), skill)
        return Space(count, lambda knobs: (1 + np.tanh(features @ (4 * knobs - 2))) * returns)

    return build


def paid(held: Array, returns: Array, cost: float) -> Array:
    """Returns of positions, with time on the last axis, less `cost` volatilities for each unit traded."""
    return held * returns - DRIFT * cost * VOL * np.abs(np.diff(held, prepend=0))


def faded(rows: Array, span: float) -> Array:
    """Exponential averages that keep the variance of white noise."""
    return lfilter([np.sqrt(1 - (1 - 1 / span) ** 2)], [1, 1 / span - 1], rows)
