"""Searches that played no part in fitting the verdict. Whoever tunes on one moves it out of this file."""

from functools import cache
from itertools import combinations, pairwise, product

import numpy as np
from numpy.random import Generator
from scipy.cluster.hierarchy import linkage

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
    smooth_rows,
)


def _fat_tailed(rng: Generator, count: int, periods: int) -> Array:
    """Rows of Student noise that share a wandering volatility, with a variance near one."""
    risk = np.exp(0.3 * smooth_rows(rng, periods, 1, 0.96) - 0.09)
    return risk * rng.standard_t(6, (count, periods)) / np.sqrt(1.5)


def _trailing(rows: Array, window: int) -> Array:
    """Sums of the last `window` periods, the current one included, with time on the last axis."""
    total = rows.cumsum(-1)
    return np.concatenate([total[..., :window], total[..., window:] - total[..., :-window]], axis=-1)


# Adaptive searches.


def public_leaderboard(rng: Generator, skill: float) -> Array:
    """In a contest, 90 entries start afresh, fork a high-ranked entry, or blend two to four of them."""
    features = 0.9 * smooth_rows(rng, 620, 25, 0.7) + 0.44 * smooth_rows(rng, 620, 1, 0.7)
    returns = market_of_any_length(rng, features[:4].sum(0), 1.3 * skill)
    log, forecasts = Log(), []
    for entry in range(90):
        fresh = rng.normal(0.3, 1, 3) @ features[rng.permutation(25)[:3]]
        fresh, habit = fresh / fresh.std(), rng.random()
        if entry < 12 or habit < 0.25:
            forecast = fresh
        else:
            # An entry is noticed with odds of one over its rank.
            noticed = np.argsort(rng.exponential(np.arange(1, 13)))
            copied = log.best(12)[noticed[: rng.integers(2, 5)]]
            if habit < 0.7:
                forecast = forecasts[copied[0]] + rng.uniform(0.15, 0.6) * fresh
            else:
                forecast = rng.dirichlet(np.full(len(copied), 3)) @ [forecasts[each] for each in copied]
        forecasts.append(forecast / forecast.std())
        log(np.clip(forecasts[-1], -2, 2) * returns)
    return log.matrix()


def weight_soup(rng: Generator, skill: float) -> Array:
    """Pick one of 12 networks; three times, vary it 14 ways and average in the weights of those that help."""
    inputs = smooth_rows(rng, 880, 6, 0.85)
    returns = market_of_any_length(rng, np.tanh(inputs[0] + 0.7 * inputs[1] - 0.5 * inputs[2]), 1.1 * skill)
    log = Log()

    def run(network: Array) -> float:
        return log(paid(np.tanh(network[:, 6] @ np.tanh(network[:, :6] @ inputs)), returns, 0.01))

    soup = max(0.5 * rng.standard_normal((12, 5, 7)), key=run)
    for rate in (0.3, 0.2, 0.12):
        variants = soup + rate * rng.uniform(0.5, 1.5, (14, 1, 1)) * rng.standard_normal((14, 5, 7))
        scores = np.array([run(variant) for variant in variants])
        first, *others = variants[np.argsort(-scores)[:9]]
        kept, record = [first], scores.max()
        for variant in others:
            if (score := run(np.mean([*kept, variant], axis=0))) > record:
                kept, record = [*kept, variant], score
        soup = np.mean(kept, axis=0)
    return log.matrix()


def dendrogram_book(rng: Generator, skill: float) -> Array:
    """Cluster 26 sleeves; at each join of the tree, pass up the best of both branches and their two mixes."""
    styles = _fat_tailed(rng, 7, 1400) + 0j
    styles[:2] += DRIFT * 0.82 * period_sharpe(skill, 1400)
    sleeves = 0.7 * styles[rng.permutation(26) % 7] + 0.7 * rng.standard_normal((26, 1400))
    sleeves, log = sleeves * VOL * rng.uniform(0.6, 1.8, (26, 1)), Log()
    for sleeve in sleeves:
        log(sleeve)
    nodes = list(range(26))
    for join in linkage(sleeves.real, "average", "correlation")[:, :2].astype(int):
        branches = [nodes[each] for each in join]
        better, worse = sorted(branches, key=lambda trial: -log.scores[trial])
        one, two = (VOL * log.rows[trial] / log.rows[trial].real.std() for trial in (better, worse))
        log(0.5 * one + 0.5 * two)
        log(0.75 * one + 0.25 * two)
        nodes.append(max((better, len(log.rows) - 2, len(log.rows) - 1), key=lambda trial: log.scores[trial]))
    return log.matrix()


