"""Random rules by which a search picks the earlier trial to build on."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.random import Generator

from benchmarks.verdict.markets import Array

Pick = Callable[[Generator, Sequence[float]], int]


def one_of[T](dice: Generator, *options: T) -> T:
    return options[dice.integers(len(options))]


def between(dice: Generator, low: float, high: float) -> float:
    """Evenly on a logarithmic scale."""
    return float(np.exp(dice.uniform(np.log(low), np.log(high))))


def count(dice: Generator, low: int, high: int) -> int:
    return round(between(dice, low, high))


def blind_pick(dice: Generator) -> Pick:
    """It never looks at a result, so its search is a fixed list that looks like a climb."""
    return one_of(
        dice,
        lambda rng, scores: 0,
        lambda rng, scores: len(scores) - 1,
        lambda rng, scores: int(rng.integers(len(scores))),
    )


def steered_pick(dice: Generator) -> Pick:
    elite, share, rounds = count(dice, 2, 12), between(dice, 0.05, 0.35), count(dice, 2, 6)
    blur = between(dice, 0.05, 0.6)
    generation = one_of(dice, 1, 1, count(dice, 3, 30))
    memory = one_of(dice, 0, 0, 0, max(generation, count(dice, 5, 40)))

    def leader(rng: Generator, scores: Array) -> int:
        return scores.argmax()

    def among_best(rng: Generator, scores: Array) -> int:
        return scores.argsort()[-1 - rng.integers(min(elite, -(-len(scores) // 2)))]

    def among_best_share(rng: Generator, scores: Array) -> int:
        return scores.argsort()[-1 - rng.integers(1 + int(share * len(scores)))]

    def tournament(rng: Generator, scores: Array) -> int:
        entrants = rng.integers(len(scores), size=rounds)
        return entrants[scores[entrants].argmax()]

    def roughly_leader(rng: Generator, scores: Array) -> int:
        return (scores + blur * rng.standard_normal(len(scores))).argmax()

    rule = one_of(dice, leader, leader, among_best, among_best, among_best_share, tournament, roughly_leader)

    def pick(rng: Generator, scores: Sequence[float]) -> int:
        known = len(scores) // generation * generation or len(scores)
        since = max(known - memory, 0) if memory else 0
        return since + int(rule(rng, np.array(scores[since:known])))

    return pick
