"""Clues whose right values are known."""

import numpy as np
import pytest

from benchmarks.verdict import desks, habits, heuristics, studies
from benchmarks.verdict.markets import blend
from benchmarks.verdict.optimisers import search, surrogate
from trial_ledger.analysis.skill.columns import Columns
from trial_ledger.analysis.skill.course import bar
from trial_ledger.analysis.skill.foresight import leaps
from trial_ledger.analysis.skill.prospects import prospects
from trial_ledger.analysis.skill.rhythm import rhythm
from trial_ledger.analysis.skill.survey import Survey


def course_of(returns):
    return Survey(Columns(returns.real), np.arange(returns.shape[1]), 1).course


@pytest.mark.parametrize("variants", [3, 5, 8])
def test_the_beat_of_nested_loops_is_the_length_of_the_inner_one(variants):
    rng = np.random.default_rng(variants)
    ideas, changes = rng.standard_normal((1000, 12, 1)), rng.standard_normal((1000, 12, variants))
    course = course_of((ideas + 0.4 * changes.cumsum(2)).reshape(1000, -1))
    clues = rhythm(course.gram, course.best)
    assert round(np.exp(clues["beat_length"])) % variants == 0
    assert clues["beat"] < -2


def test_a_climb_has_no_beat():
    courses = [course_of(habits.hill_climb(np.random.default_rng(seed), 0)) for seed in range(10)]
    assert min(rhythm(each.gram, each.best)["beat"] for each in courses) > -1


@pytest.mark.parametrize(
    "scenario", [habits.average_top, search(surrogate, blend(10), 30), desks.rebalance_days]
)
def test_on_average_the_prospects_add_up_to_what_a_search_gains_over_a_list(scenario):
    rng, gaps = np.random.default_rng(0), []
    for _ in range(150):
        course = course_of(scenario(rng, 0))
        clues = prospects(course)
        expected = (
            clues["small_prospects"] + np.sinh([clues["middling_prospects"], clues["large_prospects"]]).sum()
        )
        gaps.append(course.scores.max() - course.plain.mean() - expected)
    assert abs(np.mean(gaps)) < 0.4


@pytest.mark.parametrize(
    "scenario", [studies.cluster_champions, habits.average_top, heuristics.boosting, desks.rebalance_days]
)
def test_the_chained_replay_gives_what_rerunning_the_search_on_noise_gains(scenario):
    rng = np.random.default_rng(0)
    courses = [course_of(scenario(rng, 0)) for _ in range(100)]
    truth = bar(np.array([each.scores.max() - bar(each.plain) for each in courses]))
    assert np.mean([leaps(each)["chain_gain"] for each in courses]) == pytest.approx(truth, abs=0.45)
