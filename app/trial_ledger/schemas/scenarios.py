"""Simulated market histories: a request for some, and the record of a run on them."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from trial_ledger import limits
from trial_ledger.schemas.base import Answer, Request
from trial_ledger.schemas.records import RecordIn
from trial_ledger.schemas.values import Equity, Label, Note, Number

Method = Annotated[
    Literal["bootstrap", "permutation"],
    Field(
        description="`bootstrap` draws runs of bars with replacement, which keeps short-lived serial "
        "structure. `permutation` shuffles the bars, which destroys it."
    ),
]
Subject = Annotated[
    Literal["strategy", "search"],
    Field(
        description="What ran on each history: one `strategy` with fixed parameters, or the whole `search`."
    ),
]
Block = Annotated[
    float | None,
    Field(ge=1, le=limits.SERIES_LENGTH, description="Mean length of a bootstrap's runs, in bars."),
]
Seed = Annotated[int, Field(ge=0, lt=2**53, description="The same seed gives the same histories.")]
Sharpe = Annotated[Number, Field(ge=-1e9, le=1e9)]


class HistoriesIn(Request):
    """Prices from which to make other histories."""

    prices: dict[Label, Equity] = Field(
        fail_fast=True,
        min_length=1,
        description="Columns of equal length, oldest first: one for each asset, or `open`, `high`, `low`, "
        "`close` and `volume`. With several assets, name them as in `SPY close`.",
    )
    count: int = Field(1, ge=1, le=limits.SCENARIOS, description="Number of histories.")
    first: int = Field(0, ge=0, le=10**9, description="Number of the first, to go on from an earlier call.")
    method: Method = "bootstrap"
    block: Block = None
    seed: Seed = 0


class Histories(Answer):
    histories: list[dict[str, list[float]]] = Field(description="Each has the columns that were sent.")
    block: Block


class ScenariosIn(RecordIn):
    """The outcomes of a strategy, or of a whole search, on simulated histories. They are not trials."""

    kind = "scenarios"
    path = "scenarios"

    family: Label = Field(description="The family of the strategy or the search.")
    subject: Subject
    method: Method
    sharpes: list[Sharpe | None] = Field(
        min_length=1,
        max_length=limits.SCENARIOS,
        description="Annualised Sharpe on each history; for a search, that of its best trial. "
        "Null where the run failed: leave none out.",
    )
    observed: Sharpe | None = Field(
        None, description="The same annualised Sharpe on the real history. A search needs it."
    )
    block: Block = None
    seed: Seed | None = Field(None, description="The seed of the histories.")
    note: Note | None = Field(None, description="What was run.")

    @model_validator(mode="after")
    def _search_is_a_test(self) -> Self:
        if self.subject == "search" and (self.observed is None or self.method != "permutation"):
            raise ValueError(
                "A search is tested on histories with nothing to find. Send `method` permutation, "
                "and the search's best Sharpe on the real history as `observed`."
            )
        return self


class ScenarioRun(Answer):
    """What a run on simulated histories showed."""

    subject: Subject
    method: Method
    histories: int = Field(description="Number of simulated histories.")
    failed: int = Field(description="Those on which the run failed. They count against the result.")
    observed: float | None = Field(description="Annualised Sharpe on the real history, if it was sent.")
    low: float | None = Field(description="5th percentile of the annualised Sharpes; null if all failed.")
    median: float | None = Field(description="Their median; null if all failed.")
    high: float | None = Field(description="Their 95th percentile; null if all failed.")
    losing_share: float = Field(description="Share (0 to 1) of the histories that lost money or failed.")
    p_value: float | None = Field(
        description="How often (0 to 1) shuffled histories did as well as the real one. It allows for "
        "selection only if `subject` is `search`. Null for a bootstrap, and without `observed`."
    )
    summary: str = Field(description="The result in one plain sentence.")
