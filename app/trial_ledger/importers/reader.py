"""The one way from a file's bytes to its trials."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from trial_ledger.errors import InvalidInput
from trial_ledger.importers.delimited import decode, read_delimited
from trial_ledger.importers.found import Found, Trial
from trial_ledger.importers.grid import Grid, require_unpacked_size
from trial_ledger.importers.header import find_table
from trial_ledger.importers.layouts import read_table
from trial_ledger.importers.table import NoResults, Table, clean, listing, quote
from trial_ledger.schemas.files import Reading, ReadOptions

_XML = re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?:\?xml|!DOCTYPE|(?:\w+:)?Workbook)|\xff\xfe<\x00\?\x00")
_JSON = re.compile(r'\s*(?:\[\s*)?\{\s*"')
_UNREADABLE = {
    b"\xd0\xcf\x11\xe0": "an old .xls workbook, or one with a password. Save it as .xlsx or CSV",
    b"\x1f\x8b": "compressed with gzip. Unpack it first",
    b"%PDF": "a PDF. Export the results as CSV",
    b"\x80\x05": "a pickle, which could run any code when loaded. Save the table with to_csv or to_parquet",
}


@dataclass(frozen=True)
class ImportedFile:
    trials: list[Trial]
    """In the order in which they ran, each with the fields of `TrialIn` less `family`."""
    reading: Reading


def read_trials(data: bytes, filename: str, options: ReadOptions | None = None) -> ImportedFile:
    """The trials of a file, whose kind is judged by its content. Raises InvalidInput or TooLarge."""
    options = options or ReadOptions()
    require_unpacked_size(len(data))
    with np.errstate(all="ignore"):  # absurd numbers are refused by name, here or by the ledger
        found = _read(data, options)
    stated = {"search": options.search} if options.search else {}
    trials = [
        {key: value for key, value in (trial | stated).items() if value is not None} for trial in found.trials
    ]
    name = clean(filename.encode(errors="replace").decode())
    return ImportedFile(trials, Reading(file=name, trials=len(trials), **found.facts))


def _read(data: bytes, options: ReadOptions) -> Found:
    # Each format is imported when it is met, to keep the start of `check` short.
    if data.startswith(b"PAR1"):
        from trial_ledger.importers.parquet import read_parquet

        return _from_table(read_parquet(data, options), format="parquet")
    if data.startswith(b"PK\x03\x04"):
        from trial_ledger.importers.xlsx import read_xlsx

        return _from_sheets(read_xlsx(data), options, "xlsx")
    if _XML.match(data):
        from trial_ledger.importers.spreadsheetml import read_spreadsheetml

        return _from_sheets(read_spreadsheetml(data), options, "spreadsheetml")
    for start, what in _UNREADABLE.items():
        if data.startswith(start):
            raise InvalidInput(f"The file is {what}.")
    text = decode(data)
    if _JSON.match(text):
        from trial_ledger.chain.lines import FORMAT
        from trial_ledger.importers.freqtrade import read_epochs

        if FORMAT in text[:100]:
            raise InvalidInput(
                "The file is a ledger's export. Get its report with trial-ledger verify FILE --recompute, "
                "or load it with trial-ledger restore."
            )
        found = read_epochs(text, options)
        found.facts["format"] = "fthypt"
        return found
    return _from_table(find_table(read_delimited(text), options), format="csv")


def _from_table(table: Table, **facts: Any) -> Found:
    found = read_table(table)
    found.facts |= facts | {"notes": table.notes, "ignored_columns": table.ignored}
    return found


def _from_sheets(sheets: dict[str, Grid], options: ReadOptions, format: str) -> Found:
    if options.sheet is not None:
        chosen = [name for name in sheets if name.casefold() == options.sheet.casefold()]
        if not chosen:
            raise InvalidInput(
                f"--sheet names {quote(options.sheet)}, but the sheets are {listing(sheets, 20)}."
            )
        sheets = {chosen[0]: sheets[chosen[0]]}
    outcomes: dict[str, Found | InvalidInput] = {}
    for name, grid in sheets.items():
        try:
            outcomes[name] = _from_table(find_table(grid, options), format=format, sheet=clean(name))
        except InvalidInput as error:
            outcomes[name] = error
    # A sheet of results with a fault is still a candidate: reading another in silence would hide trials.
    candidates = [name for name, outcome in outcomes.items() if not isinstance(outcome, NoResults)]
    if len(candidates) > 1:
        raise InvalidInput(
            f"Several sheets hold results: {listing(candidates, 20)}. Choose one with --sheet."
        )
    if not sheets:
        raise InvalidInput("The workbook has no worksheet. Export the results again.")
    name = candidates[0] if candidates else max(sheets, key=lambda name: len(sheets[name]))
    if isinstance(outcome := outcomes[name], InvalidInput):
        raise InvalidInput(f"Sheet {quote(name)}: {outcome}")
    if others := [other for other, grid in sheets.items() if other != name and len(grid)]:
        outcome.facts["notes"].append(f"Left out sheets with no results: {listing(others)}.")
    return outcome
