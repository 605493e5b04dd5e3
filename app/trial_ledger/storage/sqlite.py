"""SQLite: WAL mode, full syncs, and one writer at a time."""

import sqlite3
import threading
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import orjson
from sqlalchemy import URL, ColumnElement, Connection, Table, bindparam, create_engine, event, func, select
from sqlalchemy.sql.selectable import TableValuedAlias

from trial_ledger.errors import InvalidInput
from trial_ledger.locks import locked
from trial_ledger.settings import private_folder
from trial_ledger.storage.dialect import LOCK_WAIT_SECONDS, Dialect, Rows

# Half the writes of the usual 4,096. Larger pages leave more room empty beside a series.
PAGE_BYTES = 8_192
LOG_PAGES = 2_000


class SQLite(Dialect):
    faults = (sqlite3.OperationalError, OSError)

    def __init__(self, url: URL) -> None:
        if url.database in (None, "", ":memory:") or url.query:
            raise InvalidInput(
                "A ledger must outlive its process. Give a plain file: sqlite:///path/ledger.db."
            )
        path = Path(str(url.database)).expanduser().resolve()
        private_folder(path.parent)
        self.engine = create_engine(
            url.set(drivername="sqlite", database=str(path)),
            connect_args={"timeout": LOCK_WAIT_SECONDS, "isolation_level": None},
            paramstyle="named",
            max_overflow=-1,
            pool_use_lifo=True,
            hide_parameters=True,
        )
        event.listen(self.engine, "connect", _configure)
        self._threads, self._lock_file = threading.Lock(), Path(f"{path}-lock")
        try:
            # SQLite would make it readable by all, and gives its WAL the same mode.
            if not path.exists():
                with self._alone():
                    if not path.exists():
                        path.touch(mode=0o600)
        except OSError as error:
            raise InvalidInput(f"Can't make {path}: {error.strerror}. Choose a writable folder.") from error

    @contextmanager
    def _alone(self) -> Iterator[None]:
        """Held around every write, checkpoint and close.

        Before 3.51.3, a commit that races another connection's checkpoint can corrupt a WAL database,
        and SQLite's own write lock does not cover checkpoints.
        """
        if not self._threads.acquire(timeout=LOCK_WAIT_SECONDS):
            raise TimeoutError("database is locked")
        try:
            with locked(self._lock_file, LOCK_WAIT_SECONDS):
                yield
        finally:
            self._threads.release()

    @contextmanager
    def transaction(self, connection: Connection, lock: str, brief: bool) -> Iterator[None]:
        with self._alone(), connection.begin():
            connection.connection.execute("BEGIN IMMEDIATE")
            yield

    def insert(self, connection: Connection, rows: Mapping[Table, Rows]) -> None:
        # OR FAIL: an error undoes the whole transaction, so no statement needs a journal of its own.
        for table in rows:
            marks = ", ".join("?" * len(table.columns))
            statement = f"INSERT OR FAIL INTO {table.name} VALUES ({marks})"
            connection.connection.executemany(statement, rows[table])

    def blobs(self, connection: Connection, addresses: Collection[str]) -> list[tuple[str, bytes]]:
        query = "SELECT address, data FROM series WHERE address IN (SELECT value FROM json_each(?))"
        return list(connection.connection.execute(query, [self.as_list(addresses)]))

    def as_list(self, values: Collection[str] | Collection[int]) -> object:
        return orjson.dumps(list(values)).decode()

    def is_in(self, column: ColumnElement[Any], parameter: str) -> ColumnElement[bool]:
        return column.in_(select(self.each_text(parameter).c.value))

    def each_text(self, parameter: str) -> TableValuedAlias:
        return func.json_each(bindparam(parameter)).table_valued("value")

    def contains(self, column: ColumnElement[Any], part: str) -> ColumnElement[bool]:
        return func.instr(column, part) > 0

    def adopt(self) -> None:
        with self.engine.connect() as connection:
            if connection.exec_driver_sql("PRAGMA journal_mode").scalar() != "wal":
                with self._alone():
                    connection.exec_driver_sql(f"PRAGMA page_size = {PAGE_BYTES}")  # if the file is new
                    connection.exec_driver_sql("PRAGMA journal_mode = WAL")

    def disconnect(self) -> None:
        # A closing connection checkpoints only if it is the last, so not while another holds the lock.
        with suppress(OSError), self._alone():
            self.engine.dispose()
        self.engine.dispose()


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    # fullfsync: on macOS a plain fsync leaves the data in the drive's cache.
    for pragma in (
        "synchronous = FULL",
        "fullfsync = ON",
        "cache_size = -16000",
        f"wal_autocheckpoint = {LOG_PAGES}",
    ):
        connection.execute(f"PRAGMA {pragma}")
