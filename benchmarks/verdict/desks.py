"""Searches of particular trading desks, with their own markets, costs and measures of merit."""

import itertools
from collections import defaultdict

import numpy as np
from numpy.random import Generator
from scipy.stats import norm

from benchmarks.verdict.markets import (
    DRIFT,
    VOL,
    Array,
    faded,
    market_of_any_length,
    paid,
    score_of,
    smooth_rows,
)


def one_afternoon(rng: Generator, skill: float) -> Array:
    """Six trials on weekly data: a rule, each side alone, then three ways to confirm the best so far."""
    view, *checks = smooth_rows(rng, 416, 4, 0.8)
    rule = np.sign(view) * market_of_any_length(rng, np.sign(view), skill)
    columns = [rule, rule * (view > 0), rule * (view < 0)]
    for check in checks:
        columns.append(max(columns, key=score_of) * np.where(check * view > 0, 1, 0.3))
    return np.array(columns).T


def until_it_passes(rng: Generator, skill: float) -> Array:
    """Drop an idea after three failed edits; stop at a t statistic of three, and run five checks on it."""
    theme = smooth_rows(rng, 1500, 1, 0.9)[0]
    returns, edits = market_of_any_length(rng, np.tanh(theme), skill), iter(smooth_rows(rng, 1500, 75, 0.9))
    columns, failures, view, best = [], 3, theme, 0.0
    while len(columns) < 70 and best < 3:
        offer = 0.8 * theme + 0.6 * next(edits) if failures == 3 else 0.9 * view + 0.44 * next(edits)
        columns.append(np.tanh(offer) * returns)
        failures += 1
        if failures > 3 or score_of(columns[-1]) > best:
            view, best, failures = offer, score_of(columns[-1]), 0
    return np.array(columns + [np.tanh(view + 0.3 * next(edits)) * returns for _ in range(5)]).T


def loss_autopsy(rng: Generator, skill: float) -> Array:
    """Veto whatever stood out in the worst month, and keep the veto if profit over the ulcer index rises."""

    def comfort(column: Array) -> float:
        equity = column.real.cumsum()
        return equity[-1] / np.linalg.norm(np.maximum.accumulate(equity) - equity)

    gauges = smooth_rows(rng, 1008, 10, 0.93)
    vetoes, columns = np.vstack([gauges, -gauges]), [best := market_of_any_length(rng, np.ones(1008), skill)]
    for _ in range(7):
        start = np.convolve(best.real, np.ones(21), "valid").argmin()
        blamed = vetoes[:, start : start + 21].mean(1).argmax()
        columns += [best * (vetoes[blamed] < level) for level in (0.8, 1.3, 1.8)]
        best, vetoes = max(best, *columns[-3:], key=comfort), np.delete(vetoes, blamed, axis=0)
    return np.array(columns).T


def box_peeling(rng: Generator, skill: float) -> Array:
    """PRIM: shave a tenth off each face of a box of conditions, and keep the best profit a trade."""
    features = smooth_rows(rng, 2000, 5, 0.6)
    returns = market_of_any_length(rng, 1.0 * (features[:2] > -0.6).all(0), skill)
    faces, inside, columns = np.vstack([features, -features]), np.ones(2000, bool), [returns]
    for _ in range(10):
        boxes = inside & (faces > np.quantile(faces[:, inside], 0.1, axis=1, keepdims=True))
        columns += list(boxes * returns)
        inside = boxes[np.argmax(boxes @ returns.real / boxes.sum(1))]
    return np.array(columns).T


def alpha_factory(rng: Generator, skill: float) -> Array:
    """Mine alphas in batches; admit good ones unlike the pool, favour their fields, and test the book."""
    fields = np.array([market_of_any_length(rng, np.ones(600), 0.8 * skill * (i < 2)) for i in range(18)])
    appeal, pool, columns = np.ones(18), [], []
    for _ in range(16):
        used = (np.log(appeal) + rng.gumbel(size=(40, 18))).argsort(1)[:, -2:]
        weights = rng.choice([-1, 1], (40, 2, 1)) * rng.uniform(0.3, 1, (40, 2, 1))
        batch = (weights * fields[used]).sum(1) + VOL * (0.4 * rng.standard_normal((40, 600)) - 0.004 * DRIFT)
        for i in np.argsort([-score_of(alpha) for alpha in batch])[:2]:
            if not pool or np.corrcoef([batch[i].real, *np.real(pool)])[0, 1:].max() < 0.5:
                pool.append(batch[i])
                appeal[used[i]] += 1
        columns += [*batch, np.mean(pool, axis=0)]
    return np.array(columns).T


