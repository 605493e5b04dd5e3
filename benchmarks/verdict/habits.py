"""Adaptive habits of people: each trial is chosen in the light of earlier results."""

import numpy as np
from numpy.random import Generator

from benchmarks.verdict.fixed import crossover_grid
from benchmarks.verdict.markets import DAYS, VOL, Array, market, plant, sharpe, signals, smooth
from benchmarks.verdict.optimisers import Scenario


def greedy_signals(rng: Generator, skill: float, count: int = 20) -> Array:
    """Try adding and subtracting each signal; keep what helps."""
    streams = signals(rng, count, skill)
    columns = [best := streams[:, 0]]
    for signal in streams.T[1:]:
        columns += [best + signal, best - signal]
        best = max(best, *columns[-2:], key=sharpe)
    return np.column_stack(columns)


def _filter(columns: list[Array], keeps: Array) -> Array:
    best = max(columns, key=sharpe)
    for keep in keeps:
        columns.append(best * keep)
        best = max(best, columns[-1], key=sharpe)
    return np.column_stack(columns)


def stacked_filters(rng: Generator, skill: float, count: int = 60) -> Array:
    """Try rules that each skip some days; keep what helps."""
    return _filter([market(rng, np.ones(DAYS), skill)], smooth(rng, count, 0.7).T < 1.5)


