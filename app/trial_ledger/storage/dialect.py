"""What SQLite and Postgres do differently."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from functools import lru_cache
from typing import Any, cast

from sqlalchemy import ClauseElement, ColumnElement, Connection, Engine, Table
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.selectable import TableValuedAlias

LOCK_WAIT_SECONDS = 10
PIPELINE = "pipeline"
"""The key in a connection's `info` of the pipeline that it is in, if any."""
Rows = Sequence[Sequence[Any]]


class Dialect(ABC):
    engine: Engine
    faults: tuple[type[Exception], ...]
    """The driver's errors for a database that is down, locked, full or read-only."""

    @abstractmethod
    def transaction(self, connection: Connection, lock: str, brief: bool) -> AbstractContextManager[None]:
        """A durable transaction that no other one with the same `lock` overlaps.

        A `brief` one does nothing but `run` queries and `insert` one entry, and may save round trips.
        """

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


def run(connection: Connection, query: ClauseElement, **parameters: object) -> list[Any]:
    """A lasting query's rows, straight from the driver: SQLAlchemy would take longer than the database."""
    text, constants = _compiled(query, connection.engine)
    cursor = connection.connection.execute(text, constants | parameters)
    if pipeline := connection.info.get(PIPELINE):
        # Without it, the server would not count the time until the next statement as idle.
        pipeline.sync()
    return list(cursor.fetchall())


@lru_cache(maxsize=64)
def _compiled(query: ClauseElement, engine: Engine) -> tuple[str, dict[str, Any]]:
    compiled = cast("SQLCompiler", query.compile(engine))
    expanded = compiled.construct_expanded_state(compiled.params)
    return expanded.statement, dict(expanded.parameters)
