"""What other processes run. A module of its own, so that a spawned one can import it."""

import numpy as np


def backtest(ledger, number):
    returns = np.random.default_rng(abs(number)).normal(0, 0.01, 50)
    return ledger.log(params={"n": number}, returns=returns, periods_per_year=252)


def numbers_in(ledger):
    """The `n` of every entry, re-runs included, so that a loss and a double both show."""
    return sorted(trial.params["n"] for trial in ledger.trials())
