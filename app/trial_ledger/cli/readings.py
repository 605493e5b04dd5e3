"""How a file was read and what its import added, for a terminal."""

from trial_ledger.render import terminal
from trial_ledger.render.words import counted, harmless, short
from trial_ledger.schemas.files import ImportResult, Reading

FORMATS = {
    "csv": "Delimited text",
    "xlsx": "Excel workbook",
    "spreadsheetml": "XML spreadsheet",
    "parquet": "Parquet",
    "fthypt": "Hyperopt results",
}
LAYOUTS = {
    "wide": "one column a trial",
    "long": "one row a trial and period",
    "summary": "one row a trial",
    "epochs": "one epoch a trial",
}
VALUES = {
    "returns": "Returns as fractions (0.01 is 1%)",
    "percent": "Returns in percent",
    "equity": "Equity curves, turned into returns",
    "cumulative": "Cumulative returns, turned into each period's",
    "log": "Log returns, turned into simple ones",
    "sharpe": "Annualised Sharpe ratios as reported, with no returns to check them",
}
LISTED_COLUMNS = 12


def reading_text(reading: Reading) -> str:
    origin = f"{FORMATS[reading.format]}{f' from {reading.tool}' if reading.tool else ''}"
    sheet = f", sheet '{reading.sheet}'" if reading.sheet else ""
    rows = [
        ("Layout", f"{origin}{sheet}, {LAYOUTS[reading.layout]}"),
        ("Values", VALUES[reading.values] + (f", from '{reading.metric}'" if reading.metric else "")),
        ("Frequency", reading.frequency),
        ("Trials", _trials(reading)),
        ("Benchmark", _benchmark(reading)),
    ]
    if ignored := reading.ignored_columns:
        more = f" and {len(ignored) - LISTED_COLUMNS:,} more" if len(ignored) > LISTED_COLUMNS else ""
        rows.append(("Not used", ", ".join(short(name, 40) for name in ignored[:LISTED_COLUMNS]) + more))
    rows += [("Note", note) for note in reading.notes]
    lines = terminal.labelled([(label, harmless(text), "") for label, text in rows], len("Frequency"), 0)
    return "\n".join([f"How {harmless(reading.file)} was read", *lines])


def import_text(result: ImportResult, destination: str) -> str:
    had = f" The ledger already had {result.repeats:,} of the file's trials." if result.repeats else ""
    total = counted(result.receipt.project_trials, "trial")
    lines = [
        f"Recorded {counted(result.new, 'new trial')} in family '{result.family}'.{had}",
        f"Project '{result.project}' at {destination} now counts {total}.",
    ]
    return "\n".join(map(harmless, lines))


def _trials(reading: Reading) -> str:
    length = f", of up to {counted(reading.observations, 'return')}" if reading.observations else ""
    return f"{reading.trials:,}{length}" + (f", {reading.start} to {reading.end}" if reading.start else "")


def _benchmark(reading: Reading) -> str:
    if reading.benchmark is None:
        return "None" + ("" if reading.layout in ("summary", "epochs") else ". --benchmark COLUMN names one")
    if reading.benchmark_subtracted:
        return f"'{reading.benchmark}', subtracted from every trial's returns"
    return f"'{reading.benchmark}' is not a trial. It is subtracted only if --benchmark names it"
