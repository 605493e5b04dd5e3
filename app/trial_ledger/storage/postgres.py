"""Postgres: one advisory lock a project, so that replicas can share a database."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from functools import cache
from hashlib import blake2b
from typing import Any, cast

import psycopg
from sqlalchemy import (
    ARRAY,
    URL,
    ColumnElement,
    Connection,
    Table,
    Text,
    any_,
    bindparam,
    create_engine,
    event,
    func,
)
from sqlalchemy.sql.selectable import TableValuedAlias

from trial_ledger.storage.dialect import LOCK_WAIT_SECONDS, PIPELINE, Dialect, Rows

CONNECTIONS = 20
HUNG_SECONDS = 60
COPY_FROM_ROWS = 8
COPY_TYPES = {str: "text", int: "int8", float: "float8", bytes: "bytea"}
# Planning a writer's look-ups anew for each trial would take longer than running them.
LOCK = "SELECT set_config('plan_cache_mode', 'force_generic_plan', true), pg_advisory_xact_lock(%s::int8)"
# Postgres has no timeout for a process that hangs in a pipeline or a COPY, or before it reads an answer.
END_HUNG_HOLDER = """
    SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid)
    WHERE locktype = 'advisory' AND granted AND datname = current_database()
    AND ((classid::int8 << 32) | objid::int8) = %s AND objsubid = 1
    AND wait_event_type = 'Client' AND state_change < now() - make_interval(secs => %s)
"""
SESSION = (
    f"SET lock_timeout = '{LOCK_WAIT_SECONDS}s'",
    # A replica that hangs while it holds a project's lock must not block the others for good.
    f"SET idle_in_transaction_session_timeout = '{HUNG_SECONDS}s'",
    # That leaves out a machine that vanishes in the middle of a COPY or a pipeline.
    "SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 3",
    # After waiting for the lock, a writer must see what the one before it committed.
    "SET default_transaction_isolation = 'read committed'",
    # Every query has an index, but a plan made while a table was empty would go on scanning it.
    "SET enable_seqscan = off",
    "SET jit = off",
    "SELECT set_config('synchronous_commit', 'on', false) "
    "WHERE current_setting('synchronous_commit') = 'off'",
)


class Postgres(Dialect):
    faults = (
        psycopg.OperationalError,
        psycopg.InterfaceError,
        psycopg.errors.ReadOnlySqlTransaction,
        psycopg.errors.IdleInTransactionSessionTimeout,
    )

    def __init__(self, url: URL) -> None:
        defaults = {"connect_timeout": "5", "tcp_user_timeout": "30000", "client_encoding": "utf8"}
        self.engine = create_engine(
            url.set(drivername="postgresql+psycopg", query={**defaults, **url.query}),
            isolation_level="AUTOCOMMIT",
            pool_size=CONNECTIONS // 2,
            max_overflow=CONNECTIONS // 2,
            pool_timeout=LOCK_WAIT_SECONDS,
            pool_use_lifo=True,
            hide_parameters=True,
            use_native_hstore=False,
        )
        event.listen(self.engine, "connect", _configure)

    @contextmanager
    def transaction(self, connection: Connection, lock: str, brief: bool) -> Iterator[None]:
        key = int.from_bytes(blake2b(lock.encode(), digest_size=8).digest(), signed=True)
        driver = _driver(connection)
        try:
            with connection.begin(), _pipelined(connection) if brief else nullcontext():
                driver.execute("BEGIN")
                driver.execute(LOCK, [key])
                yield
                driver.execute("COMMIT")
        except psycopg.errors.LockNotAvailable:
            with suppress(psycopg.errors.InsufficientPrivilege):  # the holder has another role
                driver.execute(END_HUNG_HOLDER, [key, HUNG_SECONDS])
            raise

    def insert(self, connection: Connection, rows: Mapping[Table, Rows]) -> None:
        each = [(table, row) for table in rows for row in rows[table]]
        if len(each) < COPY_FROM_ROWS:
            statement = _inserts(tuple(table for table, _ in each))
            _driver(connection).execute(statement, [value for _, row in each for value in row])
            return
        for table in rows:
            with _driver(connection).cursor().copy(f"COPY {table.name} FROM STDIN (FORMAT BINARY)") as copy:
                copy.set_types([COPY_TYPES[column.type.python_type] for column in table.columns])
                for row in rows[table]:
                    copy.write_row(row)

    def blobs(self, connection: Connection, addresses: Collection[str]) -> list[tuple[str, bytes]]:
        query = "SELECT address, data FROM series WHERE address = ANY(%s)"
        return _driver(connection).execute(query, [list(addresses)], binary=True).fetchall()

    def as_list(self, values: Collection[str] | Collection[int]) -> object:
        return list(values)

    def is_in(self, column: ColumnElement[Any], parameter: str) -> ColumnElement[bool]:
        return column == any_(bindparam(parameter, type_=ARRAY(column.type)))

    def each_text(self, parameter: str) -> TableValuedAlias:
        return func.unnest(bindparam(parameter, type_=ARRAY(Text))).table_valued("value").render_derived()

    def contains(self, column: ColumnElement[Any], part: str) -> ColumnElement[bool]:
        return func.strpos(column, part) > 0

    def adopt(self) -> None:
        """Postgres has only session settings."""

    def disconnect(self) -> None:
        self.engine.dispose()


def _driver(connection: Connection) -> psycopg.Connection[Any]:
    return cast("psycopg.Connection[Any]", connection.connection.driver_connection)


@contextmanager
def _pipelined(connection: Connection) -> Iterator[None]:
    """Waits for the server only when a query is `run`, and at its end, where it raises any error."""
    info = connection.info
    with _driver(connection).pipeline() as info[PIPELINE]:
        try:
            yield
        finally:
            del info[PIPELINE]


@cache
def _inserts(tables: tuple[Table, ...]) -> str:
    """One statement, and so one round trip, that adds a row to each of these."""
    parts = [
        f"row_{number} AS (INSERT INTO {table.name} VALUES ({', '.join(['%b'] * len(table.columns))}))"
        for number, table in enumerate(tables)
    ]
    return f"WITH {', '.join(parts)} SELECT"


def _configure(connection: psycopg.Connection[Any], _record: object) -> None:
    connection.execute("; ".join(SESSION))
    connection.commit()
