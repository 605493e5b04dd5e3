"""A strategy that spawned workers can import. Each run leaves a line in a file, to count them by."""

import os
from pathlib import Path

import pandas as pd
from backtesting import Strategy


class Trend(Strategy):
    window, size, unused = 10, 0.5, 0

    def init(self):
        with Path(os.environ["RUNS_FILE"]).open("a") as runs:
            runs.write(f"{self.window} {float(self.size)}\n")
        self.mean = self.I(lambda close: pd.Series(close).rolling(self.window).mean(), self.data.Close)

    def next(self):
        if self.data.Close[-1] < self.mean[-1]:
            self.position.close()
        elif not self.position and self.size:
            self.buy(size=self.size)
