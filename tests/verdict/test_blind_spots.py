"""A climb on noise that kept too few returns never beats luck, whatever else the project holds."""

import numpy as np
import pytest

from benchmarks.verdict.markets import YEAR, blend, sharpe
from benchmarks.verdict.optimisers import polish, search
from trial_ledger import Ledger

CLIMB = search(polish(1), blend(40), 400)(np.random.default_rng(1), 0).real / 4
SHARPES = sharpe(CLIMB) * np.sqrt(YEAR)
WINNER = CLIMB[:, SHARPES.argmax()]


@pytest.fixture
def ledger(tmp_path):
    with Ledger("blind", url=f"sqlite:///{tmp_path}/ledger.db", periods_per_year=YEAR) as opened:
        yield opened


def noise(trials, seed=0):
    return np.random.default_rng(seed).normal(0, 0.01, (len(CLIMB), trials))


def summaries(ledger, search):
    for each in SHARPES:
        ledger.log(family="climb", sharpe=each, observations=len(CLIMB), search=search)


def best_few(ledger, search):
    ledger.log_many(returns=CLIMB[:, np.sort(np.argsort(SHARPES)[-12:])], family="climb", search=search)
    ledger.declare(388, "The other steps", family="climb")


def best_summaries(ledger, search):
    for each in np.sort(SHARPES)[-5:]:
        ledger.log(family="climb", sharpe=each, observations=len(CLIMB), search=search)
    ledger.declare(395, "The other steps", family="climb")


def pruned(ledger, search):
    for first in range(0, 400, 40):
        ledger.log(
            returns=CLIMB[:, first + SHARPES[first : first + 40].argmax()], family="climb", search=search
        )
        for _ in range(39):
            ledger.log(status="pruned", family="climb", search=search)


def a_long_list(ledger):
    ledger.log_many(returns=noise(450), family="list", search="fixed")


def a_few_summaries(ledger):
    for window in (5, 10, 20):
        ledger.log(family="windows", params={"window": window}, sharpe=0.1, observations=len(CLIMB))


def a_final_run(ledger):
    ledger.log(returns=WINNER + 1e-5, family="final", search="fixed")


def a_final_summary(ledger):
    ledger.log(sharpe=SHARPES.max() + 0.01, observations=len(CLIMB), family="final", search="fixed")


@pytest.mark.parametrize("search", [None, "adaptive"])
@pytest.mark.parametrize("beside", [a_long_list, a_few_summaries, a_final_run, a_final_summary])
@pytest.mark.parametrize("kept", [summaries, best_few, best_summaries, pruned])
def test_another_family_does_not_cover_for_it(ledger, kept, beside, search):
    assert SHARPES.max() > 2.5
    kept(ledger, search)
    beside(ledger)
    report = ledger.report()
    assert report.verdict.outcome != "beats_luck"
    assert next(each for each in report.families if each.family == "climb").verdict.outcome != "beats_luck"


def test_a_summary_of_its_winner_does_not_escape_the_returns_of_the_climb(ledger):
    ledger.log_many(returns=CLIMB, family="climb")
    a_final_summary(ledger)
    assert ledger.report().verdict.outcome != "beats_luck"


def declared(ledger):
    ledger.declare(400, "Run elsewhere", family="climb")


def declared_but_for_a_step(ledger):
    declared(ledger)
    ledger.log(returns=CLIMB[:, 0], family="climb")


def all_pruned(ledger):
    for _ in range(400):
        ledger.log(status="pruned", family="climb")


@pytest.mark.parametrize("lost", [declared, declared_but_for_a_step, all_pruned])
def test_a_lone_run_after_a_search_whose_results_are_lost_cannot_be_judged(ledger, lost):
    lost(ledger)
    a_final_run(ledger)
    assert ledger.report().verdict.outcome == "cannot_tell"


def test_its_unspent_budget_is_not_diluted_by_a_grid_beside_it(ledger):
    ledger.plan("Some blend works.", budget=400, family="climb")
    ledger.log_many(returns=CLIMB[:, :60], family="climb")
    ledger.log_many(returns=noise(1) + noise(400, 1) / 3 - 0.001, family="grid", search="fixed")
    report = ledger.report()
    assert report.verdict.luck_sharpe > 0.98 * report.families[0].verdict.luck_sharpe


def test_old_summaries_that_came_to_nothing_do_not_stop_a_real_edge(ledger):
    for each in sharpe(noise(50, 2)) * np.sqrt(YEAR) - 0.3:
        ledger.log(family="old", sharpe=each, observations=len(CLIMB))
    ledger.declare(200, "Lost notebooks", family="older")
    ledger.log_many(returns=noise(1) + noise(30, 1) / 3 + 0.0017, family="grid")
    assert ledger.report().verdict.outcome == "beats_luck"


def test_a_larger_family_does_not_hide_that_the_best_has_stale_prices(ledger):
    shocks = noise(30, 3)
    ledger.log_many(returns=shocks + 0.06 * np.roll(shocks, 1, 0) + 0.0004, family="stale")
    ledger.log_many(returns=noise(1) + noise(600, 1) / 10 - 0.0002, family="tame")
    report = ledger.report()
    assert report.verdict.luck_sharpe >= report.families[0].verdict.luck_sharpe
