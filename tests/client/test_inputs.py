"""What users pass to log and log_many."""

import dataclasses
import enum
import os
import subprocess
import sys
from functools import partial

import numpy as np
import orjson
import pandas as pd
import polars as pl
import pytest

from tests.support import ROOT
from trial_ledger import InvalidInput, Ledger, Refused
from trial_ledger.client.params import plain_params

VALUES = [0.01, -0.02, 0.03, 0.005]
DAYS = pd.bdate_range("2024-01-02", periods=4)
ISO_DAYS = ["2024-01-02", "2024-01-03", "2024-01-04", "2024-01-05"]


def logged(ledger, **fields):
    id = ledger.log(**fields)
    ledger.flush()
    return ledger.get(id)


def test_every_container_gives_the_same_returns(ledger):
    padded = [None, *VALUES, None]
    for returns in (
        *(VALUES, tuple(VALUES), iter(VALUES), padded, np.array(VALUES)[:, None], np.array(VALUES, ">f8")),
        np.ma.masked_equal([9, *VALUES], 9),
        *(pd.Series(padded, dtype=kind) for kind in (float, "Float64", "float64[pyarrow]", object)),
        *(pd.DataFrame({"r": VALUES}), pl.Series(padded), pl.DataFrame({"r": padded})),
    ):
        trial = logged(ledger, returns=returns, periods_per_year=np.int64(252))
        assert (trial.returns, trial.timestamps) == (VALUES, None), returns


def test_every_calendar_gives_the_same_dates(ledger):
    indexes = (DAYS, DAYS.as_unit("s"), DAYS.tz_localize("UTC"), DAYS.to_period("D"), DAYS.date, ISO_DAYS)
    arrow = DAYS.astype("timestamp[ns][pyarrow]")
    for fields in (
        *({"returns": pd.Series(VALUES, index)} for index in (*indexes, arrow)),
        *({"returns": VALUES, "timestamps": index} for index in (*indexes, list(DAYS), list(DAYS.values))),
        {"returns": VALUES, "timestamps": pd.Series(DAYS)},
        {"returns": VALUES, "timestamps": pl.Series(list(DAYS.date))},
        {"returns": pd.Series(VALUES, DAYS)[::-1]},
        {"returns": pd.DataFrame({"date": DAYS, "r": VALUES})},
        {"returns": pl.DataFrame({"date": list(DAYS.date), "r": VALUES})},
    ):
        trial = logged(ledger, **fields)
        assert (trial.returns, trial.timestamps, trial.periods_per_year) == (VALUES, ISO_DAYS, 252), fields


def test_time_zones_and_months(ledger):
    tokyo = pd.Series(VALUES, DAYS.tz_localize("Asia/Tokyo"))
    for returns in (tokyo, pl.from_pandas(tokyo.rename("r").rename_axis("t").reset_index())):
        assert logged(ledger, returns=returns).start == "2024-01-01T15:00:00"
    monthly = logged(ledger, returns=pd.Series(VALUES, pd.period_range("2024-01", periods=4, freq="M")))
    assert (monthly.periods_per_year, monthly.timestamps[1]) == (12, "2024-02-29")


def test_the_data_is_copied(ledger):
    returns, params = np.array(VALUES), {"windows": [1]}
    id = ledger.log(returns=returns, params=params, periods_per_year=12)
    returns[:], params["windows"][0] = 0, 2
    assert (ledger.get(id).returns, ledger.get(id).params) == (VALUES, {"windows": [1]})


def test_padding_and_gaps_are_never_zeros(ledger, frame):
    frame.iloc[:20, 0] = frame.iloc[100:105, 1] = frame.iloc[-7:, 2] = np.nan
    for id, name in zip(ledger.log_many(returns=frame), frame, strict=True):
        kept = frame[name].dropna()
        assert ledger.get(id).returns == kept.tolist()
        assert ledger.get(id).timestamps == list(kept.index.strftime("%F"))


