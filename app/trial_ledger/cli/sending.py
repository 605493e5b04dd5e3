"""Sends a file's trials to a ledger, with a progress bar."""

import sys

from rich.console import Console
from rich.progress import Progress

from trial_ledger.client.ledger import Ledger
from trial_ledger.errors import Unavailable
from trial_ledger.importers import ImportedFile
from trial_ledger.schemas.files import ImportOptions, ImportResult
from trial_ledger.schemas.trials import Outcome
from trial_ledger.services.imports import Batch, record_file


def send_file(imported: ImportedFile, options: ImportOptions, ledger: Ledger) -> ImportResult:
    bar = Progress(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty())
    task = bar.add_task("Recording", total=len(imported.trials))

    def send(batch: Batch) -> list[Outcome]:
        try:
            outcomes = ledger.record_trials(batch).results
        except Unavailable as error:
            raise Unavailable(f"{error} Then import the file again: no trial counts twice.") from None
        bar.advance(task, len(batch))
        return outcomes

    with bar:
        return record_file(imported, options, send)
