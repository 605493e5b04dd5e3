"""What a user may say about a file, and how the file was read."""

from typing import Literal

from pydantic import Field

from trial_ledger.schemas.base import Answer, Request
from trial_ledger.schemas.trials import Receipt, Search
from trial_ledger.schemas.values import Label

Values = Literal["returns", "percent", "equity", "cumulative", "log"]
DateOrder = Literal["day-first", "month-first", "year-first"]
DecimalMark = Literal["point", "comma"]


class ReadOptions(Request):
    """What a file cannot tell. Most files need none of these."""

    periods_per_year: float | None = Field(
        None,
        ge=1e-3,
        le=1e12,
        description="Return periods in a year, such as 252. Needed when the file has no dates.",
    )
    observations: int | None = Field(
        None, ge=2, le=10**12, description="Return periods behind each Sharpe ratio of a summary table."
    )
    metric: str | None = Field(
        None, description="The column with the annualised Sharpe ratio, or with a long table's values."
    )
    negated: bool = Field(False, description="The metric is minus the Sharpe ratio, as a minimiser needs.")
    values: Values | None = Field(
        None,
        description="What the numbers are: returns (0.01 is 1%), percent (1 is 1%), equity (account "
        "values), cumulative (the return so far, as a fraction) or log (log returns).",
    )
    benchmark: str | None = Field(None, description="The column to subtract from every trial's returns.")
    search: Search | None = Field(
        None, description="fixed if the trials were chosen in advance, adaptive if results steered them."
    )
    date_order: DateOrder | None = Field(None, description="How to read a date such as 01/02/2024.")
    decimal: DecimalMark | None = Field(None, description="The decimal mark of a number such as 1,234.")
    sheet: str | None = Field(None, description="The sheet to read, when a workbook has several tables.")
    ignore: list[str] = Field([], description="Columns to leave out, by name.")


class Reading(Answer):
    """How a file was read. Check it before you trust the report."""

    file: str = Field(description="The name of the file.")
    format: Literal["csv", "xlsx", "spreadsheetml", "parquet", "fthypt"] = Field(
        description="The kind of file, judged by its content. csv is any delimited text."
    )
    sheet: str | None = Field(None, description="The sheet of a workbook that was read.")
    tool: str | None = Field(None, description="The tool that wrote the file, where its columns show it.")
    layout: Literal["wide", "long", "summary", "epochs"] = Field(
        description="wide: a column a trial. long: a row a trial and date. summary: a row a trial. "
        "epochs: a JSON line a trial."
    )
    values: Values | Literal["sharpe"] = Field(
        description="What the numbers were taken for. sharpe: annualised Sharpe ratios, as reported."
    )
    metric: str | None = Field(None, description="The column that held the results, if a single one did.")
    trials: int = Field(description="Trials in the file.")
    observations: int | None = Field(description="Return periods of the longest trial.")
    periods_per_year: float | None = Field(description="Return periods in a year; the commonest, if several.")
    frequency: str = Field(description="The periods a year in words, and where the figure came from.")
    start: str | None = Field(None, description="The first date or time, in UTC.")
    end: str | None = Field(None, description="The last date or time, in UTC.")
    benchmark: str | None = Field(None, description="The column that is a benchmark, and not a trial.")
    benchmark_subtracted: bool = Field(False, description="Whether the figures are in excess of it.")
    ignored_columns: list[str] = Field([], description="Columns that gave no trial, result or parameter.")
    notes: list[str] = Field([], description="Rows that were left out, and choices that were made.")


class Destination(Request):
    """Where a file's trials go."""

    family: Label = Field(
        description="The strategy idea that the trials are variants of.",
        json_schema_extra={"example": "from-a-file"},
    )
    dataset: Label | None = Field(None, description="The data they ran on. Pools trials across projects.")


class ImportOptions(ReadOptions, Destination):
    """Where a file's trials go, and what the file cannot tell."""


class ImportResult(Answer):
    """What an import added. Every trial of the file is in the ledger, and durable."""

    project: str = Field(description="The project that holds the trials.")
    family: str = Field(description="Their family.")
    new: int = Field(description="Trials that the ledger did not have, and that now count.")
    repeats: int = Field(
        description="Trials that it already had. They are marked as re-runs, and don't count."
    )
    receipt: Receipt = Field(description="The receipt of the last trial, with the project's count.")
    reading: Reading = Field(description="How the file was read.")
