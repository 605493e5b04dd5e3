"""Runs a strategy, or a whole search, on other histories that the market could have had."""

import math
import sys
import warnings
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from typing import Any, Literal, TypedDict, Unpack

import numpy as np

from trial_ledger import limits
from trial_ledger.analysis.calendar import infer_periods_per_year
from trial_ledger.analysis.outcomes import summarise
from trial_ledger.analysis.scenarios import Market, Method
from trial_ledger.client.muting import muted
from trial_ledger.client.prices import Prices, like
from trial_ledger.client.series import read_times
from trial_ledger.errors import InvalidInput
from trial_ledger.schemas.base import parse
from trial_ledger.schemas.scenarios import ScenariosIn

Backtest = Callable[[Any], Any]
"""From prices to an annualised Sharpe, to returns, or to a table of returns whose best column counts."""
Subject = Literal["strategy", "search"]
Design = tuple[Subject, Method, float | None]
_Outcome = tuple[float | None, str | None]

_MOST_IN_FLIGHT = 512
_BYTES_IN_FLIGHT = 256 * limits.MIB
_LARGEST_SHARPE = 1e9


class RunOptions(TypedDict, total=False):
    count: int
    seed: int
    periods_per_year: float | None
    executor: Executor | None
    progress: bool | Callable[[int, int], object] | None
    note: str | None


def histories(
    prices: Any, count: int, *, method: Method = "bootstrap", block: float | None = None, seed: int = 0
) -> Iterator[Any]:
    """Resampled histories, one at a time, each in the form of `prices` and from its first bar."""
    _settings(family="histories", subject="strategy", method=method, block=block, seed=seed)
    _require_count(count)
    source = Prices.of(prices)
    market = Market.of(source.values, source.names)
    block = market.block(method, block)
    return (like(prices, market.history(seed, number, block)) for number in range(count))


def run(
    backtest: Backtest,
    prices: Any,
    family: str,
    subject: Subject,
    method: Method,
    block: float | None,
    **options: Unpack[RunOptions],
) -> ScenariosIn:
    """Run `backtest` on the real prices, then muted on each history. The result is ready to be recorded."""
    if unknown := options.keys() - RunOptions.__annotations__.keys():
        raise TypeError(f"Unknown option {min(unknown)!r}. Use {', '.join(RunOptions.__annotations__)}.")
    count, seed = options.get("count", 199), options.get("seed", 0)
    _require_count(count)
    stated = {
        "family": family,
        "subject": subject,
        "method": method,
        "seed": seed,
        "note": options.get("note"),
    }
    _settings(**stated, block=block)
    source = Prices.of(prices)
    market = Market.of(source.values, source.names)
    task = _Task(backtest, prices, market, seed, market.block(method, block), options.get("periods_per_year"))
    # A copy, in the same form as the others: the backtest may change what it is given.
    observed = _sharpe(backtest(like(prices, source.values.copy())), prices, task.periods_per_year)
    if observed is None:
        raise InvalidInput(f"The {subject} has no Sharpe ratio on the real prices. Check what it returns.")

    outcomes: list[_Outcome] = [(None, None)] * count
    with closing(_outcomes(task, count, options.get("executor"))) as finishing:
        for number, outcome in _shown(finishing, count, options.get("progress")):
            outcomes[number] = outcome
    if errors := [f"history {number}: {error}" for number, (_, error) in enumerate(outcomes) if error]:
        problem = f"The {subject} raised on {len(errors):,} of {count:,} histories, first on {errors[0]}"
        if len(errors) == count:
            raise InvalidInput(f"{problem}. No run was recorded: mend it and run it again.")
        warnings.warn(f"{problem}. They count against the result.", stacklevel=4)
    sharpes = [sharpe for sharpe, _ in outcomes]
    return parse(ScenariosIn, {**stated, "block": task.block, "observed": observed, "sharpes": sharpes})


def _settings(**stated: object) -> None:
    """Refuses now what would be refused once the work is done."""
    parse(ScenariosIn, {**stated, "sharpes": [0.0], "observed": 0.0})


