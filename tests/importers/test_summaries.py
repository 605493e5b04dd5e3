"""Tables with a row for each trial, typed or exported by the real tools."""

import numpy as np
import pandas as pd
import pytest

from tests.importers.tables import RETURNS, SAMPLES, SIZES, assert_holds, read, refusal, saved

TABLE = pd.DataFrame(
    {"name": list("abcde"), "fast": [5, 10, 15, 20, 25], "sharpe": [0.5, 1.25, -0.3, 0.8, 0.1]}
)
PRICES = pd.Series(
    100 * np.exp(np.random.default_rng(3).normal(0, 0.02, 120).cumsum()),
    pd.bdate_range("2022-01-03", periods=120, name="Date"),
)


def column(imported, key):
    return [trial.get(key) for trial in imported.trials]


@pytest.mark.parametrize(
    "content",
    [
        TABLE.to_csv(),
        TABLE.to_csv(index=False, sep=";", decimal=","),
        TABLE.sort_values("sharpe").to_csv(),
        TABLE.iloc[:, ::-1].to_csv(index=False),
        TABLE.rename(columns={"sharpe": "Sharpe Ratio (ann.)", "name": "Idee"}).to_csv(index=False),
        TABLE.assign(date=pd.date_range("2024", periods=5), trades=9, cagr=0.1).to_csv(index=False),
        TABLE.assign(probabilistic_sharpe=0.9).to_csv(index=False),
        "Sweep\nSymbol,SYN\nCosts,1\n\n" + TABLE.to_csv(index=False),
        TABLE.to_csv(index=False) + "Average,15,0.47\nMax,25,1.25\n\nNet of costs",
        TABLE.to_csv(index=False) + ",75,2.35",
        TABLE.to_csv(index=False) + "Total,75,2.35",
        TABLE.to_csv(index=False) + "Benchmark,,2.5",
        TABLE.to_csv(index=False) + "Buy & Hold,,2.5",
        saved(TABLE, "excel"),
        saved(TABLE.set_index("name"), "parquet"),
    ],
    ids=range(15),
)
def test_summary_tables(content):
    imported = read(content, **SIZES)
    assert column(imported, "name") == list("abcde")
    assert column(imported, "sharpe") == list(TABLE["sharpe"])
    assert column(imported, "params") == [{"fast": fast} for fast in TABLE["fast"]]


@pytest.mark.parametrize("row", [0, 2, 4])
@pytest.mark.parametrize("columns", [["name", "sharpe"], ["fast", "sharpe"]])
def test_a_row_with_no_sharpe_counts_wherever_it_is(row, columns):
    imported = read(TABLE.assign(sharpe=TABLE["sharpe"].drop(row))[columns].to_csv(index=False), **SIZES)
    assert column(imported, "status") == ["flat" if at == row else "complete" for at in range(5)]


def test_a_trial_may_be_called_mean():
    assert column(read(TABLE.replace("e", "mean").to_csv(index=False), **SIZES), "name")[-1] == "mean"


def test_merged_cells_of_a_heatmap_repeat_their_parameter():
    index = pd.MultiIndex.from_product([[5, 10], [20, 30, 40]], names=["fast", "slow"])
    heatmap = pd.Series([0.1, 0.2, 0.3, 0.4, 0.5, 0.6], index, name="Sharpe Ratio")
    assert column(read(saved(heatmap, "excel"), **SIZES), "params") == [
        {"fast": f, "slow": s} for f, s in index
    ]


def test_equal_rows_all_count():
    assert column(read("fast,sharpe\n5,1.0\n5,1.0\n", **SIZES), "name") == ["fast=5", "fast=5 (2)"]


def test_the_table_may_give_its_own_sample_sizes():
    imported = read(TABLE.assign(n_obs=[100, 200, 300, 400, 500], periods_per_year=52).to_csv())
    assert column(imported, "observations") == [100, 200, 300, 400, 500]
    assert imported.reading.periods_per_year == 52


def test_a_ruined_account_cannot_be_the_best():
    imported = read("n,Sharpe Ratio,Max. Drawdown [%]\n5,-0.4,-30\n7,0.9,-100\n", **SIZES)
    assert column(imported, "status") == ["complete", "ruined"]


@pytest.mark.parametrize("name", ["SQN", "Sortino Ratio", "Return [%]", "score", "Win Rate [%]"])
def test_another_metric_is_never_taken_for_a_sharpe_ratio_or_for_returns(name):
    frame = pd.DataFrame({"threshold": np.linspace(0.01, 0.05, 5), name: TABLE["sharpe"] / 10})
    assert name in refusal(frame.to_csv(index=False), **SIZES)


def test_sqn_is_refused_even_by_name():
    assert "only for Sharpe" in refusal(
        (SAMPLES / "refuse_heatmap_sqn.csv").read_bytes(), metric="SQN", **SIZES
    )


