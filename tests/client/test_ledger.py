"""The Ledger's calls, on both transports."""

import asyncio
import inspect
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import trial_ledger
from trial_ledger import InvalidInput, Ledger, NotFound
from trial_ledger.client import receipts


def test_a_sweep_is_counted_and_reported(either, frame):
    first = either.log(params={"fast": 10}, returns=frame["a"], tags="pilot")
    either.log_many(returns=frame[["b", "c", "d"]])
    either.log(params={"fast": np.int64(10)}, returns=frame["a"])
    delivery = either.flush()
    assert (delivery.recorded, delivery.repeats, delivery.retried, delivery.receipt.seq) == (5, 1, 0, 5)
    assert either.flush().recorded == 0
    report = either.report(target_sharpe=2)
    assert (report.trials, report.families[0].target_sharpe) == (4, 2)
    assert report.families[0].best.sharpe == pytest.approx((frame.mean() / frame.std()).max() * 252**0.5)
    assert either.get(first).returns == frame["a"].tolist()
    assert [trial.id for trial in either.trials(tag="pilot")] == [first]
    assert "<html" in either.report_html()


def test_records_follow_the_trials_logged_before_them(either, frame, tmp_path):
    assert either.plan("Trends last.", budget=np.int64(10), holdout_start=pd.Timestamp("2030-01-01")).seq == 1
    ids = either.log_many(returns=frame, dataset="us/large")
    assert either.flush().budget_left == 6
    either.log(name="last", status="failed")
    assert either.declare(20, "Tried in a notebook.").seq == 7
    either.withdraw(ids[0], "It looks ahead.")
    either.move(ids[1], "ema", "Misfiled.")
    either.set_benchmark(frame["d"].shift(), name="Index")
    selection = either.select(ids[2])
    live = pd.Series([np.nan, 0.01, -0.02], pd.bdate_range("2100-01-04", periods=3))
    assert either.add_live_returns(selection, live).seq == 12
    assert either.report().trials == 25
    assert either.dataset_report("us/large").trials == 4
    assert either.verify().ok
    assert either.export(tmp_path / "all.jsonl").read_text().count("\n") > 12
    assert [receipt.seq for receipt in receipts.held(either.project)[either.url]] == [1, 12]


def test_errors_are_the_same_on_both_transports(either, series):
    for question in (either.report, either.download):
        with pytest.raises(NotFound, match="no project") as refusal:
            question()
        assert str(refusal.value).endswith(f"Looked in {either.url}")
    either.log(id="../a b?", returns=series)
    assert either.get("../a b?").observations == 260
    with pytest.raises(NotFound, match="no trial"):
        either.withdraw("nobody", "Why not.")
    with pytest.raises(InvalidInput, match="target_sharpe"):
        either.report(target_sharpe=-1)
    with pytest.raises(InvalidInput, match="Did you mean 'returns'"):
        either.log(retruns=series)


def test_more_trials_than_a_batch_or_a_page_holds(either):
    trials = [
        {"id": str(n), "sharpe": n / 1e3, "observations": 99, "periods_per_year": 12} for n in range(2100)
    ]
    result = either.record_trials([*trials, {"sharpe": 1}])
    assert (result.recorded, result.refused, result.results[-1].status) == (2100, 1, 422)
    assert either.record_trials(trials).retried == 2100
    assert len(either.trials()) == 2100
    assert [trial.id for trial in either.trials(limit=2, sort="-sharpe")] == ["2099", "2098"]


def test_a_database_by_url(database_url, frame):
    with Ledger("p", database_url) as ledger:
        ledger.log_many("sma", returns=frame)
    with Ledger("p", database_url) as again:
        assert len(again.trials(family="sma")) == 4


def test_a_deleted_database_is_made_again_and_its_receipts_tell(ledger, series, home):
    ledger.log(returns=series)
    ledger.flush()
    for file in home.glob("ledger.db*"):
        file.unlink()
    ledger.log(returns=-series)
    assert len(ledger.trials()) == 1
    assert (home / "ledger.db").exists()
    assert not ledger.verify().ok


def test_a_block_is_logged_however_it_ends(ledger, series):
    with ledger.trial(params={"n": 1}) as trial:
        trial.set(returns=series)
    for number, error in enumerate([ZeroDivisionError("no bars"), KeyboardInterrupt()], start=2):
        with pytest.raises(type(error)), ledger.trial(params={"n": number}):
            raise error
    assert [(each.status, each.note) for each in ledger.trials()] == [
        ("complete", None),
        ("failed", "ZeroDivisionError: no bars"),
        ("failed", "KeyboardInterrupt"),
    ]
    assert ledger.trials()[0].id == trial.id