def test_a_benchmark_is_aligned_on_dates(ledger, frame):
    returns, market = frame["a"][30:200], frame["b"]
    excess = (returns - market).dropna()
    for zone, benchmark in [(None, market[::-1]), ("America/New_York", market), ("Asia/Tokyo", market)]:
        trial = logged(ledger, returns=returns.tz_localize(zone), benchmark=benchmark)
        assert trial.benchmark == market[excess.index].tolist()
        assert trial.sharpe == pytest.approx(excess.mean() / excess.std() * 252**0.5)


def test_a_finer_benchmark_is_compounded(ledger, frame):
    weekly = (1 + frame).resample("W-FRI").prod() - 1
    assert logged(ledger, returns=weekly["a"], benchmark=frame["b"]).benchmark == pytest.approx(
        weekly["b"].tolist()
    )


@pytest.mark.parametrize("dated", [True, False])
def test_the_benchmark_of_an_equity_curve_spans_its_gaps(ledger, frame, dated):
    levels = (1 + frame).cumprod()
    equity, market = levels["a"].copy(), levels["b"].pct_change()
    equity.iloc[:3] = equity.iloc[40:60] = np.nan
    trial = logged(ledger, equity=equity, benchmark=market if dated else market.to_numpy())
    expected = levels[equity.notna()].pct_change()[1:]
    assert trial.returns == pytest.approx(expected["a"].tolist())
    assert trial.benchmark == pytest.approx(expected["b"].tolist())


def test_defaults_apply_where_they_can(frame):
    ledger = Ledger("p", dataset="us", params={"cost": 1}, benchmark=frame["b"])
    assert logged(ledger, returns=frame["a"], params={"n": 2}).params == {"cost": 1, "n": 2}
    assert logged(ledger, returns=frame["a"]).benchmark == frame["b"].tolist()
    assert logged(ledger, returns=frame["a"], risk_free_rate=0.02).benchmark is None
    assert logged(ledger, sharpe=np.float32(1.5), observations=99, periods_per_year=12).dataset == "us"


@pytest.mark.parametrize("labels", [None, ["x"] * 3, pd.Index([5, 5, 5], name="n")])
def test_identical_columns_each_count_and_a_second_run_does_not(ledger, series, labels):
    matrix = np.column_stack([series] * 3)
    for _ in range(2):
        ledger.log_many(
            returns=matrix if labels is None else pd.DataFrame(matrix, columns=labels), periods_per_year=252
        )
    delivery = ledger.flush()
    assert (delivery.recorded, delivery.repeats) == (6, 3)


def test_params_come_from_levels_or_a_list(ledger, frame):
    frame.columns = pd.MultiIndex.from_product([[5, 10], [0.5, 0.25]], names=["fast", "stop"])
    ledger.log_many("levels", returns=frame, params={"cost": 1})
    last = ledger.trials(family="levels")[-1]
    assert (last.name, last.params) == ("10/0.25", {"fast": 10, "stop": 0.25, "cost": 1})
    table = pl.DataFrame({"date": ISO_DAYS, "one": VALUES, "two": [None, *VALUES[1:]]})
    ledger.log_many("list", returns=table, params=pd.DataFrame({"n": [1, 2]}))
    found = [(each.name, each.params, each.observations) for each in ledger.trials(family="list")]
    assert found == [("one", {"n": 1}, 4), ("two", {"n": 2}, 3)]
    with pytest.raises(InvalidInput, match="1 for 4 columns"):
        ledger.log_many(returns=frame, params=[{}])


class Side(enum.IntEnum):
    LONG = 1


@dataclasses.dataclass
class Stop:
    width: float


class Model:
    def __init__(self):
        self.depth, self.me = 3, self


class Hostile:
    def __repr__(self):
        raise RuntimeError


