"""A trial that the ledger does not take is kept, reported once, and counted where it can be."""

import json

import numpy as np
import pytest

from tests.support import run_cli
from trial_ledger import Refused


def test_a_refused_trial_blocks_nothing_and_raises_once(either, frame, caplog):
    either.log(id="same", returns=frame["a"])
    either.log(id="same", returns=frame["b"])
    either.log(returns=frame["c"])
    with pytest.raises(Refused, match="'same' is already entry 1"):
        either.flush()
    caplog.clear()
    delivery = either.flush()
    assert (delivery.recorded, delivery.refused) == (2, 1)
    assert "not in its count: 1" in caplog.text
    (refusal,) = either.refused()
    assert refusal.trial()["returns"].tolist() == frame["b"].tolist()
    assert either.retry_refused(id=None).receipt.project_trials == 3
    assert not either.refused()


def test_a_report_warns_of_refused_trials_and_leaves_the_raising_to_flush(ledger, series):
    ledger.log(returns=series)
    ledger.log(returns=series.to_numpy())
    assert "not in its count" in ledger.report().families[0].warnings[-1]
    with pytest.raises(Refused, match="periods_per_year"):
        ledger.flush()
    ledger.retry_refused(periods_per_year=252)
    report = ledger.report()
    assert report.trials == 2
    assert not any("not in its count" in warning for warning in report.families[0].warnings)


def test_a_backtest_without_usable_results_counts_as_failed(either):
    results = [
        *({"returns": bad} for bad in ([0.1, np.nan, 0.2], [0.1, np.inf], [np.nan] * 5, [], None, "text")),
        *({"returns": bad} for bad in (np.zeros((3, 3)), object(), 0.5, [[1], [2, 3]])),
        {"equity": [1, 2]},
        {"equity": [0, 2, 3]},
        {"sharpe": np.nan, "observations": 10},
        {"sharpe": 1e18, "observations": 10},
    ]
    for number, fields in enumerate(results):
        either.log(params={"n": number}, periods_per_year=252, **fields)
    with pytest.raises(Refused, match=f"Counted as failed, for want of usable results: {len(results)}"):
        either.flush()
    assert either.report().families[0].statuses["failed"] == len(results)
    assert "NaN" in either.trials()[0].note
    assert either.retry_refused().receipt.seq == len(results)


def test_a_failed_trial_with_a_default_calendar_or_bad_data_is_taken(ledger):
    ledger.log(status="failed", returns=[np.nan], timestamps=["2024-01-01"])
    assert ledger.flush().recorded == 1


def test_the_users_exception_is_not_replaced_on_close(ledger):
    ledger.log(sharpe=1.0)
    with pytest.raises(KeyError) as raised, ledger:
        raise KeyError("mine")
    assert "refused 1" in raised.value.__notes__[0]


def test_the_flush_command_lists_mends_and_discards(ledger, series):
    ledger.log(name="no rate\x1b[2J", returns=series.to_numpy())
    ledger.log(name="empty", returns=[])
    with pytest.raises(Refused):
        ledger.flush()
    listed = run_cli("flush")
    assert listed.returncode == 1
    assert "NOT COUNTED" in listed.stdout
    assert "empty (counted as failed)" in listed.stdout
    assert "\x1b" not in listed.stdout
    mended = run_cli("flush", "research", "--set", "periods_per_year=252", "--json")
    assert (mended.returncode, json.loads(mended.stdout)["projects"][0]["recorded"]) == (0, 1)
    assert run_cli("flush", "--discard").stdout == "research: 1 discarded\n"
    assert (len(ledger.trials()), ledger.refused()) == (2, [])


def test_nothing_beats_luck_while_refused_trials_are_missing(ledger, series):
    ledger.log(returns=series + 0.01, search="fixed")
    ledger.log(returns=series.to_numpy(), search="fixed")
    report = ledger.report()
    assert {report.verdict.outcome, report.families[0].verdict.outcome} == {"cannot_tell"}
    with pytest.raises(Refused, match="not in its count"):
        ledger.report_html()
    ledger.retry_refused(periods_per_year=252)
    assert ledger.report().verdict.outcome == "beats_luck"
