"""Three searches on simulated markets, whose truth is known. Only the prices are made up: the rest is run."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.random import Generator, default_rng

from trial_ledger.analysis.domains import Floats
from trial_ledger.analysis.scenarios import Market
from trial_ledger.schemas.base import parse
from trial_ledger.schemas.records import BenchmarkIn, DeclarationIn, PlanIn, RecordIn, SelectionIn
from trial_ledger.schemas.scenarios import ScenariosIn
from trial_ledger.services.ledger import Services
from trial_ledger.services.recording import record_trials
from trial_ledger.services.records import record

Trial = dict[str, object]
YEAR, DAILY_RISK, WARM_UP = 252, 0.009, 260
SIMULATED_HISTORIES = 199
STORIES = {
    "overfit-grid": "A grid of moving averages on random prices. Its best trial looks good, and is luck.",
    "adaptive-search": "Filters on random prices, kept whenever they helped. It fools the deflated Sharpe.",
    "real-edge": "Trend following on markets that do trend, researched under a plan.",
}


@dataclass(frozen=True)
class _Project:
    services: Services
    name: str

    def log(self, trials: list[Trial]) -> None:
        record_trials(self.services.database, self.name, trials)

    def record(self, kind: type[RecordIn], **fields: object) -> None:
        record(self.services, self.name, parse(kind, fields))


def tell(services: Services, story: str) -> None:
    """Run one of STORIES, and record it as the project of that name."""
    run, seed = {
        "overfit-grid": (_overfit_grid, 42),
        "adaptive-search": (_adaptive_search, 56),
        "real-edge": (_real_edge, 3),
    }[story]
    run(_Project(services, story), default_rng(seed))


def _weekdays(first_year: int, last_year: int) -> list[str]:
    days = np.arange(f"{first_year}-01-01", f"{last_year + 1}-01-01", dtype="datetime64[D]")
    return [str(day) for day in days[np.is_busday(days)]]


def _sharpe(returns: Floats) -> float:
    return float(returns.mean() / returns.std(ddof=1) * np.sqrt(YEAR))


def _prices(moves: Floats) -> Floats:
    return 100 * np.cumprod(1 + moves, axis=0)


def _crossover(prices: Floats, fast: int, slow: int) -> Floats:
    """Daily returns after the warm-up: long while yesterday's fast average was above the slow, else short."""
    sums = np.cumsum(prices, axis=0)
    quick, steady = (
        (sums[WARM_UP - 1 : -1] - sums[WARM_UP - 1 - span : -1 - span]) / span for span in (fast, slow)
    )
    return np.asarray(np.sign(quick - steady) * (prices[WARM_UP:] / prices[WARM_UP - 1 : -1] - 1))


def _overfit_grid(project: _Project, random: Generator) -> None:
    days = _weekdays(2022, 2024)
    first, *others = _prices(random.normal(0, DAILY_RISK, (WARM_UP + len(days), 5))).T

    def backtest(universe: str, prices: Floats, fast: int, slow: int) -> Trial:
        trial: Trial = {
            "family": "moving averages",
            "params": {"fast": fast, "slow": slow},
            "universe": universe,
        }
        if fast >= slow:
            return trial | {"status": "failed", "note": "The fast window must be shorter than the slow one."}
        return trial | {"returns": _crossover(prices, fast, slow), "timestamps": days, "search": "fixed"}

    grid = list(product(range(2, 42, 2), range(20, 220, 10)))
    project.record(DeclarationIn, family="moving averages", count=50, reason="Tried in a notebook first.")
    project.log([backtest("Stock A", first, *windows) for windows in grid])
    best = max(
        (each for each in grid if each[0] < each[1]), key=lambda each: _sharpe(_crossover(first, *each))
    )
    project.log(
        [backtest(f"Stock {name}", prices, *best) for name, prices in zip("BCDE", others, strict=True)]
    )


def _stack_filters(random: Generator, days: int) -> Iterator[tuple[dict[str, object], Floats]]:
    """Each filter stays out of the market on a few random days. Those that raise the Sharpe are kept."""
    best, kept = random.normal(0, DAILY_RISK, days), 0
    for number in range(1, 121):
        returns = best * (random.random(days) > 0.03)
        yield {"filter": number, "filters_kept": kept}, returns
        if _sharpe(returns) > _sharpe(best):
            best, kept = returns, kept + 1


def _adaptive_search(project: _Project, random: Generator) -> None:
    days = _weekdays(2020, 2024)
    project.record(
        PlanIn, hypothesis="Staying out on bad days turns a flat market into a good one.", budget=40
    )
    project.log(
        [
            {"family": "filters", "params": params, "returns": returns, "timestamps": days}
            for params, returns in _stack_filters(random, len(days))
        ]
    )


def _trending_moves(random: Generator, days: int, strengths: list[float]) -> Floats:
    """Each market's expected return wanders slowly, which is what a trend follower can earn from."""
    memory, drift = 0.975, np.zeros(len(strengths))
    moves = random.normal(0, DAILY_RISK, (days, len(strengths)))
    for day, shock in enumerate(
        random.normal(0, strengths, moves.shape) * DAILY_RISK * np.sqrt(1 - memory**2)
    ):
        moves[day] += (drift := memory * drift + shock)
    return moves


def _real_edge(project: _Project, random: Generator) -> None:
    days, markets = _weekdays(2000, 2024), ["Bonds", "Currencies", "Energy", "Metals"]
    research = len(_weekdays(2000, 2021))
    prices = _prices(_trending_moves(random, WARM_UP + len(days), [0.14, 0.12, 0.21, 0.15]))
    known = prices[: WARM_UP + research]

    def backtest(history: Floats, market: int, fast: int, slow: int) -> Trial:
        returns = _crossover(history[:, market], fast, slow)
        return {
            "family": "trend",
            "params": {"fast": fast, "slow": slow},
            "universe": markets[market],
            "dataset": "simulated futures",
            "search": "fixed",
            "returns": returns,
            "timestamps": days[: len(returns)],
        }

    project.record(BenchmarkIn, name="Cash at 2%", risk_free_rate=0.02)
    hypothesis = "Prices take in news slowly, so trends persist in every futures market."
    project.record(PlanIn, hypothesis=hypothesis, budget=100, holdout_start=days[research])
    grid = list(product(range(len(markets)), (1, 2, 5, 10), (20, 40, 60, 120, 250)))
    project.log([backtest(known, *each) for each in grid])
    market, *windows = max(grid, key=lambda each: _sharpe(_crossover(known[:, each[0]], *each[1:])))

    chosen = Market.of(known[:, [market]], ["close"])
    histories = (chosen.history(0, number, None)[:, 0] for number in range(SIMULATED_HISTORIES))
    project.record(
        ScenariosIn,
        family="trend",
        subject="strategy",
        method="permutation",
        sharpes=[_sharpe(_crossover(history, *windows)) for history in histories],
        observed=_sharpe(_crossover(known[:, market], *windows)),
    )
    project.log(
        [backtest(prices, market, *windows) | {"id": "final", "note": "The one look at the holdout."}]
    )
    project.record(SelectionIn, trial="final")