def odd_params():
    return {
        "numpy": [np.int8(1), np.float32(0.1), np.bool_(True), np.arange(2), np.datetime64("2024-01-01")],
        "missing": [float("nan"), -np.inf, pd.NaT, pd.NA],
        "set": {"b", "a", "c", 3},
        "objects": [Side.LONG, Stop(2.0), Model(), Hostile(), object(), np.random.default_rng(), iter([])],
        "code": [Stop, np.mean, np.add, len, lambda: 0, partial(max, 1), Model().__init__],
        "large": [10**30, np.zeros(1000), pd.DataFrame({"a": [object()] * 99}), b"\xff"],
        "huge": "x" * 100_000,
        (1, 2): "\ud800",
        "time": [pd.Timestamp("2024-01-01"), pd.Timedelta("1h")],
    }


def test_odd_params_are_taken_and_spelled_alike_in_every_process(ledger, series):
    params = logged(ledger, returns=series, params=odd_params(), name=("a", 1), note="\0" * 20_000).params
    assert params["numpy"] == [1, 0.1, True, [0, 1], "2024-01-01"]
    assert params["missing"][:2] == ["nan", "-inf"]
    assert params["objects"][:2] == ["Side.LONG", {"class": f"{__name__}.Stop", "width": 2}]
    code = f"from {__name__} import *; sys.stdout.buffer.write(orjson.dumps(plain_params(odd_params())))"
    elsewhere = subprocess.check_output(
        [sys.executable, "-c", code], cwd=ROOT, env={**os.environ, "PYTHONHASHSEED": "1"}
    )
    assert orjson.loads(elsewhere) == orjson.loads(orjson.dumps(plain_params(odd_params()))) == params


def test_simple_params_that_json_lacks(ledger, series):
    assert logged(ledger, returns=series, params={"seed": 2**70, "s": "\ud800"}).params == {
        "seed": str(2**70),
        "s": "\\ud800",
    }


def test_a_dict_of_series_keeps_each_one_s_dates(ledger, frame):
    ledger.log_many(returns={"late": frame["a"][60:], "weekly": frame["b"][::5], "broken": "text"})
    found = [(each.name, each.observations, each.periods_per_year) for each in ledger.trials()]
    assert found == [("late", 200, 252), ("weekly", 52, 52), ("broken", None, None)]


def test_trials_are_never_taken_for_periods(ledger, frame):
    for sideways in (frame.T, [frame[name] for name in frame], list(frame.to_numpy().T)):
        with pytest.raises(InvalidInput, match="a period"):
            ledger.log_many(returns=sideways, periods_per_year=252)


def test_another_unit_is_refused(ledger, frame, series):
    for cause, fields in [
        ("returns: .* percentages or money", {"returns": 100 * series.shift()}),
        ("returns: .* percentages or money", {"returns": (10_000 * (1 + series).cumprod()).diff()}),
        ("benchmark: .* percentages", {"returns": series, "benchmark": 100 * frame["b"]}),
        ("look like returns", {"equity": series.cumsum()}),
    ]:
        ledger.log(**fields)
        with pytest.raises(Refused, match=cause):
            ledger.flush()


def test_a_stated_frequency_holds_and_is_flagged_if_the_dates_contradict_it(ledger, series):
    assert logged(ledger, returns=series, periods_per_year=365).periods_per_year == 365
    assert ledger.report().overall.warnings == []
    assert logged(ledger, returns=series.resample("ME").sum(), periods_per_year=252).periods_per_year == 252
    assert "periods_per_year of some trials (1)" in ledger.report().overall.warnings[0]


def test_a_real_ruin_is_taken(ledger, series):
    ruin = series.mask(series.index == series.index[200], -1.3)
    assert logged(ledger, returns=ruin).status == "ruined"
    assert logged(ledger, equity=(1 + ruin).cumprod()).status == "ruined"
    assert logged(ledger, returns=100 * series, status="ruined").status == "ruined"
