"""trial-ledger token. It opens the database itself, so no token can make another."""

import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from trial_ledger import settings
from trial_ledger.cli.options import AsJson, Database
from trial_ledger.errors import NotFound

if TYPE_CHECKING:
    from trial_ledger.services.ledger import Services

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None)
Name = Annotated[str, typer.Argument(metavar="NAME", help="Who holds it: the author of what it records.")]


@app.callback()
def token() -> None:
    """Make, list and revoke tokens. From its first token on, a service needs one.

    \b
    Example:
      trial-ledger token create sweep-1 --role write --project momentum
    """


@contextmanager
def _opened(database: str | None, *, may_create: bool = False) -> Iterator[Services]:
    from trial_ledger.client.destination import resolve
    from trial_ledger.services.ledger import Services

    # After a typo, a new and empty ledger would say that the service has no tokens.
    if database and not may_create and (file := resolve(database).file) and not file.exists():
        raise NotFound(f"{file} does not exist. Name the service's ledger with --database.")
    with closing(Services(database or settings.server_database())) as services:
        yield services


@app.command()
def create(
    name: Name,
    role: Annotated[
        Literal["read", "write", "admin"],
        typer.Option(help="write also reads; admin also sets benchmarks and moves trials."),
    ] = "write",
    project: Annotated[
        list[str] | None, typer.Option(help="A project that it reaches; repeat for more. Default: all.")
    ] = None,
    database: Database = None,
) -> None:
    """Make a token and print it, once.

    \b
    Example:
      trial-ledger token create reviewer --role read --project momentum
    """
    from trial_ledger.schemas.base import parse
    from trial_ledger.schemas.tokens import TokenIn
    from trial_ledger.services.access import create_token

    request = parse(TokenIn, {"name": name, "role": role, "projects": project or None})
    with _opened(database, may_create=True) as services:
        print(create_token(services.database, request).token)
    print("Give it to clients as TRIAL_LEDGER_TOKEN. It can't be shown again.", file=sys.stderr)


@app.command("list")
def list_(database: Database = None, as_json: AsJson = False) -> None:
    """List the tokens, without their secrets.

    \b
    Example:
      trial-ledger token list
    """
    from pydantic_core import to_json
    from rich.console import Console
    from rich.table import Table

    from trial_ledger.services.access import list_tokens

    with _opened(database) as services:
        tokens = list_tokens(services.database)
    if as_json:
        print(to_json(tokens, indent=2).decode())
        return
    table = Table("Name", "Role", "Projects", "Made", "Revoked", box=None)
    for held in tokens:
        projects = ", ".join(held.projects or ["all"])
        table.add_row(held.name, held.role, projects, held.created_at[:10], (held.revoked_at or "")[:10])
    Console(markup=False, emoji=False).print(table)


@app.command()
def revoke(name: Name, database: Database = None) -> None:
    """Revoke a token, at once and on every replica.

    \b
    Example:
      trial-ledger token revoke reviewer
    """
    from trial_ledger.services.access import revoke_token

    with _opened(database) as services:
        print(f"Revoked the token {revoke_token(services.database, name).name!r}.")
