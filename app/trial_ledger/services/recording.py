"""Records trials, durably."""

from collections.abc import Sequence

from trial_ledger import limits
from trial_ledger.chain import identity
from trial_ledger.errors import Conflict, LedgerError, TooLarge
from trial_ledger.schemas.base import parse
from trial_ledger.schemas.trials import BatchResult, InProject, Outcome, Receipt
from trial_ledger.services.counting import Placed, Tally
from trial_ledger.services.drafts import Draft
from trial_ledger.services.intake import draft_trials
from trial_ledger.storage.database import Database
from trial_ledger.storage.rows import row_of
from trial_ledger.storage.writer import Writer, read_fingerprints, writer

RECORDED, RETRIED = 201, 200


def record_trials(
    database: Database, project: str, items: Sequence[object], author: str | None = None
) -> BatchResult:
    """Record each item that is a valid trial, in one transaction. `author` replaces the items' own."""
    parse(InProject, {"project": project})
    if len(items) > limits.BATCH_TRIALS:
        raise TooLarge(
            f"trials: {len(items):,} is over the limit of {limits.BATCH_TRIALS:,} for one batch. "
            "Nothing was stored. Send several batches."
        )
    drafted = draft_trials(items)
    placed: list[Placed | Conflict] = []
    if drafts := [draft for draft in drafted if isinstance(draft, Draft)]:
        read_fingerprints(database, project)
        with writer(database, project, brief=len(drafts) == 1) as chain:
            placed = append(chain, drafts, author)
    in_order = iter(placed)
    results = [outcome(next(in_order) if isinstance(draft, Draft) else draft) for draft in drafted]
    new = [item.entry for item in placed if isinstance(item, Placed) and item.body]
    refused = sum(result.receipt is None for result in results)
    return BatchResult(
        recorded=len(new),
        repeats=sum("repeat_of" in entry for entry in new),
        retried=len(results) - len(new) - refused,
        refused=refused,
        results=results,
    )


def append(chain: Writer, drafts: Sequence[Draft], author: str | None) -> list[Placed | Conflict]:
    backtests = [identity.backtest(chain.project, draft.entry) for draft in drafts]
    neighbours = chain.neighbours(
        ids=[draft.entry["id"] for draft in drafts if "id" in draft.entry],
        fingerprints=[identity.fingerprint(backtest) for backtest in backtests if backtest],
        families={draft.entry["family"] for draft in drafts if "family" in draft.entry},
        digests={digest for draft in drafts for digest in draft.series},
    )
    tally = Tally(chain.project, neighbours.entries)
    results: list[Placed | Conflict] = []
    rows, series = [], {}
    for draft, backtest in zip(drafts, backtests, strict=True):
        if author:
            draft.entry["author"] = author
        try:
            results.append(placed := tally.place(draft, backtest))
        except Conflict as conflict:
            results.append(conflict)
            continue
        if placed.body:
            rows.append(row_of(placed.entry, placed.body.decode(), placed.hash, placed.fingerprint))
            series.update(draft.series)
    chain.append(rows, {digest: data for digest, data in series.items() if digest not in neighbours.series})
    return results


def outcome(result: Placed | LedgerError) -> Outcome:
    if isinstance(result, LedgerError):
        return Outcome(status=result.status, error=str(result))
    receipt = Receipt.model_validate({**result.entry, "hash": result.hash})
    return Outcome(status=RECORDED if result.body else RETRIED, receipt=receipt)