def tree_search(rng: Generator, skill: float) -> Array:
    """Monte Carlo tree search over a trigger, a second opinion, a filter and a sizing rule, seven of each."""
    triggers, opinions, gates, sizes = smooth_rows(rng, 756, 28, 0.9).reshape(4, 7, 756)
    sides, gates, sizes = np.sign(triggers[:, None] + 0.7 * opinions), gates < 0.8, np.exp(0.3 * sizes)
    traded = sides * market_of_any_length(rng, sides[0, 0], skill)
    nodes: dict[tuple[int, ...], list[float]] = defaultdict(lambda: [0.0, 0.0])
    columns = []
    for draws in rng.standard_normal((1100, 4, 7)).tolist():
        path: tuple[int, ...] = ()
        for draw in draws:
            seen = [nodes[(*path, move)] for move in range(7)]
            hopes = [(s + 1) / (n + 1) + 2 * z / (n + 1) ** 0.5 for (s, n), z in zip(seen, draw, strict=True)]
            path += (hopes.index(max(hopes)),)
        columns.append(traded[path[:2]] * (gates[path[2]] * sizes[path[3]]))
        score = score_of(columns[-1])
        for node in (nodes[path[:depth]] for depth in range(1, 5)):
            node[:] = node[0] + score, node[1] + 1
    return np.array(columns).T


def seasonal_window(rng: Generator, skill: float) -> Array:
    """On 20 years, try each three days of the month, then move the best window's edges while that helps."""
    day = np.arange(5040) % 21
    returns = market_of_any_length(rng, 1.0 * ((day - rng.integers(21)) % 21 < 5), skill)
    tried, offers = {}, [(start, 3) for start in range(0, 21, 3)]
    while offers:
        tried |= {(at, days): paid(1.0 * ((day - at) % 21 < days), returns, 0.01) for at, days in offers}
        at, days = max(tried, key=lambda window: score_of(tried[window]))
        near = [((at - step) % 21, days + step) for step in (1, -1, 2)] + [(at, days + s) for s in (1, -1, 2)]
        offers = [window for window in near if window not in tried and 0 < window[1] < 21]
    return np.array(list(tried.values())).T


def market_by_market(rng: Generator, skill: float) -> Array:
    """In a book of nine futures, give each market in turn its own speed, or drop it, after costs."""
    news = rng.standard_normal((9, 1750))
    held = np.array([np.tanh(faded(news, span)) for span in (20, 5, 10, 50, 120)] + [0 * news])
    legs = paid(held, np.array([market_of_any_length(rng, each, 0.35 * skill) for each in held[0]]), 0.02)
    columns = [book := legs[0].sum(0)]
    for leg in rng.permutation(9):
        columns += list(book - legs[0, leg] + legs[1:, leg])
        book = max(book, *columns[-5:], key=score_of)
    return np.array(columns).T / 9


def pareto_front(rng: Generator, skill: float) -> Array:
    """Breed from the trials that few others beat on both net profit and turnover."""
    features = np.vstack([smooth_rows(rng, 630, 2, phi) for phi in (0.95, 0.98, 0.8, 0.4)])
    returns = market_of_any_length(rng, np.tanh(features[0] - features[2]), skill)
    genes, goals, rounds = rng.standard_normal((20, 8)), np.empty((0, 2)), []
    for _ in range(10):
        held = np.tanh(2 * genes[-20:] @ features / np.linalg.norm(genes[-20:], axis=1, keepdims=True))
        rounds.append(paid(held, returns, 0.02))
        goals = np.vstack([goals, np.c_[rounds[-1].real.sum(1), -np.abs(np.diff(held)).sum(1)]])
        beaten = ((goals[:, 0, None] > goals[:, 0]) & (goals[:, 1, None] > goals[:, 1])).sum(0)
        one, other = genes[rng.choice(np.argsort(beaten + rng.random(len(beaten)))[:10], (2, 20))]
        genes = np.vstack([genes, one + rng.uniform(0, 1, (20, 8)) * (other - one)])
        genes[-20:] += 0.4 * rng.standard_normal((20, 8))
    return np.vstack(rounds).T


