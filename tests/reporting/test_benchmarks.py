import numpy as np
import pandas as pd
import pytest

from tests.reporting.ledgers import Chain, noise, weekdays

DAYS = pd.DatetimeIndex(weekdays(782, "2015-01-01"))  # three whole years
MARKET = pd.Series(noise(782, 1, seed=9)[:, 0] + 0.002, DAYS)


def stamps(series):
    return series.index.to_numpy("datetime64[us]")


def compounded(series, rule):
    return (1 + series).resample(rule).prod() - 1


def sharpe(excess, periods_per_year=252):
    return excess.mean() / excess.std(ddof=1) * periods_per_year**0.5


def judged(returns, benchmark, periods_per_year=252):
    chain = Chain()
    chain.trial(returns.to_numpy(), periods_per_year, timestamps=stamps(returns))
    chain.add("benchmark", name="Index", returns=benchmark.to_numpy(), timestamps=stamps(benchmark))
    return chain.family()


def shifted(series, hours):
    return series.set_axis(series.index + pd.Timedelta(hours=hours))


ALL_WEEK = pd.Series(noise(1100, 1, seed=8)[:, 0], pd.date_range("2014-12-31", periods=1100))
HOURLY = pd.Series(noise(24 * 90, 1, seed=7)[:, 0], pd.date_range("2015-01-01", periods=24 * 90, freq="h"))
GAPPED = MARKET[(np.arange(782) % 7 > 0) & (abs(np.arange(782) - 300) > 40)]
# The trial's share of the market, the benchmark as it was sent, and the trial's periods in a year.
CASES = {
    "the same days": (MARKET, MARKET, 252),
    "a part of them": (MARKET[200:500], MARKET, 252),
    "gaps": (GAPPED, MARKET, 252),
    "midnight against the close": (MARKET, shifted(MARKET, 21), 252),
    "the close against midnight": (shifted(MARKET, 21), MARKET, 252),
    "midnight in Tokyo": (MARKET.tz_localize("Asia/Tokyo").tz_convert(None), MARKET, 252),
    "evening in New York": (
        shifted(MARKET, 20).tz_localize("America/New_York").tz_convert(None),
        MARKET,
        252,
    ),
    "midnight in London": (MARKET, MARKET.tz_localize("Europe/London").tz_convert(None), 252),
    "weeks": (compounded(MARKET, "W-FRI")[1:], MARKET, 52),
    "weeks that end on Wednesday": (compounded(MARKET, "W-WED")[:-1], MARKET, 52),
    "weeks to Friday against weeks to Sunday": (compounded(MARKET, "W-FRI"), compounded(MARKET, "W-SUN"), 52),
    "month ends": (compounded(MARKET, "ME"), MARKET, 12),
    "last weekdays of months": (compounded(MARKET, "BME"), MARKET, 12),
    "months named by their first day": (compounded(MARKET, "MS"), MARKET, 12),
    "first days against last days": (compounded(MARKET, "MS"), compounded(MARKET, "ME"), 12),
    "quarters": (compounded(MARKET, "QE"), MARKET, 4),
    "quarters against months": (compounded(MARKET, "QE"), compounded(MARKET, "ME"), 4),
    "all days against weekdays": (MARKET.asfreq("D", fill_value=0.0), MARKET, 365),
    "weekdays against all days": ((1 + ALL_WEEK).cumprod().asfreq("B").pct_change().dropna(), ALL_WEEK, 252),
    "days against hours": (compounded(HOURLY, "D"), HOURLY, 365),
    "hours": (HOURLY[100:], HOURLY, 8760),
}


@pytest.mark.parametrize("case", CASES)
def test_the_excess_over_the_projects_benchmark_is_recovered(case):
    market, benchmark, periods_per_year = CASES[case]
    edge = noise(len(market), 1)[:, 0] / 10 + 0.0002
    family = judged(market + edge, benchmark, periods_per_year)
    assert (family.benchmark, family.best.observations) == ("Index", len(market))
    assert family.best.sharpe == pytest.approx(sharpe(edge, periods_per_year), rel=1e-9)


