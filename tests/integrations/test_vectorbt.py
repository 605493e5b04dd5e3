import os

import numpy as np
import pandas as pd
import pytest

from trial_ledger import Ledger
from trial_ledger.integrations.vectorbt import log_portfolio

DAYS = pd.bdate_range("2022-01-03", periods=120)
PRICE = pd.Series(100 * np.cumprod(1 + np.random.default_rng(1).normal(0, 0.02, 120)), DAYS)


@pytest.fixture(scope="module")
def vbt():
    os.environ["NUMBA_DISABLE_JIT"] = "1"  # compiling takes a minute
    import vectorbt

    return vectorbt


def crossover(vbt, windows, **options):
    mean = vbt.MA.run(PRICE, windows)
    return vbt.Portfolio.from_signals(PRICE, mean.close_above(mean.ma), mean.close_below(mean.ma), **options)


def test_each_column_is_a_trial_with_its_parameters(vbt):
    ledger, portfolio = Ledger("p"), crossover(vbt, [5, 5, 20, 500], fees=0.001)
    log_portfolio(ledger, portfolio, family="ma")
    trials, returns = ledger.trials(), portfolio.returns().iloc[:, 2]
    assert [trial.params["ma_window"] for trial in trials] == [5, 5, 20, 500]
    assert (ledger.report().trials, trials[3].status, trials[2].observations) == (4, "flat", 120)
    assert trials[2].sharpe == pytest.approx(returns.mean() / returns.std() * 252**0.5)


def test_one_configuration_is_the_same_trial_alone_and_in_a_grid(vbt):
    ledger = Ledger("p")
    log_portfolio(ledger, crossover(vbt, [7]), params={"ma_window": 7})
    log_portfolio(ledger, grid := crossover(vbt, [7, 9]))
    log_portfolio(ledger, grid[9])
    assert [trial.params["ma_window"] for trial in ledger.trials()] == [7, 7, 9, 9]
    assert ledger.report().trials == 2


def test_the_users_grouping_decides_what_a_trial_is(vbt):
    portfolio = crossover(vbt, [5, 10, 20], group_by=True)
    assert len(log_portfolio("p", portfolio)) == 1
    assert len(log_portfolio("p", portfolio, group_by=False)) == 3
    assert Ledger("p").flush().receipt.project_trials == 4


@pytest.mark.parametrize("prices", [[1, 1.5, 2.5, 1.2, 1.1], [1, 1.5, 2, 2, 1.1]])
def test_a_short_that_loses_the_account_is_ruined(vbt, prices):
    ledger = Ledger("p")
    log_portfolio(ledger, vbt.Portfolio.from_holding(pd.Series(prices, DAYS[:5]), direction="shortonly"))
    assert ledger.flush().receipt.status == "ruined"
