"""Scenario runs are never trials, and a real trial is never lost to them."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
import pytest
from backtesting import Strategy
from joblib import Parallel, delayed
from joblib.externals.loky import get_reusable_executor

from tests.rules.searches import logged, market, sweep
from trial_ledger import Ledger
from trial_ledger.integrations.backtesting import Backtest

PRICES = market(np.random.default_rng(1), memory=0.5)
SPAWN = multiprocessing.get_context("spawn")


@pytest.fixture(scope="module", autouse=True)
def _no_workers_left():
    yield
    get_reusable_executor().shutdown()


@pytest.fixture
def ledger():
    with Ledger("p", family="f", periods_per_year=252) as opened:
        yield opened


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


@pytest.mark.parametrize("executor", [partial(ThreadPoolExecutor, 1), partial(ProcessPoolExecutor, 1, SPAWN)])
def test_a_real_sweep_that_is_already_running_loses_nothing(ledger, executor):
    lags = iter(range(1, 99))
    with executor() as pool:

        def meanwhile(_prices):
            return pool.submit(logged, ledger, PRICES, next(lags)).result()

        ledger.simulate(meanwhile, PRICES, count=5)
    assert ledger.report().trials == 6


def test_a_thread_that_other_work_starts_during_a_scenario_loses_nothing(ledger):
    cuts = iter(range(1, 99))
    with ThreadPoolExecutor(1) as other:
        ledger.simulate(
            lambda _: other.submit(in_threads, ledger, PRICES[: -next(cuts)]).result(), PRICES, count=2
        )
    assert ledger.report().trials == 9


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
