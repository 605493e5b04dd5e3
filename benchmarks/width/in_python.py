"""One feature through the Python interface, in a process of its own. Prints the seconds that it took."""

import sys
import time
from pathlib import Path

import numpy as np

from benchmarks.width.shapes import SHAPES
from trial_ledger import Ledger


def log(ledger, shape, folder):
    for batch in shape.batches(folder):
        for trial in batch:
            ledger.log(**trial)
    ledger.flush()


def scenarios(ledger, shape, _folder):
    def momentum(prices):
        returns = np.diff(prices) / prices[:-1]
        return np.sign(returns[:-1]) * returns[1:]

    prices = 100 * np.exp(np.cumsum(np.random.default_rng(0).normal(0, 0.001, shape.periods or 1260)))
    ledger.simulate(momentum, prices, "f", count=100, periods_per_year=252, progress=False)


FEATURES = {
    "log": log,
    "list": lambda ledger, *_: ledger.trials(sort="-sharpe", limit=100),
    "report": lambda ledger, *_: ledger.report(),
    "page": lambda ledger, *_: ledger.report_html(),
    "export": lambda ledger, _, folder: ledger.export(folder / "export.jsonl"),
    "verify": lambda ledger, *_: ledger.verify(),
    "scenarios": scenarios,
}

if __name__ == "__main__":
    feature, name, folder, url = sys.argv[1:]
    start = time.perf_counter()
    with Ledger("p", url=url, timeout=3600) as ledger:
        FEATURES[feature](ledger, SHAPES[name], Path(folder))
    print(time.perf_counter() - start)
