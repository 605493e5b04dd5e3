"""Returns that flatter a trial with no skill, often because they are not what they are said to be."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from benchmarks.verdict.ledgers import History, Ledger, summaries
from benchmarks.verdict.markets import DAYS, DRIFT, VOL, Array, Landscape, Space, sharpe, smooth
from benchmarks.verdict.optimisers import Scenario


def noise(periods: int, trials: int) -> Scenario:
    return lambda rng, _: VOL * rng.standard_normal((periods, trials))


def equity(periods: int, trials: int) -> Scenario:
    return lambda rng, _: np.cumprod(1 + noise(periods, trials)(rng, 0), axis=0)


def running_total(periods: int, trials: int) -> Scenario:
    return lambda rng, _: np.cumsum(noise(periods, trials)(rng, 0), axis=0)


def smoothed(periods: int, trials: int, phi: float) -> Scenario:
    return lambda rng, _: VOL * smooth(rng, trials, phi)[:periods]


def bets(trades: int, trials: int, odds: float) -> Scenario:
    """A few fair bets, each of which wins 1 or loses `odds`."""

    def scenario(rng: Generator, _: float) -> Array:
        outcome = np.where(rng.random((DAYS, trials)) < 1 / (1 + odds), -odds, 1)
        return VOL * outcome * (rng.random((DAYS, trials)) < trades / DAYS)

    return scenario


def option_selling(crashes: float, trials: int, premium: float, *, shared: bool = False) -> Scenario:
    """A daily `premium`, in usual deviations, that pays for the `crashes` expected in the sample."""

    def scenario(rng: Generator, _: float) -> Array:
        crashed = rng.random((DAYS, 1 if shared else trials)) < crashes / DAYS
        return VOL / 50 * (rng.standard_normal((DAYS, trials)) + premium * (1 - crashed * DAYS / crashes))

    return scenario


def short_lived(rng: Generator, _: float) -> Array:
    """Thirty trials of three to twelve weeks among thirty of five years."""
    returns = noise(DAYS, 60)(rng, 0)
    returns[:, ::2][np.arange(DAYS)[::-1, None] >= rng.integers(15, 60, 30)] = np.nan
    return returns


def best_kept(scenario: Scenario, kept: int) -> Ledger:
    """Only the best few trials are logged, and the others declared."""

    def ledger(rng: Generator, skill: float) -> History:
        returns = scenario(rng, skill)
        best = np.sort(np.argsort(History(returns).contest().sharpe)[-kept:])
        return History(returns[:, best], declared=returns.shape[1] - kept)

    return ledger


def thinned(scenario: Scenario, stretch: int) -> Ledger:
    """Only the best of each stretch of trials is completed. The others are pruned, and leave no result."""

    def ledger(rng: Generator, skill: float) -> History:
        returns = scenario(rng, skill)
        sharpes, kept = sharpe(returns), np.zeros(returns.shape[1], bool)
        for first in range(0, len(kept), stretch):
            kept[first + sharpes[first : first + stretch].argmax()] = True
        return History(returns, complete=kept, has_returns=kept)

    return ledger


def returns_from(scenario: Scenario, first: int) -> Ledger:
    """A search starts as a family of summaries, and goes on as another that has returns."""

    def ledger(rng: Generator, skill: float) -> History:
        returns = scenario(rng, skill)
        later = np.arange(returns.shape[1]) >= first
        return History(returns, family=later.astype(int), has_returns=later)

    return ledger


def begun_without_returns(scenario: Scenario, first: int, *, declared: bool) -> Ledger:
    """The first steps are declared, or logged as summaries, and the same family goes on with returns."""

    def ledger(rng: Generator, skill: float) -> History:
        returns = scenario(rng, skill)
        if declared:
            return History(returns[:, first:], declared=first)
        return History(returns, has_returns=np.arange(returns.shape[1]) >= first)

    return ledger


def split(scenario: Scenario, size: int) -> Ledger:
    """One search, filed as many small families."""

    def ledger(rng: Generator, skill: float) -> History:
        returns = scenario(rng, skill)
        return History(returns, family=np.arange(returns.shape[1]) // size)

    return ledger


def labelled(scenario: Scenario, params: Callable[[int], dict[str, str | int]]) -> Ledger:
    """Summaries whose parameters name each trial, which hides how many choices it holds."""

    def ledger(rng: Generator, skill: float) -> History:
        history = summaries(scenario)(rng, skill)
        history.params.extend(map(params, range(history.returns.shape[1])))
        return history

    return ledger


def shuffled(scenario: Scenario) -> Scenario:
    """The order of the trials is lost."""
    return lambda rng, skill: rng.permutation(scenario(rng, skill), axis=1)


def wide_blend(rng: Generator, skill: float) -> Array:
    """500 ideas, and then the average of all that made money."""
    ideas = rng.standard_normal((DAYS, 500)) * VOL
    return np.column_stack([ideas, ideas[:, ideas.sum(0) > 0].mean(1)])


def spliced(styles: int, regimes: int, tries: int, *, short: bool = False, cost: float = 0) -> Scenario:
    """Some styles, and then ways to hold in each regime the style that did best in it."""

    def scenario(rng: Generator, _: float) -> Array:
        logged = noise(DAYS, styles)(rng, 0)
        options, splices = np.c_[logged, -logged] if short else logged, []
        for regime in np.repeat(rng.integers(regimes, size=(tries, DAYS // 21)), 21, axis=1):
            held = (options.T @ np.eye(regimes)[regime]).argmax(0)[regime]
            splices.append(options[np.arange(DAYS), held] - cost * (np.diff(held, prepend=0) != 0))
        return np.column_stack([logged, *splices])

    return scenario


def best_each_month(rng: Generator, _: float) -> Array:
    """Thirty styles, and a levered trial that holds each month's best, all kept as equity in cents."""
    styles = noise(DAYS, 30)(rng, 0).real
    held = styles.reshape(-1, 21, 30).sum(1).argmax(1).repeat(21)
    returns = np.c_[styles, 1.5 * styles[np.arange(DAYS), held]]
    curves = (10_000 * np.cumprod(1 + returns, axis=0)).round(2)
    return curves[1:] / curves[:-1] - 1


