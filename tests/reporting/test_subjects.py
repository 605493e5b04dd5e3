"""Each figure is about the trial that it names, whichever is judged."""

import numpy as np
import pytest

from tests.reporting.ledgers import Chain, noise, weekdays
from tests.rules.research import dated
from trial_ledger.render.summary import summarise


@pytest.fixture
def chain():
    """t1 has a real edge, and t2 a small one on half of the history."""
    matrix, chain = noise(1260, 20), Chain()
    matrix[:, 0] += 0.002
    chain.trial(matrix[:, 0])
    chain.trial(matrix[:630, 1] - matrix[:630, 1].mean() + 0.0002)
    chain.trials(matrix[:, 2:])
    return chain


@pytest.mark.parametrize("k", [None, 3])
@pytest.mark.parametrize("candidate", ["t1", "t2", "t21", "t22"])
def test_the_optimum_is_that_of_the_search_for_any_candidate(chain, candidate, k):
    chain.summary(-1.0)
    chain.add("trial", family="f", status="failed")
    plain, chosen = chain.family(k=k), chain.family(k=k, candidate=candidate)
    assert plain.optimal_sharpe.sharpe == plain.best.sharpe
    assert (chosen.optimal_sharpe, chosen.confidence_set) == (plain.optimal_sharpe, plain.confidence_set)


def test_a_candidate_does_not_meet_rule_2_on_the_strength_of_the_winners(chain):
    assert chain.family(candidate="t1").rules[1] == chain.family().rules[1]
    assert chain.family().rules[1].status == "met"
    family = chain.family(candidate="t2")
    assert (family.rules[1].status, family.rules[1].details.bagged) == ("unknown", None)
    assert "not the best" in family.unavailable["rules[1].details.bagged"]


def test_no_trial_is_as_good_as_a_best_that_it_was_not_compared_with(chain):
    chain.summary(0.5)
    assert chain.family().confidence_set.members[0].id == "t1"
    chain.summary(9.0)
    family = chain.family()
    assert family.confidence_set is None
    assert "The best trial has no returns" in family.unavailable["confidence_set"]


def test_the_table_of_families_puts_a_candidates_sharpe_beside_its_verdict(chain):
    chain.summary(0.5, family="g")
    report = chain.report(candidate="t2")
    assert f"candidate {report.overall.candidate.sharpe:.2f}" in str(report).split("each judged alone")[1]


def test_a_loss_in_the_holdout_is_put_down_to_the_trial_that_made_it():
    chain, days = Chain(), weekdays(600)
    chain.add("plan", hypothesis="h", holdout_start=np.datetime_as_string(days[400], "s"))
    chain.trial(noise(400, 1)[:, 0] + 0.002, **dated(400))
    chain.trial(noise(600, 1, 1)[:, 0] - 0.003, **dated(600))
    assert any("the Sharpe of trial t3 was" in each for each in summarise(chain.report()).cautions)
