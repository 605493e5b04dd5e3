"""Random searches that work in rounds: try a batch, keep its best, and go on from there."""

import numpy as np
from numpy.random import Generator

from benchmarks.verdict import optimisers as using
from benchmarks.verdict.calibration import tuning
from benchmarks.verdict.calibration.selection import between, count, one_of, steered_pick
from benchmarks.verdict.markets import DAYS, Array, Landscape, Space, basket, blend, market, switches, votes
from benchmarks.verdict.optimisers import Optimiser, Run


def slots(number: int) -> Landscape:
    """In which hours, weekdays or regimes to trade one strategy."""

    def build(rng: Generator, skill: float) -> Space:
        slot, returns = rng.integers(number, size=DAYS), market(rng, np.ones(DAYS), skill)
        return Space(number, lambda knobs: returns * (knobs >= min(0.6, knobs.max()))[slot])

    return build


def stepwise(dice: Generator, off: float) -> Optimiser:
    """Forward selection, backward elimination, tabu and beam search. A knob at `off` leaves its part out."""
    held, beam = one_of(dice, 0, 0, 1, 0.5), one_of(dice, 1, 1, 1, count(dice, 2, 5))
    offers, downhill = one_of(dice, 99, 99, count(dice, 1, 12)), dice.random() < 0.6
    undoing, together = dice.random() < 0.3, one_of(dice, 1, 1, 1, count(dice, 2, 30))
    values = (0, 1) if off and dice.random() < 0.5 else (1,)

    def optimiser(rng: Generator, run: Run) -> None:
        start = np.where(rng.random(run.knobs) < held, 1.0, off)
        kept = [(run(start) if (start != off).any() else -np.inf, start)]
        while True:
            tried = []
            for _, point in kept:
                free = np.flatnonzero((point == start) | undoing)
                for knob in rng.permutation(free)[:offers] if offers < len(free) else free:
                    for value in values if point[knob] == off else [off]:
                        moved = np.where(np.arange(run.knobs) == knob, value, point)
                        tried.append((run(moved), moved))
            if not tried:
                return
            tried.sort(key=lambda each: -each[0])
            score, point = kept[0]
            helped = [moved for reached, moved in tried[:together] if reached > max(score, 0)]
            if beam == 1 and len(helped) > 1:
                merged = np.clip(point + np.sum(np.array(helped) - point, axis=0), 0, 1)
                tried.insert(0, (run(merged), merged))
            kept = (tried if downhill else sorted(tried + kept, key=lambda each: -each[0]))[:beam]

    return optimiser


def designs(dice: Generator) -> Optimiser:
    """A batch around a centre, which then moves to the batch's best, their mean or the better levels."""
    size, elite = count(dice, 5, 40), one_of(dice, 1, 1, count(dice, 2, 6))
    first, shrink = between(dice, 0.1, 0.5), dice.uniform(0.4, 1)
    corners, by_levels, central = dice.random(3) < (0.4, 0.35, 0.5)

    def optimiser(rng: Generator, run: Run) -> None:
        centre, width = np.full(run.knobs, 0.5) if central else rng.random(run.knobs), first
        while True:
            design: Array = rng.uniform(-1, 1, (size, run.knobs))
            design = np.sign(design) if corners else design
            scores = np.array([run(centre + width * row) for row in design])
            step = (
                np.sign((scores - scores.mean()) @ design)
                if by_levels
                else design[np.argsort(-scores)[:elite]].mean(0)
            )
            centre = np.clip(centre + width * step, 0, 1)
            if by_levels:
                run(centre)
            width *= shrink

    return optimiser


def round_tuning(dice: Generator, trials: int) -> tuple[Optimiser, Landscape]:
    parts = max(min(round(trials / between(dice, 1, 10)), 80), 4)
    off, space = one_of(
        dice, (0.5005, blend), (0.5005, blend), (0.5005, votes), (0, basket), (0, switches), (0, slots)
    )
    climber = one_of(
        dice, using.polish(1, between(dice, 0.05, 0.3)), tuning.breeder(dice, steered_pick(dice))
    )
    restarted = tuning.in_restarts(climber, max(trials // count(dice, 2, 10), 4))
    return one_of(
        dice,
        *[(stepwise(dice, off), space(parts))] * 3,
        (designs(dice), tuning.landscape(dice)),
        (restarted, one_of(dice, votes(count(dice, 3, 20)), tuning.landscape(dice))),
        (tuning.steered_optimiser(dice), votes(count(dice, 4, 25))),
    )
