"""An entry as it is stored."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from trial_ledger.chain.entries import Entry, decode
from trial_ledger.storage.tables import address

# No label holds a control character.
TAG_MARK = "\n"


class Stored(NamedTuple):
    entry: Entry
    hash: str


def stored(rows: Iterable[Any]) -> list[Stored]:
    """From rows of (body, hash)."""
    return [Stored(decode(body), hash) for body, hash in rows]


def row_of(entry: Entry, body: str, hash: str, fingerprint: int | None) -> tuple[Any, ...]:
    """The values of the entries table, in the order of its columns."""
    project, tags = entry["project"], entry.get("tags")
    return (
        project,
        entry["seq"],
        address(project, entry["id"]),
        entry["kind"],
        entry.get("family"),
        entry.get("status"),
        entry.get("sharpe"),
        entry.get("dataset"),
        entry.get("universe"),
        TAG_MARK.join(["", *tags, ""]) if tags else None,
        fingerprint,
        hash,
        body,
        address(project, entry["repeat_of"]) if "repeat_of" in entry else None,
    )
