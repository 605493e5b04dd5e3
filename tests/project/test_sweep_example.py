"""The main job on real input, checked against a computation that shares no code with the ledger."""

import math
import subprocess
import sys

import pandas as pd
import pytest
from scipy import stats

from tests.support import ROOT


@pytest.fixture(scope="module")
def expected():
    from examples import moving_average_sweep as sweep

    returns = pd.DataFrame(
        {"{fast}/{slow}".format(**params): equity.pct_change() for params, equity in sweep.equity_curves()}
    )
    excess = returns.sub(sweep.GOOG["Close"].pct_change(), axis=0).dropna()
    daily, (days, trials) = excess.mean() / excess.std(), excess.shape
    best, winner = daily.max(), excess[daily.idxmax()]
    gamma = 0.5772156649
    maximum = (1 - gamma) * stats.norm.ppf(1 - 1 / trials) + gamma * stats.norm.ppf(1 - 1 / (trials * math.e))
    variance = 1 - stats.skew(winner) * best + (stats.kurtosis(winner, fisher=False) - 1) / 4 * best**2
    return daily.idxmax(), {
        "sharpe": best * math.sqrt(252),
        "trials": trials,
        "expected_max_sharpe": maximum / math.sqrt(days / 252),
        "deflated_sharpe": stats.norm.cdf((best - daily.std() * maximum) * math.sqrt((days - 1) / variance)),
        "min_backtest_years": maximum**2,
    }


def test_the_sweep_is_reported_as_computed_separately(server, http, expected):
    script = ROOT / "examples/moving_average_sweep.py"
    printed = subprocess.run([sys.executable, script, server.url], capture_output=True, text=True, check=True)
    (family,) = http.get("/v1/projects/google/report").json()["families"]
    found, (best, figures) = {**family, **family["best"]}, expected
    assert {key: found[key] for key in figures} == pytest.approx(figures, rel=1e-8)
    assert (family["trials"], family["best"]["name"]) == (36, best)
    assert best in printed.stdout
