"""Ways in which programs and people walk the unit cube. Each calls `run` once a trial."""

import itertools
from array import array
from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from scipy.optimize import minimize

from benchmarks.verdict.markets import Array, Landscape, Space, score_of

Scenario = Callable[[Generator, float], Array]


class BudgetSpent(Exception):
    """Stops an optimiser after its last trial."""


class Run:
    """Backtests a point, logs it and returns its score."""

    def __init__(self, space: Space, budget: int) -> None:
        self.space, self.knobs, self.budget = space, space.knobs, budget
        self.points: list[Array] = []
        self.scores = array("d")  # NumPy reads it without converting each item
        self.columns: list[Array] = []

    def __call__(self, point: Array) -> float:
        if len(self.scores) == self.budget:
            raise BudgetSpent
        point = np.clip(point, 0, 1)
        returns = self.space.backtest(point)
        self.points.append(point)
        self.columns.append(returns)
        self.scores.append(score_of(returns))
        return self.scores[-1]

    def top(self, count: int, since: int = 0) -> Array:
        return np.array([self.points[since + i] for i in np.argsort(self.scores[since:])[::-1][:count]])


Optimiser = Callable[[Generator, Run], None]


def optimise(rng: Generator, optimiser: Optimiser, space: Space, trials: int) -> Run:
    run = Run(space, trials)
    try:
        while True:
            optimiser(rng, run)
    except BudgetSpent:
        return run


def search(optimiser: Optimiser, landscape: Landscape, trials: int) -> Scenario:
    return lambda rng, skill: np.array(optimise(rng, optimiser, landscape(rng, skill), trials).columns).T


def scatter(rng: Generator, run: Run, count: int = 1) -> None:
    for _ in range(count):
        run(rng.random(run.knobs))


