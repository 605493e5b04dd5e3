"""trial-ledger serve"""

import gc
from typing import Annotated

import typer

from trial_ledger import settings
from trial_ledger.cli.options import Database


def serve(
    host: Annotated[
        str, typer.Option(envvar="TRIAL_LEDGER_HOST", help="Any address but loopback needs a token.")
    ] = settings.DEFAULT_HOST,
    port: Annotated[
        int, typer.Option(envvar="TRIAL_LEDGER_PORT", min=1, max=65535, help="The port to listen on.")
    ] = settings.DEFAULT_PORT,
    database: Database = None,
    workers: Annotated[int, typer.Option(min=1, help="Number of server processes.")] = 1,
) -> None:
    """Serve the REST API, Swagger UI and the dashboard.

    \b
    Example:
      trial-ledger serve --port 8000 --database postgresql://ledger@localhost/ledger
    """
    # Collecting during the imports would add a tenth to the start. The worker turns it on again.
    gc.disable()
    from trial_ledger.api import server

    server.serve(host, port, database or settings.server_database(), workers)
