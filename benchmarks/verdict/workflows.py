"""Whole research workflows, with their own markets and objectives: the adaptive ones, then the fixed."""

import itertools

import numpy as np
from numpy.random import Generator
from scipy import optimize
from scipy.signal import lfilter

from benchmarks.verdict.markets import (
    DAYS,
    VOL,
    Array,
    Space,
    blend,
    crossover,
    forecast,
    long_only,
    market,
    market_of_any_length,
    paid,
    plant,
    rules,
    score_of,
    sharpe,
    signals,
    smooth,
    smooth_rows,
    votes,
)
from benchmarks.verdict.optimisers import Run, scatter, search


def plus_strategy(rng: Generator, run: Run) -> None:
    """An (8 + 16) evolution strategy with two parents a child and a self-adaptive step for each knob."""
    scatter(rng, run, 8)
    steps = [np.full(run.knobs, 0.25)] * 8
    while True:
        for one, other in rng.choice(np.argsort(run.scores)[-8:], (16, 2)):
            steps.append(np.sqrt(steps[one] * steps[other]) * rng.lognormal(0, 0.35, run.knobs))
            run(rng.normal((run.points[one] + run.points[other]) / 2, steps[-1]))


def genetic_formulas(rng: Generator, skill: float) -> Array:
    """Genetic programming: tournaments pick formulas, and an operator joins them or adds an indicator."""
    leaves = list(smooth(rng, 8, 0.9).T.copy())
    returns = market(rng, np.sign(leaves[0] + np.maximum(leaves[1], leaves[2])), skill)
    operators = (np.add, np.subtract, np.multiply, np.maximum, np.minimum)
    formulas = leaves.copy()
    columns = [np.sign(formula) * returns for formula in formulas]
    scores = [score_of(column) for column in columns]
    while len(columns) < 180:
        entrants = rng.integers(max(0, len(columns) - 50), len(columns), (2, 5))
        one, other = (formulas[max(group, key=scores.__getitem__)] for group in entrants)
        if one is other or rng.random() < 0.4:
            other = leaves[rng.integers(8)]
        child = operators[rng.integers(5)](one, other)
        formulas.append(child / np.sqrt(child @ child / DAYS + 1e-12))
        columns.append(np.where(child >= 0, 1, -1) * returns)
        scores.append(score_of(columns[-1]))
    return np.array(columns).T


def powell(rng: Generator, run: Run) -> None:
    """SciPy's Powell method: bounded line searches along directions that it learns."""
    bounds, options = [(0, 1)] * run.knobs, {"xtol": 0.03, "ftol": 0.01}
    optimize.minimize(
        lambda x: -run(x), rng.random(run.knobs), method="Powell", bounds=bounds, options=options
    )


def basin_hopping(rng: Generator, run: Run) -> None:
    """SciPy's basin hopping: random jumps, each followed by a short L-BFGS-B descent."""
    local = {"method": "L-BFGS-B", "bounds": [(0, 1)] * run.knobs, "options": {"eps": 0.02, "maxiter": 3}}
    optimize.basinhopping(lambda x: -run(x), rng.random(run.knobs), minimizer_kwargs=local, rng=rng)


def dual_annealing(rng: Generator, run: Run) -> None:
    """SciPy's dual annealing, without its local search."""
    optimize.dual_annealing(lambda x: -run(x), [(0, 1)] * run.knobs, no_local_search=True, rng=rng)


