"""Random searches over a strategy's knobs."""

import itertools

import numpy as np
from numpy.random import Generator

from benchmarks.verdict import heuristics, routines, workflows
from benchmarks.verdict import optimisers as using
from benchmarks.verdict.calibration.selection import Pick, between, blind_pick, count, one_of, steered_pick
from benchmarks.verdict.markets import (
    DAYS,
    VOL,
    Array,
    Landscape,
    Space,
    basket,
    blend,
    forecast,
    long_only,
    market,
    paid,
    rules,
    sizing,
    smooth,
    switches,
    votes,
)
from benchmarks.verdict.optimisers import Optimiser, Run, scatter


def waves(knobs: int, frequency: float, respond: str) -> Landscape:
    """Many hills: the position mixes features with weights that rise and fall along each knob."""

    def build(rng: Generator, skill: float) -> Space:
        features, phases = smooth(rng, 48, 0.8), rng.uniform(0, 2 * np.pi, 48)
        rates = frequency * rng.standard_normal((48, knobs)) / np.sqrt(knobs)

        def position(point: Array) -> Array:
            return getattr(np, respond)(features @ np.cos(rates @ point + phases) / 5)

        ideal = position(rng.random(knobs))
        returns = market(rng, ideal / ideal.std(), skill)
        return Space(knobs, lambda point: position(point) * returns)

    return build


def choices(knobs: int, values: int) -> Landscape:
    """Each knob picks one of a few parts, such as an entry rule or an asset, and the parts add up."""

    def build(rng: Generator, skill: float) -> Space:
        parts = rng.standard_normal((knobs, values, DAYS)) * VOL + 0j
        parts[:, rng.integers(values)] += market(rng, np.ones(DAYS), skill / np.sqrt(knobs)).imag * (1 + 1j)
        return Space(knobs, lambda point: parts[range(knobs), (point * 0.999 * values).astype(int)].sum(0))

    return build


def traded(knobs: int, cost: float) -> Landscape:
    """Weights on slow and fast features, whose position pays for its turnover."""

    def build(rng: Generator, skill: float) -> Space:
        features = np.hstack([smooth(rng, 1, phi) for phi in np.resize([0.97, 0.9, 0.7, 0.4], knobs)])
        ideal = np.tanh(features[:, 0] + features[:, 1])
        returns = market(rng, ideal / ideal.std(), skill)
        return Space(knobs, lambda point: paid(np.tanh(features @ (2 * point - 1.001)), returns, cost))

    return build


def landscape(dice: Generator, most_knobs: int = 60) -> Landscape:
    few, many = count(dice, 2, min(most_knobs, 8)), count(dice, min(most_knobs, 4), most_knobs)
    return one_of(
        dice,
        rules(few - 2),
        rules(few - 2),
        votes(many),
        votes(count(dice, 2, min(most_knobs, 20))),
        votes(many, np.tanh),
        blend(max(many, 3)),
        traded(count(dice, 2, min(most_knobs, 16)), between(dice, 0.004, 0.05)),
        basket(max(many, 3)),
        switches(many),
        one_of(dice, forecast(many, DAYS), long_only(max(many, 4)), sizing(many), workflows.costly_bands),
        waves(few, between(dice, 2, 12), one_of(dice, "sign", "tanh", "positive")),
        choices(few, count(dice, 2, 10)),
    )


def breeder(dice: Generator, pick: Pick) -> Optimiser:
    """Varies one or more picked trials."""
    start, explore = one_of(dice, 1, count(dice, 3, 40)), one_of(dice, 0, 0, between(dice, 0.05, 0.5))
    step, cooling = between(dice, 0.03, 0.4), one_of(dice, 1, 1, between(dice, 0.1, 1))
    mating, moved = one_of(dice, "", "", "", "cross", "mean", "line"), one_of(dice, 1, 1, 0.3, 0)
    mates, anew = count(dice, 2, 6), moved < 1 and dice.random() < 0.6

    def optimiser(rng: Generator, run: Run) -> None:
        if len(run.scores) < start or rng.random() < explore:
            scatter(rng, run)
            return
        point, *others = (run.points[pick(rng, run.scores)] for _ in range(mates if mating else 1))
        if mating == "cross":
            point = np.where(rng.random(run.knobs) < 0.5, point, others[0])
        elif mating == "mean":
            point = np.mean([point, *others], axis=0)
        elif mating == "line":
            point = point + rng.random() * (others[0] - run.points[rng.integers(len(run.points))])
        chosen = (rng.random(run.knobs) < moved) | (np.arange(run.knobs) == rng.integers(run.knobs))
        nudge = step * cooling ** (len(run.scores) / run.budget) * rng.standard_normal(run.knobs)
        run(np.where(chosen, rng.random(run.knobs) if anew else point + nudge, point))

    return optimiser


