"""Whole searches, put together at random. The same number always gives the same search."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.random import Generator
from scipy.signal import lfilter

from benchmarks.verdict.calibration import rounds, tinkering, tuning
from benchmarks.verdict.calibration.selection import between, blind_pick, count, one_of, steered_pick
from benchmarks.verdict.calibration.tinkering import Desk, Stage
from benchmarks.verdict.markets import DAYS, DRIFT, VOL, Array, Landscape, Space, sharpe, smooth
from benchmarks.verdict.optimisers import Optimiser, optimise

RECIPES = 36_000
_IN_ROUNDS = range(30_000, RECIPES)


@dataclass(frozen=True)
class Recipe:
    strands: list[list[Stage]]  # searches that know nothing of each other; any skill is in the first
    steered: bool
    days: int
    logging: str  # the order in which the trials reach the ledger
    workers: int
    cost: float  # what every trial loses to trading, in standard errors
    uneven_cost: float  # the most that some lose besides
    pit: float  # where there is no skill, the Sharpe that some strategy truly loses
    trials: int  # roughly
    texture: str  # of the market's returns

    def __call__(self, rng: Generator, skill: float) -> Array:
        parts, observe, skill = [], self._observer(rng), skill or -self.pit
        for stages in self.strands:
            desk = Desk(self.days, skill * np.sqrt(DAYS / self.days) * (not parts), observe)
            for stage in stages:
                stage(rng, desk)
            parts.insert(0, observe(np.array(desk.columns)).T)
        returns = np.hstack(parts)
        costs = self.cost + self.uneven_cost * rng.random(returns.shape[1])
        returns -= DRIFT * VOL / np.sqrt(self.days) * costs
        return returns[:, np.argsort(self._arrivals(rng, parts, returns), kind="stable")]

    def _observer(self, rng: Generator) -> Callable[[Array], Array]:
        match self.texture:
            case "clustered":
                volatility = np.exp(rng.uniform(0.3, 0.9) * smooth(rng, 1, 0.98)[: self.days, 0])
            case "heavy":
                volatility = rng.chisquare(rng.uniform(3, 6), self.days) ** -0.5
            case "overlapping":
                return partial(lfilter, np.ones(1 + rng.integers(1, 2 + self.days // 250)), 1)
            case _:
                return np.asarray
        return partial(np.multiply, volatility / np.sqrt(np.mean(volatility**2)))

    def _arrivals(self, rng: Generator, parts: list[Array], returns: Array) -> Array:
        ran = np.arange(returns.shape[1])
        match self.logging:
            case "interleaved":
                return np.concatenate([np.sort(rng.random(part.shape[1])) for part in parts])
            case "parallel":
                return ran + self.workers * rng.random(len(ran))
            case "shuffled":
                return rng.random(len(ran))
            case "reversed":
                return -ran
            case "best_first":
                return -sharpe(returns)
            case "best_last":
                return sharpe(returns)
        return ran


def recipe(number: int) -> Recipe:
    dice = np.random.default_rng([number, 7])
    kind = one_of(dice, *["usual"] * 16, "long", "disordered", "wide")
    steered = dice.random() < {"long": 0.45, "wide": 0.9}.get(kind, 0.74)
    trials = one_of(dice, count(dice, 3, 60), count(dice, 20, 120), *[count(dice, 40, 300)] * 2)
    if dice.random() < 0.07:
        trials = count(dice, 330, one_of(dice, 700, 1500, 4000))
    if kind == "long":
        trials = count(dice, 330, 2000 if steered else 10_000)
    logging = one_of(
        dice, *["in_order"] * 26, "parallel", "parallel", "shuffled", "reversed", "best_first", "best_last"
    )
    strands = [_strand(dice, trials, steered=steered)]
    if kind == "disordered":
        logging = one_of(dice, "shuffled", "shuffled", "shuffled", "reversed", "best_first")
    if kind == "wide":
        trials = count(dice, 30, 700)
        strands = [_wide_strand(dice, trials, steered=steered)]
    if number in _IN_ROUNDS:
        steered, trials = True, count(dice, 15, one_of(dice, 150, 300, 300, 600))
        strands = [[_tuned(rounds.round_tuning(dice, trials), trials, 0)]]
    if dice.random() < 0.13:
        searches = count(dice, 2, 6)
        first, other = (
            _strand(dice, max(trials // searches, 4), steered=each)
            for each in (steered, steered and dice.random() < 0.5)
        )
        strands = [first, *[one_of(dice, first, other)] * (searches - 1)][:: one_of(dice, 1, -1)]
        logging = one_of(dice, logging, "interleaved")
    days = one_of(dice, DAYS, DAYS, DAYS, count(dice, 250, DAYS), count(dice, 40, DAYS))
    cost = between(dice, 0.1, 1.5) * (dice.random() < 0.08)
    uneven_cost = between(dice, *((0.05, 3) if steered else (0.2, 12))) * (dice.random() < 0.08)
    pit = between(dice, 0.5, 3) * (dice.random() < 0.15)
    workers, texture = (
        count(dice, 2, 16),
        one_of(dice, *["plain"] * 13, "clustered", "clustered", "heavy", "overlapping"),
    )
    return Recipe(strands, steered, days, logging, workers, cost, uneven_cost, pit, trials, texture)


def _strand(dice: Generator, trials: int, *, steered: bool) -> list[Stage]:
    """An opening, and then up to two stages of work by hand on what it found."""
    opening = one_of(dice, "tuning", "tuning", "tuning", "one idea", "ideas")
    later = one_of(dice, 0, 0, 0, 0, 1) if opening == "tuning" else one_of(dice, 1, 1, 1, 2)
    if opening == "ideas" and not steered:
        later = one_of(dice, 0, 0, 1)
    first = (
        1 if opening == "one idea" else max(round(trials * dice.uniform(0.2, 0.9)), 3) if later else trials
    )
    if opening == "tuning":
        toll = between(dice, 0.3, 10) * (dice.random() < 0.15)
        adapts = steered and (not later or dice.random() < 0.3)
        stages = [_tuned((tuning.steered_tuning if adapts else tuning.fixed_tuning)(dice), first, toll)]
    else:
        stages = [tinkering.ideas(dice, first)]
    for place in range(later):
        number = max((trials - first) // later, 3)
        pick = steered_pick(dice) if steered else blind_pick(dice)
        options = [tinkering.variations(dice, pick, number)] * (3 if steered else 1)
        options.append(tinkering.screening(dice, number, steered=steered))
        if first > 1 or place:
            options += [tinkering.blending(dice, steered=steered)] * (3 if steered else 1)
        if not steered:
            options.append(tinkering.subsets(dice, number))
        stages.append(one_of(dice, *options))
    return stages


def _wide_strand(dice: Generator, trials: int, *, steered: bool) -> list[Stage]:
    """A search that fits very many weights at once."""
    if steered and dice.random() < 0.55:
        return [_tuned(tuning.wide_tuning(dice, trials), trials, 0)]
    return [tinkering.ideas(dice, trials), tinkering.blending(dice, steered=steered, most=trials)]


def _tuned(tuner: tuple[Optimiser, Landscape], trials: int, toll: float) -> Stage:
    """The further the first knob is turned, the more of `toll` standard errors go in trading costs."""
    optimiser, landscape = tuner

    def stage(rng: Generator, desk: Desk) -> None:
        space, tried = landscape(rng, desk.skill), {}

        def backtest(point: Array) -> Array:
            if (key := point.tobytes()) not in tried:
                tried[key] = net = desk.net(space.backtest(point))
                if toll:
                    tried[key] = net - DRIFT * toll * point[0] ** 2 * np.linalg.norm(net.real) / desk.days
            return tried[key]

        observed = Space(space.knobs, lambda point: desk.observe(backtest(point)))
        desk.run(*map(backtest, optimise(rng, optimiser, observed, trials).points))

    return stage
