"""Whole studies, as a researcher or an agent would run them, on samples of many lengths."""

from itertools import combinations, product

import numpy as np
from numpy.random import Generator
from scipy.signal import lfilter

from benchmarks.verdict.markets import (
    DRIFT,
    VOL,
    Array,
    Log,
    faded,
    lagged,
    market_of_any_length,
    paid,
    period_sharpe,
    score_of,
    sharpe,
    smooth_rows,
)

# Adaptive searches.


def widen_the_grid(rng: Generator, skill: float) -> Array:
    """Start with a 3x3x3 grid, and add a slab beyond whichever face has the best mean, six times."""
    news, gauge = rng.standard_normal((2, 1500)), smooth_rows(rng, 1500, 1, 0.95)[0]
    first, second = (np.array([faded(row, 1.5 * 1.6**step) for step in range(11)]) for row in news)

    def held(one: int, two: int, floor: int) -> Array:
        return np.sign(first[one] + second[two]) * (gauge > 0.3 * floor - 2.2)

    returns = market_of_any_length(rng, held(3, 7, 4), skill)
    log, seen, low, high = Log(), {}, [4, 4, 4], [6, 6, 6]
    for _ in range(7):
        for cell in product(*(range(start, end + 1) for start, end in zip(low, high, strict=True))):
            if cell not in seen:
                seen[cell] = log(held(*cell) * returns)
        cells, scores = np.array(list(seen)), np.array(list(seen.values()))
        faces = [
            (scores[cells[:, axis] == side[axis]].mean(), axis, step)
            for axis in range(3)
            for side, step in ((low, -1), (high, 1))
            if 0 < side[axis] < 10
        ]
        _, axis, step = max(faces)
        (low if step < 0 else high)[axis] += step
    return log.matrix()


def apriori_entries(rng: Generator, skill: float) -> Array:
    """Buy on each of 28 conditions, on pairs of the best nine, then on unions of overlapping good pairs."""
    flags = smooth_rows(rng, 2000, 28, 0.6) > -0.1
    returns = market_of_any_length(rng, (flags[7] & flags[19]) - 0.2, 1.35 * skill)
    log = Log()
    for flag in flags:
        log(flag * returns)
    level = list(combinations(sorted(log.best(9)), 2))
    for size in (3, 4, 5):
        scores = [log(flags[list(rule)].all(0) * returns) for rule in level]
        kept = [set(level[index]) for index in np.argsort(scores)[::-1][:7]]
        level = sorted({tuple(sorted(a | b)) for a, b in combinations(kept, 2) if len(a | b) == size})
    return log.matrix()


def policy_gradient_designer(rng: Generator, skill: float) -> Array:
    """REINFORCE picks an input and a sign for each of four slots, in 40 batches of 12, after costs."""
    inputs = smooth_rows(rng, 756, 12, 0.93)
    returns = market_of_any_length(rng, np.tanh(inputs[[2, 5, 9]].sum(0) / 2), 1.3 * skill)
    tokens, logits, batches = np.vstack([inputs, -inputs]), np.zeros((4, 24)), []
    for _ in range(40):
        picks = (logits + rng.gumbel(size=(12, 4, 24))).argmax(2)
        batches.append(paid(np.tanh([0.7, 0.55, 0.45, 0.35] @ tokens[picks]), returns, 0.02))
        reward = sharpe(batches[-1].T)
        advantage = (reward - reward.mean()) / (reward.std() + 1e-9)
        np.add.at(logits, (np.arange(4), picks), 0.12 * advantage[:, None])
    return np.vstack(batches).T


def hedge_with_the_rest(rng: Generator, skill: float) -> Array:
    """Try 22 strategies on three factors, then hedge the leader with its six closest peers, four times."""
    exposure = 0.5 * rng.standard_normal((22, 3))
    ideas = exposure @ rng.standard_normal((3, 900)) + 0.8 * rng.standard_normal((22, 900)) + 0j
    ideas[rng.integers(22)] += DRIFT * 1.2 * period_sharpe(skill, 900)
    ideas, log = ideas * VOL, Log()
    for idea in ideas:
        log(idea)
    centred = ideas.real - ideas.real.mean(1, keepdims=True)
    norms, leader = np.linalg.norm(centred, axis=1), log.best(1)[0]
    book, unused = ideas[leader], np.arange(22) != leader
    for _ in range(4):
        overlap = centred @ book.real / norms
        peers = np.argsort(-np.abs(overlap) * unused)[:6]
        scores = [log(book - overlap[peer] / norms[peer] * ideas[peer]) for peer in peers]
        pick = int(np.argmax(scores))
        book, unused[peers[pick]] = log.rows[pick - 6], False
    return log.matrix()


