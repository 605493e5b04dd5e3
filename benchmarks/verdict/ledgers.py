"""Histories with more to them than a matrix: pruned trials, summaries, pooled families."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.random import Generator

from benchmarks.verdict.markets import YEAR, Array, Landscape, sharpe
from benchmarks.verdict.optimisers import Optimiser, Scenario, optimise
from trial_ledger.reporting.contest import Contest


@dataclass(frozen=True)
class History:
    """What a ledger would hold. `returns` carry the truth, as in `markets`."""

    returns: Array
    year: int = YEAR
    complete: Array | None = None
    family: Array | None = None
    has_returns: Array | None = None
    params: list[dict[str, Any]] = field(default_factory=list)
    search: str | None = None
    declared: int = 0

    def contest(self, budget: int | None = None) -> Contest:
        seen, trials = self.returns.real, self.returns.shape[1]
        observations = (~np.isnan(seen)).sum(0)
        mean = np.nansum(seen, 0) / observations
        deviations = np.nan_to_num(seen - mean)
        squares = deviations * deviations
        variance = np.where(squares.any(0), squares.sum(0) / observations, np.nan)
        sharpes = mean / np.sqrt(variance * observations / (observations - 1) / self.year)
        eligible = ~np.isnan(sharpes) & (True if self.complete is None else self.complete)
        held = np.ones(trials, bool) if self.has_returns is None else self.has_returns
        return Contest(
            sharpe=np.where(eligible | held, sharpes, np.nan),
            observations=observations,
            periods_per_year=np.full(trials, float(self.year)),
            skew=np.einsum("ij,ij->j", squares, deviations) / observations / variance**1.5,
            kurtosis=np.einsum("ij,ij->j", squares, squares) / observations / variance**2,
            eligible=eligible,
            family=np.zeros(trials, int) if self.family is None else self.family,
            search=[self.search] * trials,
            params=self.params or [{}] * trials,
            returns=seen[:, held] if held.any() else None,
            column=np.where(held, np.cumsum(held) - 1, -1),
            subject=int(np.where(eligible, sharpes, -np.inf).argmax()),
            declared=self.declared,
            budget=budget,
        )

    def true_sharpe(self, trial: int) -> float:
        returns = self.returns[~np.isnan(self.returns[:, trial]), trial]
        return float(returns.imag.mean() / returns.real.std() * np.sqrt(self.year))


Ledger = Callable[[Generator, float], History]


def logged(scenario: Scenario, year: int = YEAR) -> Ledger:
    return lambda rng, skill: History(scenario(rng, skill), year)


def pruned(scenario: Scenario, keep_returns: bool) -> Ledger:
    """A trial that is behind the median of those before it, a third of the way in, is stopped there."""

    def ledger(rng: Generator, skill: float) -> History:
        returns = scenario(rng, skill)
        stop = len(returns) // 3
        early = sharpe(returns[:stop])
        complete = np.array([i < 5 or early[i] >= np.median(early[:i]) for i in range(len(early))])
        returns[stop:, ~complete] = np.nan
        return History(returns, complete=complete, has_returns=complete | keep_returns)

    return ledger


def summaries(scenario: Scenario, search: str | None = None) -> Ledger:
    def ledger(rng: Generator, skill: float) -> History:
        returns = scenario(rng, skill)
        return History(returns, has_returns=np.zeros(returns.shape[1], bool), search=search)

    return ledger


def summaries_with_params(optimiser: Optimiser, landscape: Landscape, trials: int) -> Ledger:
    def ledger(rng: Generator, skill: float) -> History:
        run = optimise(rng, optimiser, landscape(rng, skill), trials)
        params = [{f"x{knob}": value for knob, value in enumerate(point.tolist())} for point in run.points]
        return History(np.array(run.columns).T, has_returns=np.zeros(trials, bool), params=params)

    return ledger


def interleaved(*scenarios: Scenario) -> Ledger:
    """Families that ran at the same time, with any skill in the last."""

    def ledger(rng: Generator, skill: float) -> History:
        parts = [each(rng, skill * (place == len(scenarios) - 1)) for place, each in enumerate(scenarios)]
        order = np.argsort(np.concatenate([np.sort(rng.random(part.shape[1])) for part in parts]))
        family = np.repeat(np.arange(len(parts)), [part.shape[1] for part in parts])
        return History(np.hstack(parts)[:, order], family=family[order])

    return ledger
