"""The ledgers that are measured, from tiny to huge."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.workloads import DATES, DAYS, noise, params
from trial_ledger import limits

CHUNK = 1000
KNOBS = 30


@dataclass(frozen=True)
class Shape:
    trials: int
    periods: int = DAYS
    """0 for summaries."""
    adaptive: bool = False

    @property
    def dates(self):
        if self.periods == DAYS:
            return DATES
        return (np.datetime64("2020-01-01", "m") + np.arange(self.periods).astype("m8[m]")).astype("M8[us]")

    def save(self, folder: Path):
        """Simulate the search once, so that no measurement includes it."""
        with (folder / "values").open("wb") as file:
            for chunk in self._simulate():
                chunk.tofile(file)

    def _simulate(self):
        sizes = [min(CHUNK, self.trials - first) for first in range(0, self.trials, CHUNK)]
        if not self.periods:
            return (noise(1, size)[0] * 45 for size in sizes)
        return _climb(sizes) if self.adaptive else (noise(size, self.periods) for size in sizes)

    def batches(self, folder: Path):
        """The trials as they are sent, a thousand at a time."""
        dates = self.dates
        with (folder / "values").open("rb") as file:
            for first in range(0, self.trials, CHUNK):
                values = np.fromfile(file, count=CHUNK * (self.periods or 1))
                if self.periods:
                    results = [
                        {"returns": row, "timestamps": dates} for row in values.reshape(-1, self.periods)
                    ]
                else:
                    summary = {"observations": DAYS, "periods_per_year": 252}
                    results = [{"sharpe": value, **summary} for value in values.tolist()]
                yield [
                    {"family": "f", "params": params(n), **result} for n, result in enumerate(results, first)
                ]

    def write_csv(self, folder: Path):
        """The file and the options that `check` needs for it, or None past the limits of one file."""
        if self.trials > limits.FILE_TRIALS or self.trials * self.periods > limits.FILE_CELLS:
            return None
        values, path = np.fromfile(folder / "values"), folder / "trials.csv"
        if not self.periods:
            pd.DataFrame({"name": range(self.trials), "sharpe": values}).to_csv(path, index=False)
            return path, {"observations": DAYS, "periods_per_year": 252}
        frame = pd.DataFrame(
            values.reshape(-1, self.periods).T, index=pd.DatetimeIndex(self.dates, name="date")
        )
        frame.add_prefix("trial_").to_csv(path, float_format="%.6f")
        return path, {}


def _climb(sizes):
    """A hill climber that nudges the weights of worthless signals, and keeps what helps."""
    rng = np.random.default_rng(11)
    signals, market = rng.standard_normal((KNOBS, DAYS)), noise(1)[0]
    weights, record = rng.standard_normal(KNOBS), -np.inf
    for size in sizes:
        chunk = np.empty((size, DAYS))
        for row in chunk:
            nudged = weights / np.linalg.norm(weights) + 0.1 * rng.standard_normal(KNOBS)
            row[:] = np.sign(nudged @ signals) * market
            if row.mean() > record:
                weights, record = nudged, row.mean()
        yield chunk


SHAPES = {
    "10": Shape(10),
    "1,000": Shape(1000),
    "1,000 adaptive": Shape(1000, adaptive=True),
    "100,000": Shape(100_000),
    "100,000 adaptive": Shape(100_000, adaptive=True),
    "A million summaries": Shape(1_000_000, periods=0),
    "A million bars": Shape(1, periods=1_000_000),
}
