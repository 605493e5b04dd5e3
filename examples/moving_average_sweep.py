"""Runs a moving-average grid on Google's prices, POSTs each backtest, and prints the report.

Start the service with `make run`, then:

    pip install backtesting
    python examples/moving_average_sweep.py [URL]
"""

import itertools
import sys

import httpx
from backtesting import Backtest, Strategy
from backtesting.lib import crossover
from backtesting.test import GOOG, SMA

from trial_ledger.render.text import report_text
from trial_ledger.schemas.report import Report

PROJECT = "google"
GRID = list(itertools.product(range(5, 31, 5), range(40, 141, 20)))


class SmaCross(Strategy):
    fast = 10
    slow = 50

    def init(self):
        self.fast_line = self.I(SMA, self.data.Close, self.fast)
        self.slow_line = self.I(SMA, self.data.Close, self.slow)

    def next(self):
        if crossover(self.fast_line, self.slow_line):
            self.buy()
        elif crossover(self.slow_line, self.fast_line):
            self.position.close()


def equity_curves():
    backtest = Backtest(GOOG, SmaCross, commission=0.001, finalize_trades=True)
    for fast, slow in GRID:
        yield {"fast": fast, "slow": slow}, backtest.run(fast=fast, slow=slow)["_equity_curve"]["Equity"]


def main(url="http://127.0.0.1:8000"):
    # A long-only rule on a rising share makes money without skill. It has to beat holding the share.
    holding = GOOG["Close"].pct_change().dropna()
    with httpx.Client(base_url=f"{url}/v1/projects/{PROJECT}", timeout=60) as ledger:
        for params, equity in equity_curves():
            trial = {
                "family": "sma-cross",
                "name": "{fast}/{slow}".format(**params),
                "params": params,
                "equity": equity.tolist(),
                "timestamps": equity.index.strftime("%Y-%m-%d").tolist(),
                "benchmark": holding.tolist(),
                "search": "fixed",
            }
            ledger.post("/trials", json=trial).raise_for_status()
        report = ledger.get("/report").raise_for_status().json()
    print(report_text(Report.model_validate(report)))


if __name__ == "__main__":
    main(*sys.argv[1:])
