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
    op.drop_index("entries_by_fingerprint")
    op.drop_index("entries_by_sharpe")
    op.add_column("entries", sa.Column("repeat_of", sa.Text))
    with _unguarded():
        _mark_repeats()
    if op.get_bind().dialect.name == "postgresql":
        # Keys compare faster as bytes than by a language's rules, and then sort as they do in SQLite.
        for table, columns in KEYS.items():
            changes = ", ".join(f'ALTER COLUMN {column} TYPE text COLLATE "C"' for column in columns)
            op.execute(f"ALTER TABLE {table} {changes}")
    for name, definition in {
        "entries_by_sharpe": "(project, (seq / 16384), sharpe DESC, seq)",
        "entries_fingerprints": "(project, seq, fingerprint) WHERE fingerprint IS NOT NULL",
        "entries_repeats": "(repeat_of) WHERE repeat_of IS NOT NULL",
    }.items():
        op.execute(f"CREATE INDEX {name} ON entries {definition}")
    if op.get_bind().dialect.name == "sqlite":
        # A trigger that may ABORT makes SQLite copy every page that an insert touches. FAIL refuses as well.
        op.execute(_drop_trigger("entries_no_replace").replace("RAISE(ABORT", "RAISE(FAIL"))


def _drop_trigger(name: str) -> str:
    """Gives the statement that made it."""
    made: str = (
        op.get_bind().exec_driver_sql("SELECT sql FROM sqlite_master WHERE name = ?", (name,)).scalar_one()
    )
    op.execute(f"DROP TRIGGER {name}")
    return made


@contextmanager
def _unguarded() -> Iterator[None]:
    """No other connection sees the guard down, since the migration is one transaction."""
    if op.get_bind().dialect.name == "sqlite":
        guard = _drop_trigger("entries_no_update")
        yield
        op.execute(guard)
    else:
        op.execute("ALTER TABLE entries DISABLE TRIGGER entries_no_change")
        yield
        op.execute("ALTER TABLE entries ENABLE TRIGGER entries_no_change")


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
    except (ValueError, TypeError, KeyError):  # a damaged ledger must still open, so that it can be checked
        return None
