"""The entries other than trials, as they are sent."""

from typing import ClassVar

from pydantic import Field

from trial_ledger.schemas.tokens import Role
from trial_ledger.schemas.trials import EntryIn, TrialCount
from trial_ledger.schemas.values import AnnualRate, Label, Moment, Note, Returns, Timestamps


class RecordIn(EntryIn):
    """`kind` names the entry in the chain; `path` is its route under a project; `role` may send it."""

    kind: ClassVar[str]
    path: ClassVar[str]
    role: ClassVar[Role] = "write"


class DeclarationIn(RecordIn):
    """Trials that were run but not logged. They count, and can't be the best."""

    kind = "declaration"
    path = "declarations"

    family: Label = Field(description="The family that they belong to.")
    count: TrialCount = Field(description="Number of trials. Round up.")
    reason: Note = Field(description="What they were, and why they were not logged.")
    dataset: Label | None = Field(None, description="The data that they ran on.")


class WithdrawalIn(RecordIn):
    """Bars a trial from being the best, say for a bug. It still counts."""

    kind = "withdrawal"
    path = "withdrawals"

    trial: Label = Field(description="The trial's id.")
    reason: Note = Field(description="What is wrong with it.")


class MoveIn(RecordIn):
    """Puts a trial in another family. It still counts in the one that it leaves."""

    kind = "move"
    path = "moves"
    role = "admin"

    trial: Label = Field(description="The trial's id.")
    family: Label = Field(description="The family that it joins.")
    reason: Note = Field(description="Why it belongs there.")


class BenchmarkIn(RecordIn):
    """What the project's trials must beat, unless they bring their own: a dated series or a rate.

    The newest series applies. A rate applies only while there is no series, against which it cancels out.
    """

    kind = "benchmark"
    path = "benchmarks"
    role = "admin"

    name: Label | None = Field(None, description="Its name in the report, such as S&P 500.")
    returns: Returns | None = Field(None, description="Simple returns, one a period, as fractions.")
    timestamps: Timestamps | None = Field(None, description="ISO 8601 time of each return.")
    risk_free_rate: AnnualRate | None = Field(
        None, description="Annual rate in place of returns, as a fraction: 0.04 is 4%."
    )


class PlanIn(RecordIn):
    """The research, stated before the trials. The report shows departures from it."""

    kind = "plan"
    path = "plans"

    family: Label | None = Field(None, description="The family that it covers; the whole project if absent.")
    hypothesis: Note = Field(description="What should make money, and why.")
    budget: TrialCount | None = Field(
        None,
        description="Most trials that will be run. The verdict is judged as if all were spent.",
    )
    holdout_start: Moment | None = Field(
        None, description="ISO 8601 start of the data that is kept for one last test."
    )


class SelectionIn(RecordIn):
    """Freezes one trial as the choice, with the Sharpe interval that the report predicts for it."""

    kind = "selection"
    path = "selections"

    trial: Label = Field(description="The id of a complete trial.")
    note: Note | None = Field(None, description="Why it was chosen.")


class LiveReturnsIn(RecordIn):
    """Returns that a selected trial earned after it was frozen."""

    kind = "live"
    path = "live-returns"

    selection: Label = Field(description="The id in the selection's receipt.")
    returns: Returns = Field(description="Simple returns, one a period, as fractions.")
    timestamps: Timestamps = Field(
        description="ISO 8601 time of each return: after the selection, and after those already sent."
    )
    benchmark: Returns | None = Field(
        None, description="The benchmark's return for each period, as a fraction, if the trial had its own."
    )
