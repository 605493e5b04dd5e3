"""Tokens, by their hash, and their revocations."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, Row, bindparam, exists, insert, select

from trial_ledger.storage.tables import revocations, tokens

LOCK = "/tokens"

_ALL = select(tokens, revocations.c.revoked_at).outerjoin(revocations, revocations.c.hash == tokens.c.hash)
_BY_HASH = _ALL.where(tokens.c.hash == bindparam("hash"))
_ANY = select(exists(tokens.select()))


def any_made(connection: Connection) -> bool:
    return bool(connection.execute(_ANY).scalar())


def find(connection: Connection, hash: str) -> Row[Any] | None:
    return connection.execute(_BY_HASH, {"hash": hash}).first()


def every(connection: Connection) -> Sequence[Row[Any]]:
    return connection.execute(_ALL.order_by(tokens.c.created_at)).all()


def add(connection: Connection, **token: str | None) -> None:
    connection.execute(insert(tokens), token)


def revoke(connection: Connection, hash: str, revoked_at: str) -> None:
    connection.execute(insert(revocations), {"hash": hash, "revoked_at": revoked_at})
