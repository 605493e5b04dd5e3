"""Records the trials of a file. The upload route and `trial-ledger import` share these rules."""

from collections.abc import Iterator, Sequence
from typing import Any

from trial_ledger.errors import InvalidInput
from trial_ledger.importers import ImportedFile
from trial_ledger.schemas.files import Destination, ImportOptions, ImportResult
from trial_ledger.schemas.trials import Receipt
from trial_ledger.services.intake import draft_trials

# A batch holds the project's lock, and is one step of a progress bar.
BATCH_TRIALS = 1_000
BATCH_VALUES = 1_000_000

Batch = list[dict[str, Any]]


def checked_batches(imported: ImportedFile, options: ImportOptions) -> list[Batch]:
    """The file's trials, ready to record. A fault in any refuses the file, so that none is half imported."""
    labels = options.model_dump(include=set(Destination.model_fields), exclude_none=True)
    batches = list(_batches([trial | labels for trial in imported.trials]))
    for batch in batches:
        for trial, draft in zip(batch, draft_trials(batch), strict=True):
            if isinstance(draft, InvalidInput):
                raise InvalidInput(f"Nothing was imported. Trial {trial['name']!r}: {draft}")
    return batches


def _batches(trials: Batch) -> Iterator[Batch]:
    longest = max(len(trial.get("returns", trial.get("equity", ()))) for trial in trials)
    size = max(1, min(BATCH_TRIALS, BATCH_VALUES // (longest + 1)))
    return (trials[start : start + size] for start in range(0, len(trials), size))


def result_of(imported: ImportedFile, options: ImportOptions, receipts: Sequence[Receipt]) -> ImportResult:
    repeats = sum(receipt.repeat_of is not None for receipt in receipts)
    return ImportResult(
        project=receipts[-1].project,
        family=options.family,
        new=len(receipts) - repeats,
        repeats=repeats,
        receipt=receipts[-1],
        reading=imported.reading,
    )
