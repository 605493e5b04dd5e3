"""An export goes into another database with the same hashes, whole or not at all."""

from contextlib import closing

import pytest

from tests.audit.ledgers import TRIALS, exported, forged, with_returns
from tests.support import new_postgres_database
from trial_ledger.errors import BrokenChain, Conflict
from trial_ledger.schemas.report import ReportOptions
from trial_ledger.services import audit
from trial_ledger.services import restore as restoring
from trial_ledger.services.archive import open_archive
from trial_ledger.services.ledger import Services
from trial_ledger.services.recording import record_trials


def restore(services, path, progress=None, key=None):
    with open_archive(path, progress) as archive:
        return restoring.restore(services.database, archive, key)


def rows(services):
    with services.database.reading() as connection:
        return [
            connection.exec_driver_sql(f"SELECT count(*) FROM {name}").scalar()
            for name in ("entries", "series")
        ]


def test_from_sqlite_to_postgres_and_back(honest, export_file, tmp_path, monkeypatch):
    monkeypatch.setattr(restoring, "BATCH_BYTES", 8_000)
    report = honest.services.reports.project("momentum", ReportOptions()).model_dump(exclude={"signature"})
    with new_postgres_database() as postgres:
        for url in (postgres, f"sqlite:///{tmp_path / 'back.db'}"):
            with closing(Services(url)) as services:
                assert restore(services, export_file).trials == TRIALS
                assert audit.verify(services, "momentum", [f"21:{honest.receipts[-1].hash}"]).ok
                assert (
                    services.reports.project("momentum", ReportOptions()).model_dump(exclude={"signature"})
                    == report
                )
                export_file.write_bytes(exported(services))
            assert export_file.read_bytes().splitlines()[:-1] == honest.data.splitlines()[:-1]


def test_retries_and_reruns_are_still_known(honest, services, export_file):
    record_trials(services.database, "neighbour", [with_returns(1)])
    restore(services, export_file)
    trials = [with_returns(1), {**with_returns(1), "id": "rerun"}, with_returns(9)]
    retry, rerun, new = record_trials(services.database, "momentum", trials).results
    assert (retry.status, retry.receipt) == (200, honest.receipts[1])
    assert (rerun.receipt.repeat_of, rerun.receipt.project_trials) == ("run-1", TRIALS)
    assert new.receipt.project_trials == TRIALS + 1
    assert audit.verify(services, "momentum").ok
    with pytest.raises(Conflict, match="already"):
        restore(services, export_file)


def test_what_does_not_verify_stores_nothing(honest, services, export_file):
    for data in (b"", honest.data[:-400], forged(honest.data, lambda entries: entries[2].update(sharpe=3.0))):
        export_file.write_bytes(data)
        with pytest.raises(BrokenChain, match="Nothing was restored"):
            restore(services, export_file)
    export_file.write_bytes(honest.data)
    with pytest.raises(BrokenChain, match="another key"):
        restore(services, export_file, key="ab" * 32)
    assert rows(services) == [0, 0]


def test_a_file_that_changes_after_its_check_stores_nothing(services, export_file, monkeypatch):
    monkeypatch.setattr(restoring, "BATCH_BYTES", 1)

    def append_a_line(step, *_):
        if step == "Restoring":
            with export_file.open("ab") as file:
                file.write(b"\n")

    with pytest.raises(Conflict, match="changed"):
        restore(services, export_file, append_a_line)
    assert rows(services) == [0, 0]
