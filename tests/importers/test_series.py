"""Wide and long tables: what is a trial, what the numbers are, and the benchmark."""

import io

import numpy as np
import pandas as pd
import polars as pl
import pytest

from tests.importers.tables import EQUITY, LONG, RETURNS, assert_holds, read, refusal, returns_frame, saved

DAILY = {"periods_per_year": 252}
NUMBERED = {"s0": 5, "s1": 10, "s2": 20}
GRID = returns_frame(4).set_axis(
    pd.MultiIndex.from_product([[5, 10], [20, 0.5]], names=["fast", "slow"]), axis=1
)
GRID_NAMES = ["fast=5,slow=20", "fast=5,slow=0.5", "fast=10,slow=20", "fast=10,slow=0.5"]


@pytest.mark.parametrize(
    "frame",
    [
        LONG,
        LONG.sort_values("date", kind="stable"),
        LONG[["return", "trial", "date"]].set_axis(["RET", "Strategy Name", "Day"], axis=1),
        LONG.set_axis(["date", "variable", "value"], axis=1),
        LONG.set_axis(["Datum", "Ansatz", "Ergebnis"], axis=1),
        LONG.assign(position=np.arange(len(LONG)) % 3 - 1, side=["long", "short"] * 90, sharpe=1.2),
        LONG.assign(equity=EQUITY.to_numpy().ravel("F")),
        pd.concat([LONG, LONG[:5]]),
    ],
)
@pytest.mark.parametrize("index", [False, True])
def test_long_tables(frame, index):
    imported = read(frame.to_csv(index=index))
    assert imported.reading.layout == "long"
    assert_holds(imported, RETURNS)


def test_a_long_table_known_by_its_parameters():
    frame = GRID.stack(["fast", "slow"]).rename("return").reset_index()
    for content in (frame.to_csv(), saved(frame, "parquet")):
        imported = read(content)
        assert_holds(imported, GRID, names=GRID_NAMES)
        assert imported.trials[1]["params"] == {"fast": 5, "slow": 0.5}
    assert len(read(frame.assign(strategy="sma").to_csv()).trials) == 4


def test_a_long_table_with_numbered_trials_or_no_dates():
    assert_holds(read(LONG.replace(NUMBERED).to_csv()), RETURNS, names=["5", "10", "20"])
    assert_holds(read(LONG.drop(columns="date").to_csv(), **DAILY), RETURNS, dated=False)


