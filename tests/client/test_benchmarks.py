"""One series gives one answer, as a trial's own benchmark and as its project's."""

import numpy as np
import pandas as pd
import pytest

from tests.reporting.test_benchmarks import CASES, compounded, sharpe
from trial_ledger import InvalidInput, Ledger, Refused, analyze

RANDOM = np.random.default_rng(1)
DAYS = pd.bdate_range("2018-01-01", "2022-12-30")
MARKET = pd.Series(RANDOM.normal(0.0012, 0.01, len(DAYS)), DAYS)
EDGE = pd.Series(RANDOM.normal(0.0003, 0.002, len(DAYS)), DAYS)
TRIAL = MARKET + EDGE
LOTS = RANDOM.random(len(DAYS))


@pytest.fixture(params=["own", "project"])
def judge(request, ledger):
    def judge(returns, benchmark):
        own = {"benchmark": benchmark} if request.param == "own" else {}
        id = ledger.log(returns=returns, **own)
        if not own:
            ledger.set_benchmark(benchmark)
        ledger.flush()
        assert ledger.get(id).returns == returns.tolist()
        return ledger.report().overall

    return judge


def excess_sharpe(family, excess):
    return pytest.approx(sharpe(excess, family.best.periods_per_year))


def from_start(series, rule):
    return (1 + series).resample(rule, label="left", closed="left").prod() - 1


def sampled(series, kept):
    """The returns of prices that were only seen on some days."""
    return (1 + series).cumprod()[kept].pct_change().dropna()


STARTED = ["MS", "BMS", "QS", "BQS", "W-MON", "2W-MON", "W-SUN"]
HOURS = CASES["hours"][1]
FIRST_DAYS = DAYS.isin(pd.date_range(DAYS[0], DAYS[-1], freq="BMS"))
# The trial's share of the market, and the benchmark as it was sent.
CALENDARS = {name: case[:2] for name, case in CASES.items()} | {
    **{f"dated at the start of {rule}": (from_start(MARKET, rule), MARKET) for rule in STARTED},
    "weeks that end on Monday": (compounded(MARKET, "W-MON")[1:-1], MARKET),
    # Nothing dates the start of a first period, so these two begin with one of the usual length.
    "months that end on a first weekday": (sampled(MARKET, FIRST_DAYS)[6:], MARKET),
    "30% of days spanned": (sampled(MARKET, (LOTS > 0.3) | (DAYS[2] > DAYS)), MARKET),
    "months from midnight in Tokyo": (from_start(MARKET, "MS").tz_localize("Asia/Tokyo"), MARKET),
    "quarters against months, both from the start": (from_start(MARKET, "QS"), from_start(MARKET, "MS")),
    "weeks to Friday against weeks from Monday": (compounded(MARKET, "W-FRI"), from_start(MARKET, "W-MON")),
    "bars dated at their start": (from_start(HOURS, "4h"), HOURS),
    "a month left out": (compounded(MARKET, "ME").drop(pd.Timestamp("2020-03-31")), MARKET),
    "30% of days left out": (MARKET[LOTS > 0.3], MARKET),
    "60% of days left out": (MARKET[LOTS > 0.6], MARKET),
}


@pytest.mark.parametrize("case", CALENDARS)
def test_the_excess_is_recovered_on_any_calendar(judge, case):
    market, benchmark = CALENDARS[case]
    edge = np.random.default_rng(2).normal(0.0002, 0.001, len(market))
    family = judge(market + edge, benchmark)
    assert family.best.sharpe == excess_sharpe(family, edge)
    assert not any("out of step" in each for each in family.warnings)


@pytest.mark.parametrize(("rule", "taken"), [("W-MON", "end"), ("BMS", "start")])
def test_dates_that_the_returns_do_not_settle_are_said(judge, rule, taken):
    unrelated = compounded(EDGE, rule)[1:-1]
    family = judge(unrelated, MARKET)
    assert family.best.sharpe == excess_sharpe(family, unrelated - compounded(MARKET, rule)[1:-1])
    assert f"They were taken to {taken} them" in family.warnings[0]


def test_gaps_that_the_returns_do_not_settle_are_said(judge):
    family = judge(EDGE[LOTS > 0.3], MARKET)
    assert family.best.sharpe == excess_sharpe(family, (EDGE - MARKET)[LOTS > 0.3])
    assert "gaps" in family.warnings[0]


def test_one_missing_date_does_not_change_how_gaps_are_read(judge):
    returns = TRIAL[LOTS > 0.3]
    family = judge(returns, MARKET.drop(returns.index[100]))
    assert family.best.sharpe == pytest.approx(sharpe(EDGE[LOTS > 0.3], family.best.periods_per_year), 0.05)


def test_a_benchmarks_holidays_are_caught_up_with(judge):
    family = judge(TRIAL[1:], sampled(MARKET, LOTS > 0.04))
    assert family.best.sharpe == pytest.approx(sharpe(EDGE), rel=0.03)
    assert family.verdict.outcome == "beats_luck"


