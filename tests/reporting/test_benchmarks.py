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
    chain, returns = Chain(), noise(782, 1)[:, 0]
    ids = [
        chain.trial(returns),
        chain.trial(returns, risk_free_rate=0.0),
        chain.trial(returns, benchmark=MARKET.to_numpy()),
    ]
    chain.add("benchmark", risk_free_rate=0.05)
    families = [chain.family(candidate=each) for each in ids]
    expected = [sharpe(returns - bar) for bar in (0.05 / 252, 0, MARKET)]
    assert [each.candidate.sharpe for each in families] == pytest.approx(expected)
    assert [each.benchmark for each in families[:2]] == ["a risk-free rate of 5%", "a risk-free rate of 0%"]


def test_a_trials_own_rate_does_not_spare_it_the_projects_series():
    chain, returns = Chain(), MARKET + noise(782, 1)[:, 0]
    chain.trial(returns.to_numpy(), timestamps=stamps(returns), risk_free_rate=0.04)
    chain.add("benchmark", name="Index", returns=MARKET.to_numpy(), timestamps=stamps(MARKET))
    family = chain.family()
    assert (family.benchmark, family.best.sharpe) == ("Index", pytest.approx(sharpe(returns - MARKET)))


def test_holding_the_benchmark_is_constant_and_cannot_win():
    family = judged(MARKET, MARKET)
    assert (family.statuses["constant"], family.best) == (1, None)


@pytest.mark.parametrize("missing", [slice(0, 30), slice(300, 330), slice(753, 782)])
def test_a_few_uncovered_dates_are_left_out_and_said(missing):
    edge, dropped = pd.Series(noise(782, 1)[:, 0], DAYS), DAYS[missing]
    family = judged(MARKET + edge, MARKET.drop(dropped))
    assert family.best.sharpe == pytest.approx(sharpe(edge.drop(dropped)))
    assert "lacks a few dates" in family.warnings[0]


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
