"""A trial as it is sent, and the receipt that answers it."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from trial_ledger import limits
from trial_ledger.schemas.base import Answer, Request
from trial_ledger.schemas.values import (
    AnnualRate,
    Equity,
    Label,
    Moment,
    Name,
    Note,
    Number,
    Params,
    ProjectName,
    Returns,
    Timestamps,
)

Status = Literal["complete", "failed", "pruned", "flat", "constant", "ruined"]
Search = Literal["fixed", "adaptive"]
# JSON has one kind of number, so 1260.0 is a count. Text and booleans are not.
_WHOLE = BeforeValidator(
    lambda value: int(value) if isinstance(value, float) and value.is_integer() else value
)
Observations = Annotated[int, Field(strict=True, ge=2, le=10**12), _WHOLE]
TrialCount = Annotated[int, Field(strict=True, ge=1, le=limits.DECLARED_TRIALS), _WHOLE]


class InProject(Request):
    project: ProjectName


class EntryIn(Request):
    """What every new entry may state."""

    id: Label | None = Field(
        None, description="Your own id, unique in the project. It makes a retry harmless. Made up if absent."
    )
    author: Label | None = Field(None, description="Who sends it. A token's name takes its place.")


class TrialIn(EntryIn):
    """One backtest: its returns, its equity curve, or a summary (sharpe, observations, periods_per_year)."""

    family: Label = Field(description="The strategy idea that this trial is a variant of.")
    name: Name | None = Field(None, description="A name for people, such as 10/50.")
    params: Params | None = Field(None, description="The parameters that set this trial apart.")
    returns: Returns | None = Field(
        None, description="Simple returns, one a period, as fractions: 0.01 is 1%."
    )
    equity: Equity | None = Field(
        None, description="Account values in any currency, in place of returns. n values give n - 1 returns."
    )
    timestamps: Timestamps | None = Field(
        None, description="ISO 8601 time of each return or equity value. UTC unless it has an offset."
    )
    periods_per_year: Number | None = Field(
        None,
        ge=1e-3,
        le=1e12,
        description="Periods in a year: 252 for weekdays, 365, 52, 12. Follows from timestamps if absent.",
    )
    sharpe: Number | None = Field(
        None,
        ge=-1e6,
        le=1e6,
        description="Annualised Sharpe ratio. With returns, the ledger computes its own and uses that.",
    )
    observations: Observations | None = Field(
        None, description="Number of periods that `sharpe` was measured on."
    )
    skew: Number | None = Field(None, ge=-1e6, le=1e6, description="Skew of the returns; 0 for a normal.")
    kurtosis: Number | None = Field(None, le=1e13, description="Raw kurtosis of the returns; 3 for a normal.")
    status: Status | None = Field(
        None,
        description="How it ended; complete if absent. Any other status counts, can't be the best and "
        "needs no results. Flat, constant and ruined are also found from the returns.",
    )
    benchmark: Returns | None = Field(
        None, description="The benchmark's return, as a fraction, for each of the trial's returns."
    )
    risk_free_rate: AnnualRate | None = Field(
        None, description="Annual rate to subtract in place of a benchmark, as a fraction: 0.04 is 4%."
    )
    search: Search | None = Field(
        None,
        description="fixed if the list of trials was set in advance; adaptive if earlier results chose it.",
    )
    dataset: Label | None = Field(None, description="The data it ran on. Pools trials across projects.")
    universe: Label | None = Field(None, description="The security, or set of securities, that it traded.")
    code_version: Label | None = Field(None, description="The version of the code, such as a git commit.")
    tags: list[Label] | None = Field(None, max_length=limits.TAGS, description="Labels to filter by.")
    note: Note | None = Field(None, description="Free text, such as why it failed.")
    ran_at: Moment | None = Field(
        None, description="When it ran, in ISO 8601. Sets the order of trials that arrive out of order."
    )


class BatchIn(Request):
    """Many trials, in the order in which they ran."""

    trials: list[TrialIn] = Field(description=f"At most {limits.BATCH_TRIALS:,} trials.")


class Receipt(Answer):
    """Proof that an entry is in the ledger. Keep the newest: it shows a later cut or rewrite."""

    project: str = Field(description="The project whose chain holds the entry.")
    id: str = Field(description="The entry's id in the project.")
    seq: int = Field(description="The entry's position in the chain, from 1.")
    hash: str = Field(description="SHA-256 of the entry, in hex. It covers every earlier entry.")
    recorded_at: str = Field(description="When the ledger recorded it, by its own clock, in ISO 8601 UTC.")
    kind: str = Field(description="What the entry is: trial, declaration, plan and so on.")
    status: Status | None = Field(None, description="A trial's status. Only complete can be the best.")
    sharpe: float | None = Field(None, description="A trial's annualised Sharpe ratio, if it has one.")
    repeat_of: str | None = Field(
        None, description="For a re-run, which does not count: the id of the trial that it repeats."
    )
    project_trials: int = Field(description="Trials that count in the project, up to this entry.")
    family_trials: int | None = Field(None, description="Trials that count in the family, up to this entry.")
    budget_left: int | None = Field(
        None, description="Trials left under the plan; negative once overspent, null without a plan."
    )


class Outcome(Answer):
    """What became of one item."""

    status: int = Field(
        description="The HTTP status that it would get alone: 201 recorded, 200 a retry, 4xx refused."
    )
    receipt: Receipt | None = Field(None, description="Its receipt, unless it was refused.")
    error: str | None = Field(None, description="The cause and the remedy, if it was refused.")


class BatchResult(Answer):
    """The answer to a batch. A refused item never costs the others."""

    recorded: int = Field(description="Items that are new entries, re-runs included.")
    repeats: int = Field(description="Of those, re-runs, which do not count as trials.")
    retried: int = Field(description="Items that the ledger already held under their id.")
    refused: int = Field(description="Items that were not stored. Mend and send them again.")
    results: list[Outcome] = Field(description="One outcome for each item, in the order sent.")
