"""Records the entries other than trials: declarations, amendments, benchmarks, plans and selections."""

import numpy as np

from trial_ledger.analysis.calendar import observed_rate
from trial_ledger.chain import identity
from trial_ledger.chain.entries import Entry
from trial_ledger.errors import Conflict, InvalidInput, NotFound
from trial_ledger.schemas.base import parse
from trial_ledger.schemas.records import (
    BenchmarkIn,
    DeclarationIn,
    LiveReturnsIn,
    MoveIn,
    RecordIn,
    SelectionIn,
    WithdrawalIn,
)
from trial_ledger.schemas.report import ReportOptions
from trial_ledger.schemas.trials import InProject, Outcome
from trial_ledger.services.drafts import Draft, calendar_of, require_length, stated
from trial_ledger.services.intake import require_no_yields
from trial_ledger.services.ledger import Services
from trial_ledger.services.listing import amendments
from trial_ledger.services.recording import append, outcome
from trial_ledger.services.units import require_fractions
from trial_ledger.storage import reader
from trial_ledger.storage.database import Database
from trial_ledger.storage.writer import writer

# Kinds in which the newest entry overrides those before it, and the key that says what it applies to.
OVERRIDING = {"benchmark": "kind", "plan": "family", "move": "trial"}


def record(services: Services, project: str, request: RecordIn, author: str | None = None) -> Outcome:
    """Append one entry. Sent again unchanged, as by a script that runs twice, it is a retry."""
    parse(InProject, {"project": project})
    draft = Draft({**stated(request), "kind": request.kind})
    entry, subject = draft.entry, {}
    match request:
        case DeclarationIn():
            draft.project_trials = draft.family_trials = request.count
        case WithdrawalIn() | MoveIn() | SelectionIn():
            subject = _first_run(services.database, project, request.trial)
            entry["trial"] = subject["id"]
            if isinstance(request, SelectionIn):
                _predict(services, project, subject, entry)
        case BenchmarkIn():
            _take_benchmark(request, draft)
        case LiveReturnsIn():
            _take_series(request, draft)
            subject = _find(services.database, project, "selection", request.selection)
    with writer(services.database, project) as chain:
        earlier = [item.entry for item in chain.records(request.kind)]
        if request.id is None and (twin := _twin(entry, earlier, author or request.author)):
            entry["id"] = twin["id"]
        others = [other for other in earlier if other["id"] != entry.get("id")]
        if isinstance(request, MoveIn):
            moves = [move["family"] for move in others if move["trial"] == entry["trial"]]
            draft.family_trials = int(request.family not in [subject["family"], *moves])
        if isinstance(request, LiveReturnsIn) and len(others) == len(earlier):
            _require_later(entry, subject, others)
        (placed,) = append(chain, [draft], author)
    if isinstance(placed, Conflict):
        raise placed
    return outcome(placed)


def _twin(entry: Entry, earlier: list[Entry], author: str | None) -> Entry | None:
    """The entry that this one only says again. Going back to an overridden one is news."""
    if scope := OVERRIDING.get(entry["kind"]):
        earlier = [other for other in earlier if other.get(scope) == entry.get(scope)][-1:]
    elif entry["kind"] == "declaration":
        # Two people who each declare "about 50, in a notebook" ran a hundred.
        earlier = [other for other in earlier if other.get("author") == author]
    content = identity.content(entry)
    return next((other for other in earlier if identity.content(other) == content), None)


def _find(database: Database, project: str, kind: str, id: str) -> Entry:
    found = reader.entry(database, project, id)
    if found is None or found.entry["kind"] != kind:
        raise NotFound(f"{kind}: Project {project!r} has no {kind} {id!r}. Use the id in its receipt.")
    return found.entry


def _first_run(database: Database, project: str, id: str) -> Entry:
    trial = _find(database, project, "trial", id)
    return _find(database, project, "trial", trial["repeat_of"]) if "repeat_of" in trial else trial


def _predict(services: Services, project: str, trial: Entry, selection: Entry) -> None:
    amended = amendments(services.database, project)
    status = "withdrawn" if trial["id"] in amended.withdrawn else trial["status"]
    if status != "complete":
        raise InvalidInput(f"trial: {trial['id']!r} is {status}. Select a complete trial.")
    selection["family"] = amended.families.get(trial["id"], trial["family"])
    report = services.reports.project(
        project, ReportOptions(candidate=trial["id"], family=selection["family"])
    )
    # The whole project's interval: the choice was made among all its trials.
    if winner := report.overall.winner:
        selection["predicted"] = {"estimate": winner.estimate, "low": winner.low, "high": winner.high}


def _take_benchmark(request: BenchmarkIn, draft: Draft) -> None:
    if (request.returns is None) == (request.risk_free_rate is None):
        raise InvalidInput("returns: Send either returns with timestamps, or risk_free_rate.")
    if request.returns is not None or request.timestamps is not None:
        _take_series(request, draft)


def _take_series(request: BenchmarkIn | LiveReturnsIn, draft: Draft) -> None:
    returns, benchmark = request.returns, getattr(request, "benchmark", None)
    if returns is None or request.timestamps is None or not len(returns):
        raise InvalidInput("timestamps: Send at least one return, and the time of each.")
    require_length("timestamps", request.timestamps, len(returns), "returns")
    require_length("benchmark", benchmark, len(returns), "returns")
    require_fractions("returns", returns)
    draft.attach_calendar(calendar := calendar_of(request.timestamps))
    draft.attach("returns", returns[calendar.order])
    rate = observed_rate(calendar.times.view(np.int64))
    if isinstance(request, BenchmarkIn):
        require_no_yields("returns", returns[calendar.order], rate)
    if benchmark is not None:
        require_fractions("benchmark", benchmark)
        require_no_yields("benchmark", benchmark[calendar.order], rate)
        draft.attach("benchmark", benchmark[calendar.order])


def _require_later(live: Entry, selection: Entry, others: list[Entry]) -> None:
    # Times in one ISO form sort as text.
    if live["start"] <= selection["recorded_at"]:
        raise InvalidInput(
            f"timestamps: {live['start']} is not after the selection ({selection['recorded_at']} UTC). "
            "Only later returns are out of sample: leave out the earlier ones."
        )
    ends = [other["end"] for other in others if other["selection"] == selection["id"]]
    if ends and live["start"] <= max(ends):
        raise Conflict(
            f"timestamps: The selection has returns up to {max(ends)}, and nothing is overwritten. "
            "Send only the later ones."
        )
