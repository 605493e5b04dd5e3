"""Strategies built from a few choices, each of a few values, and the ways to walk among them."""

import itertools
from collections import defaultdict
from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from benchmarks.verdict.calibration import tuning
from benchmarks.verdict.calibration.selection import between, count, one_of
from benchmarks.verdict.markets import DAYS, DRIFT, VOL, Array, Landscape, Space, market, paid, smooth_rows
from benchmarks.verdict.optimisers import BudgetSpent, Optimiser, Run, scatter

Sides = tuple[int, ...]  # the number of values of each choice
_ROLES = "signal", "signal", "variant", "variant", "gate", "filter", "side", "lag", "asset", "cost"


def _related(rng: Generator, values: int, alike: float, phi: float, *, ordered: bool) -> Array:
    """Rows that correlate by `alike`: with the next one if they are `ordered`, and otherwise all."""
    rows = smooth_rows(rng, DAYS, values + 1, phi)
    for place in range(1, values + 1):
        kept = alike if ordered else np.sqrt(alike)
        rows[place] = kept * rows[(place - 1) * ordered] + np.sqrt(1 - kept**2) * rows[place]
    return rows[1:]


def _cell(point: Array, sides: Sides) -> list[int]:
    return (point * 0.999 * sides).astype(int).tolist()


def _changed(held: Array, role: str, at: int, table: Array, size: float) -> Array:
    """A position after one choice, whose value is row `at` of its table."""
    match role:
        case "variant":
            return held * (1 + size * table[at])
        case "gate":
            return held * (table[0] < 2 - 2.5 * size * at / len(table))
        case "filter":
            return held * (table[at] < 1.5 * size)
        case "side" if at % 3:
            return held * (held > 0 if at % 3 == 1 else held < 0)
        case "lag":
            return np.roll(held, at)
    return held


def assembly(dice: Generator, sides: Sides) -> Landscape:
    """One position, made of signals, filters, delays and the like, on one of several assets."""
    roles = [one_of(dice, "signal", "signal", "asset"), *(one_of(dice, *_ROLES) for _ in sides[1:])]
    alikes = [one_of(dice, 0, dice.uniform(0.2, 0.9), 1 - between(dice, 0.01, 0.3)) for _ in sides]
    ordered, sizes = dice.random(len(sides)) < 0.65, dice.uniform(0.2, 1, len(sides))
    phi, cost = 1 - between(dice, 0.02, 0.6), between(dice, 0.004, 0.04) * (dice.random() < 0.35)
    respond = one_of(dice, np.sign, np.sign, np.tanh, np.tanh, np.trunc)

    def build(rng: Generator, skill: float) -> Space:
        tables = [
            _related(rng, side, alike, phi * (role != "asset"), ordered=order)
            for side, alike, role, order in zip(sides, alikes, roles, ordered, strict=True)
        ]
        base = smooth_rows(rng, DAYS, 1, phi)[0] * ("signal" not in roles)

        def position(cell: list[int]) -> Array:
            chosen = list(zip(roles, cell, tables, sizes, strict=True))
            held = respond(sum((table[at] for role, at, table, _ in chosen if role == "signal"), base))
            for role, at, table, size in chosen:
                held = _changed(held, role, at, table, size)
            return held

        ideal = _cell(rng.random(len(sides)), sides)
        held = position(ideal)
        edge = market(rng, held / np.sqrt(np.mean(held**2) + 1e-9), skill)
        asset = roles.index("asset") if "asset" in roles else None
        costs = np.array(roles) == "cost"

        def backtest(point: Array) -> Array:
            cell, returns = _cell(point, sides), edge
            if asset is not None:
                shares_edge = cell[asset] == ideal[asset] or alikes[asset] > 0.5
                returns = VOL * tables[asset][cell[asset]] + DRIFT * edge.imag * shares_edge
            toll = cost + 0.01 * (costs @ cell)
            return paid(position(cell), returns, toll) if toll else position(cell) * returns

        return Space(len(sides), backtest)

    return build


def book(dice: Generator, sides: Sides) -> Landscape:
    """Each choice sets one leg, such as a market's speed or a seat in a team, and the legs add up."""
    alike, ordered = one_of(dice, 0, dice.uniform(0.2, 0.9)), dice.random() < 0.7

    def build(rng: Generator, skill: float) -> Space:
        legs = []
        for side in sides:
            edge = market(rng, np.ones(DAYS), skill / np.sqrt(len(sides))).imag[0]
            near = alike ** np.abs(np.arange(side) - rng.integers(side))[:, None]
            legs.append(VOL * _related(rng, side, alike, 0, ordered=ordered) + DRIFT * edge * near)
        return Space(
            len(sides), lambda point: sum(leg[at] for leg, at in zip(legs, _cell(point, sides), strict=True))
        )

    return build