@pytest.mark.parametrize(
    ("file", "options", "names"),
    [
        ("mt5_optimisation.xml", {}, [str(number) for number in range(20)]),
        ("mlflow_runs.csv", {"metric": "sharpe_train"}, ["sma_5_40", "sma_5_60", "sma_5_80"]),
    ],
)
def test_trials_come_in_the_order_in_which_they_ran(file, options, names):
    assert column(read((SAMPLES / file).read_bytes(), **options, **SIZES), "name")[: len(names)] == names


def test_a_real_optuna_study():
    import optuna

    def objective(trial):
        fast, kind = trial.suggest_int("fast", 1, 4), trial.suggest_categorical("kind", ["sma", "ema"])
        if fast == 4:
            raise optuna.TrialPruned if kind == "sma" else ValueError
        return -fast / 4

    optuna.logging.set_verbosity(optuna.logging.CRITICAL)
    study = optuna.create_study(
        sampler=optuna.samplers.GridSampler({"fast": [1, 2, 3, 4], "kind": ["sma", "ema"]})
    )
    study.optimize(objective, catch=ValueError)
    ran = study.trials
    study.enqueue_trial({"fast": 1})
    frame = study.trials_dataframe().sort_values("value")
    states = {"COMPLETE": "complete", "PRUNED": "pruned", "FAIL": "failed"}
    for content in (
        frame.to_csv(),
        frame.to_csv(index=False, sep=";"),
        saved(frame, "excel"),
        saved(frame.drop(columns=frame.filter(like="fixed").columns), "parquet"),
    ):
        imported = read(content, metric="value", negated=True, **SIZES)
        assert column(imported, "params") == [trial.params for trial in ran]
        assert column(imported, "status") == [states[trial.state.name] for trial in ran]
        assert column(imported, "sharpe") == [trial.value and -trial.value for trial in ran]
        assert set(column(imported, "search")) == {"fixed"}


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_real_backtesting_results():
    from backtesting import Backtest, Strategy

    class Above(Strategy):
        lag = 1

        def init(self):
            pass

        def next(self):
            if len(self.data) > self.lag:
                self.buy() if self.data.Close[-1] > self.data.Close[-1 - self.lag] else self.position.close()

    backtest = Backtest(
        pd.DataFrame(dict.fromkeys(["Open", "High", "Low", "Close"], PRICES)), Above, finalize_trades=True
    )
    runs = {lag: backtest.run(lag=lag) for lag in (2, 5, 500)}
    stats = pd.DataFrame(runs).T.filter(regex="^[^_]").rename_axis("lag")
    imported = read(stats.to_csv(), **SIZES)
    assert column(imported, "sharpe") == [runs[2]["Sharpe Ratio"], runs[5]["Sharpe Ratio"], None]
    assert column(imported, "name") == ["lag=2", "lag=5", "lag=500"]
    curve = runs[2]["_equity_curve"]
    assert_holds(read(curve.to_csv()), curve[["Equity"]], "equity")


def test_statistics_down_the_side():
    assert column(read(TABLE.set_index("name").T.to_csv(), **SIZES), "sharpe") == list(TABLE["sharpe"])


def test_a_parameter_may_have_the_value_total():
    assert len(read("basis,sharpe\ntotal,0.1\nprice,0.4\nprice,0.3\ntotal,0.9", **SIZES).trials) == 4


def test_a_ratio_of_rounding_errors_is_a_constant_trial():
    assert column(read("n,sharpe\n5,3.1e15\n7,0.4", **SIZES), "status") == ["constant", "complete"]


def test_a_metric_may_be_named_without_its_prefix():
    text = TABLE.rename(columns={"sharpe": "metrics.sharpe"}).assign(**{"metrics.best_sharpe": 9}).to_csv()
    assert column(read(text, metric="sharpe", **SIZES), "sharpe") == list(TABLE["sharpe"])


def test_cells_of_several_lines_as_backtesting_py_stats_hold():
    frame = pd.DataFrame({"Sharpe Ratio": [0.5, 1.25, -0.3], "_equity_curve": [str(RETURNS)] * 3})
    assert [trial["sharpe"] for trial in read(frame.to_csv(), **SIZES).trials] == [0.5, 1.25, -0.3]


@pytest.mark.parametrize("options", [{}, {"metric": "30"}])
def test_a_pivoted_heatmap_is_not_cut_to_one_column(options):
    text = "fast,20,30,40\n5,0.81,1.01,0.96\n10,1.12,1.46,1.18\n15,0.3,0.2,0.7\n"
    assert "stack()" in refusal(text, **SIZES, **options)


def test_optuna_with_two_header_rows():
    text = (
        ",number,value,datetime_start,params,params,state\n,,,,fast,slow,\n"
        "0,0,0.51,2024-01-02 10:00:00,5,20,COMPLETE\n1,1,2.25,2024-01-02 10:00:01,6,30,PRUNED\n"
        "2,2,1.25,2024-01-02 10:00:02,7,40,COMPLETE\n"
    )
    trials = read(text, metric="value", **SIZES).trials
    assert [trial.get("sharpe") for trial in trials] == [0.51, None, 1.25]
    assert trials[2]["params"] == {"fast": 7, "slow": 40}


