"""Scenario runs are never trials, and a real trial is never lost to them."""

import multiprocessing
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack
from contextvars import copy_context
from functools import partial

import numpy as np
import pandas as pd
import pytest
from backtesting import Strategy
from joblib import Parallel, delayed
from joblib.externals.loky import get_reusable_executor

from tests.rules.searches import logged, market, sweep
from trial_ledger import Ledger
from trial_ledger.client.muting import muted
from trial_ledger.integrations.backtesting import Backtest

PRICES = market(np.random.default_rng(1), memory=0.5)
FORK, SPAWN, FORKSERVER = map(multiprocessing.get_context, ("fork", "spawn", "forkserver"))


@pytest.fixture(scope="module", autouse=True)
def _no_workers_left():
    yield
    get_reusable_executor().shutdown()


@pytest.fixture
def ledger():
    with Ledger("p", family="f", periods_per_year=252) as opened:
        yield opened


def lags_in(ledger):
    return {trial.params["lag"] for trial in ledger.trials()}


def in_threads(ledger, prices):
    with ThreadPoolExecutor(2) as pool:
        return max(pool.map(partial(logged, ledger, prices), (1, 2, 3)))


def in_joblib(ledger, prices):
    return max(Parallel(n_jobs=2)(delayed(logged)(ledger, prices, lag) for lag in (1, 2, 3)))


def all_at_once(ledger, prices):
    returns = np.diff(prices)[:, None] / prices[:-1, None] * [1, -1, 0.5]
    ledger.log_many(returns=returns)
    return returns


@pytest.mark.parametrize("search", [sweep, in_threads, in_joblib, all_at_once])
def test_only_the_real_history_gives_trials(ledger, search):
    run = ledger.test_search(partial(search, ledger), PRICES, count=19)
    report = ledger.report()
    assert (report.trials, run.failed, report.overall.rules[4].details.runs) == (3, 0, [run])
    search(ledger, PRICES[:-1])
    assert ledger.report().trials == 6


@pytest.mark.parametrize("executor", [partial(ThreadPoolExecutor, 3), partial(ProcessPoolExecutor, 2, SPAWN)])
def test_an_executor_s_workers_log_again_afterwards(ledger, executor):
    with executor() as pool:
        run = ledger.test_search(partial(sweep, ledger), PRICES, count=19, executor=pool)
        assert (run.p_value, ledger.report().trials) == (0.05, 3)
        pool.submit(sweep, ledger, PRICES[:-1]).result()
    assert ledger.report().trials == 6


POOLS = [
    partial(ThreadPoolExecutor, 1),
    partial(ProcessPoolExecutor, 1, FORK),
    partial(FORK.Pool, 1),
    partial(FORKSERVER.Pool, 1),
    partial(get_reusable_executor, 2),
]


@pytest.mark.parametrize("pool", POOLS)
@pytest.mark.parametrize("started_by_the_scenario", [False, True])
def test_a_pool_that_a_scenario_shares_with_a_real_sweep(ledger, pool, started_by_the_scenario):
    def run_on(workers, lags):
        list(workers.map(partial(logged, ledger, PRICES), lags))

    with ExitStack() as stack:
        if not started_by_the_scenario:
            run_on(workers := stack.enter_context(pool()), [1])
        real = copy_context()
        with muted():
            if started_by_the_scenario:
                workers = stack.enter_context(pool())
            run_on(workers, [11, 12])
            real.run(run_on, workers, [1, 2])
        run_on(workers, [3])
    assert lags_in(ledger) == {1, 2, 3}


@pytest.mark.parametrize("search", [in_threads, in_joblib])
def test_a_real_sweep_that_another_thread_starts_meanwhile_loses_nothing(ledger, search):
    turns, cuts = threading.Barrier(2, timeout=60), iter([1, 2])

    def real():
        for cut in cuts:
            turns.wait()
            search(ledger, PRICES[:-cut])
            turns.wait()

    def meanwhile(prices):
        if (prices == PRICES).all():
            return 1.0
        turns.wait()
        best = search(ledger, prices)
        turns.wait()
        return best

    (other := threading.Thread(target=real)).start()
    assert ledger.simulate(meanwhile, PRICES, count=2).failed == 0
    other.join()
    # A trial lacks its cut, its lag and the first price.
    assert sorted(PRICES.size - trial.observations for trial in ledger.trials()) == [3, 4, 4, 5, 5, 6]


@pytest.mark.parametrize("worker", [threading.Thread, FORK.Process, SPAWN.Process])
def test_a_worker_that_a_scenario_starts_is_muted(ledger, worker):
    with muted():
        (started := worker(target=logged, args=(ledger, PRICES, 11))).start()
        started.join()
    logged(ledger, PRICES, 1)
    assert (getattr(started, "exitcode", 0), lags_in(ledger)) == (0, {1})


def test_a_pool_s_callbacks_are_muted_with_their_tasks(ledger):
    lags = []

    def note(lag):
        lags.append(logged(ledger, PRICES, lag))

    with ThreadPoolExecutor(1) as executor, FORK.Pool(1) as pool, muted():
        pool.apply_async(func=abs, args=(11,), callback=note).get()
        executor.submit(time.sleep, 0.05).add_done_callback(lambda _: note(12))
    logged(ledger, PRICES, 1)
    assert (len(lags), lags_in(ledger)) == (2, {1})


def test_a_thread_that_outlives_its_scenario_logs_again(ledger):
    ended = threading.Event()
    with muted():
        (thread := threading.Thread(target=lambda: ended.wait() and logged(ledger, PRICES, 1))).start()
    ended.set()
    thread.join()
    assert lags_in(ledger) == {1}


class Momentum(Strategy):
    lag = 1

    def init(self):
        pass

    def next(self):
        rising = self.data.Close[-1] > self.data.Close[-1 - self.lag :][0]
        self.buy() if rising else self.position.close()


@pytest.mark.filterwarnings("ignore")
def test_the_drop_in_backtest_logs_its_real_grid_alone(ledger):
    def search(bars):
        stats = Backtest(bars, Momentum, ledger=ledger, exclusive_orders=True).optimize(lag=[1, 2, 3])
        return stats["_equity_curve"]["Equity"].pct_change()

    days = pd.bdate_range("2020-01-01", periods=60)
    bars = pd.DataFrame(dict.fromkeys(["Open", "High", "Low", "Close"], PRICES[:60]), days)
    assert ledger.test_search(search, bars, count=2).failed == 0
    assert ledger.report().trials == 3


def test_a_declaration_inside_a_scenario_does_not_count(ledger):
    def search(prices):
        ledger.declare(10, f"pruned at a price of {prices[5]}")
        return 1.0

    assert ledger.test_search(search, PRICES, count=5).failed == 0
    assert ledger.report().trials == 10


def test_an_interrupt_stops_the_run_and_logging_goes_on(ledger):
    def interrupted(prices):
        if (prices != PRICES).any():
            raise KeyboardInterrupt
        return 1.0

    with pytest.raises(KeyboardInterrupt):
        ledger.simulate(interrupted, PRICES)
    in_threads(ledger, PRICES)
    report = ledger.report()
    assert (report.trials, report.overall.rules[4].status) == (3, "unknown")