def windows(dice: Generator, sides: Sides) -> Landscape:
    """When in a day, month or year to enter, and for how long."""
    cycle, cost = max(sides[0], sides[1] + 1), between(dice, 0.004, 0.03) * (dice.random() < 0.4)

    def build(rng: Generator, skill: float) -> Space:
        def position(point: Array) -> Array:
            start, length = _cell(point[:2], sides[:2])
            return 1.0 * ((np.arange(DAYS) - start * cycle // sides[0]) % cycle <= length)

        ideal = position(rng.random(2))
        returns = market(rng, ideal / np.sqrt(ideal.mean()), skill)
        return Space(len(sides), lambda point: paid(position(point), returns, cost))

    return build


def _runner(run: Run, sides: Sides) -> Callable[[Sides], float]:
    return lambda cell: run((np.array(cell) + 0.5) / sides)


def loops(dice: Generator, sides: Sides) -> Optimiser:
    """Every cell in nested loops, or only some of them."""
    nesting, share = dice.permutation(len(sides)), one_of(dice, 1, 1, 1, 1, dice.uniform(0.5, 0.95))

    def optimiser(rng: Generator, run: Run) -> None:
        cells = np.array(list(itertools.product(*(range(sides[knob]) for knob in nesting))))
        for cell in cells[(rng.random(len(cells)) < share) | (np.arange(len(cells)) < 3)]:
            _runner(run, sides)(cell[np.argsort(nesting)])
        raise BudgetSpent

    return optimiser


def neighbours(dice: Generator, sides: Sides) -> Optimiser:
    """Tries the cells around the best one: until none is better, or going on to the next best."""
    starts, reach = count(dice, 1, 20), one_of(dice, 1, 1, 2, max(sides))
    converges, in_turn = dice.random(2) < (0.5, 0.35)

    def optimiser(rng: Generator, run: Run) -> None:
        backtest = _runner(run, sides)
        tried = {cell: backtest(cell) for cell in map(tuple, rng.integers(sides, size=(starts, len(sides))))}
        done = set()
        while waiting := [cell for cell in tried if converges or cell not in done]:
            if (centre := max(waiting, key=tried.__getitem__)) in done:
                break
            done.add(centre)
            for knob, side in enumerate(sides):
                centre = max(tried, key=tried.__getitem__) if in_turn else centre
                for value in range(max(centre[knob] - reach, 0), min(centre[knob] + reach + 1, side)):
                    if (cell := (*centre[:knob], value, *centre[knob + 1 :])) not in tried:
                        tried[cell] = backtest(cell)
        raise BudgetSpent

    return optimiser


def sampling(dice: Generator, sides: Sides) -> Optimiser:
    """Favours each choice's values by their mean result so far: alone, or given the choices before."""
    doubt, tree = between(dice, 0.4, 3), dice.random() < 0.5

    def optimiser(rng: Generator, run: Run) -> None:
        nodes: dict[tuple[int, Sides], Array] = defaultdict(lambda: np.ones((2, max(sides))))
        while True:
            cell, path = (), []
            for knob, side in enumerate(sides):
                path.append(nodes[knob, cell if tree else ()])
                total, visits = path[-1][:, :side]
                cell += (int(np.argmax((total + doubt * np.sqrt(visits) * rng.normal(size=side)) / visits)),)
            score = _runner(run, sides)(cell)
            for node, value in zip(path, cell, strict=True):
                node[:, value] += score, 1

    return optimiser


def lattice_tuning(dice: Generator, trials: int, *, steered: bool) -> tuple[Optimiser, Landscape]:
    space = one_of(dice, *[assembly] * 7, *[book] * (3 if steered else 1), windows)
    knobs = 2 if space is windows else count(dice, 2, 12 if steered and space is book else 5)
    cells = trials * between(dice, 2, 300) if steered else trials
    shares = dice.dirichlet(np.full(knobs, 3))
    sides = tuple(np.clip(np.round(cells**shares), 2 + steered, 60).astype(int).tolist())
    if not steered:
        return one_of(dice, *[loops(dice, sides)] * 7, scatter), space(dice, sides)
    walks = neighbours(dice, sides), neighbours(dice, sides), sampling(dice, sides)
    return one_of(dice, *walks, tuning.steered_optimiser(dice), tuning.steered_optimiser(dice)), space(
        dice, sides
    )
