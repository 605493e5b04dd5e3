"""The holdout, what follows a look at it, and live returns."""

import numpy as np
import pytest
from scipy import stats

from tests.reporting.ledgers import Chain, noise, weekdays
from tests.rules.research import DAILY, DAYS, chain_of, correlated, dated, rates, rule
from trial_ledger.analysis.rules.samples import Sample

BEFORE = 1008
START = weekdays(DAYS)[BEFORE].item().isoformat()


def sharpe(returns, rate=252):
    return returns.mean() / returns.std(ddof=1) * np.sqrt(rate)


def planned(returns):
    """Trials that stop a day short of the holdout."""
    chain = Chain()
    chain.add("plan", family="f", hypothesis="h", holdout_start=START)
    chain.trials(returns[:BEFORE], **dated(BEFORE))
    return chain


def test_one_last_look_keeps_the_rules_and_needs_no_correction():
    returns = noise(DAYS, 20)
    chain = planned(returns)
    assert (chain.family().holdout.looks, chain.family().holdout.sharpe) == (0, None)
    last = chain.trial(returns[:, 3], params={"n": 3}, **dated(DAYS))
    family = chain.family()
    assert (family.holdout.looks, family.holdout.trial, family.holdout.years) == (1, last, 1)
    assert (
        family.holdout.sharpe == family.holdout.corrected_sharpe == pytest.approx(sharpe(returns[BEFORE:, 3]))
    )
    assert family.holdout.in_sample_sharpe == pytest.approx(sharpe(returns[:BEFORE, 3]))
    assert (family.rules[2].status, family.rules[5].status) == ("met", "met")

    chain.trial(returns[:BEFORE, 0] + 1e-5, **dated(BEFORE))
    assert rule(chain, 6).status == "broken"
    assert "1 trial ran after the first look" in rule(chain, 6).evidence


def test_every_trial_that_reaches_in_is_a_look_even_by_a_day_or_withdrawn():
    returns = noise(DAYS, 12)
    chain = planned(returns)
    chain.trials(returns[:, :10], **dated(DAYS))
    brief = chain.trial(returns[: BEFORE + 1, 11], **dated(BEFORE + 1))
    chain.add("withdrawal", trial=brief, reason="it saw a day")
    chain.add("plan", family="f", hypothesis="h", holdout_start="2030-01-01T00:00:00")
    family = chain.family()
    assert (family.holdout.start, family.holdout.looks) == (START, 11)
    assert family.holdout.corrected_sharpe < family.holdout.sharpe - 1.5
    assert "11 trials reached into it" in " ".join(family.rules[2].details.departures)


def test_undated_trials_cannot_be_placed():
    chain = planned(noise(DAYS, 20, seed=1))
    chain.summary(0.1)
    chain.add("declaration", family="f", count=4, reason="lost")
    family = chain.family()
    assert (family.holdout.looks, family.holdout.unplaced, family.rules[5].status) == (0, 5, "unknown")
    assert "5 trials without dated returns can't be placed" in family.holdout.summary


def test_the_best_of_twenty_worthless_looks_passes_one_time_in_twenty():
    def outcome(generator):
        returns = generator.normal(size=(252, 20))
        best = Sample.of(returns[:, (returns.mean(axis=0) / returns.std(axis=0)).argmax()], 252)
        return best.p_value(20) <= 0.05, best.p_value(1) <= 0.05

    found = rates(outcome, 2000)
    assert 0.025 <= found[True, True] <= 0.06
    assert found[True, True] + found[False, True] > 0.55


def test_one_look_is_a_t_test():
    returns = np.tile([0.011, -0.009], 50)
    expected = stats.ttest_1samp(returns, 0, alternative="greater").pvalue
    assert Sample.of(returns, 252).p_value(1) == pytest.approx(expected)


def test_a_search_that_follows_its_leader_is_shown():
    def outcome(generator):
        chain, (leader, *signals) = Chain(), generator.normal(0, 0.01, (40, DAYS))
        for signal in signals:
            chain.trial(trial := leader + signal)
            leader = max(leader, trial, key=sharpe)
        return rule(chain, 6).status

    assert rates(outcome, 20)["broken"] >= 0.9


def test_a_fixed_list_is_seldom_accused():
    def outcome(generator):
        return rule(chain_of(correlated(generator, (DAYS, 20), 0.5)), 6).status

    assert rates(outcome, 100)["met"] >= 0.93


@pytest.mark.parametrize(("search", "status"), [("adaptive", "broken"), ("fixed", "met"), (None, "unknown")])
def test_summaries_are_taken_at_their_word(search, status):
    chain = Chain()
    for number in range(5):
        chain.summary(number / 5, search=search)
    assert rule(chain, 6).status == status


LIVE = noise(504, 2, seed=5)
LIVE_DAYS = weekdays(504, "2026-01-02")
PREDICTED = {"estimate": 1.5, "low": 1.0, "high": 2.0}


def selected(returns=LIVE[:, 0], *, chain=None, trial=None, **live):
    chain = chain or Chain()
    chosen = chain.trial(noise(DAYS, 1)[:, 0], **dated(DAYS), **trial or {})
    selection = chain.add("selection", family="f", trial=chosen, predicted=PREDICTED)
    usual = {"timestamps": LIVE_DAYS[: len(returns)], "recorded_at": "2099-01-01T00:00:00"}
    chain.add("live", selection=selection, returns=returns, **usual | live)
    return chain


def live(chain):
    return chain.family().selections[-1]


@pytest.mark.parametrize(("truth", "outcome"), [(-1, "below"), (1.0, "as_predicted"), (4.5, "above")])
def test_live_returns_against_the_frozen_interval(truth, outcome):
    returns = (LIVE[:, 0] - LIVE[:, 0].mean()) + truth * DAILY * LIVE[:, 0].std(ddof=1)
    found = live(selected(returns))
    assert (found.outcome, found.warnings, found.live_sharpe) == (outcome, [], pytest.approx(truth))


