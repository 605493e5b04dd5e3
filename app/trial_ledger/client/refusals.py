"""Trials that the ledger did not take. Each is kept whole beside the spool, until the user settles it."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import orjson

from trial_ledger import limits, settings
from trial_ledger.client.attempt import RESULTS
from trial_ledger.client.segments import Damage, SegmentReader, Trial
from trial_ledger.client.spool import SegmentWriter, Spool
from trial_ledger.errors import Refused

# What a trial whose results are of no use can still say for itself.
IDENTITY = ("id", "family", "name", "params", "search", "dataset", "universe", "tags", "ran_at")
PROVENANCE = ("author", "code_version")
NAMES = ("id", "name", "family")
DAMAGED = "Part of the spool is damaged and can't be read. Log those trials again, or declare them."
SHOWN = 3


@dataclass(frozen=True)
class Refusal:
    error: str
    """The cause and the remedy."""
    counted: bool
    """Whether it is in the ledger all the same, as a failed trial."""
    id: str | None
    name: str | None
    family: str | None
    path: Path
    """The file that holds it."""

    def trial(self) -> Trial | None:
        """Its fields as they were logged, or None if they were damaged."""
        with self.path.open("rb") as file:
            return next((found for found, _ in SegmentReader(file).read(0) if isinstance(found, dict)), None)

    def discard(self) -> None:
        for suffix in (".new", ".json", self.path.suffix):
            self.path.with_suffix(suffix).unlink(missing_ok=True)


def blames_results(error: str) -> bool:
    """Whether the backtest gave nothing of use, as against a call that can be mended and sent again."""
    return error.partition(":")[0] in RESULTS


def as_failed(trial: Trial, error: str) -> Trial:
    """The trial without its results, so that it counts."""
    kept = {field: trial[field] for field in IDENTITY + PROVENANCE if field in trial}
    return {**kept, "status": "failed", "note": f"Its results were refused. {error}"[: limits.NOTE_LENGTH]}


def keep(spool: Spool, key: str, item: Trial | Damage, error: str, *, counted: bool) -> None:
    """`key` is the item's place in the spool, so that one that is refused again is kept once."""
    path = settings.private_folder(spool.folder / "refused") / f"{key}.trial"
    about: dict[str, object] = {"error": error, "counted": counted}
    if isinstance(item, Damage):
        settings.write_whole(path, [item.data])
    else:
        path.unlink(missing_ok=True)
        writer = SegmentWriter(path)
        try:
            writer.append(item)
        finally:
            writer.file.close()
        about |= {field: str(item[field]) for field in NAMES if field in item}
    path.with_suffix(".new").touch(0o600)
    settings.write_whole(path.with_suffix(".json"), [orjson.dumps(about)])


def kept(spool: Spool) -> list[Refusal]:
    found = []
    for path in settings.listed(spool.folder / "refused", "*.json"):
        with suppress(FileNotFoundError, orjson.JSONDecodeError):
            about = orjson.loads(path.read_bytes())
            names = {field: about.get(field) for field in NAMES}
            found.append(Refusal(about["error"], about["counted"], path=path.with_suffix(".trial"), **names))
    return found


def take_news(refusals: list[Refusal]) -> list[Refusal]:
    """Those that no flush has raised for yet. They are news only once."""
    news = []
    for refusal in refusals:
        with suppress(FileNotFoundError):
            refusal.path.with_suffix(".new").unlink()
            news.append(refusal)
    return news


def describe(refusals: list[Refusal]) -> Refused:
    counted = sum(refusal.counted for refusal in refusals)
    causes = {refusal.error: refusal for refusal in reversed(refusals)}
    lines = [f"The ledger refused {len(refusals):,} of the logged trials, and took the rest."]
    for refusal in sorted(causes.values(), key=lambda refusal: refusal.path)[:SHOWN]:
        who = refusal.name or refusal.id
        lines.append(f"  Trial {who!r}: {refusal.error}" if who else f"  {refusal.error}")
    if counted:
        lines.append(f"Counted as failed, for want of usable results: {counted:,}.")
    if counted < len(refusals):
        lines.append(f"Not counted until they are sent again: {len(refusals) - counted:,}.")
    lines.append(
        "All are kept: see ledger.refused() and ledger.retry_refused(), or trial-ledger flush --help."
    )
    return Refused("\n".join(lines))