def worst_third(rng: Generator, skill: float) -> Array:
    """Best-first search of a lattice of settings, ranked by the worst of three subperiods."""
    news = rng.standard_normal((2, 1200))
    trend, carry = np.array([faded(news, span) for span in np.geomspace(2, 150, 9)]).swapaxes(0, 1)
    returns = market_of_any_length(rng, np.sign(trend[4] + carry[5]), skill)
    steps, waiting, tried = np.vstack([np.eye(4, dtype=int), -np.eye(4, dtype=int)]), {}, {}
    offers = rng.integers(9, size=(6, 4))
    while len(tried) < 110:
        for point in (each for each in map(tuple, offers.tolist()) if each not in tried):
            view = np.cos(point[2] / 5) * trend[point[0]] + np.sin(point[2] / 5) * carry[point[1]]
            tried[point] = np.sign(view) * (np.abs(view) > point[3] / 8) * returns
            waiting[point] = min(map(score_of, tried[point].reshape(3, -1)))
        del waiting[centre := max(waiting, key=waiting.__getitem__)]
        offers = np.clip(centre + steps, 0, 8)
    return np.array(list(tried.values())).T


def walk_forward_model(rng: Generator, skill: float) -> Array:
    """Toggle the inputs of a ridge model refitted on past years, and keep what lifts the hit rate."""
    features = smooth_rows(rng, 2000, 12, 0.7)
    returns = market_of_any_length(rng, features[:2].sum(0), 1.35 * skill).reshape(8, 250)
    years = features.reshape(12, 8, 250).swapaxes(0, 1)
    grams, gains = (years @ years.mT).cumsum(0)[1:-1], (years @ returns.real[..., None]).cumsum(0)[1:-1]
    used, best, columns = rng.permutation(12) < 7, 0.0, []
    for toggle in (-1, *rng.permutation(12), *rng.permutation(12), *rng.permutation(12)):
        if (offer := used ^ (np.arange(12) == toggle)).any():
            ridge = grams[:, offer][:, :, offer] + 10 ** rng.uniform(1, 4) * np.eye(offer.sum())
            view = (np.linalg.solve(ridge, gains[:, offer]).mT @ years[2:, offer])[:, 0]
            columns.append((np.sign(view) * returns[2:]).ravel())
            if (hits := np.mean(columns[-1].real > 0)) > best:
                used, best = offer, hits
    return np.array(columns).T


def ruin_and_rebuild(rng: Generator, skill: float) -> Array:
    """On 144 fat-tailed months, fire two of five funds and refill from shortlists, on gain over tail loss."""

    def merit(column: Array) -> float:
        return column.real.mean() / (column.real.mean() - np.sort(column.real)[:14].mean())

    funds = (rng.standard_t(4, (28, 144)) + 0.5 * rng.standard_t(4, 144)) * 2 * VOL + 0j
    funds[:6] += DRIFT * skill * 0.45 * VOL
    columns = [best := funds[team := rng.permutation(28)[:5]].mean(0)]
    for _ in range(20):
        kept = rng.permutation(team)[:3]
        for _ in range(2):
            shortlist = rng.choice(np.setdiff1d(np.arange(28), kept), 7, replace=False)
            columns += list((funds[kept].sum(0) + funds[shortlist]) / (len(kept) + 1))
            kept = np.append(kept, shortlist[np.argmax([merit(column) for column in columns[-7:]])])
        if merit(rebuilt := funds[kept].mean(0)) > merit(best):
            team, best = kept, rebuilt
    return np.array(columns).T


