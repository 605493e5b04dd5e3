"""Trials and projects as the ledger lists them."""

from typing import Any, Literal

from pydantic import Field

from trial_ledger import limits
from trial_ledger.schemas.base import Answer, Request
from trial_ledger.schemas.trials import Search, Status
from trial_ledger.schemas.values import Label

ListedStatus = Literal[Status, "withdrawn"]


class TrialQuery(Request):
    """Which trials to list, and in which order."""

    family: Label | None = Field(None, description="Only trials logged in this family or moved to it.")
    status: ListedStatus | None = Field(None, description="Only trials with this status.")
    dataset: Label | None = Field(None, description="Only trials on this dataset.")
    universe: Label | None = Field(None, description="Only trials on this universe.")
    tag: Label | None = Field(None, description="Only trials with this tag.")
    min_sharpe: float | None = Field(None, description="Lowest annualised Sharpe ratio to list.")
    max_sharpe: float | None = Field(None, description="Highest annualised Sharpe ratio to list.")
    sort: Literal["seq", "-seq", "sharpe", "-sharpe"] = Field(
        "seq", description="seq is oldest first; a minus reverses. Trials without a Sharpe come last."
    )
    limit: int = Field(100, ge=1, le=limits.PAGE_TRIALS, description="Most trials on the page.")
    cursor: Label | None = Field(None, description="The `next_cursor` of the page before.")


class Trial(Answer):
    """A logged trial, without its series."""

    id: str = Field(description="Its id in the project.")
    seq: int = Field(description="Its position in the project's chain, from 1.")
    hash: str = Field(description="SHA-256 of its entry, in hex.")
    family: str = Field(description="Its family, after any move.")
    name: str | None = Field(None, description="Its name for people.")
    params: dict[str, Any] = Field(default_factory=dict, description="Its parameters.")
    status: ListedStatus = Field(description="Its status. Only complete can be the best.")
    sharpe: float | None = Field(
        None, description="Annualised Sharpe ratio, over its own benchmark or rate but not the project's."
    )
    reported_sharpe: float | None = Field(
        None, description="The annualised Sharpe ratio that was sent beside returns. No figure uses it."
    )
    observations: int | None = Field(None, description="Number of periods.")
    periods_per_year: float | None = Field(None, description="Periods in a year.")
    skew: float | None = Field(None, description="Skew of its returns; 0 for a normal.")
    kurtosis: float | None = Field(None, description="Raw kurtosis of its returns; 3 for a normal.")
    start: str | None = Field(None, description="UTC time of its first return, in ISO 8601.")
    end: str | None = Field(None, description="UTC time of its last return, in ISO 8601.")
    risk_free_rate: float | None = Field(None, description="Annual rate subtracted, as a fraction.")
    search: Search | None = Field(None, description="The kind of search that it was declared part of.")
    dataset: str | None = Field(None, description="The data that it ran on.")
    universe: str | None = Field(None, description="The securities that it traded.")
    author: str | None = Field(None, description="Who logged it.")
    code_version: str | None = Field(None, description="The version of the code that ran.")
    tags: list[str] = Field(default_factory=list, description="Its labels.")
    note: str | None = Field(None, description="Free text.")
    repeat_of: str | None = Field(None, description="For a re-run, the id of the trial that it repeats.")
    ran_at: str | None = Field(None, description="When it ran by the client's clock, in ISO 8601 UTC.")
    recorded_at: str = Field(description="When it was recorded by the ledger's clock, in ISO 8601 UTC.")


class TrialDetail(Trial):
    """A logged trial with its series, oldest period first."""

    returns: list[float] | None = Field(None, description="Simple returns, as fractions.")
    timestamps: list[str] | None = Field(None, description="UTC time of each return, in ISO 8601.")
    benchmark: list[float] | None = Field(None, description="Its benchmark's returns, as fractions.")


class TrialPage(Answer):
    trials: list[Trial] = Field(description="The trials, re-runs included.")
    next_cursor: str | None = Field(description="Pass as `cursor` for the next page; null on the last.")


class Project(Answer):
    project: str = Field(description="Its name.")
    trials: int = Field(description="Trials that count, declared ones included.")
    entries: int = Field(description="Entries in its chain.")
    hash: str = Field(description="SHA-256 of its newest entry, in hex.")
    updated_at: str = Field(description="UTC time of its newest entry, in ISO 8601.")


class ProjectList(Answer):
    projects: list[Project] = Field(description="The projects that the caller may read, by name.")
