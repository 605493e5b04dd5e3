"""Indexes that grow at their end, and a column for the first run of a re-run. No entry's text changes."""

import json
from collections.abc import Iterator
from contextlib import contextmanager

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

PAGE_ENTRIES = 10_000
KEYS = {"entries": ("project", "address", "family", "dataset", "repeat_of"), "series": ("address",)}


def upgrade() -> None:
    op.drop_index("entries_by_fingerprint", if_exists=True)
    op.drop_index("entries_by_sharpe", if_exists=True)
    op.add_column("entries", sa.Column("repeat_of", sa.Text))
    with _unguarded():
        _mark_repeats()
    if op.get_bind().dialect.name == "postgresql":
        # Keys compare faster as bytes than by a language's rules, and then sort as they do in SQLite.
        for table, columns in KEYS.items():
            changes = ", ".join(f'ALTER COLUMN {column} TYPE text COLLATE "C"' for column in columns)
            op.execute(f"ALTER TABLE {table} {changes}")
        _refuse_older_writers()
    for name, definition in {
        "entries_by_sharpe": "(project, (seq / 16384), sharpe DESC, seq)",
        "entries_fingerprints": "(project, seq, fingerprint) WHERE fingerprint IS NOT NULL",
        "entries_repeats": "(repeat_of) WHERE repeat_of IS NOT NULL",
    }.items():
        op.execute(f"CREATE INDEX {name} ON entries {definition}")
    if op.get_bind().dialect.name == "sqlite" and (guard := _drop_trigger("entries_no_replace")):
        # A trigger that may ABORT makes SQLite copy every page that an insert touches. FAIL refuses as well.
        op.execute(guard.replace("RAISE(ABORT", "RAISE(FAIL"))


def _refuse_older_writers() -> None:
    """One that is still running leaves out the new column, so its re-runs would pass for first runs.

    SQLite refuses a short row by itself. The error's code makes that writer keep its trials and try again.
    """
    op.execute(
        "CREATE FUNCTION refuse_older_writer() RETURNS text LANGUAGE plpgsql AS $$ BEGIN RAISE EXCEPTION "
        "'A newer Trial Ledger has migrated it. Upgrade this one.' "
        "USING ERRCODE = 'read_only_sql_transaction'; END $$"
    )
    op.execute("ALTER TABLE entries ALTER COLUMN repeat_of SET DEFAULT refuse_older_writer()")


def _drop_trigger(name: str) -> str | None:
    """Gives the statement that made it. A ledger that was edited may lack it, and must still open."""
    made: str | None = (
        op.get_bind().exec_driver_sql("SELECT sql FROM sqlite_master WHERE name = ?", (name,)).scalar()
    )
    op.execute(f"DROP TRIGGER IF EXISTS {name}")
    return made


@contextmanager
def _unguarded() -> Iterator[None]:
    """No other connection sees the guard down, since the migration is one transaction."""
    if op.get_bind().dialect.name == "sqlite":
        guard = _drop_trigger("entries_no_update")
        yield
        if guard:
            op.execute(guard)
    else:
        op.execute("ALTER TABLE entries DISABLE TRIGGER USER")
        yield
        op.execute("ALTER TABLE entries ENABLE TRIGGER USER")


def _mark_repeats() -> None:
    connection = op.get_bind()
    page = sa.text(
        "SELECT address, project, body FROM entries WHERE address > :after AND fingerprint IS NULL "
        f"ORDER BY address LIMIT {PAGE_ENTRIES}"
    )
    mark = sa.text("UPDATE entries SET repeat_of = :first_run WHERE address = :address")
    after = ""
    while rows := connection.execute(page, {"after": after}).all():
        repeats = [
            {"address": address, "first_run": f"{project}/{first_run}"}
            for address, project, body in rows
            if (first_run := _first_run(body))
        ]
        if repeats:
            connection.execute(mark, repeats)
        after = rows[-1].address


def _first_run(body: str) -> object:
    try:
        return json.loads(body)["repeat_of"]
    except ValueError, TypeError, KeyError:  # a damaged ledger must still open, so that it can be checked
        return None
