"""What each version saved in tests/fixtures is opened, read and appended to. Those files never change."""

import json
import shutil
import sqlite3
from contextlib import closing

import psycopg
import pytest
from sqlalchemy.exc import DBAPIError

from tests.audit.ledgers import check
from tests.support import ROOT
from trial_ledger.chain.shapes import REQUIRED
from trial_ledger.errors import Unavailable
from trial_ledger.services import audit
from trial_ledger.services.archive import open_archive
from trial_ledger.services.inspection import claims_of
from trial_ledger.services.ledger import Services
from trial_ledger.services.restore import restore
from trial_ledger.services.saved_reports import verify_report

VERSIONS = sorted((ROOT / "tests/fixtures").glob("v*"))
PROJECT = "/v1/projects/momentum"


@pytest.fixture(params=VERSIONS, ids=lambda folder: folder.name)
def saved(request):
    """The newest of each file up to one version, which saves only the formats that it changed."""
    return {file.name: file for folder in VERSIONS if folder <= request.param for file in folder.iterdir()}


@pytest.fixture
def facts(saved):
    return json.loads(saved["ledger.json"].read_text())


@pytest.fixture
def loaded(saved, database_url):
    """Fills the database before anything opens it."""
    if database_url.startswith("sqlite"):
        shutil.copy(saved["ledger.db"], database_url.removeprefix("sqlite:///"))
    else:
        with psycopg.connect(database_url) as connection:
            connection.execute(saved["ledger.sql"].read_bytes())


def test_a_saved_database_is_read_and_appended_to(loaded, api, saved, facts):
    assert api.get(f"{PROJECT}/trials", auth=("", facts["tokens"]["revoked"])).status_code == 401
    api.headers["Authorization"] = f"Bearer {facts['tokens']['live']}"
    export = api.get(f"{PROJECT}/export").content
    assert export.splitlines()[1:-1] == saved["export.jsonl"].read_bytes().splitlines()[1:-1]
    assert api.get(f"{PROJECT}/report").json()["trials"] == facts["trials"]

    held = api.get(f"{PROJECT}/trials/run-1").json()
    trial = {key: held[key] for key in ("family", "params", "returns", "timestamps", "dataset")}
    assert api.post(f"{PROJECT}/trials", json={**trial, "id": "run-1"}).status_code == 200
    assert api.post(f"{PROJECT}/trials", json=trial).json()["repeat_of"] == "run-1"
    assert api.post(f"{PROJECT}/trials", json={**trial, "name": "new"}).status_code == 201
    found = api.get(f"{PROJECT}/verify", params={"receipt": facts["receipt"]}).json()
    assert (found["ok"], found["trials"]) == (True, facts["trials"] + 1)


def test_a_migrated_database_knows_its_reruns_and_refuses_changes(loaded, api, services, facts):
    api.headers["Authorization"] = f"Bearer {facts['tokens']['live']}"
    assert api.post(f"{PROJECT}/withdrawals", json={"trial": "run-2", "reason": "A bug"}).status_code == 201
    withdrawn = api.get(f"{PROJECT}/trials", params={"status": "withdrawn"}).json()["trials"]
    assert [trial["id"] for trial in withdrawn] == ["run-2", "run-3", "again"]
    with pytest.raises(DBAPIError, match="append-only"), services.database.writing("p") as connection:
        connection.exec_driver_sql("UPDATE entries SET repeat_of = NULL")


def test_a_saved_export_and_report_verify_and_the_export_restores(services, saved, facts):
    key, receipts = facts["public_key"], [facts["receipt"]]
    assert check(saved["export.jsonl"].read_bytes(), key=key, claims=claims_of(receipts)).ok
    assert verify_report(json.loads(saved["report.json"].read_bytes()), key).trials == facts["trials"]
    with open_archive(saved["export.jsonl"]) as archive:
        restore(services.database, archive, key)
    assert audit.verify(services, "momentum", receipts).trials == facts["trials"]


def test_a_saved_export_has_every_kind_of_entry(saved):
    lines = map(json.loads, saved["export.jsonl"].read_bytes().splitlines())
    assert {json.loads(line["entry"])["kind"] for line in lines if "entry" in line} == REQUIRED.keys()


def test_a_database_whose_guards_were_dropped_still_opens_to_be_checked(loaded, database_url):
    on_sqlite = database_url.startswith("sqlite")
    path = database_url.removeprefix("sqlite:///")
    with closing(sqlite3.connect(path) if on_sqlite else psycopg.connect(database_url)) as connection:
        for guard in ("entries_no_update", "entries_no_replace") if on_sqlite else ("entries_no_change",):
            connection.execute(f"DROP TRIGGER {guard}" + ("" if on_sqlite else " ON entries"))
        connection.execute("UPDATE entries SET sharpe = 9 WHERE project = 'momentum' AND seq = 3")
        connection.commit()
    with closing(Services(database_url)) as services:
        assert "Entry 3 was edited" in audit.verify(services, "momentum").problem


def test_a_writer_that_ran_on_through_the_upgrade_is_refused(loaded, services):
    """Revision 0001 had no column `repeat_of`."""
    row = "'p', 1, 'p/a', 'trial', 'f', 'failed', NULL, NULL, NULL, NULL, NULL, '', '{}'"
    with pytest.raises(Unavailable, match=r"Upgrade|13 values"), services.database.writing("p") as connection:
        connection.exec_driver_sql(f"INSERT INTO entries VALUES ({row})")
