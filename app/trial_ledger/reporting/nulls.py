"""Why the figures inside a verdict, a rule, a holdout or a selection are null."""

from collections.abc import Iterator

from pydantic import BaseModel

from trial_ledger.reporting.rules.holdout import NO_HOLDOUT
from trial_ledger.schemas.report import FamilyReport
from trial_ledger.schemas.rules import RuleCheck, Simulated
from trial_ledger.schemas.verdict import Verdict

_NO_BAR = (
    "With so much freedom on so short a sample, luck could reach any Sharpe ratio. "
    "Log each trial's returns, or test more years."
)
_NO_CHASING = (
    "It needs the returns of the judged trial and of several that differ from it. "
    "Log them in the order in which they ran."
)
_NOT_SENT = "The Sharpe ratio on the real history was not sent. Send `observed` with the run."
_IN_DETAILS = {
    "budget": "No plan sets a trial budget. Give the next one a `budget`.",
    "holdout_start": NO_HOLDOUT,
    "trials_after_look": NO_HOLDOUT,
}
_IN_HOLDOUT = {
    "in_sample_sharpe": "The trial has too few returns that vary before the holdout. Start it earlier."
}
_IN_SELECTION = {"predicted": "The report had no interval to freeze. Select the trial again once it has."}


def nested_reasons(section: FamilyReport) -> Iterator[tuple[str, str]]:
    """Items for `unavailable`."""
    verdict = section.verdict
    for field in _nulls(verdict):
        yield f"verdict.{field}", _in_verdict(verdict, field)
    for index, rule in enumerate(section.rules):
        for path, reason in _in_rule(rule, verdict):
            yield f"rules[{index}].{path}", reason
    if holdout := section.holdout:
        for field in _nulls(holdout):
            own = _IN_HOLDOUT.get(field) if holdout.trial else None
            yield f"holdout.{field}", own or holdout.summary
    for index, selection in enumerate(section.selections):
        for field in _nulls(selection):
            if field != "name":
                yield f"selections[{index}].{field}", _IN_SELECTION.get(field, selection.summary)


def _nulls(model: BaseModel) -> list[str]:
    return [field for field, value in vars(model).items() if value is None]


def _in_verdict(verdict: Verdict, field: str) -> str:
    if verdict.method is None or field == "p_value":
        return f"{verdict.summary} {verdict.next_step}"
    if field == "chasing_p_value":
        return _NO_CHASING
    if field == "more_years" and verdict.outcome == "beats_luck":
        return "The trial beats luck already, so there is nothing to settle."
    if field == "more_years" and verdict.outcome == "cannot_tell":
        return f"The verdict does not wait for more data. {verdict.next_step}"
    if field == "more_years" and verdict.luck_sharpe is not None:
        return "The Sharpe ratio is not above zero, so no more data would pass it. Find a trial that earns."
    return _NO_BAR


def _in_rule(rule: RuleCheck, verdict: Verdict) -> Iterator[tuple[str, str]]:
    said = f"{rule.evidence} {rule.advice}"
    if (details := rule.details) is None:
        yield "details", said
        return
    for field in _nulls(details):
        chasing = field == "chasing_p_value"
        yield f"details.{field}", _in_verdict(verdict, field) if chasing else _IN_DETAILS.get(field, said)
    for index, run in enumerate(details.runs if isinstance(details, Simulated) else []):
        for field in _nulls(run):
            reason = f"{run.summary} Mend it, and run it again."
            if field == "p_value" and run.method != "permutation":
                reason = "Only shuffled histories give a p-value. Run it with the method `permutation`."
            elif field in ("observed", "p_value"):
                reason = _NOT_SENT
            yield f"details.runs[{index}].{field}", reason
