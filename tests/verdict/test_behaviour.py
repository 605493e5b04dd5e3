"""What a user can rely on: the same answer, a reason where there is none, and no way to lower the bar."""

import json
import tracemalloc

import numpy as np
import pytest
from scipy import stats

from benchmarks.verdict import fixed, habits, optimisers
from benchmarks.verdict.ledgers import History
from benchmarks.verdict.markets import blend
from trial_ledger import analyze
from trial_ledger.analysis import skill_test
from trial_ledger.analysis.skill.columns import Columns
from trial_ledger.analysis.skill.field import Field
from trial_ledger.analysis.skill.probes import probed_knobs
from trial_ledger.analysis.skill.views import Record, family_by_family
from trial_ledger.errors import InvalidInput
from trial_ledger.reporting.verdict import judge


def noise(periods, trials, seed=0):
    return np.random.default_rng(seed).standard_normal((periods, trials)) / 100


def edge(t, trials=20):
    returns = noise(1000, trials)
    returns[:, 0] += t * returns[:, 0].std(ddof=1) / np.sqrt(1000) - returns[:, 0].mean()
    return returns


def test_the_same_returns_give_the_same_p_value_in_any_units_layout_or_company():
    returns = habits.hill_climb(np.random.default_rng(1), 1.25).real
    first = skill_test(returns).p_value
    skill_test(noise(300, 9))
    assert skill_test(returns).p_value == first
    assert analyze(returns, periods_per_year=252).verdict.p_value == pytest.approx(first, abs=0.002)
    assert skill_test(np.asfortranarray(returns * 4, np.float32)).p_value == pytest.approx(first, abs=0.002)


def test_a_close_call_gets_more_draws():
    close, clear = skill_test(edge(2.8)), skill_test(edge(5))
    assert close.p_value == pytest.approx(0.05, abs=0.015)
    assert close.draws >= 4 * clear.draws >= 4000


def test_trials_without_returns_and_a_budget_raise_the_bar():
    returns = edge(3.4)
    assert skill_test(returns).p_value < 0.05 < skill_test(returns, unseen=500).p_value
    assert skill_test(np.hstack([returns, np.zeros((1000, 500))])).p_value > 0.05
    for contest in (History(returns, declared=500).contest(), History(returns).contest(budget=520)):
        verdict = judge(contest).verdict
        assert (verdict.outcome, verdict.trials_judged) == ("within_luck", 520)


def test_an_adaptive_search_is_found_even_if_it_is_said_to_be_fixed():
    returns = habits.stacked_filters(np.random.default_rng(2), 0).real
    found = skill_test(returns, search="fixed")
    assert (found.search, found.p_value) == ("adaptive", skill_test(returns).p_value)
    assert found.odds.gain > 1


@pytest.mark.parametrize("search", [habits.hill_climb, habits.brief_filters, fixed.crossover_grid])
def test_to_declare_a_search_adaptive_never_lowers_the_bar(search):
    for seed in range(5):
        returns = search(np.random.default_rng(seed), 1.25).real
        assert skill_test(returns, search="adaptive").odds.gain >= skill_test(returns).odds.gain


@pytest.mark.parametrize(("periods", "trials"), [(1260, 3), (400, 30), (9000, 20), (500, 2000)])
def test_unrelated_trials_get_the_p_value_of_sidaks_formula(periods, trials):
    tests = [skill_test(noise(periods, trials, seed)) for seed in range(20)]
    gaps = [each.p_value - (1 - stats.t.cdf(each.t, periods - 1) ** trials) for each in tests]
    assert np.median(np.abs(gaps)) < 0.05


@pytest.mark.parametrize("market", [0.4, 0.75])
def test_many_trials_on_one_market_get_the_plain_test_and_a_blend_of_their_best_does_not(market):
    for seed in range(3):
        returns = noise(1000, 600, seed + 1) + market * edge(1, trials=1)
        assert skill_test(returns).odds.gain == 0
        blend = returns[:, np.argsort(returns.sum(0))[-30:]].mean(1)
        assert skill_test(np.c_[returns, blend]).odds.gain > 0.3


def test_a_climbs_gain_is_added_to_its_own_family_and_not_to_a_long_list_beside_it():
    climb = habits.stacked_filters(np.random.default_rng(2), 1.25).real
    columns, family = Columns(np.c_[noise(1260, 200), climb]), np.repeat([0, 1], [200, 61])
    field = Field(columns, int(columns.sharpe.argmax()), np.arange(261))
    alone, plain = skill_test(climb).odds, np.quantile(skill_test(columns.matrix).odds.draws, 0.95)
    bar = plain + family_by_family(field, Record(), family).net_gain
    assert bar == pytest.approx(np.quantile(alone.draws, 0.95) + alone.gain, abs=0.15)


def test_a_gradient_optimiser_is_held_to_the_best_mix_of_the_knobs_that_it_probed():
    search = optimisers.search(optimisers.quasi_newton("SLSQP", 1e-8), blend(40), 500)
    odds = skill_test(search(np.random.default_rng(0), 0).real).odds
    assert odds.quantile(0.95) >= stats.chi.isf(0.05, 40) - 0.3


