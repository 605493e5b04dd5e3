"""Streams a project as it stood at one moment: the whole chain, or its trials as a table."""

from collections.abc import Iterable, Iterator
from itertools import batched, islice
from typing import Any

from trial_ledger.chain import lines
from trial_ledger.chain.entries import Entry, decode, series_of
from trial_ledger.chain.lines import Header, Link, Seal, Series
from trial_ledger.chain.signing import HEAD, Document
from trial_ledger.render import spreadsheet
from trial_ledger.services.drafts import now
from trial_ledger.services.ledger import Services
from trial_ledger.services.listing import amendments, as_it_stands, no_project, require_head
from trial_ledger.storage import reader
from trial_ledger.storage.database import Database
from trial_ledger.storage.rows import Stored
from trial_ledger.storage.writer import writer

CHUNK_BYTES = 2**18
PAGE_ROWS = 500


def signed_head(services: Services, project: str) -> Document:
    # Under the writers' lock, so that the head covers every entry with an earlier `recorded_at`.
    with writer(services.database, project) as chain:
        end, signed_at = chain.end(), now()
    if end is None:
        raise no_project(project)
    head: Document = {"project": project, "seq": end[0], "hash": end[1], "signed_at": signed_at}
    return {**head, "signature": services.signer.sign(HEAD, head)}


def export(services: Services, project: str) -> Iterator[bytes]:
    """Whole lines of JSON, many to a chunk. An unknown project is refused at the call."""
    head = signed_head(services, project)

    def every_line() -> Iterator[lines.Line]:
        yield Header(project)
        for series, row in walk(services.database, project, head["seq"], "body", "hash"):
            yield from series
            yield Link(*row)
        yield Seal(head)

    return _chunks(map(lines.write, every_line()))


def walk(database: Database, project: str, last: int, *columns: str) -> Iterator[tuple[list[Series], Any]]:
    """The `columns` of each entry up to `last`, after the series that it is the first to use."""
    seen: set[str] = set()
    rows, body = reader.scan(database, project, last, *columns), columns.index("body")
    for page in batched(rows, PAGE_ROWS, strict=False):
        firsts = []
        for row in page:
            firsts.append(new := [name for name in _series_named(row[body]) if name not in seen])
            seen.update(new)
        found = reader.series_in_order(database, project, [name for new in firsts for name in new])
        for row, new in zip(page, firsts, strict=True):
            yield [Series(name, data) for name, data in islice(found, len(new)) if data is not None], row


def _series_named(text: str) -> Iterable[str]:
    """Damage is passed on, for the verifier to name."""
    try:
        return dict.fromkeys(name for name in series_of(decode(text)) if str.isalnum(name))
    except ValueError, TypeError:
        return ()


def trials_csv(services: Services, project: str) -> Iterator[bytes]:
    """One row for each logged trial, re-runs included."""
    database, last = services.database, require_head(services.database, project).entry["seq"]
    amended = amendments(database, project, last)

    def trials() -> Iterator[Entry]:
        for row in reader.scan(database, project, last, "kind", "body", "hash"):
            if row.kind == "trial":
                yield as_it_stands(Stored(decode(row.body), row.hash), amended)

    return _chunks(spreadsheet.table(trials))


def _chunks(parts: Iterable[bytes]) -> Iterator[bytes]:
    held, size = [], 0
    for part in parts:
        held.append(part)
        if (size := size + len(part)) >= CHUNK_BYTES:
            yield b"".join(held)
            held, size = [], 0
    if held:
        yield b"".join(held)
