import multiprocessing
import multiprocessing.dummy
from datetime import timedelta

import backtesting
import backtesting.lib
import pandas as pd
import pytest
from backtesting.test import GOOG

from tests.integrations.strategies import Trend
from trial_ledger import Ledger
from trial_ledger.integrations.backtesting import Backtest, FractionalBacktest, MultiBacktest

PRICES = GOOG[:150]


@pytest.fixture(autouse=True)
def runs(tmp_path, monkeypatch):
    monkeypatch.setenv("RUNS_FILE", str(tmp_path / "runs"))
    # The library forks unless a start method is set already, and a fork server would keep an old variable.
    monkeypatch.setattr(backtesting, "Pool", multiprocessing.get_context("fork").Pool)
    return lambda: (tmp_path / "runs").read_text().splitlines()


def counted(backtest):
    backtest.ledger.flush()
    return [trial for trial in backtest.ledger.trials() if not trial.repeat_of]


@pytest.mark.parametrize("kind", [Backtest, FractionalBacktest])
def test_run_logs_the_equity_curve_and_the_defaults(kind):
    backtest = kind(PRICES, Trend, finalize_trades=True, ledger="p", universe="GOOG")
    returns = backtest.run()["_equity_curve"]["Equity"].pct_change().dropna()
    backtest.run(window=10)
    (trial,) = counted(backtest)
    assert (trial.family, trial.universe, trial.params) == (
        "Trend",
        "GOOG",
        {"window": 10, "size": 0.5, "unused": 0},
    )
    assert trial.sharpe == pytest.approx(returns.mean() / returns.std() * 252**0.5)


@pytest.mark.parametrize("pool", ["fork", "spawn", "threads"])
def test_a_grid_counts_each_point_once(pool, runs, monkeypatch):
    context = multiprocessing.dummy if pool == "threads" else multiprocessing.get_context(pool)
    monkeypatch.setattr(backtesting, "Pool", lambda: context.Pool(1 if pool == "spawn" else 2))
    prices = PRICES.tz_localize("America/New_York")
    backtest = Backtest(prices, Trend, finalize_trades=True, ledger=Ledger("p", family="mine"))
    backtest.optimize(window=[5, 10, 20, 40], size=[0, 0.3, 0.9], constraint=lambda point: point.window < 40)
    trials = counted(backtest)
    assert (len(runs()), len(set(runs())), len(trials)) == (10, 9, 9)
    assert {(trial.family, trial.search) for trial in trials} == {("mine", "fixed")}
    assert sum(trial.status == "flat" for trial in trials) == 3


@pytest.mark.parametrize("values", [[None, 2.5], [timedelta(hours=1), timedelta(days=1)]])
def test_a_winner_whose_parameters_pandas_converts_counts_once(values):
    backtest = Backtest(PRICES, Trend, finalize_trades=True, ledger="p")
    backtest.optimize(unused=values)
    assert len(counted(backtest)) == 2


def test_sambo_is_adaptive_and_every_backtest_counts(runs):
    backtest = Backtest(PRICES, Trend, finalize_trades=True, ledger="p")
    backtest.optimize(window=[3, 40], size=[0.1, 0.9], method="sambo", max_tries=20, random_state=1)
    assert len(counted(backtest)) == len(set(runs())) > 5
    assert backtest.ledger.report().families[0].verdict.search == "adaptive"


def test_a_strategy_that_raises_is_counted_and_the_error_goes_on():
    backtest = Backtest(PRICES, Trend, ledger="p")
    with pytest.raises(RuntimeError):
        backtest.optimize(window=[-1])
    assert [(trial.status, trial.params["window"]) for trial in counted(backtest)] == [("failed", -1)]


@pytest.mark.parametrize("pool", ["fork", "threads"])
def test_several_instruments_give_the_librarys_tables_and_every_run_counts(pool, monkeypatch):
    context = multiprocessing.dummy if pool == "threads" else multiprocessing.get_context(pool)
    monkeypatch.setattr(backtesting, "Pool", lambda: context.Pool(2))
    frames = [PRICES, GOOG[150:300]]
    ours = MultiBacktest(frames, Trend, finalize_trades=True, ledger="p")
    theirs = backtesting.lib.MultiBacktest(frames, Trend, finalize_trades=True)
    pd.testing.assert_frame_equal(ours.run(window=7), theirs.run(window=7))
    pd.testing.assert_frame_equal(ours.optimize(window=[5, 7]), theirs.optimize(window=[5, 7]))
    assert sorted((trial.universe, trial.params["window"]) for trial in counted(ours)) == [
        (f"instrument {place}", window) for place in (0, 1) for window in (5, 7)
    ]


@pytest.mark.parametrize(("universe", "labels"), [(None, ["A", "B"]), ("tech", ["tech A", "tech B"])])
def test_instruments_that_never_trade_or_fail_each_count(universe, labels):
    several = MultiBacktest({"A": PRICES, "B": PRICES * 2}, Trend, ledger="p", universe=universe)
    assert list(several.run(size=0).columns) == ["A", "B"]
    with pytest.raises(RuntimeError):
        several.run(window=-1)
    assert sorted((trial.status, trial.universe) for trial in counted(several)) == [
        (status, label) for status in ("failed", "flat") for label in labels
    ]


def test_parameters_set_on_the_class_tell_idle_runs_apart(monkeypatch):
    backtest = Backtest(PRICES, Trend, ledger="p")
    monkeypatch.setattr(Trend, "size", 0)
    for window in (5, 20, 40):
        monkeypatch.setattr(Trend, "window", window)
        backtest.run()
    assert [trial.params["window"] for trial in counted(backtest)] == [5, 20, 40]
