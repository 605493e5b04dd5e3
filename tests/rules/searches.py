"""Markets and searches that worker processes can import."""

import numpy as np

LAGS = 8


def market(generator, memory=0.0, clustering=0.0, days=300):
    """Rising prices with fat tails. `memory` is a pattern to find; `clustering` is of volatility."""
    shocks = generator.standard_t(4, days) * 0.007
    if clustering:
        shocks *= np.exp(np.convolve(generator.normal(0, 0.15, days), clustering ** np.arange(60))[:days])
    shocks[1:] += memory * shocks[:-1]
    return 100 * np.exp((shocks + 0.0005).cumsum())


def momentum(prices, lag=1):
    returns = np.diff(prices) / prices[:-1]
    return np.sign(returns[:-lag]) * returns[lag:]


def logged(ledger, prices, lag):
    returns = momentum(prices, lag)
    ledger.log(params={"lag": lag}, returns=returns)
    return returns.mean() / returns.std() * np.sqrt(252)


def sweep(ledger, prices):
    return max(logged(ledger, prices, lag) for lag in (1, 2, 3))


def climb(prices):
    """Adds each lagged signal to its leader, long or short, and keeps what helps. Gives the best Sharpe."""
    returns = np.diff(prices) / prices[:-1]
    signals = np.sign(np.lib.stride_tricks.sliding_window_view(returns[:-1], LAGS).T) * returns[LAGS:]
    leader, best = 0.0, -np.inf
    for signal in signals[::-1]:
        for trial in (leader + signal, leader - signal):
            if (score := trial.sum() / np.sqrt(trial @ trial)) > best:
                leader, best = trial, score
    return best * np.sqrt(252 / len(returns))
