"""The first and the newest receipt from each destination, which show a cut tail or a rewrite."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel, ValidationError

from trial_ledger import settings
from trial_ledger.client.destination import file_name
from trial_ledger.schemas.trials import Receipt


class _Kept(BaseModel):
    destination: str
    first: Receipt
    newest: Receipt


def held(project: str, home: Path | None = None) -> dict[str, list[Receipt]]:
    """The project's first and newest receipt, by the name of the destination that gave them."""
    found = map(_read, settings.listed(_folder(home or settings.home(), project), "*.json"))
    return {kept.destination: [kept.first, kept.newest] for kept in found if kept}


def keep(home: Path, destination: str, receipts: Sequence[Receipt]) -> None:
    first, newest = (pick(receipts, key=lambda receipt: receipt.seq) for pick in (min, max))
    path = _folder(home, newest.project) / f"{file_name(destination)}.json"
    # A receipt that is no further along is a retry's, or comes from a chain that was cut: keep the proof.
    if (kept := _read(path)) is None or kept.newest.seq < newest.seq:
        settings.private_folder(path.parent.parent)
        settings.private_folder(path.parent)
        kept = _Kept(destination=destination, first=kept.first if kept else first, newest=newest)
        settings.write_whole(path, [kept.model_dump_json().encode()])


def _folder(home: Path, project: str) -> Path:
    return home / "receipts" / file_name(project)


def _read(path: Path) -> _Kept | None:
    try:
        return _Kept.model_validate_json(path.read_bytes())
    except FileNotFoundError, ValidationError:
        return None
