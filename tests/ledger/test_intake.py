import math
import statistics

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from trial_ledger import wire
from trial_ledger.errors import InvalidInput, TooLarge
from trial_ledger.schemas.trials import TrialIn
from trial_ledger.services.drafts import Draft
from trial_ledger.services.intake import draft_trials

RETURNS = (np.random.default_rng(3).standard_t(4, 40) / 100).tolist()
DAYS = np.busday_offset("2024-01-01", np.arange(40)).astype(str).tolist()


def draft(**fields):
    (result,) = draft_trials([{"family": "f", **fields}])
    if isinstance(result, Exception):
        raise result
    return result.entry


def slow_sharpe(returns, periods_per_year=252):
    return statistics.mean(returns) / statistics.stdev(returns) * math.sqrt(periods_per_year)


def test_figures_come_from_the_returns_not_from_the_backtester():
    entry = draft(returns=RETURNS, timestamps=DAYS, sharpe=9.0)
    assert entry["sharpe"] == pytest.approx(slow_sharpe(RETURNS), rel=1e-12)
    assert entry["skew"] == pytest.approx(stats.skew(RETURNS))
    assert entry["kurtosis"] == pytest.approx(stats.kurtosis(RETURNS, fisher=False))
    assert (entry["reported_sharpe"], entry["observations"], entry["periods_per_year"]) == (9.0, 40, 252)


def test_a_benchmark_or_a_rate_is_subtracted():
    benchmark = RETURNS[::-1]
    over_benchmark = draft(returns=RETURNS, benchmark=benchmark, periods_per_year=12)
    over_rate = draft(returns=RETURNS, risk_free_rate=0.06, periods_per_year=12)
    assert over_benchmark["sharpe"] == pytest.approx(
        slow_sharpe(np.subtract(RETURNS, benchmark), 12), abs=1e-12
    )
    assert over_rate["sharpe"] == pytest.approx(slow_sharpe([value - 0.005 for value in RETURNS], 12))


def test_equity_gives_one_return_fewer_whichever_way_it_is_sorted():
    equity = (1000 * np.cumprod(np.add(1, RETURNS))).tolist()
    entry = draft(equity=equity, timestamps=DAYS)
    assert entry["sharpe"] == pytest.approx(slow_sharpe(RETURNS[1:]))
    assert entry["start"].startswith(DAYS[1])
    assert draft(equity=equity[::-1], timestamps=DAYS[::-1]) == entry


def test_offsets_name_the_same_instants():
    utc = draft(returns=[0.1, 0.2], timestamps=["2024-01-02T15:00Z", "2024-01-03 15:00:00"])
    assert draft(returns=[0.1, 0.2], timestamps=["2024-01-02T10:00-05:00", "2024-01-04T00:00+09:00"]) == utc


@pytest.mark.parametrize(
    ("fields", "status"),
    [
        ({"returns": [0, 0.0, -0.0]}, "flat"),
        ({"returns": [0, 0, 0], "benchmark": [-0.01, -0.02, -0.01]}, "flat"),
        ({"returns": [0.1] * 7}, "constant"),
        ({"equity": (100 * 1.0001 ** np.arange(300)).tolist()}, "constant"),
        ({"returns": RETURNS, "benchmark": RETURNS}, "constant"),
        ({"returns": [0.9, 0.8, -1.0, 0.9]}, "ruined"),
        ({"equity": [100, 50, -10, -20, -40]}, "ruined"),
        ({"equity": [100, 50, 0, 0, 0]}, "ruined"),
        ({"returns": [0.1, -0.95, 0.3]}, "complete"),
        ({"returns": [1e-300, 2e-300, 0]}, "flat"),
        ({"returns": RETURNS, "status": "pruned"}, "pruned"),
        ({"returns": [], "status": "failed"}, "failed"),
    ],
)
def test_status(fields, status):
    entry = draft(periods_per_year=252, **fields)
    assert entry["status"] == status
    assert ("sharpe" in entry) == (status in ("complete", "pruned"))


def test_a_trial_has_the_same_figures_alone_and_in_a_batch():
    matrix = np.random.default_rng(5).normal(0, 0.01, (70, 999))
    trials = [{"family": "f", "returns": row, "periods_per_year": 252} for row in matrix]
    assert [result.entry for result in draft_trials(trials)] == [draft(**trial) for trial in trials]