def drop_months(rng: Generator, skill: float) -> Array:
    """Try sitting out each calendar month; keep what helps."""
    return _filter([market(rng, np.ones(DAYS), skill)], np.arange(DAYS) // 21 % 12 != np.arange(12)[:, None])


def grid_then_filters(rng: Generator, skill: float) -> Array:
    """150 unrelated ideas, then ten filters on the best of them."""
    return _filter(list(plant(rng, rng.standard_normal((DAYS, 150)), skill).T), smooth(rng, 10, 0.7).T < 1)


def hill_climb(rng: Generator, skill: float) -> Array:
    """Nudge the weights of ten features 150 times; keep what helps."""
    features = smooth(rng, 10, 0.9)
    returns = market(rng, np.sign(features[:, 0] + features[:, 1]), skill)
    weights = rng.standard_normal(10)
    columns = [np.sign(features @ weights) * returns]
    best = columns[0].real.sum()
    for _ in range(150):
        nudged = weights / np.linalg.norm(weights) + 0.15 * rng.standard_normal(10)
        columns.append(np.sign(features @ nudged) * returns)
        if columns[-1].real.sum() > best:  # all trials have the same sum of squares
            best, weights = columns[-1].real.sum(), nudged
    return np.column_stack(columns)


def forward_selection(rng: Generator, skill: float) -> Array:
    """Five rounds, each adding the best of the remaining 25 signals."""
    streams, held, rounds = signals(rng, 25, skill), np.zeros((DAYS, 1)), []
    for _ in range(5):
        rounds.append(held + streams)
        pick = sharpe(rounds[-1]).argmax()
        held, streams = rounds[-1][:, [pick]], np.delete(streams, pick, axis=1)
    return np.hstack(rounds)


def drop_assets(rng: Generator, skill: float) -> Array:
    """Six rounds, each removing the asset whose absence helps most."""
    streams = signals(rng, 20, skill, good=14)
    rounds = [streams.sum(1, keepdims=True)]
    for _ in range(6):
        rounds.append(streams.sum(1, keepdims=True) - streams)
        streams = np.delete(streams, sharpe(rounds[-1]).argmax(), axis=1)
    return np.hstack(rounds)


def beam(rng: Generator, skill: float) -> Array:
    """Eight rounds of four new filters on each of the four best of the last round."""
    rounds = [market(rng, np.ones(DAYS), skill)[:, None]]
    for _ in range(8):
        kept = np.repeat(rounds[-1][:, np.argsort(-sharpe(rounds[-1]))[:4]], 4, axis=1)
        rounds.append(kept * (smooth(rng, kept.shape[1], 0.7) < 1.3))
    return np.hstack(rounds)


def mutants(rng: Generator, skill: float) -> Array:
    """Each trial varies one of the ten best so far in a way that is wholly new."""
    columns = list(plant(rng, rng.standard_normal((DAYS, 20)), skill).T)
    scores = list(sharpe(np.array(columns).T))
    for noise in rng.standard_normal((100, DAYS)) * VOL:
        columns.append(0.95 * columns[rng.choice(np.argsort(scores)[-10:])] + np.sqrt(1 - 0.95**2) * noise)
        scores.append(sharpe(columns[-1]))
    return np.column_stack(columns)


def flip_losers(rng: Generator, skill: float) -> Array:
    """Try 50 ideas, then the opposite of the three worst."""
    ideas = plant(rng, rng.standard_normal((DAYS, 50)), skill)
    return np.hstack([ideas, -ideas[:, np.argsort(sharpe(ideas))[:3]]])


def average_top(rng: Generator, skill: float) -> Array:
    """Try 60 ideas, then averages of the best three, five and ten."""
    ideas = signals(rng, 60, 1.5 * skill, good=5)
    order = np.argsort(-sharpe(ideas))
    return np.column_stack([ideas, *(ideas[:, order[:count]].mean(1) for count in (3, 5, 10))])


def majority_vote(rng: Generator, skill: float) -> Array:
    """Try 40 long-short rules on one market, then the votes of the best three, seven and thirteen."""
    rules = np.sign(smooth(rng, 40, 0.7))
    tried = rules * (returns := market(rng, np.sign(rules[:, :5].sum(1)), 1.5 * skill))[:, None]
    order = np.argsort(-sharpe(tried))
    return np.column_stack(
        [tried, *(np.sign(rules[:, order[:size]].sum(1)) * returns for size in (3, 7, 13))]
    )


def filtered_blend(rng: Generator, skill: float) -> Array:
    """Try 30 ideas, then the average of the best eight under six filters, and never alone."""
    ideas = signals(rng, 30, 1.5 * skill, good=5)
    blend = ideas[:, np.argsort(-sharpe(ideas))[:8]].mean(1)
    return np.column_stack([ideas, blend[:, None] * (smooth(rng, 6, 0.7) < 0.25)])


def one_at_a_time(rng: Generator, skill: float) -> Array:
    """Try each of 25 filters alone on one strategy, then all that helped together."""
    base, keeps = market(rng, np.ones(DAYS), skill), smooth(rng, 25, 0.7) < 1.5
    alone = base[:, None] * keeps
    return np.column_stack([base, alone, base * keeps[:, sharpe(alone) > sharpe(base)].all(1)])


def signed_blend(rng: Generator, skill: float) -> Array:
    """Try 12 signals, then one portfolio that weights each by its own Sharpe."""
    ideas = signals(rng, 12, skill)
    return np.column_stack([ideas, ideas @ sharpe(ideas) * 10])


def grid_then_average(rng: Generator, skill: float) -> Array:
    """A moving-average grid, then the average of its best ten."""
    grid = crossover_grid(rng, skill)
    return np.column_stack([grid, grid[:, np.argsort(-sharpe(grid))[:10]].mean(1)])


def in_turn(*scenarios: Scenario) -> Scenario:
    """One search after another, with any skill in the last."""
    return lambda rng, skill: np.hstack([each(rng, skill * (each is scenarios[-1])) for each in scenarios])


def out_of_order(scenario: Scenario, workers: int) -> Scenario:
    """Trials are logged as parallel workers finish them."""

    def delivered(rng: Generator, skill: float) -> Array:
        returns = scenario(rng, skill)
        return returns[:, np.argsort(np.arange(returns.shape[1]) + workers * rng.random(returns.shape[1]))]

    return delivered


def filter_population(rng: Generator, skill: float) -> Array:
    """Each trial adds a new filter to one of the five best so far."""
    columns = [market(rng, np.ones(DAYS), skill)]
    scores = [sharpe(columns[0])]
    for keep in smooth(rng, 100, 0.7).T < 1.5:
        columns.append(columns[rng.choice(np.argsort(scores)[-5:])] * keep)
        scores.append(sharpe(columns[-1]))
    return np.column_stack(columns)


def pair_blends(rng: Generator, skill: float) -> Array:
    """Try 30 signals, then 50 times the sum of two of the eight best trials so far."""
    columns = list(signals(rng, 30, skill).T)
    scores = list(sharpe(np.array(columns).T))
    for _ in range(50):
        one, other = (columns[parent] for parent in rng.choice(np.argsort(scores)[-8:], 2, replace=False))
        columns.append(VOL / 2 * (one / one.real.std() + other / other.real.std()))
        scores.append(sharpe(columns[-1]))
    return np.column_stack(columns)


def tinker(rng: Generator, skill: float) -> Array:
    """At random: a new idea, a filter on the best so far, or a filter on the last trial."""
    columns = [best := market(rng, np.ones(DAYS), skill)]
    for choice, keep in zip(rng.integers(3, size=60), smooth(rng, 60, 0.7).T < 1.2, strict=True):
        columns.append((market(rng, np.ones(DAYS), 0), best * keep, columns[-1] * keep)[choice])
        best = max(best, columns[-1], key=sharpe)
    return np.column_stack(columns)


def brief_filters(rng: Generator, skill: float) -> Array:
    """Try five rules that each skip a third of the days; keep what helps."""
    return _filter([market(rng, np.ones(DAYS), skill)], smooth(rng, 5, 0.7).T < 0.43)


def all_hours(rng: Generator, skill: float) -> Array:
    """Try one strategy in each of 12 separate slots, then in all the slots that made money."""
    returns = market(rng, np.ones(DAYS), skill)[:, None] * (np.arange(DAYS)[:, None] % 12 == np.arange(12))
    return np.column_stack([returns, returns @ (sharpe(returns) >= min(0, sharpe(returns).max()))])
