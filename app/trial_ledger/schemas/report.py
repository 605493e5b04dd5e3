"""The overfitting report, and the options of a request for it."""

from typing import Any, Literal, cast

from pydantic import BaseModel, ConfigDict, Field

from trial_ledger.schemas.audit import Signature
from trial_ledger.schemas.base import Request
from trial_ledger.schemas.figures import (
    ConfidenceSet,
    Haircuts,
    Markowitz,
    MeasuredTrial,
    OptimalSharpe,
    Pbo,
    Plateau,
    TrackRecord,
)
from trial_ledger.schemas.rules import DatasetCount, Holdout, RuleCheck, Selection
from trial_ledger.schemas.verdict import Verdict, Winner

SHARPE_CONVENTION = (
    "Sharpe ratios are annualised: the mean excess return over its sample standard deviation, "
    "times the square root of the periods in a year."
)
LEDGER_NOTE = "A ledger proves what was logged, not that everything was."


class ReportOptions(Request):
    """What a request for a report may set."""

    model_config = ConfigDict(frozen=True)

    target_sharpe: float = Field(
        default=1.0,
        ge=0.001,
        le=1000,
        description="The annualised Sharpe ratio that the minimum backtest length guards against.",
    )
    k: float | None = Field(
        default=None,
        ge=1,
        description="Return streams that the search amounted to, for `optimal_sharpe`. Estimated if absent.",
    )
    candidate: str | None = Field(
        default=None, description="The id of a trial to judge in place of the one with the best Sharpe."
    )
    family: str | None = Field(
        default=None, description="List this family alone. The project's verdict still covers every trial."
    )


class Head(BaseModel):
    """The newest entry of the chain that a report covers."""

    seq: int = Field(description="Its position in the chain, from 1.")
    hash: str = Field(description="Its SHA-256, in hexadecimal.")


class Shown(BaseModel):
    """Prints as a terminal's report, and shows as a page in a notebook. The renderers load on first use."""

    def __str__(self) -> str:
        from trial_ledger.render.text import report_text

        return report_text(cast("Report | FamilyReport", self))

    def _repr_html_(self) -> str:
        from trial_ledger.render.page import notebook_html

        return notebook_html(cast("Report | FamilyReport", self))

    def _repr_pretty_(self, printer: Any, _cycle: bool) -> None:
        printer.text(str(self))


class FamilyReport(Shown):
    """The figures of one family of trials. Each null has its reason and remedy in `unavailable`.

    A figure about one trial is about `candidate` where that is set, and otherwise about `best`.
    `optimal_sharpe` and `confidence_set` are always about `best`.
    """

    family: str = Field(description="The family's name. In `overall` it is the project's.")
    trials: int = Field(description="Trials that count, declared ones included. Re-runs do not count.")
    statuses: dict[str, int] = Field(
        description="Those trials by status: complete, failed, pruned, flat, constant, ruined, withdrawn, "
        "moved (to another family), declared, and hidden (in projects that the caller may not read)."
    )
    repeats: int = Field(description="Re-runs that were recorded and not counted.")
    with_returns: int = Field(description="Complete trials that were logged with their returns.")
    verdict: Verdict = Field(description="Whether the trial beats luck.")
    best: MeasuredTrial | None = Field(description="The complete trial with the highest Sharpe ratio.")
    candidate: MeasuredTrial | None = Field(
        description="The trial that the request chose, if it competes in this family."
    )
    winner: Winner | None = Field(description="The trial's true Sharpe ratio, with selection allowed for.")
    sharpe_source: Literal["computed", "reported", "mixed"] | None = Field(
        description="Whether the Sharpe ratios were computed from returns, taken as reported, or both."
    )
    benchmark: str | None = Field(
        description="What the trial's returns are in excess of. Null means that they are compared with zero."
    )
    warnings: list[str] = Field(description="What limits these figures, a sentence each.")
    years: float | None = Field(description="Years of history held: the length of the trial's backtest.")
    expected_max_sharpe: float | None = Field(
        description="Annualised Sharpe that the best of this many worthless trials shows over these years."
    )
    deflated_threshold: float | None = Field(
        description="The same from the spread of the trials' Sharpe ratios (SR0), annualised."
    )
    deflated_sharpe: float | None = Field(
        description="Probability that the trial's true Sharpe ratio exceeds `deflated_threshold`."
    )
    probabilistic_sharpe: float | None = Field(
        description="Probability that its true Sharpe ratio exceeds zero, had it been the only trial (PSR)."
    )
    min_track_record: TrackRecord | None = Field(
        description="The length of record at which that probability reaches 95%."
    )
    target_sharpe: float = Field(description="The annualised target of the next figures.")
    min_backtest_years: float | None = Field(
        description="Years needed before the best of this many worthless trials stays below the target."
    )
    min_backtest_years_at_best: float | None = Field(
        description="The same with the trial's own Sharpe ratio as the target, in years."
    )
    max_trials: int | float | None = Field(
        description="Trials that the years held allow at the target Sharpe."
    )
    optimal_sharpe: OptimalSharpe | None = Field(description="Inference on the optimum of the search.")
    markowitz: Markowitz | None = Field(description="The latent dimension, and the best portfolio over it.")
    haircuts: Haircuts | None = Field(description="The Sharpe ratio after corrections for multiple testing.")
    pbo: Pbo | None = Field(description="How often the in-sample winner disappoints out of sample.")
    confidence_set: ConfidenceSet | None = Field(description="Trials that can't be told from the best.")
    plateau: Plateau | None = Field(description="Whether the trial's neighbours in the parameters do well.")
    rules: list[RuleCheck] = Field(
        default=[], description="The six rules, in order; none in a dataset's report."
    )
    holdout: Holdout | None = Field(default=None, description="Looks at a plan's holdout, and its figure.")
    selections: list[Selection] = Field(
        default=[], description="Frozen choices against their live returns, oldest first."
    )
    unavailable: dict[str, str] = Field(
        description="For each figure that is null, the reason and the remedy. The key is its path, such as "
        "`pbo`, `verdict.more_years` or `rules[0].details`."
    )


class Report(Shown):
    """A project's overfitting report. The same ledger always gives the same report."""

    project: str = Field(description="The project's name, or the dataset's in a dataset's report.")
    trials: int = Field(description="Trials that count, over all families.")
    verdict: Verdict = Field(description="The verdict over all trials, so that families hide nothing.")
    families: list[FamilyReport] = Field(description="The figures of each family, in the order of names.")
    overall: FamilyReport = Field(description="The same figures over all trials as one family.")
    head: Head | None = Field(description="The chain's newest entry; null if no one chain is behind it.")
    datasets: list[DatasetCount] = Field(
        default=[],
        description="Trials on this project's datasets across all projects. Other projects change them, "
        "so they do not follow from the chain.",
    )
    sharpe_convention: str = Field(default=SHARPE_CONVENTION, description="How Sharpe ratios are computed.")
    note: str = Field(default=LEDGER_NOTE, description="What a report can and cannot prove.")
    options: ReportOptions | None = Field(
        default=None, description="What a signed report was asked for with, so that it can be computed again."
    )
    signature: Signature | None = Field(
        default=None, description="The ledger's signature on the other fields; null if nothing was stored."
    )
