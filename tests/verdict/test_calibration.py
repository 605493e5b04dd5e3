"""The simulated searches that the gauge is fitted to, and the fitting."""

import numpy as np
import pytest

from benchmarks.verdict.calibration.fitting import fit
from benchmarks.verdict.calibration.recipes import recipe
from benchmarks.verdict.calibration.samples import Search, searches, simulate
from benchmarks.verdict.scenarios import HELD_OUT
from trial_ledger.analysis.skill.gauge import FILE


@pytest.mark.parametrize("numbers", [range(start, start + 60) for start in (0, 60)], ids=str)
def test_without_skill_no_trial_of_a_recipe_has_a_true_edge(numbers):
    for number in numbers:
        if (drawn := recipe(number)).trials < 300:
            returns = drawn(np.random.default_rng(number), 0)
            assert np.isfinite(returns).all()
            assert returns.imag.mean(0).max() <= 1e-12


def test_the_held_out_searches_are_not_fitted():
    assert not {search.name for search in searches()} & set(HELD_OUT)


def test_the_shipped_gauge_was_fitted_to_the_clues_that_the_code_gives():
    with FILE.open("rb") as file:
        assert np.load(file)["names"].tolist() == simulate(Search("few_trials", 2, False, 1)).names


def test_fitting_raises_the_bar_for_a_climb_and_leaves_a_list_alone():
    plan = [Search("drop_months", 400, True, 1), Search("few_trials", 400, False, 1)]
    networks, histories, _ = fit([simulate(search) for search in plan])
    declared = np.zeros(len(histories.clues), bool)
    gains = networks.gains(histories.clues, declared, with_signs=~declared)
    plain, fitted = (histories.rates(histories.passes_under > each, histories.luck) for each in (0, gains))
    assert plain[0] > 0.15
    assert fitted[0] < 0.07
    assert np.median(gains[histories.search == 1]) < 0.05