def regime_switchboard(rng: Generator, skill: float) -> Array:
    """Try eight styles; for each of 12 gauges, hold the style that did best in each of its states."""
    gauges = smooth_rows(rng, 1040, 12, 0.96)
    styles = rng.standard_normal((8, 1040)) + 0j
    styles[[2, 5]] += DRIFT * 1.5 * period_sharpe(skill, 1040) * np.array([gauges[4] > 0, gauges[4] <= 0])
    styles, log = styles * VOL, Log()
    for style in styles:
        log(style)

    def switch(state: Array) -> float:
        champion = (styles.real @ np.eye(4)[state]).argmax(0)
        return log(styles[champion[state], np.arange(1040)])

    states = (gauges > 0).astype(int)
    ranked = np.argsort([switch(state) for state in states])[::-1]
    for gauge in ranked[:4]:
        switch(np.digitize(gauges[gauge], (-0.43, 0.43)))
    for one, two in combinations(ranked[:4], 2):
        switch(2 * states[one] + states[two])
    return log.matrix()


def equity_curve_overlays(rng: Generator, skill: float) -> Array:
    """Try 15 fat-tailed systems, then size the best two by their own past equity, drawdown and risk."""
    risk = np.exp(0.35 * smooth_rows(rng, 2500, 1, 0.98))
    systems = risk * rng.standard_t(6, (15, 2500)) / np.sqrt(1.9) + 0j
    systems[rng.integers(15)] += DRIFT * 1.05 * period_sharpe(skill, 2500)
    log = Log()
    for system in systems * VOL:
        log(system)
    for system in systems[log.best(2)] * VOL:
        past = lagged(system.real) / VOL
        drawdown = np.maximum.accumulate(past.cumsum()) - past.cumsum()
        risks = [1 + faded(past**2 - 1, span) / np.sqrt(2 * span - 1) for span in (10, 30, 90)]
        for sizes in (
            [faded(past, span) > 0 for span in (10, 25, 60, 150)],
            [np.where(drawdown > limit, 0.3, 1) for limit in (5, 10, 20, 30)],
            [1 / np.sqrt(np.maximum(each, 0.2)) for each in risks],
        ):
            tried = [size * system for size in sizes]
            scores = [log(each) for each in tried]
            system = tried[np.argmax(scores)] if max(scores) > score_of(system) else system
    return log.matrix()


def coding_agent_loop(rng: Generator, skill: float) -> Array:
    """An agent edits a script 110 times, repeats the kinds of edit that worked, and reverts the failures."""
    inputs = smooth_rows(rng, 1100, 16, 0.88)
    returns = market_of_any_length(rng, np.tanh(inputs[3] - inputs[11]), 2 * skill)
    log, credit = Log(), np.ones(5)
    script, gate, span = np.eye(16)[0], np.ones(1100), 1.0
    record = log(paid(np.tanh(inputs[0]), returns, 0.015))
    for _ in range(110):
        weights, mask, memory = script.copy(), gate, span
        kind, term, used = rng.choice(5, p=credit / credit.sum()), rng.integers(16), np.flatnonzero(script)
        if kind == 0:
            weights[term] += rng.choice((-0.7, 0.7))
        elif kind == 1:
            weights[rng.choice(used)] *= rng.choice((-1, 0.25, 0.5, 2))
        elif kind == 2:
            mask = gate * np.where(rng.choice((-1, 1)) * inputs[term] > 1.2, 0.3, 1)
        elif kind == 3:
            memory = rng.choice((1, 2, 3, 5, 10))
        else:
            weights[rng.choice(used)], weights[term] = 0, rng.choice((-1, 1))
        weights = weights if weights.any() else script
        score = log(paid(np.tanh(faded(weights @ inputs, memory)) * mask, returns, 0.015))
        credit[kind] = 0.9 * credit[kind] + 0.05
        if score > record + 0.02:
            script, gate, span, record = weights, mask, memory, score
            credit[kind] += 1
    return log.matrix()


