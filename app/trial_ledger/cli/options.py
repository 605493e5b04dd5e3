"""Arguments and options that several commands take."""

from typing import Annotated

import typer

Project = Annotated[str, typer.Argument(metavar="PROJECT", help="The project's name.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON for programs.")]
Url = Annotated[
    str | None,
    typer.Option(
        "--url",
        "--database",
        metavar="URL",
        help="A service (http://...) or a database. Default: TRIAL_LEDGER_URL, else the local file.",
    ),
]
Database = Annotated[
    str | None,
    typer.Option(
        "--database",
        metavar="URL",
        help="sqlite:///path.db or postgresql://... Default: TRIAL_LEDGER_DATABASE, else the local file.",
    ),
]