def successive_halving(rng: Generator, skill: float) -> Array:
    """Run 48 models on one asset, the better half on two, then on four and on all eight."""
    features = smooth(rng, 32, 0.9).T.reshape(8, 4, DAYS)
    returns = np.array([market(rng, np.sign(asset[0]), skill / np.sqrt(8)) for asset in features])
    models, rungs = rng.standard_normal((48, 4)), []
    for assets in (1, 2, 4, 8):
        rungs.append((np.sign(models @ features[:assets]) * returns[:assets, None]).mean(0).T)
        models = models[np.argsort(-sharpe(rungs[-1]))[: len(models) // 2]]
    return np.hstack(rungs)


def assets_windows_filters(rng: Generator, skill: float) -> Array:
    """Pick the best three of ten assets, then the windows for that basket, then filters for those."""
    positions = [crossover(rng) for _ in range(10)]
    markets = [market(rng, held(20, 100), skill / np.sqrt(3) * (i < 5)) for i, held in enumerate(positions)]
    columns = [held(15, 120) * returns for held, returns in zip(positions, markets, strict=True)]
    chosen = np.argsort([score_of(column) for column in columns])[-3:]
    for windows in itertools.product((5, 10, 20, 40), (60, 100, 150, 200)):
        columns.append(sum(positions[i](*windows) * markets[i] for i in chosen) / 3)
    best = max(columns[10:], key=score_of)
    for keep in smooth(rng, 8, 0.9).T < 1:
        columns.append(best * keep)
        best = max(best, columns[-1], key=score_of)
    return np.array(columns).T


def sortino_fifths(rng: Generator, run: Run) -> None:
    """Climb the Sortino ratio, with a step that grows after a success and shrinks after a failure."""
    point, step, best = rng.random(run.knobs), 0.3, -np.inf
    while True:
        run(point + step * rng.standard_normal(run.knobs))
        seen = run.columns[-1].real
        sortino = seen.sum() / (np.linalg.norm(np.minimum(seen, 0)) + 1e-300)
        step = np.clip(step * (1.5 if sortino > best else 0.9), 0.02, 0.5)
        if sortino > best:
            point, best = run.points[-1], sortino


def mean_variance(rng: Generator, skill: float) -> Array:
    """Try 14 related ideas, then mean-variance portfolios of those that gained, with ever less shrinkage."""
    ideas = signals(rng, 14, 1.2 * skill, good=4) + 0.4 * VOL * rng.standard_normal((DAYS, 1))
    kept = ideas[:, sharpe(ideas) >= min(0, np.sort(sharpe(ideas))[-2])]
    risk, columns = np.cov(kept.real.T), list(ideas.T)
    for shrink in (1, 0.75, 0.5, 0.25, 0):
        weights = np.linalg.solve((1 - shrink) * risk + shrink * np.diag(risk.diagonal()), kept.real.mean(0))
        columns.append(kept @ weights / np.abs(weights).sum())
    return np.array(columns).T


def lasso_path(rng: Generator, skill: float) -> Array:
    """Try 24 signals, then the long-short blends of them along a lasso path."""
    ideas = signals(rng, 24, skill, good=2)
    scaled = ideas.real / np.linalg.norm(ideas.real, axis=0)
    gram, gains, weights, columns = scaled.T @ scaled, scaled.sum(0), np.zeros(24), list(ideas.T)
    for penalty in np.abs(gains).max() * np.geomspace(0.85, 0.15, 12):
        for _ in range(20):
            moved = weights + 0.7 * (gains - gram @ weights)
            weights = np.sign(moved) * np.maximum(np.abs(moved) - 0.7 * penalty, 0)
        columns.append(ideas @ weights / np.abs(weights).sum())
    return np.array(columns).T


def bee_colony(rng: Generator, run: Run) -> None:
    """Bees vary one knob of each of 12 sources, then of the richer ones, and abandon those that go stale."""
    scatter(rng, run, 12)
    held, stale = list(range(12)), np.zeros(12)
    while True:
        appeal = np.exp([run.scores[i] for i in held])
        for source in (*range(12), *rng.choice(12, 12, p=appeal / appeal.sum())):
            point, knob = run.points[held[source]].copy(), rng.integers(run.knobs)
            other = run.points[held[(source + rng.integers(1, 12)) % 12]]
            point[knob] += rng.uniform(-1, 1) * (point[knob] - other[knob])
            stale[source] += 1
            abandon = stale[source] > 25
            if run(rng.random(run.knobs) if abandon else point) > run.scores[held[source]] or abandon:
                held[source], stale[source] = len(run.scores) - 1, 0


def golden_section(rng: Generator, skill: float) -> Array:
    """Eight trials: a golden-section search on the slow window, then the fast one."""
    position = crossover(rng)
    returns = market(rng, position(20, 100), skill)
    low, high, best = 45, 300, 142
    columns = [leader := position(12, best) * returns]
    for _ in range(4):
        probe = low + high - best
        columns.append(position(12, probe) * returns)
        if score_of(columns[-1]) > score_of(leader):
            best, probe, leader = probe, best, columns[-1]
        low, high = (probe, high) if probe < best else (low, probe)
    return np.column_stack(columns + [position(fast, best) * returns for fast in (4, 22, 36)])


def reused_holdout(rng: Generator, run: Run) -> None:
    """Climb on the first 70% of the sample; start the next climb from whichever did best on the rest."""
    point, finalists = rng.random(run.knobs), []
    while True:
        best = -np.inf
        for _ in range(12):
            run(point + 0.2 * rng.standard_normal(run.knobs))
            train, test = np.split(run.columns[-1], [len(run.columns[-1]) * 7 // 10])
            if score_of(train) > best:
                point, best, checked = run.points[-1], score_of(train), score_of(test)
        finalists.append((checked, point))
        point = max(finalists, key=lambda finalist: finalist[0])[1]


def ensemble_selection(rng: Generator, skill: float) -> Array:
    """On 400 days, try 30 related models, then grow an ensemble from random bags of them, with repeats."""
    features = smooth_rows(rng, 400, 8, 0.8)
    returns = market_of_any_length(rng, np.tanh(features[0] + features[1]), skill)
    library = np.tanh(rng.standard_normal((30, 8)) @ features / 2) * returns
    columns, best = list(library), max(library, key=score_of)
    for size in range(1, 13):
        columns += list((size * best + library[rng.choice(30, 8, replace=False)]) / (size + 1))
        best = max(columns[-8:], key=score_of)
    return np.array(columns).T


def costly_bands(rng: Generator, skill: float) -> Space:
    """Two windows, the share of a second indicator and a dead band, after trading costs."""
    position, (second, strength) = crossover(rng), smooth(rng, 2, 0.95).T
    returns = market(rng, position(20, 100), 1.1 * skill)

    def backtest(knobs: Array) -> Array:
        view = position(2 + int(48 * knobs[0]), 55 + int(195 * knobs[1])) + (2 * knobs[2] - 1) * second
        return paid(np.sign(view) * (np.abs(strength) > knobs[3]), returns, 0.03)

    return Space(4, backtest)


def calmar_pattern(rng: Generator, run: Run) -> None:
    """Hooke and Jeeves on profit over drawdown: probe each knob, then repeat the whole move that helped."""

    def calmar(point: Array) -> tuple[float, Array]:
        run(point)
        equity = run.columns[-1].real.cumsum()
        return equity[-1] / (np.max(np.maximum.accumulate(equity) - equity) + 1e-12), run.points[-1]

    step, best = 0.3, calmar(rng.random(run.knobs))
    while step > 0.02:
        start = best
        for move in step * np.eye(run.knobs):
            for side in (1, -1):
                if (probe := calmar(best[1] + side * move))[0] > best[0]:
                    best = probe
                    break
        if best is start:
            step /= 2
        else:
            best = max(best, calmar(2 * best[1] - start[1]), key=lambda trial: trial[0])


def shared_desk(rng: Generator, skill: float) -> Array:
    """A signal hunter, a risk manager and a rerunner share a ledger, and merge work every 15 trials."""
    ideas = smooth_rows(rng, 900, 25, 0.9)
    returns, gauges = market_of_any_length(rng, ideas[:4].sum(0), skill), smooth_rows(rng, 900, 12, 0.95)
    view, size, columns = ideas[0], np.ones(900), []
    for _ in range(6):
        views, sizes = [(score := score_of(np.tanh(view) * size * returns), view)], [(score, size)]
        for who in rng.choice(3, 15, p=(0.5, 0.35, 0.15)):
            new_view = 0.85 * view + 0.5 * ideas[rng.integers(25)] if who == 0 else view
            new_size = size * np.where(gauges[rng.integers(12)] > 1, 0.5, 1) if who == 1 else size
            columns.append(paid(np.tanh(new_view) * new_size, returns, 0.05 if who == 2 else 0.01))
            (sizes if who else views).append((score_of(columns[-1]), new_size if who else new_view))
        view, size = (max(offers, key=lambda offer: offer[0])[1] for offers in (views, sizes))
    return np.array(columns).T


def nested_grid(rng: Generator, skill: float) -> Array:
    """Three nested loops: eight fast windows, eight slow ones and six thresholds of a filter."""
    position, calm = crossover(rng), smooth(rng, 1, 0.95)[:, 0]
    returns = market(rng, position(20, 100), skill) * (calm < np.array([9, 1.5, 1, 0.5, 0, -0.5])[:, None])
    grid = itertools.product((3, 5, 8, 12, 18, 25, 35, 50), (60, 80, 100, 125, 150, 200, 250, 300))
    return np.vstack([position(*windows) * returns for windows in grid]).T


def all_pairs(rng: Generator, skill: float) -> Array:
    """The spread of every ordered pair of 13 assets."""
    assets = signals(rng, 13, 1.3 * skill, good=1).T
    return np.array([long - short for long, short in itertools.permutations(assets, 2)]).T


def planned_stacks(rng: Generator, skill: float) -> Array:
    """Three ideas, each under a growing stack of the same 12 filters, in an order decided beforehand."""
    keeps = np.c_[np.ones(DAYS), np.cumprod(smooth(rng, 12, 0.8) < 1.3, axis=1)]
    return np.hstack([idea[:, None] * keeps for idea in plant(rng, rng.standard_normal((DAYS, 3)), skill).T])


def cost_grid(rng: Generator, skill: float) -> Array:
    """On 2,500 days, eight smoothings and four dead bands of a fast signal, each at three levels of cost."""
    raw = smooth_rows(rng, 2500, 1, 0.3)[0]
    views = [lfilter([1], [1, -decay], raw) for decay in (0, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.98)]
    returns = market_of_any_length(rng, np.sign(views[5]), skill)
    held = [
        np.sign(view) * (np.abs(view) > band * view.std()) for view in views for band in (0, 0.3, 0.7, 1.2)
    ]
    return np.array([paid(each, returns, cost) for each in held for cost in (0.01, 0.04, 0.1)]).T


def list_and_blend(rng: Generator, skill: float) -> Array:
    """Nine ideas in three styles, the equal-weight blend of each style, and that of all nine."""
    ideas = signals(rng, 9, 1.25 * skill, good=6) + np.repeat(
        0.5 * VOL * rng.standard_normal((DAYS, 3)), 3, 1
    )
    return np.column_stack([ideas, ideas.reshape(DAYS, 3, 3).mean(2), ideas.mean(1)])


ADAPTIVE = {
    "plus_strategy": search(plus_strategy, long_only(16), 200),
    "genetic_formulas": genetic_formulas,
    "powell": search(powell, blend(6), 110),
    "basin_hopping": search(basin_hopping, votes(4, np.tanh), 100),
    "dual_annealing": search(dual_annealing, rules(2), 90),
    "successive_halving": successive_halving,
    "assets_windows_filters": assets_windows_filters,
    "sortino_fifths": search(sortino_fifths, forecast(9, 250), 80),
    "mean_variance": mean_variance,
    "lasso_path": lasso_path,
    "golden_section": golden_section,
    "reused_holdout": search(reused_holdout, forecast(6, 2500), 72),
    "ensemble_selection": ensemble_selection,
    "calmar_pattern": search(calmar_pattern, costly_bands, 50),
    "bee_colony": search(bee_colony, votes(8), 780),
    "shared_desk": shared_desk,
}
FIXED = {
    "nested_grid": nested_grid,
    "all_pairs": all_pairs,
    "planned_stacks": planned_stacks,
    "cost_grid": cost_grid,
    "list_and_blend": list_and_blend,
}
