"""Random stages of research that put earlier trials together."""

import itertools
from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from benchmarks.verdict.calibration.selection import between, count, one_of
from benchmarks.verdict.calibration.tinkering import Desk, Stage
from benchmarks.verdict.markets import DAYS, DRIFT, VOL, Array, signals

# Runs portfolios of the trials at the given places.
Blender = Callable[[Generator, Desk, Array], None]


def blending(dice: Generator, *, steered: bool, most: int = 40) -> Stage:
    """Portfolios of all earlier trials."""
    sizes = sorted(count(dice, max(most // 14, 2), most) for _ in range(one_of(dice, 1, 1, 3, 6)))
    if dice.random() < 0.3 and most <= 40:
        sizes = list(range(2, count(dice, 4, 25)))
    blend = _blender(dice, sizes, steered=steered)
    return lambda rng, desk: blend(rng, desk, np.arange(len(desk.scores)))


def themed_rounds(dice: Generator, number: int, *, steered: bool) -> Stage:
    """Rounds of variants on a few themes, perhaps more of those that did well. A portfolio ends each."""
    themes, rounds, alike = count(dice, 4, 60), count(dice, 1, 10), dice.uniform(0.25, 0.95)
    pull, good = one_of(dice, 0, between(dice, 0.2, 1.5)) * steered, count(dice, 1, 4)
    shared, nested = one_of(dice, 0, 0, dice.uniform(0.1, 0.6)), dice.random() < 0.4
    sizes = sorted(count(dice, 2, 30) for _ in range(one_of(dice, 1, 1, 1, 3)))
    blend = _blender(dice, sizes, steered=steered)

    def stage(rng: Generator, desk: Desk) -> None:
        streams = signals(rng, themes, desk.skill * good**0.25, good).T
        streams += VOL * np.sqrt(shared / (1 - shared)) * rng.standard_normal(DAYS)
        merits, variants = np.zeros(themes), []
        for _ in range(rounds):
            odds = np.exp(pull * (merits - merits.max()))
            for theme in rng.choice(themes, max(number // rounds, 4), p=odds / odds.sum()):
                variants.append(len(desk.scores))
                desk.run(streams[theme] + VOL * np.sqrt(1 / alike - 1) * rng.standard_normal(DAYS))
                merits[theme] = max(merits[theme], desk.scores[-1])
            blend(rng, desk, np.arange(len(desk.scores)) if nested else np.array(variants))

    return stage


def spans(dice: Generator, number: int) -> Stage:
    """A fixed list of sums and differences of a few streams, as of hours, maturities or deciles."""
    sides = one_of(dice, (1,), (1, -1))
    edges = max(round(np.sqrt(2 * number / len(sides))), 4)
    summed, cost = dice.random() < 0.6, one_of(dice, 0, between(dice, 0.002, 0.03))
    uneven, by_length = dice.uniform(0, 0.6), dice.random() < 0.3

    def stage(rng: Generator, desk: Desk) -> None:
        levels = (signals(rng, edges, desk.skill, 1) * np.exp(uneven * rng.standard_normal(edges))).T
        levels = levels.cumsum(0) if summed else levels
        pairs = sorted(itertools.combinations(range(edges), 2), key=lambda pair: by_length * np.ptp(pair))
        for (start, end), side in itertools.product(pairs, sides):
            desk.run(side * (levels[end] - levels[start]) - DRIFT * VOL * cost)

    return stage


def _blender(dice: Generator, sizes: list[int], *, steered: bool) -> Blender:
    """The best few, or the best few that differ. Perhaps they are never run without some further change."""
    weighing = one_of(dice, *["best"] * 4, "long_short", "hedged", "by_score", "shrunk", "optimal")
    by_score = weighing in ("by_score", "shrunk", "optimal")
    signed = by_score and dice.random() < 0.5
    noise, copies = one_of(dice, 0, 0, 0, between(dice, 0.2, 1.2)), one_of(dice, 1, count(dice, 2, 8))
    most_alike = one_of(dice, 1, 1, dice.uniform(0.2, 0.8)) if sizes[-1] <= 40 else 1
    least = one_of(dice, -np.inf, -np.inf, dice.uniform(0, 1.3))

    def blend(rng: Generator, desk: Desk, places: Array) -> None:
        held = np.array([desk.columns[place] for place in places]).T
        scores = np.array(desk.scores)[places] if steered else rng.standard_normal(len(places))
        merits = np.abs(scores) if signed else scores
        order = np.argsort(-merits)
        worthy = order[: np.clip(np.sum(merits > least), 2, len(order) * 3 // 4 + 1)]
        if most_alike < 1:
            worthy = worthy[_apart(_correlations(held[:, worthy]), most_alike)]
        for size in sizes:
            best, worst = worthy[:size], order[len(order) // 2 :][-size:]
            weights = scores[best] if by_score else np.ones(len(best))
            if weighing == "shrunk":
                weights = weights - 0.9 * np.sign(weights) * np.abs(weights).min()
            if weighing == "optimal":
                weights = np.linalg.solve(_correlations(held[:, best]) + 0.1 * np.eye(len(best)), weights)
            mix = held[:, best] @ weights
            if weighing == "long_short":
                mix = mix - held[:, worst].sum(1)
            if weighing == "hedged":
                hedge = held[:, worst].sum(1)
                mix = mix - hedge * 0.9 * (hedge.real @ mix.real) / (hedge.real @ hedge.real + 1e-300)
            for _ in range(copies if noise else 1):
                desk.run(mix * (1 + noise * rng.standard_normal(desk.days)))

    return blend


def _correlations(held: Array) -> Array:
    """A desk scales its trials alike."""
    seen = held.real.copy()
    return seen.T @ seen / VOL**2 / len(seen)


def _apart(correlations: Array, most_alike: float) -> list[int]:
    """The first trial, and each that is not too like those that were taken before it."""
    taken = [0]
    for place, row in enumerate(np.abs(correlations)):
        if place and row[taken].max() < most_alike:
            taken.append(place)
    return taken
