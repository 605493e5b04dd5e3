"""trial-ledger check, trial-ledger import"""

import gc
import sys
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
PeriodsPerYear = Annotated[
    float | None, _option("252, 365, 52 or 12, say. Needed if there are no dates.", "Q")
]
Observations = Annotated[int | None, _option("The returns behind each Sharpe ratio of a summary table.", "T")]
Metric = Annotated[str | None, _option("The column of annualised Sharpe ratios, or of the series.", "COLUMN")]
Negated = Annotated[bool, typer.Option("--negated", help="The metric is minus the Sharpe ratio.")]
Values = Annotated[
    Literal["returns", "percent", "equity", "cumulative", "log"] | None, _option("What the numbers are.")
]
Benchmark = Annotated[str | None, _option("The column to subtract from every trial's returns.", "COLUMN")]
Search = Annotated[
    Literal["fixed", "adaptive"] | None, _option("Whether the trials were set in advance, or led by results.")
]
DateOrder = Annotated[
    Literal["day-first", "month-first", "year-first"] | None, _option("How to read 01/02/24.")
]
Decimal = Annotated[Literal["point", "comma"] | None, _option("The decimal mark, for the likes of 1,234.")]
Sheet = Annotated[str | None, _option("The sheet of a workbook to read.", "NAME")]
Ignore = Annotated[list[str] | None, _option("A column to leave out. May be repeated.", "COLUMN")]


def check(
    context: typer.Context,
    file: File,
    as_json: AsJson = False,
    html: Annotated[Path | None, _option("Also write the report, with plots, as one page.", "FILE")] = None,
    target_sharpe: Annotated[float, typer.Option(help="The Sharpe ratio for the minimum length.")] = 1.0,
    periods_per_year: PeriodsPerYear = None,
    observations: Observations = None,
    metric: Metric = None,
    negated: Negated = False,
    values: Values = None,
    benchmark: Benchmark = None,
    search: Search = None,
    date_order: DateOrder = None,
    decimal: Decimal = None,
    sheet: Sheet = None,
    ignore: Ignore = None,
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
    imported = _read(file, parse(ReadOptions, _stated(context, ReadOptions)))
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


def import_(
    context: typer.Context,
    file: File,
    project: Annotated[str, _option("The project to record in. Its first trial creates it.", "NAME")],
    family: Annotated[str, _option("The strategy idea that the trials are variants of.", "NAME")],
    dataset: Annotated[str | None, _option("The data that they ran on.", "NAME")] = None,
    url: Url = None,
    as_json: AsJson = False,
    periods_per_year: PeriodsPerYear = None,
    observations: Observations = None,
    metric: Metric = None,
    negated: Negated = False,
    values: Values = None,
    benchmark: Benchmark = None,
    search: Search = None,
    date_order: DateOrder = None,
    decimal: Decimal = None,
    sheet: Sheet = None,
    ignore: Ignore = None,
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

    options, ledger = parse(ImportOptions, _stated(context, ImportOptions)), Ledger(project, url)
    imported = _read(file, options)
    if not as_json:
        print(reading_text(imported.reading), end="\n\n", flush=True)
    result = send_file(imported, options, ledger)
    typer.echo(result.model_dump_json(indent=2).encode() if as_json else import_text(result, ledger.url))


def _stated(context: typer.Context, model: "type[ReadOptions]") -> dict[str, Any]:
    """The command's options that are fields of the model."""
    given = context.params.items()
    return {key: value for key, value in given if key in model.model_fields and value is not None}


def _read(file: Path, options: "ReadOptions") -> "ImportedFile":
    from trial_ledger.importers import read_trials
    from trial_ledger.importers.grid import require_unpacked_size
    from trial_ledger.render.words import harmless

    if str(file) == "-":
        return read_trials(sys.stdin.buffer.read(limits.UNPACKED_UPLOAD_BYTES + 1), "standard input", options)
    require_unpacked_size(file.stat().st_size)
    with spinner(f"Reading {harmless(file.name)}"):
        return read_trials(file.read_bytes(), file.name, options)