def test_long_trials_that_share_no_date_stay_apart():
    frame = RETURNS.where(np.arange(60)[:, None] // 20 == np.arange(3))
    assert_holds(read(frame.stack().dropna().rename_axis(["date", "trial"]).rename("return").to_csv()), frame)


def test_two_columns_of_returns_in_a_long_table_need_a_choice():
    text = LONG.assign(gross_return=LONG["return"] + 0.001).to_csv()
    assert "--metric" in refusal(text)
    assert_holds(read(text, metric="return"), RETURNS)


@pytest.mark.parametrize("kind", ["csv", "excel", "parquet"])
@pytest.mark.parametrize("index_name", [None, "Date"])
def test_header_rows_of_parameters(kind, index_name):
    imported = read(saved(GRID.rename_axis(index_name), kind))
    assert_holds(imported, GRID, names=GRID_NAMES)
    assert imported.trials[3]["params"] == {"fast": 10, "slow": 0.5}


@pytest.mark.parametrize("order", [[0, 1, 2], [2, 0, 1]])
@pytest.mark.parametrize("dated", [True, False])
def test_a_header_row_of_text_among_those_of_numbers(order, dated):
    frame = pd.concat({"BTC": GRID, "ETH": -GRID}, axis=1, names=["symbol"]).reorder_levels(order, axis=1)
    imported = read((frame if dated else frame.reset_index(drop=True)).to_csv(), **DAILY)
    assert imported.trials[7]["params"] == {"symbol": "ETH", "fast": 10, "slow": 0.5}
    np.testing.assert_array_equal(imported.trials[7]["returns"], frame.iloc[:, 7])


@pytest.mark.parametrize("labels", [[0, 1, 2], [5, 10, 20], [0.5, 1.5, 2.5]])
def test_numbers_as_column_names(labels):
    frame, names = RETURNS.set_axis(labels, axis=1), list(map(str, labels))
    assert_holds(read(frame.to_csv()), RETURNS, names=names)
    assert_holds(read(frame.rename_axis(None).to_csv()), RETURNS, names=names)
    assert_holds(read(frame.reset_index(drop=True).to_csv(), **DAILY), RETURNS, names=names, dated=False)


def test_tables_with_neither_dates_nor_an_index():
    numbered = RETURNS.rename(columns=NUMBERED).to_csv(index=False)
    assert_holds(read(numbered, **DAILY), RETURNS, names=["5", "10", "20"], dated=False)
    buffer = io.StringIO()
    np.savetxt(buffer, RETURNS)
    assert_holds(
        read(buffer.getvalue(), **DAILY), RETURNS, names=["column 1", "column 2", "column 3"], dated=False
    )
    assert_holds(read(RETURNS[["s0"]].to_csv(index=False), **DAILY), RETURNS[["s0"]], dated=False)
    assert_holds(read(EQUITY.round().to_csv(index=False), **DAILY), EQUITY.round(), "equity", dated=False)


@pytest.mark.parametrize("dated", [True, False])
def test_a_first_row_left_empty_by_pct_change(dated):
    frame = EQUITY.pct_change()
    assert_holds(read(frame.to_csv(index=dated), **DAILY), frame, dated=dated)


def test_a_table_with_no_header_keeps_its_first_row():
    assert_holds(read(RETURNS.to_csv(header=False)), RETURNS, names=["column 1", "column 2", "column 3"])


def test_repeated_names_all_count():
    frame = RETURNS.set_axis(["a", "a", "a (2)"], axis=1)
    assert_holds(read(frame.to_csv()), RETURNS, names=["a", "a (3)", "a (2)"])


@pytest.mark.parametrize(
    "names",
    [["max_sharpe", "min_vol", "equal"], ["sharpe", "sortino", "calmar"], ["low", "high", "market_neutral"]],
)
@pytest.mark.parametrize(
    ("frame", "key"), [(RETURNS, "returns"), (EQUITY, "equity"), (EQUITY / 10_000, "equity")]
)
def test_trials_may_be_named_like_results(names, frame, key):
    assert_holds(read(frame.set_axis(names, axis=1).to_csv()), frame, key, names=names)


def test_a_column_with_no_values_counts_as_failed():
    assert read(RETURNS.assign(broken=None).to_csv()).trials[3]["status"] == "failed"


def test_trials_with_the_same_dates_share_one_array():
    first, second, _ = read(LONG.to_csv()).trials
    assert first["timestamps"] is second["timestamps"]


def test_each_trial_has_its_own_frequency():
    frame = returns_frame(periods=300)
    frame.loc[frame.index.day_of_week != 4, "s1"] = None
    assert [trial["periods_per_year"] for trial in read(frame.to_csv()).trials] == [252, 52, 252]


def test_parquet_from_polars_with_a_time_zone():
    frame = pl.from_pandas(RETURNS.tz_localize("UTC").tz_convert("Asia/Tokyo").reset_index())
    buffer = io.BytesIO()
    frame.with_columns(extra=pl.lit([1, 2])).write_parquet(buffer)
    assert_holds(read(buffer.getvalue()), RETURNS)


@pytest.mark.parametrize(
    ("frame", "remedy"),
    [
        (100 * RETURNS, "--values percent"),
        (30 * RETURNS, "--values percent"),
        (EQUITY.diff(), "--values percent"),
        (EQUITY / 10_000 - 1, "--values cumulative"),
        (EQUITY / 100 - 100, "--values cumulative"),
        (EQUITY - 10_000, "starting capital"),
        (1 + RETURNS, "Subtract 1"),
        (RETURNS.assign(price=EQUITY["s0"]), "--ignore"),
        (EQUITY.assign(s2=EQUITY["s2"].where(np.arange(60) > 9, 0)), "empty the cells"),
    ],
)
def test_numbers_of_doubtful_unit_are_refused(frame, remedy):
    assert remedy in refusal(frame.to_csv())


def test_stated_units_are_converted():
    assert_holds(read((100 * RETURNS).to_csv(), values="percent"), RETURNS)
    assert_holds(read(RETURNS.to_csv(float_format=lambda x: f"{x:.4%}"), values="percent"), RETURNS)
    assert_holds(read(np.log1p(RETURNS).to_csv(), values="log"), RETURNS)
    assert_holds(read((EQUITY / 10_000 - 1).to_csv(), values="cumulative"), EQUITY / 10_000, "equity")


@pytest.mark.parametrize(("name", "convert"), [("Return (%)", lambda r: 100 * r), ("log_return", np.log1p)])
def test_a_header_may_give_the_unit(name, convert):
    assert_holds(
        read(LONG.assign(**{name: convert(LONG["return"])}).drop(columns="return").to_csv()), RETURNS
    )


@pytest.mark.parametrize("trials_are_equity", [False, True])
@pytest.mark.parametrize("benchmark_is_equity", [False, True])
def test_the_benchmark_has_one_return_for_each_of_the_trial(trials_are_equity, benchmark_is_equity):
    returns = EQUITY.pct_change()
    frame = (EQUITY if trials_are_equity else returns)[["s0", "s1"]]
    frame = frame.assign(SPY=(EQUITY if benchmark_is_equity else returns)["s2"])
    frame.iloc[:10, 1] = None
    imported = read(frame.to_csv(), benchmark="spy")
    assert imported.reading.benchmark == "SPY"
    assert len(imported.trials) == 2
    np.testing.assert_allclose(imported.trials[0]["benchmark"], returns["s2"][1:])
    np.testing.assert_allclose(imported.trials[1]["benchmark"], returns["s2"][10 + trials_are_equity :])


def test_a_benchmark_in_a_long_table():
    beside = LONG[:120].assign(benchmark=np.tile(RETURNS["s2"], 2))
    for frame in (beside, LONG.replace("s2", "Benchmark")):
        assert "benchmark" not in read(frame.to_csv()).trials[0]
        _, second = read(frame.to_csv(), benchmark="benchmark").trials
        np.testing.assert_array_equal(second["benchmark"], RETURNS["s2"])


def test_a_hole_in_the_benchmark_is_not_a_zero():
    frame = RETURNS.copy()
    frame.loc["2022-01-10", "s2"] = None
    assert "no return for 2022-01-10" in refusal(frame.to_csv(), benchmark="s2")


def test_of_several_sheets_with_results_one_must_be_chosen():
    buffer = io.BytesIO()
    with pd.ExcelWriter(buffer) as book:
        pd.Series({"capital": 10_000, "fee": 0.001, "seed": 7}, name="setting").to_excel(
            book, sheet_name="Set-up"
        )
        RETURNS.to_excel(book, sheet_name="Train")
        (-RETURNS).to_excel(book, sheet_name="Test")
    assert "'Train', 'Test'. Choose one with --sheet" in refusal(buffer.getvalue())
    assert_holds(read(buffer.getvalue(), sheet="test"), -RETURNS)


def test_a_row_for_each_set_of_parameters_with_dates_across():
    assert_holds(read(GRID.T.to_csv()), GRID, names=GRID_NAMES)


def test_short_or_idle_cumulative_returns_are_not_taken_for_returns():
    frame = RETURNS[:36].abs().where(RETURNS[:36] > 0.005, 0).cumsum()
    assert "--values cumulative" in refusal(frame.to_csv())


def test_a_share_whose_ticker_is_rf_is_a_trial_and_a_rate_is_not():
    assert len(read(RETURNS.rename(columns={"s0": "RF"}).to_csv()).trials) == 3
    assert read(RETURNS.assign(RF=0.0001).to_csv()).reading.ignored_columns == ["RF"]


@pytest.mark.parametrize("frame", [1 + RETURNS.where(RETURNS.abs() > 0.015, 0), 1 + RETURNS[:12]])
def test_idle_or_short_growth_factors_are_not_taken_for_equity(frame):
    assert "Subtract 1" in refusal(frame.to_csv())


@pytest.mark.parametrize(
    "other",
    [
        RETURNS["s0"][::-1].cumsum().to_numpy(),
        np.cos(np.arange(60) * 2.0 + 1.5),
        -RETURNS["s0"].abs().cumsum(),
    ],
)
def test_one_curve_or_indicator_among_returns_is_refused(other):
    text = RETURNS.assign(other=other).to_csv()
    assert "'other'" in refusal(text)
    assert_holds(read(text, ignore=["other"]), RETURNS)


@pytest.mark.parametrize(
    "extra",
    [
        {"equity": EQUITY["s0"], "cum": EQUITY["s1"] / 10_000 - 1, "summed": RETURNS["s2"].cumsum()},
        {"log_return": np.log1p(RETURNS["s0"])},
        {"Total": RETURNS.sum(axis=1), "Average": RETURNS.mean(axis=1)},
        {"long": np.arange(60) // 7 % 2, "side": np.sign(RETURNS["s0"]).shift()},
    ],
)
def test_columns_that_restate_others_and_signals_are_not_trials(extra):
    imported = read(RETURNS.assign(**extra).to_csv())
    assert_holds(imported, RETURNS)
    assert imported.reading.ignored_columns == list(extra)


def test_a_trial_may_be_called_average():
    assert len(read(RETURNS.rename(columns={"s0": "average"}).to_csv()).trials) == 3


def test_the_returns_of_a_price_are_not_taken_for_a_trial():
    assert "--ignore" in refusal(RETURNS.assign(close=EQUITY["s0"]).to_csv())


def test_a_title_or_the_names_of_a_wide_table_may_give_the_unit():
    assert_holds(read("Daily log returns\n\n" + np.log1p(RETURNS).to_csv()), RETURNS)
    assert_holds(read("Returns in %\n\n" + (10 * RETURNS).to_csv()), RETURNS / 10)
    assert_holds(read((100 * RETURNS).add_suffix(" (%)").to_csv()), RETURNS.add_suffix(" (%)"))
    assert "--values percent" in refusal("Fees of 0.1%\n\n" + (100 * RETURNS).to_csv())
    assert "--values cumulative" in refusal("Cumulative returns\n\n" + RETURNS[:5].cumsum().to_csv())
    assert "log returns" in refusal(RETURNS.rename(columns={"s0": "log_return"}).to_csv())


@pytest.mark.parametrize("frame", [RETURNS, RETURNS.rename(columns=NUMBERED)])
def test_what_stack_leaves_is_a_long_table(frame):
    names = list(map(str, frame.columns))
    assert_holds(read(frame.stack().to_csv()), RETURNS, names=names)
    assert len(read(frame.stack().reset_index().to_csv()).trials) == 3


@pytest.mark.parametrize(("period", "rate"), [("D", 365), ("W", 52), ("M", 12), ("Q", 4), ("Y", 1)])
def test_parquet_with_a_period_index(period, rate):
    periods = pd.period_range("2001-01-01", periods=30, freq=period)
    reading = read(saved(returns_frame(dates=periods), "parquet")).reading
    assert reading.periods_per_year == rate
    assert pd.Period(reading.start, period) == periods[0]


def test_a_list_of_trades_is_refused():
    trades = RETURNS.rename_axis("EntryTime").assign(ExitTime=RETURNS.index)
    assert "lists the trades" in refusal(trades.to_csv())


def test_invisible_characters_do_not_split_a_trial():
    assert_holds(read(LONG.to_csv().replace("s0", "\x1b[1ms0\x1b[0m", 1)), RETURNS)


def test_a_ruin_that_repeats_is_no_curve():
    frame = RETURNS.assign(s2=RETURNS["s2"].where(np.arange(60) < 20, -1))
    assert_holds(read(frame.to_csv()), frame)


def test_serial_numbers_give_the_order_of_running_and_parameters_do_not():
    frame = returns_frame(12)
    for columns in (sorted(frame.columns), frame.columns[::-1]):
        assert_holds(read(saved(frame[columns], "csv")), frame)
    windows = RETURNS.set_axis(["sma50", "sma20", "sma200"], axis=1)
    assert_holds(read(saved(windows, "csv")), windows)


def test_numbered_trials_keep_their_order_though_some_are_missing():
    frame = RETURNS.set_axis(["trial_2", "trial_9", "trial_10"], axis=1)
    assert_holds(read(frame.sort_index(axis=1).to_csv()), frame)


@pytest.mark.parametrize(
    ("trials", "options"),
    [
        (RETURNS[["s0", "s1"]].map("{:.4%}".format), {}),
        (100 * RETURNS[["s0", "s1"]].add_suffix(" (%)"), {}),
        (100 * RETURNS[["s0", "s1"]], {"values": "percent"}),
    ],
)
def test_a_benchmark_in_fractions_is_not_divided_like_trials_in_percent(trials, options):
    market, options = RETURNS["s2"], options | {"benchmark": "SPY"}
    assert "looks like fractions" in refusal(trials.assign(SPY=market).to_csv(), **options)
    for written, meant in ((100 * market, market), (market.map("{:.4%}".format), market), (0.008, 0.00008)):
        imported = read(trials.assign(SPY=written).to_csv(), **options)
        np.testing.assert_allclose(imported.trials[0]["benchmark"], meant)


def test_the_benchmark_of_cumulative_returns_may_be_cumulative_or_not():
    curves = (1 + RETURNS).cumprod() - 1
    for market in (curves["s2"], RETURNS["s2"]):
        imported = read(curves.assign(s2=market).to_csv(), values="cumulative", benchmark="s2")
        np.testing.assert_allclose(imported.trials[0]["benchmark"], RETURNS["s2"][1:], atol=1e-12)


def test_undated_trials_of_one_name_are_not_joined_end_to_end():
    frame = LONG.assign(fast=LONG["trial"].str[1], trial="sma")
    for rows in (frame, frame[7:], frame.sort_values("date")):
        assert "'fast' takes several" in refusal(rows.drop(columns="date").to_csv(), periods_per_year=252)
    signals = LONG.drop(columns="date").assign(signal=np.sign(LONG["return"]))
    assert_holds(read(signals.to_csv(), periods_per_year=252), RETURNS, dated=False)


@pytest.mark.parametrize("kind", ["csv", "excel"])
def test_series_beside_their_own_dates_do_not_take_those_of_another(kind):
    def side_by_side(*series):
        return saved(pd.concat([one.reset_index() for one in series], axis=1), kind, index=False)

    assert "differ on" in refusal(side_by_side(RETURNS["s0"], RETURNS["s1"][::5]))
    assert "differ on" in refusal(side_by_side(RETURNS["s0"][10:], RETURNS["s1"]))
    assert_holds(read(side_by_side(RETURNS["s0"], RETURNS["s1"])), RETURNS[["s0", "s1"]])


@pytest.mark.parametrize("kind", ["csv", "excel", "parquet"])
def test_a_second_column_of_dates_is_harmless_if_it_misdates_no_series(kind):
    def table(dates, **beside):
        return saved(RETURNS[["s0"]].assign(other=dates, **beside).reset_index(), kind, index=False)

    before, close = (RETURNS.index + pd.Timedelta(hours=hours) for hours in (-24, 16))
    signs = np.sign(RETURNS["s1"])
    for beside in ({"position": signs / 2}, {"side": signs}, {"volume": 500}):
        assert_holds(read(table(before, **beside)), RETURNS[["s0"]])
    assert_holds(read(table(before, s1=RETURNS["s1"]), metric="s0"), RETURNS[["s0"]])
    assert_holds(read(table(close, s1=RETURNS["s1"])), RETURNS[["s0", "s1"]])
    assert "differ on" in refusal(table(before, position=signs, s1=RETURNS["s1"]))
    assert "differ on" in refusal(table(before, s1=RETURNS["s1"]), metric="s0", benchmark="s1")


def test_dates_side_by_side_are_compared_as_times():
    spelled = RETURNS[["s0"]].assign(day=RETURNS.index.strftime("%d %b %Y"), s1=RETURNS["s1"])
    assert_holds(read(spelled.to_csv()), RETURNS[["s0", "s1"]])
    bars = returns_frame(2, dates=pd.date_range("2022-01-03", periods=60, freq="min", name="date"))
    bars.insert(1, "other", bars.index + pd.Timedelta(hours=1))
    assert "differ on" in refusal(bars.to_csv())
