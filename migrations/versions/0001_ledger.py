"""The append-only ledger: entries, series and tokens."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

REFUSAL = "The ledger is append-only. Record a withdrawal or a new trial instead."
# For each table: what an insert must not match, and what happens to one that does.
REPLACEMENTS = {
    "entries": (
        ["project = NEW.project AND seq = NEW.seq", "address = NEW.address"],
        f"ABORT, '{REFUSAL}'",
    ),
    "series": (["address = NEW.address"], "IGNORE"),
    "tokens": (["hash = NEW.hash"], f"ABORT, '{REFUSAL}'"),
    "revocations": (["hash = NEW.hash"], f"ABORT, '{REFUSAL}'"),
}


def upgrade() -> None:
    _create_entries()
    op.create_table(
        "series",
        sa.Column("address", sa.Text, primary_key=True),
        sa.Column("data", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "tokens",
        sa.Column("hash", sa.Text, primary_key=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("role", sa.Text, nullable=False),
        sa.Column("projects", sa.Text),
        sa.Column("created_at", sa.Text, nullable=False),
    )
    op.create_table(
        "revocations",
        sa.Column("hash", sa.Text, primary_key=True),
        sa.Column("revoked_at", sa.Text, nullable=False),
    )
    if op.get_bind().dialect.name == "sqlite":
        _guard_sqlite()
    else:
        _guard_postgres()
        # Returns don't compress, and trying costs more than storing them.
        op.execute("ALTER TABLE series ALTER COLUMN data SET STORAGE EXTERNAL")


def _create_entries() -> None:
    op.create_table(
        "entries",
        sa.Column("project", sa.Text, primary_key=True),
        sa.Column("seq", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("address", sa.Text, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("family", sa.Text),
        sa.Column("status", sa.Text),
        sa.Column("sharpe", sa.Double),
        sa.Column("dataset", sa.Text),
        sa.Column("universe", sa.Text),
        sa.Column("tags", sa.Text),
        sa.Column("fingerprint", sa.BigInteger),
        sa.Column("hash", sa.Text, nullable=False),
        sa.Column("body", sa.Text, nullable=False),
    )
    op.execute("CREATE UNIQUE INDEX entries_by_address ON entries (address)")
    for name, definition in {
        "entries_by_fingerprint": "(fingerprint)",
        "entries_by_family": "(project, family, seq)",
        "entries_by_sharpe": "(project, sharpe DESC, seq)",
        "entries_first": "(project) WHERE seq = 1",
        "entries_records": "(project, kind, seq) WHERE kind <> 'trial'",
        "entries_by_dataset": "(dataset, project, seq) WHERE dataset IS NOT NULL",
    }.items():
        op.execute(f"CREATE INDEX {name} ON entries {definition}")


def _guard_sqlite() -> None:
    for table, (keys, reaction) in REPLACEMENTS.items():
        for change in ("update", "delete"):
            op.execute(
                f"CREATE TRIGGER {table}_no_{change} BEFORE {change} ON {table} "
                f"BEGIN SELECT RAISE(ABORT, '{REFUSAL}'); END"
            )
        # INSERT OR REPLACE deletes without firing the delete trigger.
        exists = " OR ".join(
            f"EXISTS (SELECT 1 FROM {table} WHERE {key})" for key in [*keys, "rowid = NEW.rowid"]
        )
        op.execute(
            f"CREATE TRIGGER {table}_no_replace BEFORE INSERT ON {table} WHEN {exists} "
            f"BEGIN SELECT RAISE({reaction}); END"
        )


def _guard_postgres() -> None:
    op.execute(
        "CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS "
        f"$$ BEGIN RAISE EXCEPTION '{REFUSAL}'; END $$"
    )
    for table in REPLACEMENTS:
        # By statement, because TRUNCATE skips row triggers.
        op.execute(
            f"CREATE TRIGGER {table}_no_change BEFORE UPDATE OR DELETE OR TRUNCATE ON {table} "
            "FOR EACH STATEMENT EXECUTE FUNCTION refuse_change()"
        )