@pytest.mark.parametrize(
    ("decayed", "periods", "least", "most"),
    [(False, 21, 0.93, 0.98), (False, 1260, 0.93, 0.98), (True, 756, 0, 0.3)],
)
def test_the_range_allows_for_the_noise_of_both_samples(decayed, periods, least, most):
    def outcome(generator):
        estimate, error = generator.normal(2, 5**-0.5), 1.96 * 5**-0.5
        sample = Sample.of(generator.normal(0 if decayed else 2 * DAILY, 1, periods), 252)
        low, high = sample.widen(estimate, estimate - error, estimate + error)
        return low <= sample.sharpe <= high

    assert least <= rates(outcome, 1000)[True] <= most


def test_the_report_s_own_prediction_holds_for_the_winner_of_a_search():
    truths = np.linspace(0, 1.5, 20) * DAILY

    def outcome(generator):
        family = chain_of(generator.normal(truths, 1, (DAYS, 20))).family()
        sample = Sample.of(generator.normal(truths[family.best.params["n"]], 1, 756), 252)
        low, high = sample.widen(family.winner.estimate, family.winner.low, family.winner.high)
        return low <= sample.sharpe <= high

    assert rates(outcome, 100)[True] >= 0.9


def test_live_returns_are_measured_over_the_benchmark_of_the_prediction():
    returns, market = LIVE.T
    own = {"benchmark": noise(DAYS, 1, seed=9)[:, 0]}
    assert live(selected(trial=own, benchmark=market)).live_sharpe == pytest.approx(sharpe(returns - market))
    assert "Send `benchmark`" in live(selected(trial=own)).summary
    over_rate = pytest.approx(sharpe(returns - 0.05 / 252))
    assert live(selected(trial={"risk_free_rate": 0.05})).live_sharpe == over_rate

    chain = Chain()
    chain.add("benchmark", risk_free_rate=0.05)
    selected(chain=chain).add("benchmark", risk_free_rate=0.0)
    assert live(chain).live_sharpe == over_rate

    chain = Chain()
    chain.add("benchmark", name="index", returns=own["benchmark"], **dated(DAYS))
    assert live(selected(chain=chain)).outcome == "cannot_tell"
    chain.add("benchmark", name="index", returns=market, timestamps=LIVE_DAYS)
    assert live(chain).live_sharpe == pytest.approx(sharpe(returns - market))


def test_monthly_statements_after_a_daily_backtest():
    months = np.arange("2026-02", "2028-02", dtype="datetime64[M]").astype("datetime64[us]")
    found = live(selected(LIVE[:24, 0], timestamps=months))
    assert (found.live_sharpe, found.warnings) == (pytest.approx(sharpe(LIVE[:24, 0], 12)), [])


@pytest.mark.parametrize(
    ("chain", "said"),
    [
        (selected(recorded_at=str(LIVE_DAYS[499])), "4 returns dated after the moment of recording"),
        (selected(LIVE[:400, 0], timestamps=np.delete(LIVE_DAYS, range(100, 204))), "skips 147 days"),
        (selected(chain=selected()), "2 selections"),
    ],
)
def test_what_weakens_a_live_record_is_said(chain, said):
    (warning,) = live(chain).warnings
    assert said in warning


@pytest.mark.parametrize(
    ("returns", "outcome"),
    [
        ([0.01], "cannot_tell"),
        ([0.01, 0.02], "cannot_tell"),
        ([0.0] * 30, "cannot_tell"),
        ([0.1, -1], "below"),
    ],
)
def test_a_live_record_without_a_sharpe(returns, outcome):
    found = live(selected(np.array(returns, float)))
    assert (found.outcome, found.live_sharpe) == (outcome, None)


def test_moving_a_look_to_another_family_does_not_undo_it():
    chain = Chain()
    chain.add("plan", family="f", hypothesis="h", holdout_start="2017-01-02T00:00:00")
    looks = chain.trials(noise(750, 5), **dated(750))
    chain.summary(0.1, family="g")
    before = chain.family()
    for look in set(looks) - {before.best.id}:
        chain.add("move", trial=look, family="g", reason="tidying")
    after = chain.report()
    for section in (after.families[0], after.overall):
        assert (section.holdout.looks, section.rules[5].details.trials_after_look) == (5, 4)
    assert after.families[0].holdout.p_value == before.holdout.p_value
    assert after.families[0].rules[2] == before.rules[2]


INDEX = {"name": "Index", "returns": noise(300, 1)[:, 0], "timestamps": weekdays(300)}


@pytest.mark.parametrize(
    ("before", "after", "status"),
    [
        ([], [INDEX], "met"),
        ([{"risk_free_rate": 0.04}, INDEX], [INDEX | {"returns": noise(300, 1, 1)[:, 0]}], "met"),
        ([INDEX], [INDEX | {"name": "A weaker index"}], "broken"),
        ([INDEX], [{"name": "Index", "risk_free_rate": 0}], "met"),
        ([], [{"risk_free_rate": 0.04}, {"risk_free_rate": 0}], "broken"),
    ],
)
def test_a_benchmark_that_is_replaced_after_the_results_is_shown(before, after, status):
    chain = Chain()
    for benchmark in before:
        chain.add("benchmark", **benchmark)
    for sharpe in (0.5, 1.0):
        chain.summary(sharpe, search="fixed")
    for benchmark in after:
        chain.add("benchmark", **benchmark)
    found = rule(chain, 6)
    assert (found.status, "replaced after 2 trials" in found.evidence) == (status, status == "broken")
