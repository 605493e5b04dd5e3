"""GET /verify, against someone who can get round the database's triggers."""

import pytest

from tests.audit.ledgers import TRIALS, check, fill
from trial_ledger.services import audit
from trial_ledger.services.places import Places

VERIFY = "/v1/projects/momentum/verify"


def tamper(services, statement):
    with services.database.writing("momentum") as connection:
        if connection.dialect.name == "sqlite":
            for (name,) in connection.exec_driver_sql(
                "SELECT name FROM sqlite_master WHERE type = 'trigger'"
            ).all():
                connection.exec_driver_sql(f"DROP TRIGGER {name}")
        else:
            connection.exec_driver_sql("DROP FUNCTION IF EXISTS refuse_change CASCADE")
        assert connection.exec_driver_sql(statement).rowcount


def test_an_honest_project_bears_out_its_receipts(api, services):
    receipts = [f"{receipt.seq}:{receipt.hash}" for receipt in fill(services)]
    found = api.get(VERIFY, params={"receipt": receipts[::5]}).json()
    assert (found["ok"], found["trials"], found["receipts"], found["notes"]) == (True, TRIALS, 5, [])
    assert found["public_key"] == api.get("/v1/key").json()["public_key"]
    assert "SEQ:HASH" in api.get(VERIFY, params={"receipt": "3"}).json()["detail"]
    assert api.get("/v1/projects/other/verify").status_code == 404
    assert api.get("/v1/projects/other/export").status_code == 404

    tamper(services, "DELETE FROM entries WHERE seq > 15")
    assert api.get(VERIFY).json()["notes"] == [audit.NO_RECEIPT]
    assert "cut" in api.get(VERIFY, params={"receipt": receipts[-1]}).json()["problem"]


def test_each_change_is_named(api, services):
    """From the end of the chain to its start, so that each change is the first."""
    fill(services)
    series_of_third = (
        "SELECT 1 FROM entries WHERE seq = 3 AND replace(body, substr(series.address, 10), '') <> body"
    )
    series_of_second = series_of_third.replace("3", "2")
    changes = [
        (21, "edited", True, "UPDATE entries SET body = 'not JSON' WHERE seq = 21"),
        (19, "removed", True, "DELETE FROM entries WHERE seq = 19"),
        (15, "edited", True, "UPDATE entries SET body = replace(body, ':200', ':2') WHERE seq = 15"),
        (14, "'kind'", False, "UPDATE entries SET kind = 'plan' WHERE seq = 14"),
        (13, "'status'", False, "UPDATE entries SET status = 'complete' WHERE seq = 13"),
        (12, "'sharpe'", False, "UPDATE entries SET sharpe = 4 WHERE seq = 12"),
        (10, "'dataset'", False, "UPDATE entries SET dataset = NULL WHERE seq = 10"),
        (9, "'fingerprint'", False, "UPDATE entries SET fingerprint = NULL WHERE seq = 9"),
        (8, "'address'", False, "UPDATE entries SET address = 'momentum/x' WHERE seq = 8"),
        (7, "'tags'", False, "UPDATE entries SET tags = NULL WHERE seq = 7"),
        (6, "'repeat_of'", False, "UPDATE entries SET repeat_of = NULL WHERE seq = 6"),
        (
            3,
            "edited",
            True,
            "UPDATE series SET data = substr(data, 9) "
            f"WHERE EXISTS ({series_of_third}) AND NOT EXISTS ({series_of_second})",
        ),
        (2, "removed", True, "DELETE FROM series"),
    ]
    for seq, named, in_export, statement in changes:
        tamper(services, statement)
        found = api.get(VERIFY).json()
        assert (found["ok"], found["problem_seq"]) == (False, seq)
        assert named in found["problem"]
        if in_export:
            assert check(api.get("/v1/projects/momentum/export").content).problem_seq == seq


def test_a_row_outside_the_chain_is_found(api, services):
    fill(services)
    columns = "project, seq, address, kind, hash, body, repeat_of"
    row = "'momentum', 0, 'momentum/x', 'trial', '', '', NULL"
    tamper(services, f"INSERT INTO entries ({columns}) VALUES ({row})")
    assert "outside the chain" in api.get(VERIFY).json()["problem"]


@pytest.mark.parametrize(("running", "status"), [(1, 200), (2, 503)])
def test_large_checks_take_turns(api, services, monkeypatch, running, status):
    fill(services)
    monkeypatch.setattr(audit, "LARGE_FROM_ENTRIES", 1)
    monkeypatch.setattr(audit, "_large_checks", Places(2 - running, "are running"))
    assert [api.get(VERIFY).status_code for _ in range(2)] == [status, status]
