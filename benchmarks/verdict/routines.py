"""More searches: routines of people and programs, and then fixed lists that resemble them."""

import itertools

import numpy as np
from numpy.random import Generator
from scipy.linalg import hadamard
from scipy.stats import qmc

from benchmarks.verdict.markets import (
    DAYS,
    VOL,
    Array,
    crossover,
    forecast,
    long_only,
    market,
    market_of_any_length,
    rules,
    score_of,
    sharpe,
    signals,
    sizing,
    smooth,
    switches,
    votes,
)
from benchmarks.verdict.optimisers import Run, scatter, search


def comma_strategy(rng: Generator, run: Run) -> None:
    """A (4, 20) evolution strategy: parents die, and each child inherits and mutates its step size."""
    points, steps = rng.random((4, run.knobs)), np.full(4, 0.25)
    while True:
        parents = rng.integers(4, size=20)
        steps = steps[parents] * rng.lognormal(0, 1 / np.sqrt(run.knobs), 20)
        points = np.clip(points[parents] + steps[:, None] * rng.standard_normal((20, run.knobs)), 0, 1)
        kept = np.argsort([run(point) for point in points])[-4:]
        points, steps = points[kept], steps[kept]


def dividing_rectangles(rng: Generator, run: Run) -> None:
    """DIRECT, simplified: cut the best large, middling and small box in three along its longest side."""
    run(rng.uniform(0.45, 0.55, run.knobs))
    depths = [0]
    while True:
        sizes = sorted(set(depths))
        for size in sorted({sizes[0], sizes[len(sizes) // 2], sizes[-1]}, reverse=True):
            box = max((i for i, depth in enumerate(depths) if depth == size), key=run.scores.__getitem__)
            for side in (-1, 1):
                run(
                    run.points[box]
                    + side * np.eye(run.knobs)[size % run.knobs] / 3 ** (1 + size // run.knobs)
                )
            depths[box] += 1
            depths += [size + 1] * 2


def backward_elimination(rng: Generator, skill: float) -> Array:
    """Start with 16 indicators in one forecast; drop the least missed, again and again, down to two."""
    features = smooth(rng, 16, 0.9)
    returns = market(rng, np.sign(features[:, :6].sum(1)), skill)[:, None]
    rounds = [np.sign(features.sum(1, keepdims=True)) * returns]
    while features.shape[1] > 2:
        rounds.append(np.sign(features.sum(1, keepdims=True) - features) * returns)
        features = np.delete(features, sharpe(rounds[-1]).argmax(), axis=1)
    return np.hstack(rounds)


def stops_and_holds(rng: Generator, skill: float) -> Array:
    """Tune the holding period, stop loss and profit target of one entry rule in turn, twice over."""
    side, age = rng.choice([-1, 1], (DAYS // 20, 1)), np.arange(20)
    trades = side * market_of_any_length(rng, (side * (age < 12)).ravel(), 0.85 * skill).reshape(-1, 20)
    before = (trades.real.cumsum(1) - trades.real) / VOL
    low, high = np.minimum.accumulate(before, 1), np.maximum.accumulate(before, 1)
    menus = {"hold": (3, 5, 8, 12, 16, 20), "stop": (0.5, 1, 2, 3, 5, 99), "target": (1, 2, 3, 4, 6, 99)}
    best, columns = {"hold": 10, "stop": 99, "target": 99}, []
    for knob in 2 * list(menus):
        offers = [best | {knob: value} for value in menus[knob]]
        for offer in offers:
            held = (age < offer["hold"]) & (low > -offer["stop"]) & (high < offer["target"])
            columns.append((trades * held).ravel())
        best = offers[np.argmax([score_of(column) for column in columns[-6:]])]
    return np.array(columns).T


def rule_tree(rng: Generator, skill: float) -> Array:
    """Grow a tree of rules: try splits of the largest leaf that reverse one side, and keep the best."""
    features = smooth(rng, 6, 0.9).T > 0
    returns = market(rng, np.where(features[0] | features[1], 1, -1), skill)
    leaves, columns = np.zeros(DAYS, int), [best := returns]
    for split in range(1, 8):
        inside = leaves == np.bincount(leaves).argmax()
        parts = [part for part in inside & np.vstack([features, ~features]) if 0 < part.sum() < inside.sum()]
        tried = [np.where(part, -best, best) for part in parts]
        pick = np.argmax([score_of(column) for column in tried])
        leaves[parts[pick]], best = split, max(best, tried[pick], key=score_of)
        columns += tried
    return np.array(columns).T


def total_return(rng: Generator, run: Run) -> None:
    """Redraw three knobs of one of the three trials with the most compounded profit, whatever its risk."""
    scatter(rng, run, 6)
    profits = [np.log1p(column.real).sum() for column in run.columns]
    while True:
        point = run.points[np.argsort(profits)[-rng.integers(1, 4)]].copy()
        point[rng.permutation(run.knobs)[:3]] = rng.random(3)
        run(point)
        profits.append(np.log1p(run.columns[-1].real).sum())


def noisy_human(rng: Generator, run: Run) -> None:
    """Edit a knob or two in round steps, misjudge some results, and now and then go back to an old trial."""
    run(rng.integers(2, 9, run.knobs) / 10)
    held = 0
    while True:
        if rng.random() < 0.1:
            held = rng.choice(np.argsort(run.scores)[-8:])
        point = run.points[held].copy()
        point[rng.integers(run.knobs, size=rng.integers(1, 3))] += rng.choice([-0.4, -0.2, 0.2, 0.4])
        if run(point) + 0.25 * rng.standard_normal() > run.scores[held]:
            held = len(run.scores) - 1


def pbil(rng: Generator, run: Run) -> None:
    """PBIL: draw 15 sets of switches, and move each switch's odds towards the best two sets."""
    odds = np.full(run.knobs, 0.2)
    while True:
        for drawn in rng.random((15, run.knobs)) < odds:
            run(drawn.astype(float))
        odds = np.clip(0.8 * odds + 0.2 * run.top(2, len(run.scores) - 15).mean(0), 0.03, 0.97)


def ant_colony(rng: Generator, run: Run) -> None:
    """Ten ants pick one of five values a knob by its pheromone, which fades and is laid by the best."""
    trail = np.ones((run.knobs, 5))
    while True:
        for path in (np.log(trail) + rng.gumbel(size=(10, run.knobs, 5))).argmax(2):
            run(path / 4)
        trail = np.maximum(0.8 * trail, 0.05)
        for point in (*run.top(2, len(run.scores) - 10), *run.top(1)):
            trail[np.arange(run.knobs), np.rint(4 * point).astype(int)] += 0.4


def map_elites(rng: Generator, run: Run) -> None:
    """MAP-Elites: keep the best trial in each cell of a grid over two knobs, and breed from any two."""
    elites: dict[tuple[int, ...], int] = {}
    while True:
        if len(run.scores) < 40:
            scatter(rng, run)
        else:
            held = list(elites.values())
            one, other = (run.points[held[i]] for i in rng.integers(len(held), size=2))
            run(one + 0.3 * rng.standard_normal() * (other - one) + 0.08 * rng.standard_normal(run.knobs))
        cell = tuple((4.99 * run.points[-1][-2:]).astype(int))
        if cell not in elites or run.scores[-1] > run.scores[elites[cell]]:
            elites[cell] = len(run.scores) - 1


def rotation(rng: Generator, skill: float) -> Array:
    """Try 20 ideas, then walk-forward rotations among the best six, by look-back and number held."""
    ideas = signals(rng, 20, 1.2 * skill, good=2)
    kept, columns = ideas[:, np.argsort(-sharpe(ideas))[:6]], list(ideas.T)
    earlier, review = np.vstack([np.zeros(6), kept.real.cumsum(0)]), np.arange(0, DAYS, 21)
    for window in (21, 63, 126, 252, 504):
        gains = earlier[review] - earlier[np.maximum(review - window, 0)]
        ranks = np.repeat((-gains + 1e-12 * rng.random(6)).argsort(1).argsort(1), 21, axis=0)
        columns += [(kept * (ranks < count)).sum(1) / count for count in (1, 2, 4)]
    return np.array(columns).T


def designed_experiments(rng: Generator, run: Run) -> None:
    """Run a 16-trial orthogonal design, confirm the better level of every knob, and repeat nearer to it."""
    centre, width = np.full(run.knobs, 0.5), 0.4
    while True:
        design = hadamard(16)[:, 1 + rng.permutation(15)[: run.knobs]] * rng.choice([-1, 1], run.knobs)
        levels = np.sign(np.array([run(centre + width * row) for row in design]) @ design)
        run(centre + width * levels)
        centre, width = centre + 0.5 * width * levels, 0.6 * width


def all_subsets(rng: Generator, skill: float) -> Array:
    """The average of every subset of seven signals, smallest subsets first."""
    chosen = np.array(sorted(itertools.product((1, 0), repeat=7), key=sum)[1:]).T
    return signals(rng, 7, skill) @ (chosen / chosen.sum(0))


def sobol(rng: Generator, run: Run) -> None:
    """A scrambled Sobol list."""
    for point in qmc.Sobol(run.knobs, rng=rng).random(run.budget):
        run(point)


def asset_grids(rng: Generator, skill: float) -> Array:
    """The same 15 pairs of windows on each of six assets, of which one trends."""
    columns = []
    for trends in rng.permutation(6) == 0:
        position = crossover(rng)
        returns = market(rng, position(20, 100), skill * trends) * rng.uniform(0.5, 2)
        columns += [
            position(*windows) * returns for windows in itertools.product((10, 20, 40), range(60, 221, 40))
        ]
    return np.array(columns).T


def sensitivity(rng: Generator, run: Run) -> None:
    """A default, then each knob in turn swept with the others left at the default."""
    default = np.r_[0.7, rng.uniform(0.35, 0.65, run.knobs - 1)]
    run(default)
    for knob, value in itertools.product(range(run.knobs), np.linspace(0, 1, 6)):
        run(np.where(np.arange(run.knobs) == knob, value, default))


ADAPTIVE = {
    "comma_strategy": search(comma_strategy, votes(7), 300),
    "dividing_rectangles": search(dividing_rectangles, rules(0), 61),
    "backward_elimination": backward_elimination,
    "stops_and_holds": stops_and_holds,
    "rule_tree": rule_tree,
    "total_return": search(total_return, sizing(40), 130),
    "noisy_human": search(noisy_human, rules(3), 45),
    "pbil": search(pbil, lambda rng, skill: switches(50)(rng, 0.9 * skill), 210),
    "ant_colony": search(ant_colony, forecast(12, 750), 400),
    "rotation": rotation,
    "designed_experiments": search(designed_experiments, long_only(14), 51),
    "map_elites": search(map_elites, sizing(10), 800),
}
FIXED = {
    "all_subsets": all_subsets,
    "sobol": search(sobol, sizing(20), 256),
    "asset_grids": asset_grids,
    "sensitivity": search(sensitivity, forecast(5, 500), 31),
}
