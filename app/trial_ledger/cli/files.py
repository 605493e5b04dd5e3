"""trial-ledger check, trial-ledger import"""

import gc
import inspect
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from trial_ledger import limits
from trial_ledger.cli.options import AsJson, Url
from trial_ledger.cli.waiting import spinner

if TYPE_CHECKING:
    from trial_ledger.importers import ImportedFile
    from trial_ledger.schemas.files import ReadOptions


def _option(help: str, metavar: str | None = None) -> Any:
    return typer.Option(help=help, metavar=metavar, show_default=False)


File = Annotated[
    Path,
    typer.Argument(
        metavar="FILE", help="CSV, .xlsx, Parquet, MetaTrader 5 XML or .fthypt; - for standard input."
    ),
]
READ_OPTIONS = {
    "periods_per_year": (float, _option("252, 365, 52 or 12, say. Needed if there are no dates.", "Q")),
    "observations": (int, _option("The returns behind each Sharpe ratio of a summary table.", "T")),
    "metric": (str, _option("The column of annualised Sharpe ratios, or of the series.", "COLUMN")),
    "negated": (bool, typer.Option("--negated", help="The metric is minus the Sharpe ratio.")),
    "values": (
        Literal["returns", "percent", "equity", "cumulative", "log"],
        _option("What the numbers are."),
    ),
    "benchmark": (str, _option("The column to subtract from every trial's returns.", "COLUMN")),
    "search": (Literal["fixed", "adaptive"], _option("Were the trials set in advance, or led by results?")),
    "date_order": (Literal["day-first", "month-first", "year-first"], _option("How to read 01/02/24.")),
    "decimal": (Literal["point", "comma"], _option("The decimal mark, for the likes of 1,234.")),
    "sheet": (str, _option("The sheet of a workbook to read.", "NAME")),
    "ignore": (list[str], _option("A column to leave out. May be repeated.", "COLUMN")),
}


def _with_read_options(command: Callable[..., None]) -> Callable[..., None]:
    """Typer finds options in the signature, so these take the place of the command's `**stated` there."""
    *own, _ = inspect.signature(command).parameters.values()
    shared = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[option])
        for name, option in READ_OPTIONS.items()
    ]
    command.__signature__ = inspect.Signature(own + shared)  # type: ignore[attr-defined]
    return command


@_with_read_options
def check(
    file: File,
    as_json: AsJson = False,
    html: Annotated[Path | None, _option("Also write the report, with plots, as one page.", "FILE")] = None,
    target_sharpe: Annotated[float, typer.Option(help="The Sharpe ratio for the minimum length.")] = 1.0,
    **stated: Any,
) -> None:
    """Say whether the best trial in a file beats luck. Nothing is stored.

    \b
    Examples:
      trial-ledger check returns.csv
      trial-ledger check equity.xlsx --benchmark SPY --html report.html
      trial-ledger check heatmap.csv --observations 1260 --periods-per-year 252
    """
    gc.set_threshold(200_000)  # a short run that makes no cycles; collecting took a twelfth of it
    import orjson

    from trial_ledger.errors import InvalidInput
    from trial_ledger.schemas.base import parse
    from trial_ledger.schemas.files import ReadOptions
    from trial_ledger.schemas.report import ReportOptions
    from trial_ledger.services import scratch

    if html and html.exists() and file.exists() and html.samefile(file):
        raise InvalidInput(
            "--html names the file that is being checked, and would overwrite it. Choose another."
        )
    options = parse(ReportOptions, {"target_sharpe": target_sharpe})
    imported = _read(file, parse(ReadOptions, _given(stated)))
    name = imported.reading.file[: limits.LABEL_LENGTH] or "file"
    trials = [trial | {"family": name} for trial in imported.trials]
    if not as_json:
        from trial_ledger.cli.readings import reading_text

        print(reading_text(imported.reading), end="\n\n", flush=True)
    with spinner("Testing the best trial against luck"):
        if html:
            report, page = scratch.page_on(name, trials, options)
            html.write_text(page, encoding="utf-8")
        else:
            report = scratch.report_on(name, trials, options)
    if as_json:
        document = report.model_dump(mode="json") | {"reading": imported.reading.model_dump(mode="json")}
        typer.echo(orjson.dumps(document, option=orjson.OPT_INDENT_2))
    else:
        from trial_ledger.render.text import report_text

        print(report_text(report))


@_with_read_options
def import_(
    file: File,
    project: Annotated[str, _option("The project to record in. Its first trial creates it.", "NAME")],
    family: Annotated[str, _option("The strategy idea that the trials are variants of.", "NAME")],
    dataset: Annotated[str | None, _option("The data that they ran on.", "NAME")] = None,
    url: Url = None,
    as_json: AsJson = False,
    **stated: Any,
) -> None:
    """Record the trials of a file. Importing it again adds none.

    \b
    Example:
      trial-ledger import returns.csv --project momentum --family sma
    """
    from trial_ledger.cli.readings import import_text, reading_text
    from trial_ledger.cli.sending import send_file
    from trial_ledger.client.ledger import Ledger
    from trial_ledger.schemas.base import parse
    from trial_ledger.schemas.files import ImportOptions

    options = parse(ImportOptions, _given(stated | {"family": family, "dataset": dataset}))
    ledger = Ledger(project, url)
    imported = _read(file, options)
    if not as_json:
        print(reading_text(imported.reading), end="\n\n", flush=True)
    result = send_file(imported, options, ledger)
    typer.echo(result.model_dump_json(indent=2).encode() if as_json else import_text(result, ledger.url))


def _given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _read(file: Path, options: ReadOptions) -> ImportedFile:
    from trial_ledger.importers import read_trials
    from trial_ledger.importers.grid import require_unpacked_size
    from trial_ledger.render.words import harmless

    if str(file) == "-":
        return read_trials(sys.stdin.buffer.read(limits.UNPACKED_UPLOAD_BYTES + 1), "standard input", options)
    require_unpacked_size(file.stat().st_size)
    with spinner(f"Reading {harmless(file.name)}"):
        return read_trials(file.read_bytes(), file.name, options)
