"""The trial-ledger command. Each command imports what it needs when it runs, so that all start quickly."""

import codecs
import gc
import io
import os
import sys
from typing import Annotated

import typer

import trial_ledger
from trial_ledger.cli import audit, calc, demo, files, flush, report, serve, tokens
from trial_ledger.errors import LedgerError

REFUSED = 2

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(files.check)
app.command("import")(files.import_)
app.command()(report.report)
app.command()(flush.flush)
app.command()(demo.demo)
app.command()(serve.serve)
app.command()(audit.export)
app.command()(audit.verify)
app.command()(audit.restore)
app.command()(audit.key)
app.command(context_settings=calc.SETTINGS)(calc.calc)
app.add_typer(tokens.app, name="token")


def _print_version(asked: bool) -> None:
    if asked:
        print(f"trial-ledger {trial_ledger.__version__}")
        raise typer.Exit


@app.callback()
def _before_any_command(
    _version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Record every backtest, and find out whether the best one beats luck.

    \b
    Examples:
      trial-ledger demo
      trial-ledger check returns.csv
    """


def _plainer(error: UnicodeError) -> tuple[str, int]:
    """Above all, a negative figure must keep its sign."""
    assert isinstance(error, UnicodeEncodeError)
    return {"−": "-", "–": "-", "×": "x", "≥": ">=", "≤": "<="}.get(
        error.object[error.start], "?"
    ), error.start + 1


def main() -> None:
    # Reports use one thread anyway, and starting the others takes a tenth of a short command.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A pipe on Windows, or an ASCII locale, can't take every letter of a report.
    if isinstance(sys.stdout, io.TextIOWrapper):
        codecs.register_error("plainer", _plainer)
        sys.stdout.reconfigure(errors="plainer")
    try:
        app()
    except (LedgerError, OSError) as error:
        cause = (
            f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and error.filename else error
        )
        # The message may quote a user's file, whose control characters would drive the terminal.
        text = "".join(mark if mark.isprintable() or mark == "\n" else "?" for mark in str(cause))
        print(f"Error: {text}", file=sys.stderr)
        sys.exit(REFUSED)
    finally:
        gc.freeze()  # spares the collections at exit
