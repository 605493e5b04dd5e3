"""A screen of ideas, and then a portfolio of the best."""

import numpy as np
import pytest

from benchmarks.verdict.goals import most_errors
from benchmarks.verdict.markets import sharpe
from benchmarks.verdict.measure import SKILL, outcomes, trap_outcomes
from tests.reporting.ledgers import Chain, noise
from trial_ledger.analysis.skill.columns import Columns
from trial_ledger.analysis.skill.portfolios import replay_portfolios


def best_of(screen, held):
    return screen[:, np.sort(np.argsort(sharpe(screen))[-held:])]


@pytest.mark.parametrize(("periods", "kept"), [(1260, 10), (1260, 25), (60, 40)])
def test_the_bar_is_that_of_simulated_screens(periods, kept):
    screens = [noise(periods, 40, seed) for seed in range(400)]
    portfolios = [best_of(screen, 10).mean(axis=1) for screen in screens]
    bars = []
    for screen, portfolio in zip(screens[:40], portfolios, strict=False):
        columns = Columns(np.c_[best_of(screen, kept), portfolio])
        found = replay_portfolios(columns, np.arange(kept + 1), 40 - kept)
        bars.append(found.bar if found and found.alone else np.nan)
    luck = [each.sum() / np.linalg.norm(each) for each in portfolios]
    assert np.nanmean(bars) == pytest.approx(np.quantile(luck, 0.95), abs=0.2)


@pytest.mark.parametrize("market", [0, 1, 3])
@pytest.mark.parametrize("periods", [24, 60, 1260])
def test_a_plain_list_holds_no_portfolio(periods, market):
    lists = [noise(periods, 60, seed) + market * noise(periods, 1, 100 + seed) for seed in range(20)]
    found = [replay_portfolios(Columns(each), np.arange(60), unseen=5) for each in lists]
    assert sum(each is not None for each in found) <= 2


def test_noise_rarely_beats_luck_where_the_losers_are_lost_or_the_sample_is_short():
    assert outcomes("best_of_a_screen", 0.0, 60).verdict.mean() <= most_errors(60)
    assert trap_outcomes("short_fund_screen", 60)["beats_luck"] / 60 <= most_errors(60)


@pytest.mark.parametrize(("name", "power"), [("best_of_a_screen", 0.65), ("fund_screen", 0.3)])
def test_a_spread_edge_is_still_found(name, power):
    assert outcomes(name, SKILL, 40).verdict.mean() >= power


@pytest.mark.parametrize("params", [{}, {"held": 8}, {"fund": 0}], ids=str)
@pytest.mark.parametrize("family", ["f", "portfolio"])
def test_the_parameters_of_summaries_do_not_bound_a_portfolio_of_them(params, family):
    chain, sharpes = Chain(), sharpe(noise(1260, 40)) * 252**0.5
    for place, each in enumerate(sharpes.tolist()):
        chain.summary(each, params={"fund": 7 * place % 20, "window": 10 + 10 * (place // 20)})
    chain.summary(np.sort(sharpes)[-8:].sum() / 8**0.5, params=params, family=family)
    assert chain.report().overall.best.sharpe > 1.5
    assert chain.report().verdict.outcome == "cannot_tell"


@pytest.mark.parametrize("kind", ["plan", "declaration", "summaries"])
def test_trials_elsewhere_are_no_part_of_a_screen(kind):
    chain, markets = Chain(), noise(1260, 20) + 0.0004
    if kind == "plan":
        chain.add("plan", hypothesis="h", budget=200)
    elif kind == "declaration":
        chain.add("declaration", family="old", count=200)
    for place in range(200 * (kind == "summaries")):
        chain.summary(place / 400, family="old", search="fixed")
    chain.trials(np.c_[markets, markets.mean(axis=1)])
    assert chain.report().verdict.outcome == "beats_luck"