def capital_committee(rng: Generator, skill: float) -> Array:
    """On 520 weeks, shift capital among 18 desks from the worst marginal Sharpe to the best, under a cap."""
    desks = 0.95 * _fat_tailed(rng, 18, 520) + 0.3 * rng.standard_normal(520) + 0j
    desks[rng.choice(18, 4, replace=False)] += DRIFT * 0.65 * period_sharpe(skill, 520)
    desks, log = desks * VOL, Log()
    for desk in desks:
        log(desk)
    means, risk = desks.real.mean(1), np.cov(desks.real)
    units = np.full(18, 2)
    record, patience = log(units @ desks / 36), 4
    for _ in range(40):
        marginal = means - (units @ means) / (units @ risk @ units) * (risk @ units)
        # Members disagree, so the desks that are proposed are only near the extremes.
        opinion = marginal + 0.4 * marginal.std() * rng.standard_normal(18)
        proposal = units.copy()
        proposal[np.where(units > 0, opinion, np.inf).argmin()] -= 1
        proposal[np.where(units < 8, opinion, -np.inf).argmax()] += 1
        if (score := log(proposal @ desks / 36)) > record:
            units, record, patience = proposal, score, 4
        elif (patience := patience - 1) <= 0 and len(log.rows) >= 30:
            break
    return log.matrix()


