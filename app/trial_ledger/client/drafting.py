"""What a ledger would make of logged trials, for callers that need it before or without one."""

from collections.abc import Iterable

from trial_ledger.client.padding import Trimmer
from trial_ledger.client.segments import Trial
from trial_ledger.errors import InvalidInput
from trial_ledger.services.drafts import Draft
from trial_ledger.services.intake import draft_trials


def draft_logged(trials: Iterable[Trial]) -> list[Draft | InvalidInput]:
    """A draft for each trial, or the reason why it is refused."""
    trimmer, trimmed = Trimmer(), list[Trial | InvalidInput]()
    for trial in trials:
        try:
            trimmed.append(trimmer.trim(trial))
        except InvalidInput as refusal:
            trimmed.append(InvalidInput(str(refusal)))  # without the traceback, which holds every trial
    drafts = iter(draft_trials([each for each in trimmed if not isinstance(each, InvalidInput)]))
    return [each if isinstance(each, InvalidInput) else next(drafts) for each in trimmed]
