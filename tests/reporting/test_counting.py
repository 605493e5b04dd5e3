import numpy as np
import pytest

from tests.reporting.ledgers import Chain, noise
from trial_ledger.errors import InvalidInput, NotFound
from trial_ledger.reporting.evidence import gather
from trial_ledger.reporting.report import build_illustrated_report
from trial_ledger.schemas.report import ReportOptions


def test_everything_but_a_rerun_counts_and_only_a_complete_trial_wins():
    chain = Chain()
    best = chain.summary(1.0)
    chain.summary(1.0, repeat_of=best)
    chain.summary(9.0, status="failed")
    chain.trial(noise(50, 1)[:, 0] + 0.1, status="pruned")
    chain.trial(np.zeros(50))
    chain.trial(np.full(50, 0.01))
    chain.trial(np.array([0.9] * 49 + [-1.0]))
    chain.add("withdrawal", trial=chain.summary(5.0), reason="a bug")
    chain.add("declaration", family="f", count=200, reason="before the ledger")
    family = chain.family()
    assert (family.trials, family.repeats, family.best.id) == (207, 1, best)
    assert family.statuses == {
        **dict.fromkeys(["complete", "failed", "pruned", "flat", "constant", "ruined", "withdrawn"], 1),
        "moved": 0,
        "declared": 200,
    }


def test_a_moved_trial_counts_in_each_family_and_wins_in_the_newest():
    chain = Chain()
    stays, moves = chain.summary(0.5, family="a"), chain.summary(2.0, family="a")
    for family in "bac":
        chain.add("move", trial=moves, family=family, reason="misfiled")
    report = chain.report()
    a, b, c = report.families
    assert [each.trials for each in (report, a, b, c)] == [2, 2, 1, 1]
    assert (a.best.id, b.best, c.best.id, report.overall.best.id) == (stays, None, moves, moves)
    assert (a.statuses["moved"], b.statuses["moved"], report.overall.statuses["moved"]) == (1, 1, 0)


def test_withdrawing_losers_does_not_lower_the_bar():
    chain = Chain()
    ids = [chain.summary(sharpe) for sharpe in (1.5, 1.4, -2.0)]
    before = chain.family().deflated_threshold
    chain.add("withdrawal", trial=ids[2], reason="it lost")
    assert chain.family().deflated_threshold == before


def test_a_rerun_stands_for_its_original():
    chain = Chain()
    low, high = chain.summary(0.5), chain.summary(2.0)
    assert chain.family(candidate=chain.summary(0.5, repeat_of=low)).candidate.id == low
    chain.add("withdrawal", trial=chain.summary(2.0, repeat_of=high), reason="a bug")
    assert chain.family().best.id == low


def test_reruns_of_a_trial_on_another_dataset_count_once():
    chain = Chain()
    for _ in range(3):
        chain.summary(1.0, repeat_of="elsewhere")
    assert (chain.family().trials, chain.family().repeats) == (1, 2)


def test_trials_are_in_the_order_in_which_they_ran():
    chain = Chain()
    late, undated = chain.summary(1, ran_at="2026-06-01T00:00:00"), chain.summary(2)
    early, tied = (chain.summary(sharpe, ran_at="2025-01-01T00:00:00.500000") for sharpe in (3, 4))
    assert gather(chain.entries).trials.id.tolist() == [early, tied, undated, late]


def test_a_budget_raises_the_bar_and_a_later_plan_does_not_lower_it():
    chain = Chain()
    for sharpe in (0.1, 0.2, 0.3):
        chain.summary(sharpe, family="a")
    chain.add("plan", family="a", hypothesis="trend", budget=50)
    chain.add("plan", family="a", hypothesis="trend", budget=2)
    chain.summary(1.0, family="b")
    report = chain.report()
    assert [each.verdict.trials_judged for each in (*report.families, report)] == [50, 1, 51]


def test_a_projects_plan_does_not_hide_a_familys_larger_budget():
    chain = Chain()
    chain.add("plan", hypothesis="anything", budget=10)
    chain.add("plan", family="a", hypothesis="trend", budget=500)
    chain.summary(1.0, family="a")
    chain.summary(1.0, family="b")
    report = chain.report()
    assert [each.verdict.trials_judged for each in (*report.families, report)] == [500, 10, 501]


def test_one_family_is_listed_while_the_verdict_covers_all():
    chain = Chain()
    chain.summary(1.0, family="trend")
    chain.add("declaration", family="value", count=999, reason="lost")
    report = chain.report(family="trend")
    assert [each.family for each in report.families] == ["trend"]
    assert report.verdict == chain.report().verdict != report.families[0].verdict
    with pytest.raises(NotFound, match="'trend'"):
        chain.report(family="trnd")


def test_a_candidate_is_judged_in_its_own_family_and_overall():
    chain = Chain()
    best, chosen, failed = chain.summary(3.0), chain.summary(0.4), chain.summary(None, status="failed")
    chain.summary(1.0, family="g")
    plain, report = chain.report(), chain.report(candidate=chosen)
    family = report.families[0]
    assert (family.best.id, family.candidate.id, family.candidate.rank) == (best, chosen, 2)
    assert (plain.verdict.outcome, report.verdict.outcome) == ("beats_luck", "within_luck")
    assert family.probabilistic_sharpe < 0.9 < plain.families[0].probabilistic_sharpe
    assert report.families[1] == plain.families[1]
    assert "failed" in chain.report(candidate=failed).verdict.summary
    with pytest.raises(NotFound):
        chain.report(candidate="nobody")


def test_a_dataset_pools_projects_whose_ids_clash_each_against_its_own_benchmark():
    ours, theirs, returns = Chain("ours"), Chain("theirs"), noise(300, 1)[:, 0] + 0.002
    theirs.series = ours.series
    for chain in (ours, theirs):
        chain.trial(returns)
        chain.trial(returns + 0.01)
    ours.add("withdrawal", trial="t2", reason="a bug")
    ours.add("benchmark", risk_free_rate=0.0252)
    theirs.add("benchmark", risk_free_rate=0.252)

    def pooled(**options):
        entries = ours.entries + theirs.entries
        return build_illustrated_report(
            "prices", entries, ours.read, ReportOptions(**options), hidden=96
        ).report

    report = pooled()
    assert (report.trials, report.families[0].trials, report.overall.statuses["hidden"]) == (100, 4, 96)
    assert (report.overall.best.project, report.overall.best.id) == ("theirs", "t2")
    sharpes = [pooled(candidate=f"{project}/t1").overall.candidate.sharpe for project in ("ours", "theirs")]
    assert sharpes == pytest.approx(
        [(returns.mean() - rate) / returns.std(ddof=1) * 252**0.5 for rate in (0.0001, 0.001)]
    )
    with pytest.raises(InvalidInput, match="project/id"):
        pooled(candidate="t1")
