"""Postgres: one advisory lock a project, so that replicas can share a database."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from hashlib import blake2b
from typing import Any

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

from trial_ledger.storage.dialect import LOCK_WAIT_SECONDS, Dialect

CONNECTIONS = 20
COPY_FROM_ROWS = 8
COPY_TYPES = {str: "text", int: "int8", float: "float8", bytes: "bytea"}
SESSION = (
    f"SET lock_timeout = '{LOCK_WAIT_SECONDS}s'",
    # A replica that hangs while it holds a project's lock must not block the others for good.
    "SET idle_in_transaction_session_timeout = '60s'",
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
    def transaction(self, connection: Connection, lock: str) -> Iterator[None]:
        key = int.from_bytes(blake2b(lock.encode(), digest_size=8).digest(), signed=True)
        with connection.begin():
            connection.exec_driver_sql(f"BEGIN; SELECT pg_advisory_xact_lock('{key}')")
            yield

    def insert(self, connection: Connection, table: Table, rows: Sequence[Sequence[Any]]) -> None:
        with _cursor(connection) as cursor:
            if len(rows) < COPY_FROM_ROWS:
                marks = ", ".join(["%b"] * len(table.columns))
                for row in rows:
                    cursor.execute(f"INSERT INTO {table.name} VALUES ({marks})", row)
                return
            with cursor.copy(f"COPY {table.name} FROM STDIN (FORMAT BINARY)") as copy:
                copy.set_types([COPY_TYPES[column.type.python_type] for column in table.columns])
                for row in rows:
                    copy.write_row(row)

    def blobs(self, connection: Connection, addresses: Collection[str]) -> list[tuple[str, bytes]]:
        query = "SELECT address, data FROM series WHERE address = ANY(%s)"
        with _cursor(connection) as cursor:
            return cursor.execute(query, [list(addresses)], binary=True).fetchall()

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


def _cursor(connection: Connection) -> psycopg.Cursor[Any]:
    driver: Any = connection.connection.driver_connection
    return psycopg.Cursor(driver)


def _configure(connection: psycopg.Connection[Any], _record: object) -> None:
    connection.execute("; ".join(SESSION))
    connection.commit()
