"""Opens a database, lends connections, and turns its faults into errors that say what to do."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import URL, Connection, exc, make_url

from trial_ledger.errors import InvalidInput, Unavailable
from trial_ledger.forks import no_fork
from trial_ledger.storage import migrate
from trial_ledger.storage.dialect import Dialect
from trial_ledger.storage.fingerprints import Remembered

# No project has this name, since none has a slash.
SCHEMA_LOCK = "/schema"


class Database:
    """A ledger's database, migrated to this version as it is opened. Safe across threads and forks."""

    def __init__(self, url: str) -> None:
        parsed = _parse(url)
        self.description = parsed.set(query={}).render_as_string(hide_password=True)
        self.dialect = _dialect(parsed)
        self.first_runs = Remembered()
        try:
            with self.reading() as connection:
                current = migrate.is_current(connection)
            with self._guarded():
                self.dialect.adopt()
            if not current:
                with self.writing(SCHEMA_LOCK) as connection:
                    migrate.upgrade(connection)
        except exc.DatabaseError as error:
            raise InvalidInput(
                f"{self.description} can't be used as a ledger: {_cause(error)}. "
                "Give a ledger's database, or an empty one in which this user can create tables."
            ) from None

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            with no_fork(self.dialect):
                yield
        except Exception as error:
            if not isinstance(getattr(error, "orig", error), (*self.dialect.faults, exc.TimeoutError)):
                raise
            raise Unavailable(
                f"The database is unavailable: {_cause(error)}. Check that it is running, unlocked and has "
                "space, then try again: a retry never counts twice."
            ) from None

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """A connection outside any transaction. Entries never change, so `seq <= head` is a snapshot."""
        with self._guarded(), self.dialect.engine.connect() as connection:
            yield connection

    @contextmanager
    def writing(self, lock: str, brief: bool = False) -> Iterator[Connection]:
        """One transaction, alone under `lock`, and durable once the block ends."""
        with (
            self._guarded(),
            self.dialect.engine.connect() as connection,
            self.dialect.transaction(connection, lock, brief),
        ):
            yield connection

    def check_ready(self) -> None:
        with self.reading() as connection:
            migrate.is_current(connection)

    def close(self) -> None:
        with self._guarded():
            self.dialect.disconnect()


def _parse(url: str) -> URL:
    # Never echo the URL: it may hold a password.
    try:
        parsed = make_url(url)
    except exc.ArgumentError, ValueError:
        parsed = None
    if parsed is None or "@" in (parsed.host or ""):
        raise InvalidInput(
            "The database URL is malformed. Write sqlite:///path/ledger.db or "
            "postgresql://user:password@host/name, with any @, / or : in the password percent-encoded."
        )
    return parsed


def _dialect(url: URL) -> Dialect:
    # Imported here, so that a start pays for one driver only.
    backend = url.drivername.partition("+")[0]
    if backend == "sqlite":
        from trial_ledger.storage.sqlite import SQLite

        return SQLite(url)
    if backend in ("postgresql", "postgres"):
        from trial_ledger.storage.postgres import Postgres

        return Postgres(url)
    raise InvalidInput(f"The ledger can't store to {backend}. Give a sqlite:/// or postgresql:// URL.")


def _cause(error: Exception) -> str:
    return str(getattr(error, "orig", error)).strip().partition("\n")[0].rstrip(".")
