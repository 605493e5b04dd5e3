import numpy as np
import pandas as pd
import polars as pl
import pytest

from trial_ledger import InvalidInput, analyze


def figures(report):
    return report.trials, report.best.sharpe, report.deflated_sharpe, report.verdict.p_value, report.pbo


def test_it_agrees_with_a_ledger_whatever_the_container(ledger, frame):
    ledger.log_many(returns=frame)
    stored = figures(ledger.report().families[0])
    assert figures(analyze(frame)) == stored
    for matrix in (frame.to_numpy(), frame.to_numpy().tolist(), pl.from_pandas(frame)):
        assert figures(analyze(matrix, periods_per_year=252)) == stored


def test_it_takes_what_log_many_takes(ledger, frame):
    equity = (1 + frame).cumprod().assign(broken=0.0)
    for family, fields in enumerate(
        [
            {"returns": frame.assign(broken=np.inf)},
            {"equity": equity, "risk_free_rate": 0.02},
            {"returns": {"late": frame["a"][60:], "whole": frame["b"], "broken": "text"}},
        ]
    ):
        ledger.log_many(str(family), **fields)
        report = analyze(**fields)
        assert figures(report) == figures(ledger.report().families[family])
        assert report.statuses["failed"] == 1
        assert "'broken'" in report.warnings[-1]


def test_an_undated_ragged_matrix_keeps_its_rows(frame, home):
    frame["b"] = frame["a"] + frame["b"] / 10
    frame.iloc[:30, 0] = frame.iloc[-25:, 1] = frame.iloc[100:104, 2] = np.nan
    undated = analyze(frame.to_numpy(), 252)
    assert figures(undated) == figures(analyze(frame, 252))
    assert undated.best.start is None
    assert not home.exists()


def test_options(frame):
    params = [{"n": n} for n in range(4)]
    report = analyze(
        frame, params=params, search="adaptive", declared=96, target_sharpe=2, k=3, candidate="c"
    )
    assert (report.trials, report.statuses["declared"], report.verdict.search) == (100, 96, "adaptive")
    assert (report.target_sharpe, report.optimal_sharpe.k, report.candidate.params) == (2, 3, {"n": 2})
    assert analyze(frame.to_numpy(), 252, candidate=1).candidate.id == "1"
    excess = frame[["a", "b"]].sub(frame["d"], axis=0)
    best = analyze(frame[["a", "b"]], benchmark=frame["d"]).best
    assert best.sharpe == pytest.approx((excess.mean() / excess.std()).max() * 252**0.5)


def test_identical_flat_and_empty_columns_all_count(series):
    report = analyze(np.column_stack([series, series, 0 * series, np.nan * series]), 252)
    assert {status: n for status, n in report.statuses.items() if n} == {
        "complete": 2,
        "flat": 1,
        "failed": 1,
    }


@pytest.mark.parametrize(
    ("matrix", "options", "cause"),
    [
        (np.ones((5, 2)) / 100, {}, "periods_per_year"),
        (np.empty((5, 0)), {}, "no columns"),
        (np.empty((0, 2)), {"periods_per_year": 12}, "at least 2 values"),
        (np.zeros((2, 2, 2)), {}, "one number for each period"),
        ([[0.1], [np.inf], [0.2]], {"periods_per_year": 12}, "infinite"),
        (pd.DataFrame({"a": ["x", "y"]}), {}, "one number for each period"),
        ([[0.1], [0.3], [0.2]], {"periods_per_year": 12, "candidate": 7}, "no column '7'"),
    ],
)
def test_bad_input_is_explained(matrix, options, cause):
    with pytest.raises(InvalidInput, match=cause):
        analyze(matrix, **options)


def test_a_table_can_not_show_that_every_backtest_was_recorded():
    family = analyze(np.random.default_rng(0).normal(0, 0.01, (100, 5)), periods_per_year=252)
    assert (family.rules[3].number, family.rules[3].status) == (4, "unknown")
