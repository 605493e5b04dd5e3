"""What SQLite and Postgres do differently."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any

from sqlalchemy import ClauseElement, ColumnElement, Connection, Engine, Table
from sqlalchemy.sql.selectable import TableValuedAlias

LOCK_WAIT_SECONDS = 10
Rows = Sequence[Sequence[Any]]


class Dialect(ABC):
    engine: Engine
    faults: tuple[type[Exception], ...]
    """The driver's errors for a database that is down, locked, full or read-only."""

    @abstractmethod
    def transaction(self, connection: Connection, lock: str) -> AbstractContextManager[None]:
        """A durable transaction that no other one with the same `lock` overlaps."""

    @abstractmethod
    def insert(self, connection: Connection, rows: Mapping[Table, Rows]) -> None:
        """Add at least one whole row, with its values in the order of its table's columns."""

    @abstractmethod
    def blobs(self, connection: Connection, addresses: Collection[str]) -> list[tuple[str, bytes]]:
        """Rows of the series table, by the driver's fastest way."""

    @abstractmethod
    def as_list(self, values: Collection[str] | Collection[int]) -> object:
        """`values` as the one parameter that `is_in` and `each_text` take, whatever their number."""

    @abstractmethod
    def is_in(self, column: ColumnElement[Any], parameter: str) -> ColumnElement[bool]: ...

    @abstractmethod
    def each_text(self, parameter: str) -> TableValuedAlias:
        """A table with a row for each text in the parameter, in a column named value."""

    @abstractmethod
    def contains(self, column: ColumnElement[Any], part: str) -> ColumnElement[bool]:
        """Case-sensitive, which SQLite's LIKE is not."""

    @abstractmethod
    def adopt(self) -> None:
        """Apply the settings that belong to the database itself, once it is known to be ours."""

    @abstractmethod
    def disconnect(self) -> None:
        """Close the idle connections. Later work opens new ones."""


class Compiled:
    """A query that goes straight to the driver, for where SQLAlchemy would take longer than the database."""

    def __init__(self, dialect: Dialect, query: ClauseElement) -> None:
        compiled = query.compile(dialect.engine)
        self._text, self._constants = str(compiled), dict(compiled.params or {})

    def run(self, connection: Connection, parameters: dict[str, object]) -> list[Any]:
        return list(connection.connection.execute(self._text, self._constants | parameters).fetchall())