def lexicase_years(rng: Generator, skill: float) -> Array:
    """Evolve lists of if-then rules, picking each parent by its profit in single years taken at random."""
    gauges = smooth_rows(rng, 1500, 9, 0.9)
    conditions = np.vstack([gauges > 0.3, gauges < -0.3])
    returns = market_of_any_length(rng, np.sign(gauges[2]) + 0.6 * np.sign(gauges[6]), 1.4 * skill)
    log, population = Log(), rng.integers(36, size=(18, 4))
    for _ in range(6):
        for rules in population:
            held = np.zeros(1500)
            for rule in rules[::-1]:
                held[conditions[rule // 2]] = 2 * (rule % 2) - 1
            log(paid(held, returns, 0.01))
        yearly = np.array([row.real.reshape(6, 250).sum(1) for row in log.rows[-18:]])
        slack = np.median(np.abs(yearly - np.median(yearly, axis=0)), axis=0)
        children = []
        for _ in range(18):
            alive = np.arange(18)
            for year in rng.permutation(6):
                alive = alive[yearly[alive, year] >= yearly[alive, year].max() - slack[year]]
            children.append(population[alive[rng.integers(len(alive))]].copy())
            children[-1][rng.integers(4)] = rng.integers(36)
        population = np.array(children)
    return log.matrix()


def frugal_automl(rng: Generator, skill: float) -> Array:
    """After FLAML: four learners start small, and the one whose next gain looks cheapest gets each trial."""
    inputs = smooth_rows(rng, 1000, 12, 0.8)
    bases = (inputs, np.sign(inputs), np.maximum(inputs, 0) - 0.4, inputs * (np.roll(inputs, 1, axis=0) > 0))
    returns = market_of_any_length(rng, np.array([1, -0.8, 0.6, 0.4]) @ inputs[:4], 1.15 * skill)
    log, price = Log(), np.array([1.0, 2, 3, 5])

    def run(learner: int, weights: Array) -> float:
        return log(np.tanh(weights @ bases[learner][: len(weights)]) * returns)

    models = list(rng.standard_normal((4, 2)) / 2)
    records, spent = np.array([run(*each) for each in enumerate(models)]), price.copy()
    for _ in range(55):
        odds = 1 / (spent + 4 * price * (records.max() - records))
        learner = rng.choice(4, p=odds / odds.sum())
        start = models[learner]
        if len(start) < 12 and rng.random() < 0.3:
            start = np.r_[start, 0, 0]
        step = rng.standard_normal(len(start))
        for side in (0.5, -0.5):
            weights = start + side * step / np.linalg.norm(step)
            spent[learner] += price[learner]
            if (score := run(learner, weights)) > records[learner]:
                models[learner], records[learner], spent[learner] = weights, score, price[learner]
                break
    return log.matrix()


def plateau_seeker(rng: Generator, skill: float) -> Array:
    """Distrust peaks: move to the setting whose neighbours do best, run those missing, and repeat."""
    news = rng.standard_normal((2, 1150))
    trend, value = (np.array([faded(row, 2 * 1.4**step) for step in range(12)]) for row in news)

    def held(setting: tuple[int, ...]) -> Array:
        one, two, mix, band = setting
        signal = np.cos(mix * np.pi / 11) * trend[one] + np.sin(mix * np.pi / 11) * value[two]
        return np.sign(signal) * (np.abs(signal) > 0.1 * band)

    returns = market_of_any_length(rng, held((4, 6, 3, 3)), 1.1 * skill)
    log, seen = Log(), {}

    def visit(settings: Array) -> None:
        for setting in map(tuple, np.clip(settings, 0, 11).tolist()):
            if setting not in seen:
                seen[setting] = log(paid(held(setting), returns, 0.015))

    visit(rng.integers(12, size=(32, 4)))
    for reach in (3, 3, 2, 2, 2, 1, 1, 1, 1):
        points, scores = np.array(list(seen)), np.array(list(seen.values()))
        near = np.exp(-np.square(points[:, None] - points).sum(2) / 12)
        # The extra weight on the mean score stops a lone peak from passing for a plateau.
        centre = points[((near @ scores + scores.mean()) / (near.sum(1) + 1)).argmax()]
        visit(centre + reach * np.vstack([np.eye(4, dtype=int), -np.eye(4, dtype=int)]))
    return log.matrix()


def curve_structures(rng: Generator, skill: float) -> Array:
    """Time a yield curve with 11 signals; take the best four to slopes, the best two of those to flies."""
    signals, tenors = smooth_rows(rng, 780, 11, 0.9), np.linspace(-1, 1, 6)
    shapes = np.array([np.ones(6), 0.5 * tenors, 0.3 * (tenors**2 - 0.47)])
    factors = _fat_tailed(rng, 3, 780) + DRIFT * 0.75 * period_sharpe(skill, 780) * signals[rng.integers(11)]
    bonds, log = VOL * (shapes.T @ factors + 0.08 * rng.standard_normal((6, 780))), Log()

    def run(signal: int, legs: Array) -> float:
        return log(np.clip(signals[signal], -1.5, 1.5) * (legs @ bonds))

    single = np.eye(6)
    outright = [max(run(signal, side * single[3]) for side in (1, -1)) for signal in range(11)]
    leads = []
    for signal in np.argsort(outright)[-4:]:
        side = np.sign(log.scores[2 * signal])
        slopes = [side * (single[long] - single[short]) for short, long in combinations((0, 1, 3, 5), 2)]
        leads.append(max((run(signal, legs), signal, tuple(legs)) for legs in slopes))
    for _, signal, slope in sorted(leads)[-2:]:
        flies = [side * np.diff(single, 2, axis=0)[belly] for belly in range(4) for side in (1, -1)]
        fly = flies[np.argmax([run(signal, legs) for legs in flies])]
        for share, outright_leg in product((0.5, 1.5), (-0.2, 0, 0.2)):
            run(signal, np.array(slope) + share * fly + outright_leg * single[3])
    return log.matrix()


def meta_labels(rng: Generator, skill: float) -> Array:
    """Pick one of ten rules, then the inputs, memory and cut-off of an online model of when it wins."""
    sides, context = np.sign(smooth_rows(rng, 1900, 10, 0.92)), smooth_rows(rng, 1900, 14, 0.9)
    returns = market_of_any_length(rng, sides[rng.integers(10)] * (1 + np.tanh(context[4])), 1.15 * skill)
    log = Log()
    for side in sides:
        log(paid(side, returns, 0.01))
    primary = sides[log.best(1)[0]]
    evidence = lagged(context * np.sign(primary * returns.real))

    @cache
    def votes(span: int) -> Array:
        return faded(evidence, span) * context

    @cache
    def run(inputs: tuple[int, ...], span: int, cut: float) -> float:
        confidence = votes(span)[list(inputs)].sum(0) / np.sqrt(len(inputs))
        return log(paid(primary * np.clip(confidence - cut, 0, 1), returns, 0.01))

    ranked = sorted(range(14), key=lambda each: -run((each,), 500, -0.5))
    inputs = max((tuple(ranked[:count]) for count in (1, 2, 3, 5, 8)), key=lambda each: run(each, 500, -0.5))
    span = max((60, 125, 250, 500, 1000), key=lambda each: run(inputs, each, -0.5))
    for cut in (-1.5, -1, 0, 0.5):
        run(inputs, span, cut)
    return log.matrix()


def bisect_the_diff(rng: Generator, skill: float) -> Array:
    """An agent lands 16 patches of six edits; when one regresses, it bisects it to save the good edits."""
    inputs = smooth_rows(rng, 500, 14, 0.85)
    returns = market_of_any_length(rng, np.tanh(inputs[[0, 3, 8]].sum(0)), 1.45 * skill)
    log, weights = Log(), np.eye(14)[0]

    def run(candidate: Array) -> float:
        return log(paid(np.tanh(candidate @ inputs / np.linalg.norm(candidate)), returns, 0.02))

    record = run(weights)
    for _ in range(16):
        pending = [np.eye(14)[rng.choice(14, 6, replace=False)] * rng.normal(0, 0.45, (6, 1))]
        while pending:
            edits = pending.pop()
            if (score := run(weights + edits.sum(0))) > record:
                weights, record = weights + edits.sum(0), score
            elif len(edits) > 1 and (len(edits) == 6 or score > record - 0.25):
                pending += np.array_split(edits, 2)
    return log.matrix()


def relinked_quotes(rng: Generator, skill: float) -> Array:
    """Scatter search on a market maker's seven settings: walk between good and unlike ones, knob by knob."""
    flows, reach = smooth_rows(rng, 300, 5, 0.5), rng.exponential(1, (2, 300))
    returns = market_of_any_length(rng, flows[0] - flows[3], 1.25 * skill)
    log, points = Log(), []

    def run(knobs: Array) -> None:
        lean, width = (2 * knobs[:5] - 1) @ flows, 0.2 + knobs[5]
        bought, sold = reach > width + np.array([-lean, lean])
        points.append(knobs)
        # Adverse selection takes the whole spread, which leaves the inventory's return less the fees.
        size = 1 + knobs[6] * np.abs(lean)
        log(size * ((1.0 * bought - sold) * returns - DRIFT * 0.005 * VOL * (1.0 * bought + sold)))

    for knobs in rng.random((24, 7)):
        run(knobs)
    for _ in range(4):
        pool = np.array(points)[log.best(16)]
        unlike = pool[np.linalg.norm(pool[:, None] - pool[:2], axis=2).min(1).argmax()]
        for start, guide in pairwise((pool[0], unlike, pool[1], pool[0] + rng.normal(0, 0.2, 7))):
            knobs = start
            for knob in rng.permutation(np.flatnonzero(start != guide))[:-1]:
                knobs = np.where(np.arange(7) == knob, np.clip(guide, 0, 1), knobs)
                run(knobs)
    return log.matrix()


# Fixed lists.


def currency_baskets(rng: Generator, skill: float) -> Array:
    """On 360 months of 12 currencies that crash together, rank by mixes of carry, value and trend."""
    carry, value = smooth_rows(rng, 360, 24, 0.97).reshape(2, 12, 360)
    crash = 1 - rng.gamma(2, 0.5, 360)
    spot = market_of_any_length(rng, (carry + value).ravel(), 1.3 * skill).reshape(12, 360)
    spot += 0.4 * VOL * carry * crash
    styles = np.array([carry, value, faded(lagged(spot.real), 6) / VOL])
    calm, rows = smooth_rows(rng, 360, 1, 0.8)[0] < 0.8, []
    for mix in list(product((0, 1, 2), repeat=3))[1:]:
        if np.gcd.reduce(mix) == 1:
            ranked = np.take_along_axis(spot, np.tensordot(mix, styles, 1).argsort(0), axis=0)
            for legs in (1, 3, 5):
                book = ranked[-legs:].mean(0) - ranked[:legs].mean(0)
                rows += [book, book * calm]
    return np.array(rows).T


def candlestick_catalogue(rng: Generator, skill: float) -> Array:
    """Buy or sell after each of 27 three-bar shapes, hold one, two or five days, and pay for the trades."""
    shocks = _fat_tailed(rng, 1, 2000)[0]
    bar = lagged(np.digitize(shocks, (-0.35, 0.35)))
    seen = (bar + 3 * lagged(bar) + 9 * lagged(lagged(bar)) == np.arange(27)[:, None]).astype(float)
    held = np.vstack([np.minimum(_trailing(seen, days), 1) for days in (1, 2, 5)])
    ideal = held[27 + rng.integers(27)]
    edge = 1.25 * period_sharpe(skill, 2000) * ideal / np.sqrt(ideal.mean())
    return paid(np.vstack([held, -held]), (shocks + DRIFT * edge) * VOL, 0.01).T


def vendor_samples(rng: Generator, skill: float) -> Array:
    """Eight data vendors with unequal histories and delivery cycles, each under the same 12 recipes."""
    feeds = smooth_rows(rng, 1300, 8, 0.95)
    live = np.arange(1300) >= rng.integers(700, size=(8, 1)) * (np.arange(8)[:, None] > 0)
    returns, rows = market_of_any_length(rng, (feeds * live)[rng.integers(8)], 1.25 * skill), []
    for feed, covered, cycle in zip(feeds, live, rng.choice((1, 5, 10), 8), strict=True):
        known = (feed + 0.3 * rng.standard_normal(1300))[np.arange(1300) // cycle * cycle] * covered
        for signal in (known, *(known - _trailing(known, days) / days for days in (20, 60, 250))):
            sized = np.array([np.sign(signal), np.clip(signal, -2, 2), np.sign(signal) * (abs(signal) > 0.7)])
            rows.append(paid(sized, returns, 0.01))
    return np.vstack(rows).T


def averaging_down_bots(rng: Generator, skill: float) -> Array:
    """On three coins, buy more at each step below the recent average, by window, step and size multiplier."""
    shocks = 0.8 * _fat_tailed(rng, 3, 730) + 0.6 * _fat_tailed(rng, 1, 730)
    dips = np.array([-faded(lagged(shocks), span) for span in (5, 15, 45)])
    ideal = np.maximum(dips[1, 0], 0)
    coins = shocks + 0j
    coins[0] += DRIFT * period_sharpe(skill, 730) * ideal / np.sqrt(np.mean(ideal**2))
    rows = []
    for step, growth in product((0.3, 0.6, 1), (1, 1.4, 2)):
        stakes = np.r_[0, np.cumsum(growth ** np.arange(5))]
        held = stakes[np.clip(np.ceil(dips / step), 0, 5).astype(int)] / stakes[-1]
        rows.append(paid(held, coins * VOL, 0.015).reshape(9, 730))
    return np.vstack(rows).T


def tactical_menus(rng: Generator, skill: float) -> Array:
    """On 264 months of ten funds, hold the leaders by six look-backs, less the equal-weight benchmark."""
    shocks = _fat_tailed(rng, 10, 264) + 0.8 * _fat_tailed(rng, 1, 264)
    trends = np.array([_trailing(lagged(shocks), months) for months in (1, 2, 3, 6, 9, 12)])
    ideal = trends[3] - trends[3].mean(0)
    funds = (shocks + DRIFT * period_sharpe(skill, 2640) * ideal / ideal.std()) * VOL
    ranks, rows = (-trends).argsort(1).argsort(1), []
    for count, cycle, tapered in product((2, 3, 5), (1, 2, 3), (False, True)):
        held = np.maximum(count - ranks, 0) if tapered else ranks < count
        active = (held / held.sum(1, keepdims=True) - 0.1)[..., np.arange(264) // cycle * cycle]
        rows.append(paid(active, funds, 0.01).sum(1))
    return np.vstack(rows).T


SEARCHES = {
    each.__name__: each
    for each in (
        public_leaderboard,
        weight_soup,
        dendrogram_book,
        capital_committee,
        lexicase_years,
        frugal_automl,
        plateau_seeker,
        curve_structures,
        meta_labels,
        bisect_the_diff,
        relinked_quotes,
        currency_baskets,
        candlestick_catalogue,
        vendor_samples,
        averaging_down_bots,
        tactical_menus,
    )
}
