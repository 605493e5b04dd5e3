"""What a search may rank its trials by, other than their Sharpe. Each changes the returns that it sees."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from benchmarks.verdict.calibration.selection import between, count, one_of
from benchmarks.verdict.markets import VOL, Array

Merit = Callable[[Array, Array], Array]  # of a trial's knobs and returns


def merit(dice: Generator) -> Merit:
    share, parts = dice.uniform(0.4, 0.85), count(dice, 2, 5)
    leanings = between(dice, 1, 8) * dice.standard_normal(16)

    def in_sample(point: Array, returns: Array) -> Array:
        return returns * (np.arange(len(returns)) < share * len(returns))

    def hit_rate(point: Array, returns: Array) -> Array:
        return VOL * np.sign(returns.real)

    def worst_part(point: Array, returns: Array) -> Array:
        part = np.arange(len(returns)) * parts // len(returns)
        return returns * (part == np.bincount(part, returns.real).argmin())

    def second_goal(point: Array, returns: Array) -> Array:
        """Such as low turnover, which some knobs serve better than others."""
        bonus = np.resize(leanings, len(point)) @ (point - 0.5) / np.sqrt(len(point))
        return returns + bonus * np.linalg.norm(returns.real) / len(returns)

    other = one_of(dice, in_sample, hit_rate, worst_part, second_goal, second_goal)
    return other if dice.random() < 0.15 else lambda point, returns: returns
