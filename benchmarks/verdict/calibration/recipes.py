"""Whole searches, put together at random. The same number always gives the same search."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.random import Generator
from scipy.signal import lfilter

from benchmarks.verdict.calibration import portfolios, rounds, tinkering, tuning
from benchmarks.verdict.calibration.lattices import lattice_tuning
from benchmarks.verdict.calibration.merits import merit
from benchmarks.verdict.calibration.selection import between, blind_pick, count, one_of, steered_pick
from benchmarks.verdict.calibration.tinkering import Desk, Stage
from benchmarks.verdict.markets import DAYS, DRIFT, VOL, Array, Landscape, Space, sharpe, smooth
from benchmarks.verdict.optimisers import Optimiser, optimise
from trial_ledger.analysis.skill.folding import leaders
from trial_ledger.analysis.skill.survey import SAMPLE

RECIPES = 24_000
_KINDS = {
    "usual": 40,
    "rounds": 8,
    "themes": 5,
    "repeated": 4,
    "disordered": 4,
    "long": 2,
    "wide": 2,
    "spans": 1,
}


@dataclass(frozen=True)
class Recipe:
    strands: list[list[Stage]]  # searches that know nothing of each other; any skill is in the first
    steered: bool
    days: int
    logging: str  # the order in which the trials reach the ledger
    workers: int
    cost: float  # what every trial loses to trading, in standard errors
    uneven_cost: float  # the most that some lose besides
    reruns: float  # the share of trials that are run again at a higher cost
    distinct: bool  # whether repeats of a trial go unlogged
    patience: int | None  # the trials without a new best after which it stops
    pit: float  # where there is no skill, the Sharpe that some strategy truly loses
    trials: int  # roughly
    texture: str  # of the market's returns

    def __call__(self, rng: Generator, skill: float) -> Array:
        parts, observe, skill = [], self._observer(rng), skill or -self.pit
        for stages in self.strands:
            desk = Desk(self.days, skill * np.sqrt(DAYS / self.days) * (not parts), observe)
            for stage in stages:
                stage(rng, desk)
            parts.insert(0, observe(self._logged(rng, desk)).T)
        returns = np.hstack(parts)
        costs = self.cost + self.uneven_cost * rng.random(returns.shape[1])
        returns -= DRIFT * VOL / np.sqrt(self.days) * costs
        return returns[:, np.argsort(self._arrivals(rng, parts, returns), kind="stable")]

    def _logged(self, rng: Generator, desk: Desk) -> Array:
        places = np.arange(len(desk.scores))
        if self.distinct:
            places = np.sort(np.unique(desk.scores, return_index=True)[1])
        leader = leaders(np.array(desk.scores)[places])
        if self.patience:
            places = places[np.maximum.accumulate(np.arange(len(leader)) - leader) <= self.patience]
        columns = [desk.columns[place] for place in places]
        toll = DRIFT * VOL * rng.uniform(0.005, 0.06) * rng.exponential(size=self.days) if self.reruns else 0
        for place in np.flatnonzero(rng.random(len(places)) < self.reruns)[::-1]:
            columns.insert(place + 1, columns[leader[place] if self.steered else place] - toll)
        return np.array(columns)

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
    kind = one_of(dice, *(name for name, share in _KINDS.items() for _ in range(share)))
    steered = dice.random() < {"long": 0.45, "wide": 0.9, "rounds": 1, "spans": 0.25}.get(kind, 0.7)
    trials = one_of(dice, count(dice, 3, 60), count(dice, 20, 120), *[count(dice, 40, 300)] * 2)
    if kind == "long" or dice.random() < 0.04:
        trials = count(dice, 330, one_of(dice, 700, 1500, 2000 if steered else 5000))
    logging = one_of(
        dice, *["in_order"] * 32, "parallel", "parallel", "shuffled", "reversed", "best_first", "best_last"
    )
    strands = [_strand(dice, trials, steered=steered)]
    match kind:
        case "disordered":
            logging = one_of(dice, "shuffled", "shuffled", "shuffled", "reversed", "best_first")
        case "wide":
            trials = count(dice, 30, 700)
            strands = [_wide_strand(dice, trials, steered=steered)]
        case "rounds":
            trials = count(dice, 15, one_of(dice, 150, 300, 300, 600))
            strands = [[_tuned(dice, rounds.round_tuning(dice, trials), trials)]]
        case "themes":
            strands = [[portfolios.themed_rounds(dice, trials := min(trials, SAMPLE), steered=steered)]]
        case "spans":
            strands = [[portfolios.spans(dice, trials), *[portfolios.blending(dice, steered=True)] * steered]]
        case "repeated":
            times = count(dice, 2, 12)
            strands = [_strand(dice, max(trials // times, 4), steered=steered) * times]
    if dice.random() < 0.1:
        searches = count(dice, 2, 6)
        first, other = (
            _strand(dice, max(trials // searches, 4), steered=each)
            for each in (steered, steered and dice.random() < 0.5)
        )
        strands = [first, *[one_of(dice, first, other)] * (searches - 1)][:: one_of(dice, 1, -1)]
        logging = one_of(dice, logging, "interleaved")
    return Recipe(
        strands,
        steered,
        days=one_of(dice, DAYS, DAYS, count(dice, 500, DAYS), count(dice, 250, DAYS), count(dice, 40, DAYS)),
        logging=logging,
        workers=count(dice, 2, 16),
        cost=between(dice, 0.1, 1.5) * (dice.random() < 0.08),
        uneven_cost=between(dice, *((0.05, 3) if steered else (0.2, 12))) * (dice.random() < 0.06),
        reruns=between(dice, 0.03, 0.4) * (dice.random() < 0.06),
        distinct=dice.random() < 0.5,
        patience=count(dice, 8, 60) if steered and dice.random() < 0.07 else None,
        pit=between(dice, 0.5, 3) * (dice.random() < 0.12),
        trials=trials,
        texture=one_of(dice, *["plain"] * 13, "clustered", "clustered", "heavy", "overlapping"),
    )


def _strand(dice: Generator, trials: int, *, steered: bool) -> list[Stage]:
    """An opening, and then up to two stages of work by hand on what it found."""
    opening = one_of(dice, *["tuning"] * 5, "one idea", "ideas")
    later = one_of(dice, 0, 0, 0, 0, 1) if opening == "tuning" else one_of(dice, 1, 1, 1, 2)
    if opening == "ideas" and not steered:
        later = one_of(dice, 0, 0, 1)
    first = (
        1 if opening == "one idea" else max(round(trials * dice.uniform(0.2, 0.9)), 3) if later else trials
    )
    if opening == "tuning":
        toll = between(dice, 0.3, 10) * (dice.random() < 0.1)
        adapts = steered and (not later or dice.random() < 0.3)
        tuner = (tuning.steered_tuning if adapts else tuning.fixed_tuning)(dice)
        if dice.random() < (0.35 if adapts else 0.55):
            tuner = lattice_tuning(dice, first, steered=adapts)
        stages = [_tuned(dice, tuner, first, toll)]
    else:
        stages = [tinkering.ideas(dice, first)]
    for place in range(later):
        number = max((trials - first) // later, 3)
        pick = steered_pick(dice) if steered else blind_pick(dice)
        options = [tinkering.variations(dice, pick, number)] * (3 if steered else 1)
        options.append(tinkering.screening(dice, number, steered=steered))
        if first > 1 or place:
            options += [portfolios.blending(dice, steered=steered)] * (3 if steered else 1)
        if not steered:
            options.append(tinkering.subsets(dice, number))
        stages.append(one_of(dice, *options))
    return stages


def _wide_strand(dice: Generator, trials: int, *, steered: bool) -> list[Stage]:
    """A search that fits very many weights at once."""
    if steered and dice.random() < 0.55:
        return [_tuned(dice, tuning.wide_tuning(dice, trials), trials)]
    return [tinkering.ideas(dice, trials), portfolios.blending(dice, steered=steered, most=trials)]


def _tuned(dice: Generator, tuner: tuple[Optimiser, Landscape], trials: int, toll: float = 0) -> Stage:
    """The further the first knob is turned, the more of `toll` standard errors go in trading costs."""
    (optimiser, landscape), ranked = tuner, merit(dice)

    def stage(rng: Generator, desk: Desk) -> None:
        space, tried = landscape(rng, desk.skill), {}

        def backtest(point: Array) -> Array:
            if (key := point.tobytes()) not in tried:
                tried[key] = net = desk.net(space.backtest(point))
                if toll:
                    tried[key] = net - DRIFT * toll * point[0] ** 2 * np.linalg.norm(net.real) / desk.days
            return tried[key]

        observed = Space(space.knobs, lambda point: ranked(point, desk.observe(backtest(point))))
        desk.run(*map(backtest, optimise(rng, optimiser, observed, trials).points))

    return stage
