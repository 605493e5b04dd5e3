import hashlib
import json
import multiprocessing
from contextlib import closing

import psycopg
import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from tests.support import new_postgres_database
from trial_ledger.errors import InvalidInput
from trial_ledger.schemas.tokens import TokenIn
from trial_ledger.services import access
from trial_ledger.services.recording import record_trials
from trial_ledger.storage import migrate, reader
from trial_ledger.storage.database import Database
from trial_ledger.storage.tables import metadata
from trial_ledger.storage.writer import writer


def trial(number):
    return {"family": "f", "returns": [0.01, number / 1000, -0.02], "periods_per_year": 252}


def contents(database):
    with database.reading() as connection:
        return {name: connection.execute(table.select()).all() for name, table in metadata.tables.items()}


@pytest.mark.filterwarnings("ignore:.*expression-based index")  # which SQLite can't describe
def test_the_models_equal_the_migrations(services):
    with services.database.reading() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []
    revisions = [script.revision for script in ScriptDirectory(migrate.scripts()).walk_revisions()]
    assert tuple(reversed(revisions)) == migrate.REVISIONS


def test_the_database_refuses_every_change(services):
    database = services.database
    record_trials(database, "p", [trial(1)])
    access.create_token(database, TokenIn(name="old"))
    access.revoke_token(database, "old")
    before = contents(database)
    assert all(before.values())
    sqlite = database.dialect.engine.name == "sqlite"
    for name, table in metadata.tables.items():
        last = table.columns.keys()[-1]
        changes = [f"UPDATE {name} SET {last} = 'x'", f"DELETE FROM {name}"]
        if not sqlite:
            changes.append(f"TRUNCATE {name}")
        elif name != "series":
            changes.append(f"INSERT OR REPLACE INTO {name} SELECT * FROM {name}")
        for change in changes:
            with pytest.raises(sa.exc.DBAPIError, match="append-only"), database.writing("p") as connection:
                connection.exec_driver_sql(change)
    if sqlite:
        with database.writing("p") as connection:
            connection.exec_driver_sql("INSERT OR REPLACE INTO series SELECT address, x'00' FROM series")
    assert contents(database) == before


def test_each_entry_holds_the_hash_of_the_text_before_it(services):
    receipts = [
        result.receipt
        for batch in ([trial(1)], [trial(number) for number in range(2, 30)])
        for result in record_trials(services.database, "p", batch).results
    ]
    previous = "0" * 64
    for receipt, (body,) in zip(receipts, reader.scan(services.database, "p", 29, "body"), strict=True):
        assert (json.loads(body)["previous"], json.loads(body)["seq"]) == (previous, receipt.seq)
        previous = hashlib.sha256(body.encode()).hexdigest()
        assert receipt.hash == previous


def test_a_shared_calendar_is_stored_once(services):
    days = ["2024-01-02", "2024-01-03", "2024-01-04"]
    for number in range(3):
        record_trials(services.database, "p", [{**trial(number), "timestamps": days}] * 2)
    assert len(contents(services.database)["series"]) == 3 + 1


def test_a_failed_write_leaves_nothing(services):
    def write_then_fail():
        with services.database.writing("p") as connection:
            connection.execute(metadata.tables["series"].insert(), {"address": "p/x", "data": b""})
            raise KeyError

    with pytest.raises(KeyError):
        write_then_fail()
    assert not any(contents(services.database).values())


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_forked_workers_write_through_the_parents_database(services):
    def work(first):
        for number in range(first, first + 20):
            record_trials(services.database, "p", [trial(number)])

    work(0)
    workers = [multiprocessing.get_context("fork").Process(target=work, args=(n,)) for n in (20, 40, 60)]
    for worker in workers:
        worker.start()
    work(80)
    services.close()
    for worker in workers:
        worker.join()
    assert reader.head(services.database, "p").entry["project_trials"] == 100


def test_postgres_can_time_out_a_writer_that_hangs_over_one_trial():
    with (
        new_postgres_database() as url,
        closing(Database(url)) as database,
        psycopg.connect(url) as other,
        writer(database, "p", brief=True) as chain,
    ):
        chain.neighbours()
        query = "SELECT state FROM pg_stat_activity WHERE datname = current_database() ORDER BY state"
        assert other.execute(query).fetchall() == [("active",), ("idle in transaction",)]


@pytest.mark.parametrize("when", ["NOT DEFERRABLE", "INITIALLY DEFERRED"])
def test_a_trial_whose_insert_or_commit_fails_on_postgres_gets_no_receipt(when):
    with new_postgres_database() as url, closing(Database(url)) as database:
        with database.writing("p") as connection:
            connection.exec_driver_sql(
                f"CREATE CONSTRAINT TRIGGER fault AFTER INSERT ON entries {when} FOR EACH ROW "
                "WHEN (NEW.family = 'doomed') EXECUTE FUNCTION refuse_change()"
            )
        for number in range(8):  # past the number of uses from which statements are prepared
            record_trials(database, "p", [trial(number)])
        with pytest.raises(psycopg.errors.RaiseException):
            record_trials(database, "p", [{**trial(8), "family": "doomed"}])
        assert record_trials(database, "p", [trial(8)]).results[0].receipt.seq == 9


def test_commits_are_synced(services):
    with services.database.reading() as connection:
        if connection.dialect.name == "sqlite":
            assert connection.exec_driver_sql("PRAGMA synchronous").scalar() == 2
            return
        connection.exec_driver_sql(
            f"ALTER DATABASE {connection.engine.url.database} SET synchronous_commit = off"
        )
    services.close()
    with services.database.reading() as connection:
        assert connection.exec_driver_sql("SHOW synchronous_commit").scalar() == "on"


def test_a_new_sqlite_file_is_private(tmp_path):
    with closing(Database(f"sqlite:///{tmp_path}/new/ledger.db")):
        assert (tmp_path / "new/ledger.db").stat().st_mode & 0o077 == 0


def test_a_new_sqlite_file_has_large_pages(tmp_path):
    with closing(Database(f"sqlite:///{tmp_path}/ledger.db")) as database, database.reading() as connection:
        assert connection.exec_driver_sql("PRAGMA page_size").scalar() == 8192


@pytest.mark.parametrize(
    ("url", "named"),
    [
        ("ledger.db", "sqlite:///"),
        ("sqlite://", "plain file"),
        ("mysql://me:hunter2@127.0.0.1/x", "postgresql://"),
        ("postgresql://me:a@hunter2@127.0.0.1/x", "percent-encoded"),
    ],
)
def test_a_bad_url_is_explained_without_its_password(url, named):
    with pytest.raises(InvalidInput, match=named) as refusal:
        Database(url)
    assert "hunter2" not in str(refusal.value)


def test_a_file_that_is_no_database_is_left_alone(tmp_path):
    (path := tmp_path / "returns.csv").write_text(text := "date,a\n2024-01-02,0.01\n" * 50)
    with pytest.raises(InvalidInput, match="can't be used as a ledger"):
        Database(f"sqlite:///{path}")
    assert path.read_text() == text