def test_a_decorated_function_logs_its_arguments(ledger, series):
    @ledger.trial("ema", ignore="prices")
    def backtest(prices, span, lag=1, **more):
        return {"equity": (1 + prices / span).cumprod(), "orders": []}

    assert "orders" in backtest(series, 2, cost=0.1)
    with pytest.raises(TypeError):
        backtest(series, None)
    assert [(each.family, each.params, each.status) for each in ledger.trials()] == [
        ("ema", {"span": 2, "lag": 1, "cost": 0.1}, "complete"),
        ("ema", {"span": None, "lag": 1}, "failed"),
    ]


def test_a_decorated_function_may_name_types_that_are_not_imported(ledger, series):
    @ledger.trial()
    def backtest(span: Span) -> Series:  # noqa: F821
        return series

    backtest(2)
    assert [each.params for each in ledger.trials()] == [{"span": 2}]


def test_editors_and_mocks_can_read_every_public_signature(ledger):
    owners = trial_ledger, ledger, ledger.trial()
    calls = {name: getattr(each, name) for each in owners for name in dir(each) if not name.startswith("_")}
    signatures = {name: inspect.signature(call) for name, call in calls.items() if inspect.isroutine(call)}
    assert {"analyze", "log", "report", "set", "test_search"} <= signatures.keys()


def test_the_commit_and_the_author_are_recorded(tmp_path, monkeypatch, series):
    def git(*arguments):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        return subprocess.check_output(["git", *identity, *arguments], cwd=folder, text=True).strip()

    monkeypatch.delattr(sys.modules["__main__"], "__file__", raising=False)
    monkeypatch.setenv("TRIAL_LEDGER_AUTHOR", "quant")
    for suffix in ("", "-dirty"):
        (folder := tmp_path / f"code{suffix}").mkdir()
        (folder / "sweep.py").write_text("1")
        git("init", "-q"), git("add", "."), git("commit", "-qm", "First")
        (folder / "sweep.py").write_text(f"1{suffix}")
        monkeypatch.chdir(folder)
        ledger = Ledger("p")
        trial = ledger.get(ledger.log(returns=series))
        assert (trial.code_version, trial.author) == (git("rev-parse", "HEAD") + suffix, "quant")
        assert trial.ran_at <= trial.recorded_at


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("from trial_ledger import Ledger", "numpy scipy fastapi pandas sqlalchemy httpx pydantic"),
        ("from trial_ledger import Ledger; Ledger('p').log(status='failed')", "scipy fastapi pandas httpx"),
        ("from trial_ledger import analyze; analyze([[0.1], [0.0], [0.3]], 12)", "fastapi pandas sqlalchemy"),
    ],
)
def test_only_what_is_needed_is_imported(code, unwanted):
    loaded = subprocess.check_output(
        [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"], text=True
    )
    assert "trial_ledger" in loaded.split()
    assert not set(unwanted.split()) & set(loaded.split())


def test_the_package_has_a_version():
    assert trial_ledger.__version__[0].isdigit()


def test_a_decorated_coroutine_with_both_returns_and_equity(ledger, series):
    @ledger.trial()
    async def backtest(span):
        return {"returns": series, "equity": (1 + series).cumprod()}

    asyncio.run(backtest(2))
    assert [(each.params, each.observations) for each in ledger.trials()] == [({"span": 2}, 260)]


def test_results_in_the_place_of_the_family_stop_a_sweep_at_once(ledger, series):
    for results in (series, series.to_numpy(), series.tolist(), series.to_frame()):
        with pytest.raises(InvalidInput, match="returns="):
            ledger.log(results)
    with pytest.raises(InvalidInput, match="go in `params`"):
        ledger.log(returns=series, fast=10)
    ledger.log(np.int64(7), returns=series)
    ledger.log(("sma", 2), returns=series)
    assert [trial.family for trial in ledger.trials()] == ["7", "sma/2"]


@pytest.mark.parametrize("path", ["/v1", "/docs"])
def test_a_url_that_goes_on_past_the_service_is_explained(shared_server, path):
    with pytest.raises(NotFound, match="without /v1 or /docs"):
        Ledger("p", shared_server.url + path).report()
