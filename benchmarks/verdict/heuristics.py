"""Adaptive searches that follow a textbook heuristic."""

import itertools

import numpy as np
from numpy.random import Generator

from benchmarks.verdict.markets import DAYS, Array, market, sharpe, signals, smooth
from benchmarks.verdict.optimisers import Run, scatter


def boosting(rng: Generator, skill: float) -> Array:
    """Add each of 30 signals at a third of the size; if that helps, try it at full size too."""
    streams = signals(rng, 30, skill)
    columns = [best := streams[:, 0]]
    for signal in streams.T[1:]:
        columns.append(best + signal / 3)
        if sharpe(columns[-1]) > sharpe(best):
            columns.append(best + signal)
            best = max(columns[-2:], key=sharpe)
    return np.column_stack(columns)


def regime_sizing(rng: Generator, skill: float) -> Array:
    """For each of 15 regimes, try half and one and a half times the position; keep what helps."""
    columns = [best := market(rng, np.ones(DAYS), skill)]
    for regime in smooth(rng, 15, 0.95).T > 0.5:
        columns += [best * np.where(regime, size, 1) for size in (0.5, 1.5)]
        best = max(best, *columns[-2:], key=sharpe)
    return np.column_stack(columns)


def bandit(rng: Generator, skill: float) -> Array:
    """Eight ideas. Each new filter goes to the idea whose best Sharpe, plus some noise, is highest."""
    columns = list(signals(rng, 8, skill, good=1).T)
    bests = columns.copy()
    for keep in smooth(rng, 60, 0.7).T < 1.5:
        idea = np.argmax([sharpe(best) + 0.015 * rng.standard_normal() for best in bests])
        columns.append(bests[idea] * keep)
        bests[idea] = max(bests[idea], columns[-1], key=sharpe)
    return np.column_stack(columns)


def long_and_short(rng: Generator, skill: float) -> Array:
    """Try 30 ideas, then hold the best five against the worst five, with a volatility target."""
    ideas = signals(rng, 30, 1.5 * skill, good=5)
    order = np.argsort(-sharpe(ideas))
    spread = ideas[:, order[:5]].sum(1) - ideas[:, order[-5:]].sum(1)
    return np.column_stack([ideas, spread[:, None] * np.exp(0.5 * smooth(rng, 3, 0.95))])


def tabu(rng: Generator, run: Run) -> None:
    """Move to the best of six neighbours, even downhill, and leave the knobs of the last moves alone."""
    point, recent = rng.random(run.knobs), []
    while True:
        knobs = rng.choice(np.setdiff1d(np.arange(run.knobs), recent[-4:]), 6, replace=False)
        moves = [np.where(np.arange(run.knobs) == knob, 1 - point, point) for knob in knobs]
        chosen = np.argmax([run(move) for move in moves])
        point = moves[chosen]
        recent.append(knobs[chosen])


def gaussian_process(rng: Generator, run: Run) -> None:
    """Bayesian optimisation: of 100 random points, run the one with the highest upper confidence bound."""
    if not run.scores:
        scatter(rng, run, 10)
    seen, offers = np.array(run.points), rng.random((100, run.knobs))
    kernel = np.exp(-2 * np.square(np.vstack([seen, offers])[:, None] - seen).sum(2))
    weights = np.linalg.solve(kernel[: len(seen)] + 0.05 * np.eye(len(seen)), kernel[len(seen) :].T)
    doubt = np.sqrt(np.maximum(1 - np.vecdot(weights.T, kernel[len(seen) :]), 0))
    run(offers[np.argmax(run.scores @ weights + doubt)])


def islands(rng: Generator, run: Run) -> None:
    """Three climbers take turns, and the worst copies the best every ten rounds."""
    scatter(rng, run, 3)
    held = [0, 1, 2]
    for turn in itertools.count(1):
        island = turn % 3
        if run(run.points[held[island]] + 0.15 * rng.standard_normal(run.knobs)) > run.scores[held[island]]:
            held[island] = len(run.scores) - 1
        if turn % 30 == 0:
            held.sort(key=run.scores.__getitem__)
            held[0] = held[-1]


def perturbation(rng: Generator, run: Run) -> None:
    """SPSA: probe both ways along a random direction, and move towards the better side."""
    point = rng.random(run.knobs)
    while True:
        probe = 0.1 * rng.choice([-1, 1], run.knobs)
        point = np.clip(point + np.tanh(run(point + probe) - run(point - probe)) * probe, 0, 1)


def harmony(rng: Generator, run: Run) -> None:
    """Take each knob from any of the ten best so far, or now and then at random."""
    if not run.scores:
        scatter(rng, run, 20)
    recalled = run.top(10)[rng.integers(10, size=run.knobs), np.arange(run.knobs)]
    run(np.where(rng.random(run.knobs) < 0.15, rng.random(run.knobs), recalled))