def _require_count(count: int) -> None:
    if not isinstance(count, int | np.integer) or not 1 <= count <= limits.SCENARIOS:
        raise InvalidInput(f"count: Ask for 1 to {limits.SCENARIOS:,} histories, not {count!r}.")


@dataclass(frozen=True)
class _Task:
    """Makes its own history where it runs, so that none waits in a queue."""

    backtest: Backtest
    prices: Any
    market: Market
    seed: int
    block: float | None
    periods_per_year: float | None

    def __call__(self, number: int) -> _Outcome:
        history = like(self.prices, self.market.history(self.seed, number, self.block))
        with muted():
            try:
                return _sharpe(self.backtest(history), self.prices, self.periods_per_year), None
            except Exception as error:
                return None, repr(error)[:200]


def _sharpe(result: Any, prices: Any, periods_per_year: float | None) -> float | None:
    """None for a run with no result, such as a ruined one. One that never traded scores zero."""
    try:
        values = np.asarray(result, dtype=np.float64)
    except TypeError, ValueError:
        values = np.empty((0, 0, 0))
    if values.ndim > 2:
        raise InvalidInput(
            f"The backtest returned a {type(result).__name__} that is not just numbers. Return its returns, "
            "one row a period, or its annualised Sharpe."
        )
    if values.ndim == 0:
        return float(values) if abs(values) <= _LARGEST_SHARPE else None
    table, best = values.reshape(len(values), -1), -math.inf
    whole = np.isfinite(table).all(axis=0)
    # NaN marks a warm-up, which differs from one trial to the next.
    for part in (table[:, whole], *(each[~np.isnan(each), None] for each in table.T[~whole])):
        if len(part) >= 2 and part.size and np.isfinite(part).all():
            found = summarise(part)
            scores = np.where(found.status == "flat", 0.0, found.sharpe)
            best = max(best, float(np.fmax.reduce(scores, initial=-np.inf)))
    return best * math.sqrt(_rate(periods_per_year, result, prices)) if best > -math.inf else None


def _rate(stated: float | None, *sources: Any) -> float:
    if stated is not None:
        if not 0 < stated < math.inf:
            raise InvalidInput(f"periods_per_year: {stated!r} is not above zero. Pass 252 for weekdays.")
        return stated
    for source in sources:
        dated = next(iter(source.values())) if isinstance(source, dict) else source
        if hasattr(dated, "iloc") and dated.index.dtype.kind == "M":
            return infer_periods_per_year(read_times(dated.index).view(np.int64))
    raise InvalidInput("periods_per_year: There are no dates to tell it from. Pass it: 252 for weekdays.")


def _outcomes(task: _Task, count: int, executor: Executor | None) -> Generator[tuple[int, _Outcome]]:
    """Each history's number and outcome, as they finish. The executor's own faults are raised."""
    if executor is None:
        yield from ((number, task(number)) for number in range(count))
        return
    window = min(max(_BYTES_IN_FLIGHT // (2 * task.market.moves.nbytes), 16), _MOST_IN_FLIGHT)
    numbers, pending = iter(range(count)), dict[Future[_Outcome], int]()
    try:
        while True:
            for number in islice(numbers, window - len(pending)):
                pending[executor.submit(task, number)] = number
            if not pending:
                return
            for future in wait(pending, return_when=FIRST_COMPLETED).done:
                yield pending.pop(future), future.result()
    finally:
        for future in pending:
            future.cancel()


def _shown(
    outcomes: Iterator[tuple[int, _Outcome]], count: int, progress: bool | Callable[[int, int], object] | None
) -> Iterator[tuple[int, _Outcome]]:
    """By default a counter shows in a terminal or a notebook, and stays out of log files."""
    if progress is None:
        progress = "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())
    for done, outcome in enumerate(outcomes, start=1):
        if callable(progress):
            progress(done, count)
        elif progress and (done == 1 or 100 * done // count > 100 * (done - 1) // count):
            end = "\n" if done == count else ""
            print(f"\rHistories: {done:,} of {count:,}", end=end, file=sys.stderr, flush=True)
        yield outcome
