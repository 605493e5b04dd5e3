"""The verdict on the best trial, and its Sharpe once selection is allowed for."""

from typing import Literal

from pydantic import BaseModel, Field

Outcome = Literal["beats_luck", "within_luck", "cannot_tell"]
SearchKind = Literal["fixed", "adaptive", "unknown"]


class Verdict(BaseModel):
    """Does the best trial beat what luck gives to the same search?"""

    outcome: Outcome = Field(
        description="`beats_luck` when the p-value is at most 0.05, `within_luck` when it is more, "
        "`cannot_tell` when no test holds its level on these trials."
    )
    p_value: float | None = Field(
        default=None,
        description="How often (0 to 1) the same search does as well with no skill. "
        "Null if no test could be made: `summary` has the reason and `next_step` the remedy. Where "
        "`cannot_tell` hangs on an unstated `search`, it is that of an adaptive one.",
    )
    search: SearchKind = Field(
        description="What the test assumed: a list `fixed` in advance, an `adaptive` search that followed "
        "its own results, or `unknown`, which is judged as adaptive."
    )
    summary: str = Field(description="The verdict in one plain sentence.")
    next_step: str = Field(description="What to do, send or state next.")
    method: str | None = Field(default=None, description="The test behind the p-value, in words.")
    draws: int = Field(default=0, description="Number of simulated histories; 0 when a formula was used.")
    trials_judged: int = Field(
        description="Number of trials allowed for: the logged and declared ones, or a plan's whole budget."
    )
    luck_sharpe: float | None = Field(
        default=None,
        description="Annualised Sharpe that the trial had to pass: luck's best exceeds it one time in 20.",
    )
    luck_median_sharpe: float | None = Field(
        default=None, description="Annualised Sharpe that luck's best exceeds half of the time."
    )
    more_years: float | None = Field(
        default=None,
        description="Further years of data, at the same Sharpe and with no new trials, that would settle a "
        "`within_luck`. Null for the other outcomes, and when the Sharpe is not above zero.",
    )
    chasing_p_value: float | None = Field(
        default=None,
        description="How often (0 to 1) a list fixed in advance follows its earlier winners as closely as "
        "these trials did. Small means an adaptive search. Null without the returns of several trials.",
    )


class Winner(BaseModel):
    """The judged trial's true Sharpe, given that it was picked for looking good."""

    estimate: float = Field(description="Annualised Sharpe to expect, selection allowed for.")
    low: float = Field(description="Lower end of the 95% interval, as an annualised Sharpe.")
    high: float = Field(description="Upper end of the 95% interval, as an annualised Sharpe.")
    method: str = Field(description="How the interval was found, in words.")