def test_a_coarser_benchmark_is_spread_over_the_trials_periods():
    monthly = compounded(MARKET, "ME")
    spread = (
        (1 + MARKET)
        .groupby(DAYS.to_period("M"))
        .transform(lambda month: month.prod() ** (1 / len(month)) - 1)
    )
    assert judged(MARKET, monthly).best.sharpe == pytest.approx(sharpe(MARKET - spread), abs=0.01)


def test_a_rising_market_passes_against_zero_and_not_against_itself():
    chain = Chain()
    chain.trials(MARKET.to_numpy()[:, None] + noise(782, 8) / 5, timestamps=stamps(MARKET))
    assert chain.report().verdict.outcome == "beats_luck"
    chain.add("benchmark", risk_free_rate=0.9)
    chain.add("benchmark", returns=MARKET.to_numpy(), timestamps=stamps(MARKET))
    assert chain.report().verdict.outcome == "within_luck"
    assert chain.family().markowitz.latent_dimension == 8


def test_a_trials_own_benchmark_or_rate_comes_first():
    returns = noise(782, 1)[:, 0]
    for own, bar, name in [
        ({}, 0.05 / 252, "a risk-free rate of 5%"),
        ({"risk_free_rate": 0.0}, 0, "a risk-free rate of 0%"),
        ({"benchmark": MARKET.to_numpy()}, MARKET, "the benchmark logged with it"),
    ]:
        chain = Chain()
        chain.trial(returns, **own)
        chain.add("benchmark", risk_free_rate=0.05)
        family = chain.family()
        assert (family.benchmark, family.best.sharpe) == (name, pytest.approx(sharpe(returns - bar)))


def test_a_trials_own_rate_does_not_spare_it_the_projects_series():
    chain, returns = Chain(), MARKET + noise(782, 1)[:, 0]
    chain.trial(returns.to_numpy(), timestamps=stamps(returns), risk_free_rate=0.04)
    chain.add("benchmark", name="Index", returns=MARKET.to_numpy(), timestamps=stamps(MARKET))
    family = chain.family()
    assert (family.benchmark, family.best.sharpe) == ("Index", pytest.approx(sharpe(returns - MARKET)))


def test_holding_the_benchmark_is_constant_and_cannot_win():
    family = judged(MARKET, MARKET)
    assert (family.statuses["constant"], family.best) == (1, None)


def trackers(chain, count, seed=0, **keys):
    """Trials with no skill, which the rising market carries past any test against zero or a rate."""
    returns = MARKET.to_numpy()[:, None] + noise(782, count, seed) / 5
    return chain.trials(returns, timestamps=stamps(MARKET), **keys)


INDEX = {"name": "Index", "returns": MARKET.to_numpy(), "timestamps": stamps(MARKET)}


def test_a_rate_never_replaces_the_projects_series():
    chain = Chain()
    trackers(chain, 8)
    chain.add("benchmark", **INDEX)
    before = chain.family()
    chain.add("benchmark", risk_free_rate=0.02)
    after = chain.family()
    assert (after.benchmark, after.verdict, after.rules) == ("Index", before.verdict, before.rules)
    assert "cancels out" in after.warnings[0]
    chain.add("benchmark", **INDEX)
    assert chain.family().warnings == []
    chain.add("benchmark", **INDEX | {"name": "Cash", "returns": np.full(782, 0.02 / 252)})
    assert (chain.family().benchmark, chain.family().warnings) == ("Cash", [])