def breakout_grid(rng: Generator, skill: float) -> Array:
    """14 look-backs, six entry levels, six holding periods and three choices of side, after costs."""
    news, day = rng.standard_normal(800), np.arange(800)
    moves = np.array([faded(news, span) for span in np.geomspace(2, 25, 14)])[:, None]
    fired = np.abs(moves) > np.linspace(0.1, 1, 6)[:, None]
    last = np.maximum.accumulate(fired * day, axis=2)
    side, holds = np.take_along_axis(np.sign(moves) * fired, last, 2), np.array([1, 2, 4, 8, 15, 30])
    held = (side[:, :, None] * ((day - last)[:, :, None] < holds[:, None])).reshape(-1, 800)
    returns = market_of_any_length(rng, held[7 * 36 + 15], skill)
    legs = paid(np.array([held.clip(0, 1), held.clip(-1, 0)]), returns, 0.015)
    return np.vstack([legs.sum(0), *legs]).T


def factor_sorts(rng: Generator, skill: float) -> Array:
    """On 240 months of 40 stocks, sort on 15 traits at four lags, four cut-offs and two weightings."""
    traits = smooth_rows(rng, 246, 600, 0.85).reshape(15, 40, 246)
    ranks, caps = traits.argsort(1).argsort(1) - 19.5, rng.lognormal(0, 0.8, 40)
    stocks = market_of_any_length(rng, ranks[rng.integers(15), :, 6:].ravel(), 1.2 * skill).reshape(40, 240)
    sorts, columns = [np.sign(ranks) * (np.abs(ranks) > cut) for cut in (0, 7, 12, 16)], []
    for lag, held, size in itertools.product((0, 1, 3, 6), sorts, (np.ones(40), caps)):
        weighted, lagged = size[:, None] * stocks, held[:, :, 6 - lag : 246 - lag]
        columns.append(np.einsum("fst,st->tf", lagged, weighted) / np.linalg.norm(size))
    return np.stack(columns, axis=2).reshape(240, -1)


def event_windows(rng: Generator, skill: float) -> Array:
    """Trade surprises in two kinds of announcement, with three delays and four holding periods."""
    surprises = rng.choice([-1, 0, 1], (2, 3000), p=(0.015, 0.97, 0.015))
    windows = [np.r_[np.zeros(wait), np.ones(hold)] for wait in (1, 2, 4) for hold in (1, 3, 5, 10)]
    held = np.array([np.convolve(kind, window)[:3000] for kind in surprises for window in windows])
    jumpy = 1 + (np.abs(held[0]) + np.abs(held[12])) / 2
    return paid(held, jumpy * market_of_any_length(rng, held[2], skill), 0.02).T


def option_writing(rng: Generator, skill: float) -> Array:
    """Sell weekly puts, calls or both at four strikes for ten years, always or only when fear is high."""
    move, fear = rng.standard_normal(520), smooth_rows(rng, 520, 1, 0.9)[0]
    strikes = np.array([0, 0.4, 0.8, 1.2])[:, None]
    fair = norm.pdf(strikes) - strikes * norm.sf(strikes)
    premium = fair + DRIFT * (0.03 * skill * norm.pdf(strikes) / norm.pdf(0) - 0.002)
    puts, calls = (premium - np.maximum(side * move - strikes, 0) for side in (-1, 1))
    books = np.vstack([puts, calls, puts + calls]) * np.exp(0.25 * fear) * VOL
    return np.vstack([books, books * (fear > 0)]).T


def rebalance_days(rng: Generator, skill: float) -> Array:
    """One timing signal on 380 days, refreshed on each possible day of a week, a fortnight and a month."""
    view, day = np.tanh(smooth_rows(rng, 401, 1, 0.9)[0]), np.arange(21, 401)
    held = np.array([view[day - (day - first) % every] for every in (5, 10, 21) for first in range(every)])
    return paid(held, market_of_any_length(rng, view[day], skill), 0.03).T


ADAPTIVE = (
    one_afternoon,
    until_it_passes,
    loss_autopsy,
    box_peeling,
    alpha_factory,
    tree_search,
    seasonal_window,
    market_by_market,
    pareto_front,
    worst_third,
    walk_forward_model,
    ruin_and_rebuild,
)
FIXED = (breakout_grid, factor_sorts, event_windows, option_writing, rebalance_days)
SLOW = {"alpha_factory", "tree_search", "breakout_grid", "factor_sorts"}