@pytest.mark.parametrize("missing", [slice(0, 2), slice(-2, None)])
def test_a_day_or_two_at_an_edge_count_as_zero_and_are_said(judge, missing):
    family = judge(TRIAL, MARKET.drop(DAYS[missing]))
    assert family.best.sharpe == pytest.approx(sharpe(TRIAL - MARKET.mask(DAYS.isin(DAYS[missing]), 0)))
    assert family.verdict.outcome == "beats_luck"
    assert "lacks 2 of the trial's 1,305 periods" in family.warnings[0]


@pytest.mark.parametrize(
    "missing",
    [slice(750, None), slice(-110, None), slice(10, None), slice(0, 30), slice(300, 315), LOTS < 0.2],
)
def test_a_benchmark_with_much_missing_gives_no_pass(judge, missing):
    gone = DAYS[missing]
    family = judge(TRIAL, MARKET.drop(gone))
    assert (family.trials, family.best.observations, family.verdict.outcome) == (1, 1305, "cannot_tell")
    said = f"lacks {len(gone):,} of the trial's 1,305 periods ({gone[0]:%F} to {gone[-1]:%F})"
    assert said in family.verdict.summary
    assert said in family.warnings[0]


@pytest.mark.parametrize("missing", [slice(-45, None), slice(400, 418)])
def test_a_stretch_is_missing_from_months_too(judge, missing):
    assert judge(compounded(TRIAL, "ME"), MARKET.drop(DAYS[missing])).verdict.outcome == "cannot_tell"


def test_hours_in_another_time_zone_are_not_taken_for_a_shut_market(judge):
    session = HOURS.between_time("9:00", "15:00")
    assert judge(session + 0.002, session.shift(9, freq="h")).verdict.outcome == "cannot_tell"


def test_a_stale_benchmark_is_mended_by_the_projects(caplog):
    ledger = Ledger("p", benchmark=MARKET[:750])
    id = ledger.log(returns=TRIAL, note="Mine")
    ledger.flush()
    assert "without its benchmark, which lacks 555" in caplog.text
    assert ledger.get(id).note.endswith(".\nMine")
    ledger.set_benchmark(risk_free_rate=0.01)
    assert ledger.report().verdict.outcome == "cannot_tell"
    ledger.set_benchmark(MARKET)
    family = ledger.report().overall
    assert (family.best.sharpe, family.warnings) == (pytest.approx(sharpe(EDGE)), [])
    assert ledger.verify().ok


STALE = MARKET.where(DAYS[750] > DAYS)
FORMS = {
    "dated": {"returns": TRIAL, "benchmark": STALE},
    "by position": {"returns": TRIAL, "benchmark": STALE.to_numpy()},
    "undated": {"returns": TRIAL.to_numpy(), "benchmark": STALE.to_numpy(), "periods_per_year": 252},
    "newest first": {"returns": TRIAL[::-1], "benchmark": STALE},
    "equity": {"equity": (1 + TRIAL).cumprod(), "benchmark": STALE},
    "equity by position": {"equity": (1 + TRIAL).cumprod(), "benchmark": STALE.to_numpy()},
}


@pytest.mark.parametrize("form", FORMS)
def test_analyze_keeps_the_sample_beside_a_stale_benchmark(form):
    family = analyze(**FORMS[form])
    assert (family.best.observations, family.verdict.outcome) == (1305 - ("equity" in form), "cannot_tell")
    assert "lacks 555" in family.verdict.summary


def test_unusable_results_count_as_failed_whatever_the_benchmark(ledger):
    ledger.log(equity=TRIAL.cumsum() - 1, benchmark=STALE)
    with pytest.raises(Refused, match="equity: "):
        ledger.flush()
    assert ledger.report().overall.statuses["failed"] == 1


def test_live_returns_are_not_cut_by_their_benchmark(ledger):
    selection = ledger.select(ledger.log(returns=TRIAL, benchmark=MARKET))
    later = pd.bdate_range("2200-01-01", periods=len(DAYS))
    with pytest.raises(InvalidInput, match="lacks 555"):
        ledger.add_live_returns(selection, TRIAL.set_axis(later), benchmark=STALE.set_axis(later))


@pytest.mark.parametrize("level", [0.04, 0.016, -0.005])
def test_annual_yields_are_refused(judge, level):
    with pytest.raises((Refused, InvalidInput), match="annual yields"):
        judge(TRIAL, level + EDGE / 10)


def test_monthly_yields_that_could_be_cash_are_said(judge):
    returns = compounded(TRIAL, "ME")
    assert "annual yields" in judge(returns, returns * 0 + 0.04).warnings[0]


@pytest.mark.parametrize("benchmark", [MARKET * 0 + 0.04 / 252, MARKET * 0, compounded(-MARKET, "ME")])
def test_cash_and_a_spread_market_are_no_yields(judge, benchmark):
    assert judge(TRIAL, benchmark).warnings == []
