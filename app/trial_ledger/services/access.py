"""Who is calling, what they may do, and the tokens that say so."""

import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, get_args

import orjson

from trial_ledger.chain.entries import digest
from trial_ledger.errors import Conflict, Forbidden, NotFound, Unauthenticated
from trial_ledger.schemas.tokens import NewToken, Role, Token, TokenIn
from trial_ledger.services.drafts import now
from trial_ledger.storage import tokens
from trial_ledger.storage.database import Database

ROLES = get_args(Role)
# A server trusts its last look at the tokens for this long. Whoever changes them waits it out, so that the
# change holds on every replica by the time the call returns.
LEASE_SECONDS = 0.1
MAKE_A_TOKEN = "Make one on the server with: trial-ledger token create NAME"


@dataclass(frozen=True)
class Caller:
    name: str | None
    role: Role
    projects: frozenset[str] | None
    """None reaches every project."""

    def may(self, role: Role, project: str) -> bool:
        reaches = self.projects is None or project in self.projects
        return reaches and ROLES.index(self.role) >= ROLES.index(role)

    def require(self, role: Role, project: str) -> None:
        if not self.may(role, project):
            raise Forbidden(
                f"The token {self.name!r} lacks the {role} role on project {project!r}. Ask an admin for one."
            )


OWNER = Caller(None, "admin", None)
"""Whoever opens the database directly, or calls a ledger that never had a token from its own machine."""


class Gate:
    """Tells callers by their token. Only a `local` one goes without, and only until the first is made."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._leases: dict[str | None, tuple[float, Caller]] = {}

    def remembered(self, secret: str | None, local: bool) -> Caller | None:
        """The answer of a moment ago, which needs no database."""
        until, caller = self._leases.get(secret, (0.0, None))
        return caller if time.monotonic() < until and (local or caller is not OWNER) else None

    def identify(self, secret: str | None, local: bool) -> Caller:
        until = time.monotonic() + LEASE_SECONDS
        with self._database.reading() as connection:
            row = tokens.find(connection, _hash(secret)) if secret else None
            if row is None and local and not tokens.any_made(connection):
                self._leases[None] = (until, OWNER)
                return OWNER
        if row is None or row.revoked_at:
            problem = "The token is unknown or revoked" if secret else "This ledger needs a token"
            raise Unauthenticated(
                f"{problem}. Send one as 'Authorization: Bearer TOKEN', or set TRIAL_LEDGER_TOKEN. "
                f"{MAKE_A_TOKEN}"
            )
        projects = _token(row).projects
        caller = Caller(row.name, row.role, None if projects is None else frozenset(projects))
        self._leases[secret] = (until, caller)
        return caller


@contextmanager
def _changing_tokens(database: Database) -> Iterator[Any]:
    with database.writing(tokens.LOCK) as connection:
        yield connection
    time.sleep(LEASE_SECONDS)


def create_token(database: Database, request: TokenIn) -> NewToken:
    secret, created_at = f"tl_{secrets.token_urlsafe(32)}", now()
    with _changing_tokens(database) as connection:
        if any(row.name == request.name and not row.revoked_at for row in tokens.every(connection)):
            raise Conflict(f"name: There is a token {request.name!r}. Revoke it, or choose another name.")
        projects = orjson.dumps(request.projects).decode() if request.projects else None
        tokens.add(
            connection,
            hash=_hash(secret),
            name=request.name,
            role=request.role,
            projects=projects,
            created_at=created_at,
        )
    return NewToken(**request.model_dump(), created_at=created_at, token=secret)


def list_tokens(database: Database) -> list[Token]:
    with database.reading() as connection:
        return [_token(row) for row in tokens.every(connection)]


def revoke_token(database: Database, name: str) -> Token:
    with _changing_tokens(database) as connection:
        for row in tokens.every(connection):
            if row.name == name and not row.revoked_at:
                tokens.revoke(connection, row.hash, revoked_at := now())
                return _token(row).model_copy(update={"revoked_at": revoked_at})
    raise NotFound(f"There is no active token {name!r}. See the names with: trial-ledger token list")


def _hash(secret: str) -> str:
    # 256 random bits need no salt or stretching.
    return digest(secret.encode(errors="replace"))


def _token(row: Any) -> Token:
    return Token.model_validate({**row._asdict(), "projects": orjson.loads(row.projects or "null")})
