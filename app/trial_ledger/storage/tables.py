"""The schema. Triggers, made by the migrations, keep every table append-only.

An entry's `body` is the record. Its other columns repeat parts of the body, for look-ups.
"""

from sqlalchemy import (
    BigInteger,
    Column,
    Double,
    Index,
    LargeBinary,
    MetaData,
    Table,
    Text,
    literal_column,
    text,
)

metadata = MetaData()
Key = Text().with_variant(Text(collation="C"), "postgresql")

entries = Table(
    "entries",
    metadata,
    Column("project", Key, primary_key=True),
    Column("seq", BigInteger, primary_key=True, autoincrement=False),
    Column("address", Key, nullable=False),
    Column("kind", Text, nullable=False),
    Column("family", Key),
    Column("status", Text),
    Column("sharpe", Double),
    Column("dataset", Key),
    Column("universe", Text),
    Column("tags", Text),
    Column("fingerprint", BigInteger),
    Column("hash", Text, nullable=False),
    Column("body", Text, nullable=False),
    Column("repeat_of", Key),  # the address of a re-run's first run
)

series = Table(
    "series",
    metadata,
    Column("address", Key, primary_key=True),
    Column("data", LargeBinary, nullable=False),
)

tokens = Table(
    "tokens",
    metadata,
    Column("hash", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("role", Text, nullable=False),
    Column("projects", Text),
    Column("created_at", Text, nullable=False),
)

revocations = Table(
    "revocations",
    metadata,
    Column("hash", Text, primary_key=True),
    Column("revoked_at", Text, nullable=False),
)

# Literal, not bound: a database uses a partial index only if it sees the same condition in the query.
IS_FIRST = text("seq = 1")
IS_TRIAL = text("kind = 'trial'")
IS_RECORD = text("kind <> 'trial'")
_HAS_DATASET = text("dataset IS NOT NULL")
_HAS_FINGERPRINT = text("fingerprint IS NOT NULL")
_IS_REPEAT = text("repeat_of IS NOT NULL")

# Sharpe ratios come in no order. Ranked block by block, new ones share a few pages of their index.
BLOCK_ENTRIES = 16_384
BLOCK = entries.c.seq.op("/", return_type=BigInteger)(literal_column(str(BLOCK_ENTRIES)))

Index("entries_by_address", entries.c.address, unique=True)
Index("entries_by_family", entries.c.project, entries.c.family, entries.c.seq)
Index("entries_by_sharpe", entries.c.project, BLOCK, entries.c.sharpe.desc(), entries.c.seq)
Index(
    "entries_fingerprints",
    entries.c.project,
    entries.c.seq,
    entries.c.fingerprint,
    sqlite_where=_HAS_FINGERPRINT,
    postgresql_where=_HAS_FINGERPRINT,
)
Index("entries_repeats", entries.c.repeat_of, sqlite_where=_IS_REPEAT, postgresql_where=_IS_REPEAT)
Index("entries_first", entries.c.project, sqlite_where=IS_FIRST, postgresql_where=IS_FIRST)
Index(
    "entries_records",
    entries.c.project,
    entries.c.kind,
    entries.c.seq,
    sqlite_where=IS_RECORD,
    postgresql_where=IS_RECORD,
)
Index(
    "entries_by_dataset",
    entries.c.dataset,
    entries.c.project,
    entries.c.seq,
    sqlite_where=_HAS_DATASET,
    postgresql_where=_HAS_DATASET,
)


def address(project: str, name: str) -> str:
    """The key of an entry's id or a series' digest.

    One column, not two: with stale statistics Postgres would scan a new project by its name alone.
    """
    return f"{project}/{name}"