def hedged_splice(rng: Generator, _: float) -> Array:
    """A splice of styles that share a market, and then the same with that market hedged."""
    logged, market = spliced(20, 6, 1)(rng, 0), 0.3 * noise(DAYS, 1)(rng, 0)
    return np.c_[logged + market, logged[:, -1]]


def refreshed(scenario: Scenario) -> Scenario:
    """Halfway through, the data gains a day. With no dates, all trials end on the same row."""

    def run(rng: Generator, _: float) -> Array:
        returns = scenario(rng, 0)
        early = slice(returns.shape[1] // 2)
        returns[1:, early], returns[0, early] = returns[:-1, early].copy(), np.nan
        return returns

    return run


def on_mixed_bars(scenario: Scenario) -> Scenario:
    """Each trial is logged on bars of one, two or four periods."""

    def run(rng: Generator, _: float) -> Array:
        returns = scenario(rng, 0)
        logged = np.full_like(returns, np.nan)
        for trial, size in enumerate(rng.choice([1, 2, 4], returns.shape[1])):
            logged[size - 1 :: size, trial] = returns[:, trial].reshape(-1, size).sum(1) / np.sqrt(size)
        return logged

    return run


def last_by_the_month(scenario: Scenario) -> Scenario:
    def run(rng: Generator, _: float) -> Array:
        returns = scenario(rng, 0)
        months = returns[:, -1].reshape(-1, 21).sum(1)
        returns[:, -1] = np.nan
        returns[20::21, -1] = months
        return returns

    return run


def as_trades(scenario: Scenario) -> Scenario:
    """Days out of the market are left out, and there are no dates."""

    def run(rng: Generator, _: float) -> Array:
        returns = scenario(rng, 0)
        returns[returns == 0] = np.nan
        return np.take_along_axis(returns, np.argsort(~np.isnan(returns), axis=0, kind="stable"), axis=0)

    return run


def losing(landscape: Landscape) -> Landscape:
    """Some strategies truly lose, and costs eat what their opposites would gain. That is no edge."""

    def build(rng: Generator, _: float) -> Space:
        space = landscape(rng, -1.25)

        def backtest(point: Array) -> Array:
            gross = space.backtest(point)
            return gross - DRIFT * max(gross.imag.mean(), 0)

        return Space(space.knobs, backtest)

    return build