@pytest.mark.parametrize(
    ("harder", "easier", "project"),
    [
        ({"benchmark": MARKET.to_numpy()}, {}, None),
        ({"benchmark": MARKET.to_numpy()}, {"risk_free_rate": 0.02}, None),
        ({"benchmark": MARKET.to_numpy()}, {}, {"risk_free_rate": 0.02}),
        ({"risk_free_rate": 0.5}, {}, None),
    ],
)
def test_a_trial_over_an_easier_bar_competes_and_cannot_pass(harder, easier, project):
    chain = Chain()
    measured, spared = trackers(chain, 8, **harder), trackers(chain, 3, seed=1, **easier)
    if project:
        chain.add("benchmark", **project)
    family = chain.family()
    assert (family.trials, family.verdict.outcome, family.best.id in spared) == (11, "cannot_tell", True)
    assert "(3) can't beat luck" in family.warnings[0]
    assert chain.report(candidate=measured[0]).verdict.outcome == "within_luck"
    for id in measured:
        chain.add("withdrawal", trial=id)
    verdict = chain.family().verdict
    assert (verdict.outcome, "Add a benchmark" in verdict.next_step) == ("beats_luck", True)


def test_on_a_dataset_a_project_without_a_benchmark_cannot_pass():
    chain = Chain("a")
    measured = trackers(chain, 8)
    chain.add("benchmark", **INDEX)
    chain.project = "b"
    trackers(chain, 3, seed=1)
    family = chain.family()
    assert (family.trials, family.verdict.outcome, family.best.id in measured) == (11, "cannot_tell", False)
    assert "not alike" in family.warnings[0]


OTHER = noise(782, 1, seed=5)[:, 0]


@pytest.mark.parametrize(
    ("first", "second", "differ"),
    [
        ({"benchmark": MARKET.to_numpy()}, {"benchmark": OTHER}, True),
        ({"benchmark": OTHER}, None, True),
        ({"risk_free_rate": 0.01}, {"risk_free_rate": 0.04}, True),
        ({"benchmark": MARKET.to_numpy()}, None, False),
        ({"risk_free_rate": 0.0}, {}, False),
    ],
)
def test_different_benchmarks_are_a_caution(first, second, differ):
    chain = Chain()
    trackers(chain, 2, **first)
    trackers(chain, 2, seed=1, **second or {})
    if second is None:
        chain.add("benchmark", **INDEX)
    assert ["different benchmarks" in each for each in chain.family().warnings] == [True] * differ


def test_annual_yields_that_are_already_stored_are_named():
    family = judged(MARKET, MARKET * 0 - 0.005)
    assert (family.verdict.outcome, family.benchmark) == ("cannot_tell", None)
    assert "annual yields" in family.verdict.summary
    chain = Chain()
    trackers(chain, 1, benchmark=np.full(782, 0.04))
    assert "annual yields" in chain.family().warnings[0]


UNMEASURABLE = {
    "a summary": lambda chain: chain.summary(6.0),
    "no dates": lambda chain: chain.trial(MARKET.to_numpy() + 0.002),
    "other dates": lambda chain: chain.trial(
        MARKET.to_numpy() + 0.002, timestamps=weekdays(782, "2016-06-01")
    ),
}


@pytest.mark.parametrize("kind", UNMEASURABLE)
def test_a_trial_that_cannot_be_measured_never_beats_the_benchmark(kind):
    chain = Chain()
    unmeasured = UNMEASURABLE[kind](chain)
    chain.add("benchmark", name="Index", returns=MARKET.to_numpy(), timestamps=stamps(MARKET))
    alone = chain.family()
    assert (alone.verdict.outcome, alone.benchmark) == ("cannot_tell", None)
    assert "could not be measured against Index" in alone.verdict.summary

    measured = chain.trials(MARKET.to_numpy()[:, None] + noise(782, 2), timestamps=stamps(MARKET))
    family = chain.family()
    assert family.best.id in measured
    assert (family.trials, family.benchmark, family.verdict.outcome) == (3, "Index", "within_luck")
    assert "can't be the best" in family.warnings[0]
    assert chain.report(candidate=unmeasured).verdict.outcome == "cannot_tell"