def evolve(rng: Generator, run: Run) -> None:
    """Sample near the best tenth so far."""
    done = len(run.scores)
    if done < 10 or rng.random() < 0.15:
        scatter(rng, run)
    else:
        run(rng.choice(run.top(max(2, done // 10))) + 0.12 * rng.standard_normal(run.knobs))


def parents(rng: Generator, run: Run) -> None:
    """Generations of 20 mutants of the five best so far."""
    if not run.scores:
        scatter(rng, run, 20)
    for parent in rng.choice(run.top(5), 20):
        run(parent + 0.15 * rng.standard_normal(run.knobs))


def genetic(rng: Generator, run: Run) -> None:
    """Generations of 24, bred from the best eight by crossover and mutation."""
    if not run.scores:
        scatter(rng, run, 24)
    elite = run.top(8)
    for _ in range(24):
        child = np.where(rng.random(run.knobs) < 0.5, *rng.choice(elite, 2, replace=False))
        run(np.where(rng.random(run.knobs) < 1 / run.knobs, rng.random(run.knobs), child))


def tournament(rng: Generator, run: Run) -> None:
    """Weak selection: each parent is the better of two from the last generation."""
    if not run.scores:
        scatter(rng, run, 30)
    points, scores = np.array(run.points[-30:]), np.array(run.scores[-30:])
    for pair in rng.integers(30, size=(30, 2)):
        run(points[pair[scores[pair].argmax()]] + 0.1 * rng.standard_normal(run.knobs))


def cross_entropy(rng: Generator, run: Run) -> None:
    """Draw each generation from a normal fitted to the best quarter of the last."""
    if not run.scores:
        scatter(rng, run, 32)
    elite = run.top(8, since=len(run.scores) - 32)
    for point in rng.normal(elite.mean(0), elite.std(0) + 0.02, (32, run.knobs)):
        run(point)


def differential(rng: Generator, run: Run) -> None:
    scatter(rng, run, 15)
    points, scores = np.array(run.points), np.array(run.scores)
    for member in itertools.cycle(range(15)):
        base, plus, minus = rng.choice(points, 3, replace=False)
        if (
            run(np.where(rng.random(run.knobs) < 0.7, base + 0.6 * (plus - minus), points[member]))
            > scores[member]
        ):
            points[member], scores[member] = run.points[-1], run.scores[-1]


def swarm(rng: Generator, run: Run) -> None:
    scatter(rng, run, 12)
    points, scores = np.array(run.points), np.array(run.scores)
    own_best, speed = points.copy(), np.zeros_like(points)
    for member in itertools.cycle(range(12)):
        pulls = np.array([own_best[member], own_best[scores.argmax()]]) - points[member]
        speed[member] = 0.7 * speed[member] + (1.5 * rng.random(pulls.shape) * pulls).sum(0)
        points[member] = np.clip(points[member] + speed[member], 0, 1)
        if run(points[member]) > scores[member]:
            own_best[member], scores[member] = points[member], run.scores[-1]


def anneal(rng: Generator, run: Run) -> None:
    score = run(rng.random(run.knobs))
    point = run.points[-1]
    for temperature in np.geomspace(0.5, 0.02, run.budget):
        moved = rng.random(run.knobs) < max(0.2, 1.5 / run.knobs)
        moved[rng.integers(run.knobs)] = True
        if run(point + 0.3 * moved * rng.standard_normal(run.knobs)) > score + temperature * np.log(
            rng.random()
        ):
            point, score = run.points[-1], run.scores[-1]


def coordinates(rng: Generator, run: Run) -> None:
    """Sweep one knob at a time and keep its best value."""
    if not run.scores:
        scatter(rng, run)
    for knob in range(run.knobs):
        point = run.top(1)[0]
        for value in (np.arange(5) + rng.random()) / 5:
            run(np.where(np.arange(run.knobs) == knob, value, point))


def zoom(rng: Generator, run: Run) -> None:
    """A coarse grid, then finer ones around its best point."""
    centre, sides = np.full(run.knobs, 0.5), np.linspace(-1, 1, 6 if run.knobs == 2 else 3)
    for width in 0.4 * 0.4 ** np.arange(run.budget):
        for offset in itertools.product(sides, repeat=run.knobs):
            run(centre + width * np.array(offset))
        centre = run.top(1)[0]


def restarts(rng: Generator, run: Run) -> None:
    """Short climbs, each from a new random start."""
    since = len(run.scores)
    scatter(rng, run)
    for _ in range(29):
        run(run.top(1, since)[0] + 0.15 * rng.standard_normal(run.knobs))


def polish(explore: int, step: float = 0.15) -> Optimiser:
    """A fixed list, then nudges of its winner."""

    def optimiser(rng: Generator, run: Run) -> None:
        if not run.scores:
            scatter(rng, run, explore)
        run(run.top(1)[0] + step * rng.standard_normal(run.knobs))

    return optimiser


def surrogate(rng: Generator, run: Run) -> None:
    """Regress the scores so far on the knobs, and run a point near the fitted optimum."""
    if not run.scores:
        scatter(rng, run, 25)
    seen = np.array(run.points) - 0.5
    seen /= np.linalg.norm(seen, axis=1, keepdims=True)
    slope = np.linalg.solve(seen.T @ seen + 0.05 * np.eye(run.knobs), seen.T @ run.scores)
    aim = slope / np.linalg.norm(slope) + 0.4 * rng.standard_normal(run.knobs) / np.sqrt(run.knobs)
    run(0.5 + 0.5 * aim / np.abs(aim).max())


def gradient(rng: Generator, run: Run) -> None:
    """Probe every knob, then move all of them uphill at once."""
    point = rng.random(run.knobs)
    while True:
        score = run(point)
        probes = 0.1 * np.where(point > 0.5, -1, 1)
        slope = np.array([run(point + probe) - score for probe in np.diag(probes)]) / probes
        point = np.clip(point + 0.5 * slope / (np.linalg.norm(slope) + 1e-12), 0, 1)


def simplex(rng: Generator, run: Run) -> None:
    start = rng.random((run.knobs + 1, run.knobs))
    minimize(lambda point: -run(point), start[0], method="Nelder-Mead", options={"initial_simplex": start})


def quasi_newton(method: str, probe: float) -> Optimiser:
    """SciPy's local methods, whose probes may be too slight to show in the correlations."""

    def optimiser(rng: Generator, run: Run) -> None:
        start, bounds = rng.random(run.knobs), [(0, 1)] * run.knobs
        minimize(lambda point: -run(point), start, method=method, bounds=bounds, options={"eps": probe})

    return optimiser


def sampler(name: str, **options: int) -> Optimiser:
    """One of Optuna's own samplers."""

    def optimiser(rng: Generator, run: Run) -> None:
        import optuna

        optuna.logging.set_verbosity(optuna.logging.ERROR)
        chosen = getattr(optuna.samplers, name)(seed=int(rng.integers(2**31)), **options)
        study = optuna.create_study(direction="maximize", sampler=chosen)
        knobs = {f"x{knob}": optuna.distributions.FloatDistribution(0, 1) for knob in range(run.knobs)}
        while True:
            trial = study.ask(knobs)
            study.tell(trial, run(np.array([trial.params[knob] for knob in knobs])))

    return optimiser


def recombine(rng: Generator, run: Run) -> None:
    """Generations of 12 around the mean of the best three of the last."""
    centre = rng.random(run.knobs)
    while True:
        for _ in range(12):
            run(centre + 0.2 * rng.standard_normal(run.knobs))
        centre = run.top(3, since=len(run.scores) - 12).mean(0)


def flip(rng: Generator, run: Run) -> None:
    """Turn one knob of the best trial to its opposite."""
    if not run.scores:
        scatter(rng, run)
    point = run.top(1)[0]
    run(np.where(np.arange(run.knobs) == rng.integers(run.knobs), 1 - point, point))