def test_the_length_in_vectorbt_stats_is_no_parameter():
    text = "fast,Start,End,Period,Sharpe Ratio\n" + "".join(
        f"{fast},2021-01-04,2022-07-15,400 days,0.{fast}\n" for fast in (5, 6, 7)
    )
    assert read(text, **SIZES).trials[0]["params"] == {"fast": 5}


@pytest.mark.parametrize(
    "numbered",
    [
        TABLE.assign(trial=range(5)),
        TABLE.assign(id=range(1, 6)),
        TABLE.assign(trial_id=[3, 8, 9, 10, 40]),
        TABLE.assign(name=[f"run_{number}" for number in (3, 8, 9, 10, 40)]),
        TABLE.reset_index(),
        TABLE.reset_index(names="Unnamed: 0"),
        TABLE.assign(run=np.arange(5.0)),
    ],
)
@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_a_sorted_table_is_put_back_in_order_by_its_numbers(numbered, kind):
    content = saved(numbered.sort_values("sharpe", ignore_index=True), kind)
    assert column(read(content, **SIZES), "sharpe") == list(TABLE["sharpe"])


@pytest.mark.parametrize(
    ("name", "key"),
    [("param_set", "set"), ("param_vol", "vol"), ("trade_size", "trade_size"), ("dd_limit", "dd_limit")],
)
def test_no_parameter_is_lost_to_its_name_or_to_that_of_another(name, key):
    frame = TABLE.assign(**{name: [2, 1, 2, 1, 2]}, trades=40, beta=TABLE["sharpe"] / 7, cagr=0.1)
    assert read(frame.to_csv(), **SIZES).trials[0]["params"] == {"fast": 5, key: 2}


def test_only_the_trials_of_optunas_grid_are_fixed():
    import optuna

    study = optuna.create_study(sampler=optuna.samplers.GridSampler({"fast": [1, 2]}))
    study.optimize(lambda trial: trial.suggest_int("fast", 1, 9))
    study.sampler = optuna.samplers.TPESampler()
    study.optimize(lambda trial: trial.suggest_int("fast", 1, 9), n_trials=2)
    imported = read(study.trials_dataframe().to_csv(), metric="value", **SIZES)
    assert column(imported, "search") == ["fixed", "fixed", None, None]


def sweep():
    """A grid of `fast` and `slow`, with results that no name gives away, and random draws."""
    rng, rows = np.random.default_rng(0), np.arange(40)
    frame = pd.DataFrame({"name": [f"x{row}y" for row in rows], "sharpe": rng.normal(size=40).round(2)})
    frame = frame.assign(fast=rows // 5 + 2, slow=rows % 5 * 20 + 60, window=rows * 3 + 7, set=rows)
    frame = frame.assign(alpha=rng.normal(0, 0.01, 40).round(3), output=[f"out/{row}.pkl" for row in rows])
    drawn = {"lag": rng.integers(2, 300, 40), "band": rng.random(40).round(3), "vol": rng.random(40)}
    return frame.assign(host=rng.choice(["a", "b"], 40), version=2, symbol=frame["name"], **drawn)


@pytest.mark.parametrize(
    ("parameters", "others"),
    [
        ("param_fast param_slow", "alpha output host lag"),
        ("param_lag param_band", "alpha output"),
        ("param_window", "alpha output"),
        ("param_lag param_band slow", "alpha output"),
        ("param_fast slow", "output"),
        ("param_set fast slow", "output"),
        ("param_set lag band", "output"),
        ("config_output lag band", ""),
        ("param_vol lag band", "output"),
        ("config_version symbol", ""),
    ],
)
def test_a_prefix_neither_hides_parameters_nor_makes_them_of_results(parameters, others):
    keys = {name.split("_")[-1]: name for name in parameters.split()}
    frame = sweep()[["name", "sharpe", *keys, *others.split()]].rename(columns=keys)
    imported = read(frame.to_csv(index=False), **SIZES)
    assert imported.trials[7]["params"] == pytest.approx(sweep().loc[7, list(keys)].to_dict())


@pytest.mark.parametrize("name", ["avg trade size", "max drawdown length", "trade_size", "kelly_fraction"])
def test_the_values_tell_a_size_that_was_set_from_one_that_was_measured(name):
    def keys(values):
        frame = sweep()[["name", "fast", "sharpe"]].assign(**{name: values})
        return list(read(frame.to_csv(index=False), **SIZES).trials[0]["params"])

    frame = sweep()
    for measured in (frame["lag"], frame["alpha"], frame["vol"]):
        assert keys(measured) == ["fast"]
    for chosen in (frame["slow"] + 3, frame["window"] / 100, frame["lag"] * 5):
        assert keys(chosen) == ["fast", name]
