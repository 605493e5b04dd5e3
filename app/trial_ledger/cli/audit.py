"""trial-ledger export, verify, restore and key."""

import json
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from trial_ledger import settings
from trial_ledger.cli.options import AsJson, Database, Project, Url
from trial_ledger.errors import BrokenChain, InvalidInput

if TYPE_CHECKING:
    from trial_ledger.chain.signing import Document
    from trial_ledger.schemas.audit import Verification
    from trial_ledger.services.archive import Archive, Progress
    from trial_ledger.services.offline import Expected

CHANGED = 1

Key = Annotated[
    str | None,
    typer.Option("--key", "--public-key", metavar="HEX", help="The public key that must have signed it."),
]


@contextmanager
def _bars() -> Iterator[Progress | None]:
    """A bar for each step, where someone is watching."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich import progress
    from rich.console import Console

    columns = (
        "{task.description}",
        progress.BarColumn(),
        progress.DownloadColumn(),
        progress.TimeRemainingColumn(),
    )
    steps: dict[str, progress.TaskID] = {}
    with progress.Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
    ) as bars:

        def show(step: str, done: int, size: int | None) -> None:
            if step not in steps:
                for earlier in steps.values():
                    bars.update(earlier, visible=False)
                steps[step] = bars.add_task(step, total=size)
            bars.update(steps[step], completed=done)

        yield show


def export(
    project: Project,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Default: standard output.")
    ] = None,
    csv: Annotated[
        bool, typer.Option("--csv", help="A table of the trials for a spreadsheet, unsigned.")
    ] = False,
    url: Url = None,
) -> None:
    """Write a whole project as a file that anyone can verify.

    \b
    Example:
      trial-ledger export momentum --output momentum.jsonl
    """
    from trial_ledger.cli.opening import for_reading

    chunks, size = for_reading(project, url).download(csv), 0
    with settings.private_file(output) if output else nullcontext(sys.stdout.buffer) as file, _bars() as show:
        for chunk in chunks:
            size += file.write(chunk)
            if show and not file.isatty():
                show("Exporting", size, None)


def verify(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="An export, or a report saved as JSON.")],
    key: Key = None,
    receipt: Annotated[
        list[str] | None, typer.Option(metavar="SEQ:HASH", help="A receipt that must hold; repeat for more.")
    ] = None,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A report saved as JSON, which the export must give.")
    ] = None,
    recompute: Annotated[
        bool, typer.Option("--recompute", help="Also compute and print the report.")
    ] = False,
    held: Annotated[bool, typer.Option(help="Check the receipts that this machine's clients kept.")] = True,
    as_json: AsJson = False,
) -> None:
    """Check an export or a saved report, with no server. Exits 1 if it was changed.

    \b
    Example:
      trial-ledger verify momentum.jsonl --key "$(trial-ledger key)" --recompute
    """
    from trial_ledger.client import receipts
    from trial_ledger.schemas.report import Head, ReportOptions
    from trial_ledger.services import offline, saved_reports
    from trial_ledger.services.archive import open_archive
    from trial_ledger.services.inspection import claims_of

    expected, fresh = offline.Expected(offline.pinned(key), claims_of(receipt or ())), None
    with _bars() as show, open_archive(file, show) as archive:
        project = offline.project_of(archive)
        if project is None and (saved := saved_reports.read_report(archive)):
            if receipt or report or recompute:
                raise InvalidInput(f"{file} is a report. --receipt, --report and --recompute need an export.")
            found = saved_reports.verify_report(saved, expected.key)
        else:
            mine = receipts.held(project) if held and project else {}
            found = _verify_export(archive, expected._replace(held=mine), report)
        if recompute and found.head:
            head = Head(seq=found.head.seq, hash=found.head.hash)
            fresh = saved_reports.recompute(archive, found.head.project, head, ReportOptions())
    if as_json:
        document: Document = {**found.model_dump(), "report": fresh and fresh.model_dump(mode="json")}
        print(json.dumps(document, indent=2))
    else:
        from trial_ledger.render.text import report_text
        from trial_ledger.render.verification import verification_text

        print(verification_text(found, pinned=key is not None, with_report=report is not None))
        if fresh:
            print(f"\n{report_text(fresh)}")
    raise typer.Exit(0 if found.ok else CHANGED)


def _verify_export(archive: Archive, expected: Expected, report: Path | None) -> Verification:
    from trial_ledger.services import offline, saved_reports
    from trial_ledger.services.archive import open_archive

    if report is None:
        return offline.verify_export(archive, expected)
    with open_archive(report) as saved:
        if (document := saved_reports.read_report(saved)) is None:
            raise InvalidInput(f"{report} is not a report. Save one with: trial-ledger report PROJECT --json")
    return saved_reports.verify_with_report(archive, expected, document)


def restore(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="An export.")],
    key: Key = None,
    database: Database = None,
) -> None:
    """Load an export into a ledger that lacks its project. Exits 1, storing nothing, if it was changed.

    \b
    Example:
      trial-ledger restore momentum.jsonl --database postgresql://ledger@localhost/ledger
    """
    from trial_ledger.render.words import counted, harmless
    from trial_ledger.services import offline
    from trial_ledger.services.archive import open_archive
    from trial_ledger.services.restore import restore
    from trial_ledger.storage.database import Database

    try:
        with (
            _bars() as show,
            open_archive(file, show) as archive,
            closing(Database(database or settings.server_database())) as opened,
        ):
            found = restore(opened, archive, offline.pinned(key))
    except BrokenChain as error:
        print(f"Error: {harmless(str(error))}", file=sys.stderr)
        raise typer.Exit(CHANGED) from None
    size = f"{counted(found.trials, 'trial')} in {counted(found.entries, 'entry', 'entries')}"
    print(f"Restored project {found.project!r} to {opened.description}: {size}, with the same hashes.")


def key(url: Url = None) -> None:
    """Print the public key that signs a ledger's exports and reports.

    \b
    Example:
      trial-ledger key --url http://127.0.0.1:8000
    """
    from trial_ledger.client.destination import resolve
    from trial_ledger.client.http import Http
    from trial_ledger.services.keys import load_signer

    if (destination := resolve(url)).is_service:
        with closing(Http(destination)) as service:
            print(service.public_key())
    else:
        print(load_signer().public_key)
