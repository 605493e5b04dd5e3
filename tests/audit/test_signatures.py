"""The key, and signed reports."""

import json
import multiprocessing
import stat

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.audit.ledgers import SUMMARY, TRIALS, exported, fill, forged, with_returns
from trial_ledger.chain.signing import HEAD, REPORT, canonical, signed_by
from trial_ledger.errors import InvalidInput
from trial_ledger.schemas.report import Report, ReportOptions
from trial_ledger.services.archive import open_archive
from trial_ledger.services.keys import KEY_FILE, load_signer
from trial_ledger.services.offline import Expected
from trial_ledger.services.recording import record_trials
from trial_ledger.services.saved_reports import verify_report, verify_with_report

REPORT_URL = "/v1/projects/momentum/report"


def saved(honest, **options):
    return json.loads(honest.services.reports.project("momentum", ReportOptions(**options)).model_dump_json())


def against(path, report):
    with open_archive(path) as archive:
        return verify_with_report(archive, Expected(), report)


def test_processes_that_start_at_once_make_one_private_key(home):
    context = multiprocessing.get_context("fork")
    start, keys = context.Barrier(8), context.SimpleQueue()

    def race():
        start.wait()
        keys.put(load_signer().public_key)

    for worker in (workers := [context.Process(target=race) for _ in range(8)]):
        worker.start()
    for worker in workers:
        worker.join()
        assert worker.exitcode == 0
    assert {keys.get() for _ in workers} == {load_signer().public_key}
    assert stat.S_IMODE((home / KEY_FILE).stat().st_mode) == 0o600


def test_replicas_share_a_key_through_a_setting(home, tmp_path, monkeypatch):
    key = load_signer().public_key
    monkeypatch.setenv("TRIAL_LEDGER_HOME", str(tmp_path / "replica"))
    monkeypatch.setenv("TRIAL_LEDGER_SIGNING_KEY_FILE", str(home / KEY_FILE))
    assert load_signer().public_key == key
    secret = (home / KEY_FILE).read_text()
    for mistake in (str(tmp_path / "typo.pem"), secret):
        monkeypatch.setenv("TRIAL_LEDGER_SIGNING_KEY_FILE", mistake)
        with pytest.raises(InvalidInput, match="SIGNING_KEY_FILE") as refusal:
            load_signer()
        assert secret.split("\n")[1] not in str(refusal.value)


def test_a_damaged_key_is_refused_and_not_replaced(home):
    load_signer()
    (home / KEY_FILE).write_text("damaged")
    with pytest.raises(InvalidInput, match="backup"):
        load_signer()
    assert (home / KEY_FILE).read_text() == "damaged"


def test_the_canonical_form_is_the_documented_one():
    assert canonical({"b": [1.0, -0.0, 0.5, None, True], "a": 'é"\n'}) == (
        '{"a":"é\\"\\n","b":[1,0,x3fe0000000000000,null,true]}'.encode()
    )


@given(st.floats(allow_nan=False, allow_infinity=False), st.floats(allow_nan=False, allow_infinity=False))
def test_numbers_share_a_form_only_if_they_are_equal(first, second):
    assert (canonical(first) == canonical(second)) == (first == second)


def test_a_report_is_signed_the_same_way_each_time_and_survives_round_trips(api, services):
    fill(services)
    text = api.get(REPORT_URL).text
    del services.reports
    assert api.get(REPORT_URL).text == text
    without_point_zero = json.loads(
        text, parse_float=lambda digits: int(float(digits)) if digits.endswith(".0") else float(digits)
    )
    for copy in (
        json.loads(json.dumps(json.loads(text), indent=2, sort_keys=True)),
        without_point_zero,
        json.loads(Report.model_validate_json(text).model_dump_json()),
        api.get("/v1/datasets/us-equities/report").json(),
    ):
        assert signed_by(REPORT, copy) == services.signer.public_key
    assert signed_by(HEAD, json.loads(text)) is None


def test_every_field_of_a_report_is_covered(honest):
    report = saved(honest)
    assert verify_report(report, honest.key).trials == TRIALS
    assert "another key" in verify_report(report, "ab" * 32).problem
    for key in report:
        assert not verify_report({name: report[name] for name in report if name != key}, None).ok
    report["families"][0]["verdict"]["outcome"] = "beats_luck"
    assert "report was edited" in verify_report(report, None).problem


@pytest.mark.parametrize("options", [{}, {"target_sharpe": 2, "k": 3, "candidate": "run-2", "family": "sma"}])
def test_an_export_gives_its_report_again(honest, export_file, options):
    assert against(export_file, saved(honest, **options)).ok


def test_a_signed_lie_does_not_follow_from_the_export(honest, export_file):
    report = {**saved(honest), "trials": 12}
    report["signature"] = honest.signer.sign(REPORT, report)
    assert "report.trials is 12, and the entries give 212" in against(export_file, report).problem
    export_file.write_bytes(forged(honest.data, lambda entries: entries[1].update(note="x"), honest.signer))
    assert "the report has another hash" in against(export_file, saved(honest)).problem


def test_an_older_report_of_a_shared_dataset_follows_from_a_newer_export(api, services, tmp_path):
    fill(services)
    record_trials(services.database, "other", [with_returns(20), with_returns(21)])
    report = api.get(REPORT_URL).json()
    record_trials(services.database, "momentum", [{**SUMMARY, "name": "later"}])
    (path := tmp_path / "export.jsonl").write_bytes(exported(services))
    found = against(path, report)
    assert found.ok, found.problem
    assert "212 of the 213 trials" in found.notes[-1]
