"""Sends a file's trials to a ledger. They skip the spool: the file keeps them, and can be imported again."""

import sys
from contextlib import closing

from rich.console import Console
from rich.progress import Progress

from trial_ledger import settings
from trial_ledger.client import provenance, receipts
from trial_ledger.client.destination import Destination
from trial_ledger.client.transport import connect, retrying
from trial_ledger.errors import Unavailable
from trial_ledger.importers import ImportedFile
from trial_ledger.schemas.files import ImportOptions, ImportResult
from trial_ledger.schemas.trials import Outcome
from trial_ledger.services.imports import Batch, record_file

PATIENCE_SECONDS = 10.0
BATCH_SECONDS = 120.0


def send_file(imported: ImportedFile, options: ImportOptions, project: str, to: Destination) -> ImportResult:
    bar = Progress(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty())
    task, author = bar.add_task("Recording", total=len(imported.trials)), provenance.author()

    transport = connect(to)

    def send(batch: Batch) -> list[Outcome]:
        signed = [trial | {"author": author} for trial in batch]
        try:
            outcomes = retrying(lambda: transport.send(project, signed, BATCH_SECONDS), PATIENCE_SECONDS)
        except Unavailable as error:
            raise Unavailable(f"{error} Then import the file again: no trial counts twice.") from None
        bar.advance(task, len(batch))
        return outcomes

    with closing(transport), bar:
        result = record_file(imported, options, send)
    receipts.keep(settings.home(), to.name, result.receipt)
    return result