@pytest.mark.parametrize("decimals", [5, 15])
def test_copies_at_other_leverage_are_no_probes(decimals):
    returns = np.round(np.kron(noise(1000, 6), np.arange(1, 31)), decimals)
    assert probed_knobs(Columns(returns), np.arange(180)) == 0


def apart():
    returns = np.full((300, 3), np.nan)
    for trial in range(3):
        returns[100 * trial : 100 * trial + 100, trial] = noise(100, 1, trial)[:, 0]
    return returns


DEGENERATE = {
    "one trial": (noise(300, 1), True),
    "all identical": (np.tile(noise(300, 1), 5), True),
    "mirror images": (np.tile(noise(300, 1), 6) * [1, -1, 1, -1, 1, -1], True),
    "no common dates": (apart(), True),
    "more trials than periods": (noise(40, 400), True),
    "one too small for its type": ((noise(300, 5) * [1, 1, 1e-38, 1, 1]).astype(np.float32), True),
    "all losing": (noise(300, 5) - 0.01, True),
    "all flat": (np.zeros((300, 4)), False),
    "all constant": (np.full((300, 4), 0.001), False),
    "three periods": (noise(3, 50), False),
    "one trade": (np.eye(300, 4) / 100, False),
    "nearly constant": (0.001 + noise(300, 4) / 1e4, False),
    "running totals": (noise(300, 4).cumsum(0) / 10, False),
}


@pytest.mark.parametrize(("returns", "testable"), DEGENERATE.values(), ids=DEGENERATE)
def test_degenerate_families_get_a_number_or_a_reason(returns, testable):
    family, p_value = analyze(returns, periods_per_year=252), skill_test(returns).p_value
    json.dumps(family.model_dump(), allow_nan=False, default=str)
    if testable:
        assert family.verdict.outcome == "within_luck"
        assert family.verdict.p_value == pytest.approx(p_value, abs=0.02)
        assert family.winner.low < family.winner.estimate < family.winner.high
    else:
        assert (family.verdict.outcome, family.verdict.p_value, p_value) == ("cannot_tell", None, 1)
        assert family.winner is None
        assert family.unavailable["winner"]


@pytest.mark.parametrize(
    ("returns", "options", "cause"),
    [
        ([[0.1, 0.2]], {}, "at least 2 periods"),
        ([["a"], ["b"]], {}, "matrix of numbers"),
        ([0.1, np.inf], {}, "infinity"),
        (noise(30, 2), {"search": "grid"}, "fixed, adaptive or None"),
        (noise(30, 2), {"unseen": -1}, "zero or more"),
    ],
)
def test_bad_input_names_its_cause(returns, options, cause):
    with pytest.raises(InvalidInput, match=cause):
        skill_test(returns, **options)


def test_memory_grows_with_the_trials_and_not_their_square():
    returns = noise(60, 20_000) + noise(60, 1, seed=1)
    tracemalloc.start()
    skill_test(returns, search="adaptive")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20_000**2 / 4


def test_the_sentences_give_the_sharpe_the_odds_and_what_it_was_compared_with():
    lucky, skilled = (analyze(edge(t), periods_per_year=252) for t in (2.4, 7))
    assert "(Sharpe 1.20 against zero, with no benchmark) is within luck" in lucky.verdict.summary
    assert f"20 trials would do as well {lucky.verdict.p_value:.0%} of the time" in lucky.verdict.summary
    assert f"{lucky.verdict.more_years:.1f} more years" in lucky.verdict.next_step
    assert f"expect a Sharpe of about {skilled.winner.estimate:.2f}" in skilled.verdict.summary
    assert "rule out look-ahead" in skilled.verdict.next_step
    assert "Add a benchmark" in skilled.verdict.next_step


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(6))
def test_odd_mixtures_of_trials_get_a_finite_gain(seed):
    rng = np.random.default_rng(seed)
    for _ in range(12):
        periods, trials = rng.choice([20, 60, 400]), rng.choice([3, 4, 9, 43, 330])
        sources = rng.standard_t(2, (periods, rng.choice([1, 2, 30]))) * (rng.random((periods, 1)) < 0.6)
        returns = sources[:, rng.integers(sources.shape[1], size=trials)] * rng.choice([-1, 1, 3], trials)
        returns += rng.choice([0, 1e-9, 1e-3, 1]) * rng.standard_normal(returns.shape) + rng.choice(
            [-5, 0, 5]
        )
        returns[np.arange(periods)[:, None] < rng.integers(rng.choice([1, periods]), size=trials)] = np.nan
        found = skill_test(returns / 1e4, search=rng.choice([None, "adaptive"]))
        assert 0 <= found.odds.gain < 50
        assert 0 <= found.p_value <= 1


def test_scores_of_summed_rows_add_up_as_the_rows_do():
    returns = noise(7_000, 2) + 2e-4
    columns, trials = Columns(np.c_[returns, returns.sum(1)]), np.arange(3)
    unit, scores = columns.unit(trials), columns.row_scores(trials)
    assert np.linalg.lstsq(unit[:2].T, unit[2])[0] @ scores[:2] == pytest.approx(scores[2], abs=1e-4)