def floating_composite(rng: Generator, skill: float) -> Array:
    """On 180 months of 30 stocks, add the best of 14 traits to a score, then try dropping each older one."""
    traits = smooth_rows(rng, 180, 14 * 30, 0.8).reshape(14, 30, 180)
    ideal = traits[[1, 6, 10]].sum(0)
    stocks = market_of_any_length(rng, ideal.ravel(), 1.55 * skill).reshape(30, 180)
    log, seen = Log(), {}

    def run(chosen: frozenset[int]) -> float:
        if chosen not in seen:
            score = traits[sorted(chosen)].sum(0)
            side = np.sign(score - score.mean(0))
            seen[chosen] = log(((side - side.mean(0)) * stocks).mean(0))
        return seen[chosen]

    chosen: frozenset[int] = frozenset()
    for _ in range(6):
        chosen = max((chosen | {new} for new in range(14) if new not in chosen), key=run)
        if len(chosen) > 2:
            chosen = max((chosen, *(chosen - {old} for old in chosen)), key=run)
    return log.matrix()


def grey_wolves(rng: Generator, skill: float) -> Array:
    """Ten wolves close in on the three best trials so far, tuning seven indicators' levels on 500 days."""
    indicators = smooth_rows(rng, 500, 7, 0.75)

    def held(levels: Array) -> Array:
        return np.sign(indicators - levels[..., None]).mean(-2)

    returns = market_of_any_length(rng, held(np.array([0.6, -0.6, 0, 0.9, -0.9, 0.3, -0.3])), 1.25 * skill)
    log, points, pack = Log(), [], rng.uniform(-2, 2, (10, 7))
    for reach in np.linspace(2, 0.1, 16):
        for wolf, position in zip(pack, held(pack), strict=True):
            points.append(wolf)
            log(position * returns)
        leaders = np.array(points)[log.best(3), None]
        stride, pull = rng.uniform(-reach, reach, (3, 10, 7)), rng.uniform(0, 2, (3, 10, 7))
        pack = np.clip((leaders - stride * np.abs(pull * leaders - pack)).mean(0), -2, 2)
    return log.matrix()


def cluster_champions(rng: Generator, skill: float) -> Array:
    """Four times: try 20 variants, keep the best of each correlated group, and log their risk-parity mix."""
    themes = rng.standard_normal((12, 650)) + 0j
    themes[rng.choice(12, 3, replace=False)] += DRIFT * 0.72 * period_sharpe(skill, 650)
    log, odds, variants, sources = Log(), np.ones(12), [], []
    for _ in range(4):
        for theme in rng.choice(12, 20, p=odds / odds.sum()):
            sources.append(theme)
            variants.append((themes[theme] + 0.5 * rng.standard_normal(650)) * VOL * rng.uniform(0.5, 2))
            log(variants[-1])
        pool, champions = np.array(variants), []
        alike, scores = np.corrcoef(pool.real) > 0.5, sharpe(pool.T)
        for index in np.argsort(-scores):
            if not champions or (scores[index] > 0.02 and not alike[index, champions].any()):
                champions.append(index)
                odds[sources[index]] += 1
        weights = 1 / pool[champions].real.std(1)
        log(weights @ pool[champions] / weights.sum())
    return log.matrix()


def bisect_the_universe(rng: Generator, skill: float) -> Array:
    """Ten trials on 260 weeks: 16 coins, then each half of the better half, then the best two sets mixed."""
    coins = 0.9 * rng.standard_t(5, (16, 260)) / np.sqrt(5 / 3) + 0.3 * rng.standard_normal(260) + 0j
    coins[4 * rng.integers(4) + np.arange(4)] += DRIFT * 0.65 * period_sharpe(skill, 260)
    log, kept = Log(), coins * VOL
    log(kept.mean(0))
    while len(kept) > 1:
        kept = max(np.split(kept, 2), key=lambda half: log(half.mean(0)))
    log(sum(log.rows[index] for index in log.best(2)) / 2)
    return log.matrix()


# Fixed lists.


def lead_lag_scan(rng: Generator, skill: float) -> Array:
    """On 480 days, trade each of ten followers on the sign of each of 20 leaders, at four horizons."""
    moves = lagged(0.85 * rng.standard_normal((20, 480)) + 0.5 * rng.standard_normal(480))
    held = np.sign(np.stack([faded(moves, span) for span in (1, 2, 5, 12)], axis=1)).reshape(80, 480)
    followers = VOL * rng.standard_normal((10, 480)) + 0j
    followers[rng.integers(10)] = market_of_any_length(rng, held[rng.integers(80)], 1.45 * skill)
    followers = 0.9 * followers + 0.43 * VOL * rng.standard_normal(480)
    return (followers[:, None] * held).reshape(800, 480).T