SUMMARY = {"sharpe": 1.0, "observations": 100, "periods_per_year": 252}


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({}, "returns: The trial has no results"),
        ({"returns": RETURNS}, "periods_per_year"),
        ({"returns": [0.1], "periods_per_year": 252}, "returns: .* at least 2"),
        ({"returns": [0.1, math.nan, 0.2]}, "returns: .*index 1"),
        ({"returns": [0.1, 1e308]}, "returns: .*index 1"),
        ({"returns": [0.1, 10**400]}, "returns"),
        ({"returns": [0.1, None]}, "returns: .*null"),
        ({"returns": ["0.1", "0.2"]}, "returns"),
        ({"returns": [True, False]}, "returns"),
        ({"returns": [[0.1], [0.2]]}, "returns"),
        ({"returns": list(range(100, 120)), "periods_per_year": 252}, "returns: .*equity"),
        ({"returns": RETURNS, "timestamps": DAYS[1:]}, "timestamps: It has 39 values for 40"),
        ({"returns": RETURNS, "timestamps": DAYS, "benchmark": RETURNS[1:]}, "benchmark: It has 39"),
        ({"returns": RETURNS, "timestamps": DAYS, "observations": 41}, "observations"),
        ({"returns": [0.1, 0.2], "timestamps": ["2024-01-02", "2024-01-02"]}, "timestamps: .*twice"),
        ({"returns": [0.1, 0.2], "timestamps": ["01/02/2024", "01/03/2024"]}, "timestamps: .*ISO 8601"),
        ({"returns": [0.1, 0.2], "timestamps": [1704153600, 1704240000]}, "timestamps: .*ISO 8601"),
        ({"returns": [0.1, 0.2], "timestamps": ["0001-01-01T00:00+09:00", "2024-01-01"]}, "timestamps"),
        ({"equity": [0, 5, 10], "periods_per_year": 252}, "equity: .*starting capital"),
        ({"equity": [1e-300, 1e99, 1], "periods_per_year": 252}, "equity"),
        ({"sharpe": 1.0, "periods_per_year": 252}, "observations"),
        ({"sharpe": 1.0, "observations": 100}, "periods_per_year"),
        ({**SUMMARY, "sharpe": math.inf}, "sharpe"),
        ({**SUMMARY, "sharpe": True}, "sharpe"),
        ({**SUMMARY, "kurtosis": 0.2}, "kurtosis: .*add 3"),
        ({**SUMMARY, "risk_free_rate": 0.02}, "risk_free_rate"),
        ({**SUMMARY, "sharp": 1}, "'sharp'. Did you mean 'sharpe'"),
        ({**SUMMARY, "params": {"stop": math.inf}}, "params"),
        ({**SUMMARY, "params": {"text": "x" * 70_000}}, "params: .*limit"),
        ({**SUMMARY, "name": "a\0b"}, "name: .*NUL"),
        ({**SUMMARY, "name": "\ud800"}, "name"),
        ({**SUMMARY, "family": ""}, "family"),
    ],
)
def test_a_refusal_names_the_field(fields, named):
    with pytest.raises(InvalidInput, match=named):
        draft(**fields)


ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8) | st.sampled_from(DAYS),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=6,
)


@settings(max_examples=300)
@given(st.dictionaries(st.sampled_from(list(TrialIn.model_fields)), ANY_JSON, max_size=2))
def test_any_item_is_drafted_or_refused(changes):
    (result,) = draft_trials([{"family": "f", "returns": RETURNS[:3], "timestamps": DAYS[:3], **changes}])
    assert isinstance(result, Draft | InvalidInput)
    assert isinstance(result, InvalidInput) or math.isfinite(result.entry.get("sharpe", 0))


def test_a_small_binary_batch_cannot_stand_for_unbounded_work():
    trials = [{"returns": {"offset": 0, "length": 100_000}} for _ in range(1000)]
    with pytest.raises(TooLarge):
        wire.attach_series(trials, memoryview(bytes(800_000)))


@pytest.mark.parametrize(
    ("cause", "fields"),
    [
        ("returns: .* prices.*`equity`", {"returns": 100 * np.cumprod(np.add(1, RETURNS))}),
        ("benchmark: .* prices.*pct_change", {"returns": RETURNS, "benchmark": np.add(100, RETURNS)}),
        ("returns: .* percentages", {"returns": np.multiply(100, RETURNS)}),
        ("benchmark: .* percentages", {"returns": RETURNS, "benchmark": np.multiply(100, RETURNS)}),
        ("equity: .* look like returns", {"equity": np.abs(RETURNS[:1]).tolist() + RETURNS[1:]}),
    ],
)
def test_a_series_in_another_unit_is_refused(cause, fields):
    with pytest.raises(InvalidInput, match=cause):
        draft(**fields, timestamps=DAYS)


def test_a_real_ruin_is_taken():
    assert draft(returns=[*RETURNS[1:], -1.2], timestamps=DAYS)["status"] == "ruined"
    assert draft(returns=np.multiply(100, RETURNS), timestamps=DAYS, status="ruined")["status"] == "ruined"
