"""trial-ledger demo"""

import os
import signal
import socket
import sys
import tempfile
import threading
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from trial_ledger import settings
from trial_ledger.cli.waiting import spinner
from trial_ledger.errors import InvalidInput

if TYPE_CHECKING:
    from trial_ledger.services.ledger import Services


def demo(
    browse: Annotated[bool, typer.Option("--open/--no-open", help="Open the dashboard in a browser.")] = True,
    port: Annotated[
        int,
        typer.Option(
            min=0, max=65535, show_default=False, help="The port to listen on. Default: a free one."
        ),
    ] = 0,
    html: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Write the three reports there, and serve nothing.")
    ] = None,
) -> None:
    """Show three simulated searches on a throwaway ledger. Your own ledger is not touched.

    \b
    Example:
      trial-ledger demo
      trial-ledger demo --html reports
    """
    from trial_ledger.services.ledger import Services

    # So that the folder is removed then too.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with tempfile.TemporaryDirectory(prefix="trial-ledger-demo-") as home:
        # The user's settings name their own database and signing key.
        for name in [name for name in os.environ if name.startswith("TRIAL_LEDGER_")]:
            del os.environ[name]
        os.environ["TRIAL_LEDGER_HOME"] = home
        with closing(Services(settings.local_database())) as services:
            if html:
                html.mkdir(parents=True, exist_ok=True)
                for story, page in _tell_stories(services).items():
                    (path := html / f"{story}.html").write_text(page, encoding="utf-8")
                    print(f"Wrote {path}")
            else:
                with _listen(port) as listener:
                    _tell_stories(services)
                    _serve(services, listener, browse)


def _tell_stories(services: Services) -> dict[str, str]:
    """Returns each story's page."""
    from trial_ledger.render.summary import summarise
    from trial_ledger.schemas.report import ReportOptions
    from trial_ledger.services.demo import STORIES, tell

    pages = {}
    for story, blurb in STORIES.items():
        with spinner(f"Running {story}"):
            tell(services, story)
            verdict = summarise(services.reports.project(story, ReportOptions())).headline
            pages[story] = services.reports.page(story, ReportOptions())
        print(f"{story}: {verdict}\n  {blurb}")
    return pages


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server((settings.DEFAULT_HOST, port))
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise InvalidInput(
            f"Can't listen on port {port}: {cause}. Leave out --port to take a free one."
        ) from None


def _serve(services: Services, listener: socket.socket, browse: bool) -> None:
    import webbrowser

    import uvicorn

    from trial_ledger.api.app import create_app

    address = "http://{}:{}/".format(*listener.getsockname())
    config = uvicorn.Config(create_app(services), log_level="warning", proxy_headers=False, ws="none")
    print(
        f"\nThe dashboard is at {address}\nPress Ctrl+C to stop, which deletes the demo's ledger.", flush=True
    )
    if browse:
        # A browser that runs in the terminal would block until it is closed.
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])