def spread_reversion_bands(rng: Generator, skill: float) -> Array:
    """Fade six spreads at four look-backs and three entry bands, hold until they cross back, after costs."""
    pull, shocks, rows = np.zeros(6), rng.standard_normal((6, 1000)), []
    pull[rng.integers(6)] = min(4.2 * period_sharpe(skill, 1000) ** 2, 1)
    for speed, shock in zip(pull, shocks, strict=True):
        expected = -speed * lagged(lfilter([1], [1, speed - 1], shock))
        returns = (shock + DRIFT * expected) * VOL
        stretch = np.array([faded(lagged(returns.real), span) for span in (10, 20, 40, 80)]) / VOL
        crossed = np.diff(np.sign(stretch), prepend=0) != 0
        last_cross = np.maximum.accumulate(crossed * np.arange(1000), axis=1)
        for band in (0.5, 0.9, 1.3):
            last_entry = np.maximum.accumulate((np.abs(stretch) > band) * np.arange(1000), axis=1)
            rows.append(paid(-np.sign(stretch) * (last_entry >= last_cross), returns, 0.03))
    return np.vstack(rows).T


def model_bake_off(rng: Generator, skill: float) -> Array:
    """Five usual models on 150 weeks of the same four inputs: linear, stumps, tree, network and product."""
    inputs = smooth_rows(rng, 150, 4, 0.6)
    tree = np.where(inputs[0] > 0, np.sign(inputs[1] + 0.7), np.sign(inputs[2] - 0.7))
    network = np.tanh((0.5 + 0.7 * rng.standard_normal((6, 4))) @ inputs).mean(0)
    held = np.array([inputs.mean(0), np.sign(inputs).mean(0), tree, network, np.tanh(inputs[0] * inputs[3])])
    return (held * market_of_any_length(rng, tree, 0.9 * skill)).T


def specification_curve(rng: Generator, skill: float) -> Array:
    """One anomaly on 420 months of eight sectors, under all 128 combinations of seven two-way choices."""
    trait, size = smooth_rows(rng, 420, 16, 0.85).reshape(2, 8, 420)
    proxy, risk = 0.7 * trait + 0.7 * smooth_rows(rng, 420, 8, 0.85), np.exp(0.4 * size.mean(0) * 8**0.5)
    sectors = risk * market_of_any_length(rng, trait.ravel(), skill).reshape(8, 420)
    rows = []
    for measure, late, signed, neutral, weighted in product((trait, proxy), *[(False, True)] * 4):
        held = lagged(measure) if late else measure
        held = (np.sign(held) if signed else held) * (np.exp(0.6 * size) if weighted else 1)
        earned = (held - neutral * held.mean(0)) * sectors
        for book in (earned.mean(0), earned[2:].mean(0)):
            rows += [book, book / risk]
    return np.array(rows).T


def session_clock(rng: Generator, skill: float) -> Array:
    """On 1,800 days, hold long or short between every two of nine times of day, paying for both trades."""
    risk = np.array([1.8, 1.3, 0.9, 0.7, 0.6, 0.7, 0.9, 1.3])[:, None] / 3
    slots = rng.standard_t(5, (8, 1800)) / np.sqrt(5 / 3) * np.exp(0.3 * smooth_rows(rng, 1800, 1, 0.97)) + 0j
    slots[rng.integers(7) + np.arange(2)] += DRIFT * rng.choice((-1, 1)) * 0.9 * period_sharpe(skill, 1800)
    price, cost = np.vstack([np.zeros(1800), (slots * risk).cumsum(0)]), DRIFT * 0.005
    windows = combinations(price, 2)
    return VOL * np.array([side * (end - start) - cost for start, end in windows for side in (1, -1)]).T


ADAPTIVE = (
    widen_the_grid,
    apriori_entries,
    policy_gradient_designer,
    hedge_with_the_rest,
    regime_switchboard,
    equity_curve_overlays,
    coding_agent_loop,
    floating_composite,
    grey_wolves,
    cluster_champions,
    bisect_the_universe,
)
FIXED = (lead_lag_scan, spread_reversion_bands, model_bake_off, specification_curve, session_clock)
