"""A report on a matrix of returns, with no storage."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from trial_ledger.client import refusals
from trial_ledger.client.drafting import draft_logged
from trial_ledger.client.fields import as_trials, label
from trial_ledger.client.params import plain
from trial_ledger.client.segments import Trial
from trial_ledger.errors import InvalidInput
from trial_ledger.reporting.report import build_report
from trial_ledger.schemas.base import parse
from trial_ledger.schemas.records import DeclarationIn
from trial_ledger.schemas.report import FamilyReport, ReportOptions
from trial_ledger.services.drafts import Draft, stated
from trial_ledger.services.scratch import unstored

YEAR_MICROSECONDS = 365.25 * 86_400e6


def analyze(
    returns: Any = None,
    periods_per_year: float | None = None,
    *,
    declared: int = 0,
    target_sharpe: float = 1.0,
    k: float | None = None,
    candidate: object = None,
    names: Sequence[Any] | None = None,
    **fields: Any,
) -> FamilyReport:
    """The report on one family: `returns` has a row for each period and a column for each trial.

    NaN marks the periods that a trial lacks. `declared` counts trials that were run but are not in the
    matrix. `candidate` is the name or the position (from 0) of a column to judge in place of the best; a
    trial's id is its position. `fields` are those of `Ledger.log_many`: params, search, benchmark, equity...
    """
    fields |= {"returns": returns, "periods_per_year": periods_per_year}
    logged = list(as_trials(fields, {"family": "trials"}, names))
    if not logged:
        raise InvalidInput("returns: The matrix has no columns. Pass one for each trial.")
    numbered = _number_rows(logged)
    trials = [{**trial, "id": str(place)} for place, trial in enumerate(logged)]
    family = trials[0]["family"]
    asked = {"target_sharpe": plain(target_sharpe), "k": plain(k), "candidate": _id_of(candidate, trials)}
    options = parse(ReportOptions, asked)
    drafts, refused = _drafts(trials)
    if declared:
        request = parse(DeclarationIn, {"family": family, "count": plain(declared), "reason": "Declared."})
        drafts.append(Draft({**stated(request), "kind": request.kind}, {}, request.count, request.count))
    (report,) = build_report(family, *unstored(family, drafts), options).families
    if refused:
        warning = f"Counted as failed, for want of usable results: {len(refused):,}. {refused[0]}"
        report.warnings = [*report.warnings, warning]
    for measured in (report.best, report.candidate) if numbered else ():
        if measured:
            measured.start = measured.end = None
    return report


def _number_rows(trials: list[Trial]) -> bool:
    """Undated trials line up at their last row. If some end early or have gaps, times keep their rows."""
    first = trials[0]
    rate = first.get("periods_per_year")
    if not isinstance(rate, int | float) or not rate > 0:
        return False
    field = "equity" if "equity" in first else "returns"
    if any(field not in trial or "timestamps" in trial for trial in trials):
        return False
    if len({len(trial[field]) for trial in trials}) > 1:
        return False
    if not any(np.diff(np.isnan(trial[field]).view(np.int8)).max(initial=0) > 0 for trial in trials):
        return False
    times = (np.arange(len(first[field])) * int(YEAR_MICROSECONDS / rate)).astype("datetime64[us]")
    for trial in trials:
        trial["timestamps"] = times
        trial.pop("benchmark_times", None)
    return True


def _drafts(trials: list[Trial]) -> tuple[list[Draft], list[str]]:
    """As in a ledger, a column without usable results was tried all the same. Also gives the causes."""
    counted, causes = [], []
    for trial, draft in zip(trials, draft_logged(trials), strict=True):
        who = f"Trial {trial.get('name', trial['id'])!r}"
        if isinstance(draft, InvalidInput) and refusals.blames_results(str(draft)):
            causes.append(f"{who}: {draft}")
            (draft,) = draft_logged([refusals.as_failed(trial, str(draft))])
        if isinstance(draft, InvalidInput):
            raise InvalidInput(f"{who}: {draft}")
        counted.append(draft)
    if len(causes) == len(trials):
        raise InvalidInput(f"No column can be used. A row is a period, and a column a trial. {causes[0]}")
    return counted, causes


def _id_of(candidate: object, trials: list[Trial]) -> str | None:
    if candidate is None:
        return None
    wanted = label(candidate)
    for key in ("name", "id"):
        if found := [trial["id"] for trial in trials if trial.get(key) == wanted]:
            return str(found[0])
    raise InvalidInput(f"candidate: There is no column {wanted!r}. Give its name, or its position from 0.")
