"""Random stages of research by hand. Each adds trials to those that have run."""

import itertools
import math
from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from benchmarks.verdict.calibration.selection import Pick, between, count, one_of
from benchmarks.verdict.markets import DAYS, DRIFT, VOL, Array, market, signals, smooth


class Desk:
    """The trials so far, on the first `days` of the market. `observe` gives their returns as logged."""

    def __init__(self, days: int, skill: float, observe: Callable[[Array], Array]) -> None:
        self.days, self.skill, self.observe = days, skill, observe
        self._exposure = observe(np.ones(days)).sum()
        self.columns: list[Array] = []
        self.scores: list[float] = []

    def run(self, *trials: Array) -> None:
        for returns in map(self.net, trials):
            seen = self.observe(returns.real.copy())
            length = math.sqrt(seen @ seen + 1e-300)
            self.columns.append(returns * (VOL * math.sqrt(self.days) / length))
            self.scores.append(seen.sum() / length)

    def net(self, returns: Array) -> Array:
        """Without skill, costs eat whatever a trial would truly gain, as by selling a loser short."""
        returns = returns[: self.days]
        edge = self.observe(returns.imag).sum() / self._exposure if self.skill <= 0 else 0
        return returns - DRIFT * edge if edge > 0 else returns


Stage = Callable[[Generator, Desk], None]
# Makes a stage's supply of changes, each a function of the trial that it changes.
Changes = Callable[[Generator, Desk, int], list[Callable[[Array], Array]]]


def ideas(dice: Generator, number: int) -> Stage:
    good, shared = one_of(dice, 1, count(dice, 1, 6)), one_of(dice, 0, 0, 0, dice.uniform(0.2, 0.95))
    variants, alike = one_of(dice, 1, 1, 1, min(count(dice, 2, 20), number)), dice.uniform(0.5, 0.98)
    themes = -(-number // variants)

    def stage(rng: Generator, desk: Desk) -> None:
        streams = signals(rng, themes, desk.skill * good**0.25, min(good, themes))
        if variants > 1:
            own = VOL * np.sqrt(1 / alike - 1) * rng.standard_normal((DAYS, themes * variants))
            streams = np.repeat(streams, variants, axis=1) + own
        common = market(rng, np.ones(DAYS), desk.skill)[:, None]
        desk.run(*(np.sqrt(shared) * common + np.sqrt(1 - shared) * streams).T)

    return stage


def changes(dice: Generator) -> Changes:
    edge, size, soft = dice.uniform(0, 2), between(dice, 0.1, 1), dice.random() < 0.3
    pool, both_ways = one_of(dice, 0, 0, count(dice, 5, 40)), dice.random() < 0.4

    def filters(rng: Generator, desk: Desk, number: int) -> list[Callable[[Array], Array]]:
        hit = edge < smooth(rng, pool or number, 0.7)[: desk.days].T
        scales = [
            1 + sign * size * each if soft else ~each
            for each in hit
            for sign in (-1, 1)[: 1 + (soft and both_ways)]
        ]
        return [scale.__rmul__ for scale in itertools.islice(itertools.cycle(scales), number)]

    def additions(rng: Generator, desk: Desk, number: int) -> list[Callable[[Array], Array]]:
        streams = signals(rng, max(pool or number // (1 + both_ways), 3), desk.skill)[: desk.days].T
        added = [sign * size * each for each in streams for sign in (1, -1)[: 1 + both_ways]]
        return [each.__radd__ for each in itertools.islice(itertools.cycle(added), number)]

    def exclusions(rng: Generator, desk: Desk, number: int) -> list[Callable[[Array], Array]]:
        slots = rng.integers(max(number, 4), size=desk.days)
        return [(slots != slot).__rmul__ for slot in range(number)]

    return one_of(dice, filters, filters, additions, additions, exclusions)


def variations(dice: Generator, pick: Pick, number: int) -> Stage:
    """Changes one picked trial at a time, and perhaps tries a new idea now and then."""
    supply, explore = changes(dice), one_of(dice, 0, 0, 0, between(dice, 0.05, 0.5))
    mated = dice.random() < 0.15

    def stage(rng: Generator, desk: Desk) -> None:
        for change in supply(rng, desk, number):
            parent = desk.columns[pick(rng, desk.scores)]
            if mated:
                parent = (parent + desk.columns[pick(rng, desk.scores)]) / 2
            desk.run(market(rng, np.ones(DAYS), 0) if rng.random() < explore else change(parent))

    return stage


def screening(dice: Generator, number: int, *, steered: bool) -> Stage:
    """Rounds of changes tried alone. Then all that helped are made together, or only the best of them."""
    supply, rounds = changes(dice), one_of(dice, 1, 1, count(dice, 2, 6))
    most = one_of(dice, 1, count(dice, 2, 8), number)

    def stage(rng: Generator, desk: Desk) -> None:
        for _ in range(rounds):
            base = int(np.argmax(desk.scores)) if steered else len(desk.scores) - 1
            tried = supply(rng, desk, max(number // rounds, 2))
            desk.run(*(change(desk.columns[base]) for change in tried))
            gains = (
                np.array(desk.scores[-len(tried) :]) - desk.scores[base]
                if steered
                else rng.normal(size=len(tried))
            )
            together = desk.columns[base]
            for place in np.argsort(-gains)[: min(most, (gains > 0).sum())]:
                together = tried[place](together)
            desk.run(together)

    return stage


def subsets(dice: Generator, number: int) -> Stage:
    """Each change alone, then every pair, and so on."""
    supply, parts = changes(dice), count(dice, 4, 16)

    def stage(rng: Generator, desk: Desk) -> None:
        base, tried = desk.columns[-1], supply(rng, desk, parts)
        every = (each for size in range(1, parts + 1) for each in itertools.combinations(tried, size))
        for subset in itertools.islice(every, number):
            returns = base
            for change in subset:
                returns = change(returns)
            desk.run(returns)

    return stage
