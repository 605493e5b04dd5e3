"""Each fast part of the skill test beside a slow one that can be checked by eye."""

import itertools

import numpy as np
import pytest
from scipy import stats

from benchmarks.verdict.ledgers import History
from trial_ledger.analysis import skill_test
from trial_ledger.analysis.skill.columns import Columns
from trial_ledger.analysis.skill.draws import noise
from trial_ledger.analysis.skill.folding import fold, fold_long
from trial_ledger.analysis.skill.freedom import freedom
from trial_ledger.reporting.verdict import judge


def with_t(rng, periods, trials, t):
    """Normal returns whose first column has exactly this t statistic, and the others none."""
    returns = stats.zscore(rng.standard_normal((periods, trials)), ddof=1)
    returns[:, 0] += t / np.sqrt(periods)
    return returns / 100


@pytest.mark.parametrize(("trials", "t"), [(1, 1.2), (1, 2.0), (40, 2.5), (40, 3.2)])
def test_independent_trials_get_sidaks_p_value(trials, t):
    found = skill_test(with_t(np.random.default_rng(1), 1000, trials, t))
    assert found.t == pytest.approx(t)
    assert found.p_value == pytest.approx(1 - stats.t.cdf(t, 999) ** trials, rel=0.3)


def test_copies_of_a_trial_cost_nothing():
    one = with_t(np.random.default_rng(2), 500, 1, 2.0)
    assert skill_test(np.tile(one, 50)).p_value == pytest.approx(skill_test(one).p_value, abs=0.003)


def test_the_draws_match_every_possible_flip_of_signs():
    returns = np.random.default_rng(3).standard_t(3, (12, 2)) + 0.5
    flipped = [np.array(signs)[:, None] * returns for signs in itertools.product([-1, 1], repeat=12)]
    exact = [max(each.sum(0) / np.sqrt((each**2).sum(0))) for each in flipped]
    assert stats.ks_2samp(skill_test(returns).odds.draws, exact).statistic < 0.04


def test_the_replay_reflects_each_history_wherever_it_disagrees_with_the_search():
    rng = np.random.default_rng(4)
    columns = Columns(rng.standard_normal((60, 200)) + 2 * rng.standard_normal((60, 1)))
    trials, histories = np.arange(200), noise(columns, 8, seed=0)
    unit, scores = columns.unit(trials), columns.score

    expected = []
    for history in histories.T.astype(float):
        leader = 0
        for trial in trials[1:]:
            leader, loser = (trial, leader) if scores[trial] > scores[leader] else (leader, trial)
            mirror = unit[leader] - unit[loser]
            if mirror @ history < 0:
                history -= 2 * mirror * (mirror @ history) / (mirror @ mirror)
        expected.append(unit[leader] @ history)
    np.testing.assert_allclose(fold(scores, unit @ unit.T, unit @ histories).best, expected, atol=1e-3)
    np.testing.assert_allclose(fold_long(columns, trials, histories)[1], expected, atol=1e-3)


@pytest.mark.parametrize(
    ("search", "params", "k", "outcome"),
    [("fixed", False, None, "beats_luck"), (None, True, 3, "beats_luck"), (None, False, 30, "cannot_tell")],
)
def test_summaries_pass_sidak_and_unless_fixed_the_optimal_sharpe_test(search, params, k, outcome):
    history = History(
        with_t(np.random.default_rng(5), 1000, 30, 3.3) + 0j,
        has_returns=np.zeros(30, bool),
        params=[{"fast": trial % 5, "slow": trial // 5} for trial in range(30)] if params else [],
        search=search,
    )
    contest = history.contest()
    contest.skew[:] = 0
    expected = 1 - stats.t.cdf(3.3, 999) ** 30
    if k:
        expected = max(expected, stats.f.sf(3.3**2 * (1000 - k) / (k * 999), k, 1000 - k))
    verdict = judge(contest).verdict
    assert (verdict.p_value, verdict.outcome) == (pytest.approx(expected), outcome)


@pytest.mark.parametrize(
    ("params", "k"),
    [
        (lambda trial: {}, 40),
        (lambda trial: {"window": trial, "cost": 5}, 2),
        (lambda trial: {"exit": {"stop": trial % 4, "target": trial // 4}}, 3),
        (lambda trial: {"signals": ["base", f"s{trial % 6}"]}, 8),
        (lambda trial: {"average": ["simple", "weighted"][trial % 2], "window": trial}, 3),
        (lambda trial: {"rule": f"close > {trial}"}, 40),
    ],
)
def test_k_counts_the_choices_that_the_parameters_hold(params, k):
    assert freedom([params(trial) for trial in range(40)]) == k
