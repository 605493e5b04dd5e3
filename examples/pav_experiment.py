"""Steven Pav's experiment: is the best of a moving-average grid like an optimum over k = 2 return streams?

It searches driftless noise by brute force, many times over, and sets the best Sharpe ratios against the
optimal-Sharpe distribution for k = 2, one for each window, and for the k that the ledger estimates.

    python examples/pav_experiment.py --out pav.png
"""

import argparse
from itertools import permutations

import numpy as np
from matplotlib.figure import Figure
from scipy import stats

from trial_ledger import analyze

DAYS, YEAR = 1260, 252
GRIDS = {
    "8 windows": [2, 4, 8, 16, 32, 64, 128, 256],
    "24 windows": [
        2,
        3,
        4,
        5,
        6,
        8,
        10,
        12,
        15,
        18,
        22,
        27,
        33,
        40,
        50,
        60,
        75,
        90,
        110,
        130,
        155,
        185,
        220,
        256,
    ],
}


def backtests(rng, windows):
    """Returns of every ordered pair of windows, one column each, on one random walk."""
    warm_up = max(windows)
    market = rng.normal(0, 0.01, warm_up + DAYS)
    totals = np.concatenate([[0], np.log1p(market).cumsum().cumsum()])
    today = np.arange(warm_up, warm_up + DAYS)
    averages = np.array([(totals[today] - totals[today - window]) / window for window in windows])
    first, second = np.transpose(list(permutations(range(len(windows)), 2)))
    return (np.sign(averages[first] - averages[second]) * market[today]).T


def best_sharpe(returns):
    return (returns.mean(axis=0) / returns.std(axis=0, ddof=1)).max() * np.sqrt(YEAR)


def optimum_quantiles(levels, k):
    """Annualised in-sample optimal Sharpe of k worthless streams."""
    return np.sqrt(stats.f.ppf(levels, k, DAYS - k) * k * (DAYS - 1) / (DAYS - k) * YEAR / DAYS)


def run(name, searches, axes):
    rng = np.random.default_rng(2012)
    # The ledger sees one history at a time. The median of many shows what it typically says.
    estimates = [
        analyze(backtests(rng, GRIDS[name]), periods_per_year=YEAR, search="fixed").optimal_sharpe.k
        for _ in range(25)
    ]
    optima = np.sort([best_sharpe(backtests(rng, GRIDS[name])) for _ in range(searches)])
    levels = (np.arange(searches) + 0.5) / searches
    for label, k, colour in (("Pav's", 2, "#d55e00"), ("the ledger's", np.median(estimates), "#0072b2")):
        alarms = np.mean(optima > optimum_quantiles(0.95, k))
        result = f"{label} k = {k:.1f}: {alarms:.1%} false alarms"
        print(f"{name}, {result}")
        axes.plot(optimum_quantiles(levels, k), optima, ".", markersize=3, color=colour, label=result)
    axes.axline((0, 0), slope=1, color="grey", linewidth=1)
    axes.set(title=f"{searches:,} searches over {name}", xlabel="Optimal Sharpe of k worthless streams")
    axes.legend(title="At the 5% level", loc="lower right", markerscale=3)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--searches", type=int, default=2048, help="random walks to search for each grid")
    parser.add_argument("--out", default="pav.png", help="where to save the Q-Q plot")
    arguments = parser.parse_args()
    figure = Figure(figsize=(11, 5.2), layout="constrained")
    panels = figure.subplots(1, len(GRIDS), sharex=True, sharey=True)
    for name, axes in zip(GRIDS, panels, strict=True):
        run(name, arguments.searches, axes)
    panels[0].set_ylabel("Best Sharpe that the search found, annualised")
    figure.savefig(arguments.out, dpi=110)
    print(f"Saved {arguments.out}")


if __name__ == "__main__":
    main()