def modeller(dice: Generator) -> Optimiser:
    """Fits a model to the results, and runs the offer that it rates highest."""
    start, offers, batch = count(dice, 5, 40), count(dice, 5, 200), one_of(dice, 1, 1, count(dice, 2, 10))
    width, regress = between(dice, 0.15, 1.5), dice.random() < 0.5

    def optimiser(rng: Generator, run: Run) -> None:
        if not run.scores:
            scatter(rng, run, start)
        seen, scores = np.array(run.points[-100:]), np.array(run.scores[-100:])

        def kernel(points: Array) -> Array:
            gaps = np.vecdot(points, points)[:, None] + np.vecdot(seen, seen) - 2 * points @ seen.T
            return np.exp(-gaps / (width**2 * run.knobs / (1 if regress else 10)))

        centred = scores - scores.mean()
        good = scores >= np.quantile(scores, 0.8)
        weights = (
            np.linalg.solve(kernel(seen) + 0.03 * np.eye(len(seen)), centred)
            if regress
            else good - good.mean()
        )
        for _ in range(batch):
            points = rng.random((offers, run.knobs))
            run(points[(kernel(points) @ weights).argmax()])

    return optimiser


def in_restarts(optimiser: Optimiser, length: int) -> Optimiser:
    def restarted(rng: Generator, run: Run) -> None:
        for point in using.optimise(rng, optimiser, run.space, length).points:
            run(point)

    return restarted


def nested_grid(dice: Generator) -> Optimiser:
    uneven = dice.uniform(-0.4, 0.4, 8)

    def optimiser(rng: Generator, run: Run) -> None:
        shares = np.exp(uneven[: run.knobs] - uneven[: run.knobs].mean())
        sides = np.ceil(run.budget ** (1 / run.knobs) * shares).astype(int)
        for point in itertools.product(*((np.arange(side) + 0.4) / side for side in sides)):
            run(np.array(point))

    return optimiser


def sweeps(values: int) -> Optimiser:
    """One knob at a time, around defaults that stay as they are."""

    def optimiser(rng: Generator, run: Run) -> None:
        default = rng.random(run.knobs)
        for knob, value in itertools.product(range(run.knobs), (np.arange(values) + 0.4) / values):
            run(np.where(np.arange(run.knobs) == knob, value, default))

    return optimiser


def wide_tuning(dice: Generator, trials: int) -> tuple[Optimiser, Landscape]:
    knobs = max(min(trials // count(dice, 2, 20), 200), 3)
    local = using.quasi_newton(one_of(dice, "L-BFGS-B", "SLSQP"), between(dice, 1e-7, 0.05))
    smooth_space = one_of(dice, blend(knobs), blend(knobs), votes(knobs, np.tanh))
    bred = one_of(dice, using.genetic, breeder(dice, steered_pick(dice)))
    rough_space = one_of(dice, basket, switches)(count(dice, 50, 250))
    return one_of(dice, *[(local, smooth_space)] * 3, (using.gradient, smooth_space), (bred, rough_space))


def fixed_tuning(dice: Generator) -> tuple[Optimiser, Landscape]:
    return one_of(
        dice,
        *[(nested_grid(dice), landscape(dice, most_knobs=one_of(dice, 2, 3, 5)))] * 4,
        *[(scatter, landscape(dice))] * 2,
        (sweeps(count(dice, 2, 60)), landscape(dice, most_knobs=12)),
        (breeder(dice, blind_pick(dice)), landscape(dice)),
    )


def steered_tuning(dice: Generator) -> tuple[Optimiser, Landscape]:
    if dice.random() < 0.03:
        return using.zoom, landscape(dice, most_knobs=3)
    return steered_optimiser(dice), landscape(dice)


def steered_optimiser(dice: Generator) -> Optimiser:
    bred = breeder(dice, steered_pick(dice))
    published = one_of(
        dice,
        *(using.evolve, using.parents, using.genetic, using.tournament, using.cross_entropy),
        *(using.differential, using.swarm, using.anneal, using.coordinates, using.surrogate),
        *(using.surrogate, using.gradient, using.simplex, using.recombine, using.flip),
    )
    textbook = one_of(
        dice,
        *(heuristics.islands, heuristics.perturbation, heuristics.harmony, workflows.plus_strategy),
        *(workflows.powell, workflows.sortino_fifths, workflows.bee_colony, workflows.reused_holdout),
        *(workflows.calmar_pattern, routines.comma_strategy, routines.dividing_rectangles),
        *(routines.noisy_human, routines.pbil, routines.ant_colony, routines.map_elites),
    )
    restarted = in_restarts(bred, count(dice, 8, 50))
    return one_of(dice, *[bred] * 6, *[published] * 5, *[textbook] * 3, modeller(dice), restarted)
