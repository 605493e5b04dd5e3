"""Summaries whose parameters do, or don't, say what each trial was."""

import numpy as np
import pytest

from benchmarks.verdict import fixed, habits, optimisers
from benchmarks.verdict.markets import rules, sharpe
from trial_ledger.analysis.skill.hidden_choices import hides_choices

GREEDY = sharpe(habits.greedy_signals(np.random.default_rng(0), 0))


@pytest.mark.parametrize(
    "params",
    [
        lambda trial: {"step": trial},
        lambda trial: {"signal": (trial + 1) // 2, "side": "long" if trial % 2 else "short", "cost": 5},
        lambda trial: {"filter": trial * 7 % 41, "note": None},
    ],
)
def test_a_greedy_search_that_numbers_its_steps(params):
    assert hides_choices([params(trial) for trial in range(len(GREEDY))], GREEDY)


def test_grids_sweeps_and_optimisers_with_an_edge_keep_their_k():
    rng, hidden = np.random.default_rng(0), []
    grid = [{"fast": fast, "slow": slow} for fast in range(5, 51, 5) for slow in range(60, 251, 20)]
    for _ in range(15):
        run = optimisers.optimise(rng, optimisers.evolve, rules(0)(rng, 2), 100)
        hidden += [
            hides_choices(grid, sharpe(fixed.crossover_grid(rng, 2))),
            hides_choices([{"slow": slow} for slow in range(40, 140)], sharpe(fixed.fine_sweep(rng, 2))),
            hides_choices([dict(zip("ab", each, strict=True)) for each in run.points], np.array(run.scores)),
        ]
    assert not any(hidden)


def test_a_list_that_was_sorted_by_its_sharpe_hides_nothing():
    assert not hides_choices([{"rule": trial} for trial in np.argsort(GREEDY).tolist()], np.sort(GREEDY))


@pytest.mark.parametrize("sharpes", [np.linspace(0, 3, 30), np.ones(30), np.full(30, np.nan)])
def test_a_steady_rise_or_none_hides_nothing(sharpes):
    assert not hides_choices([{"i": trial} for trial in range(30)], sharpes)
