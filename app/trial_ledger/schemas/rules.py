"""The six rules of sound backtesting, the holdout, and selections against their live returns."""

from typing import Annotated, Literal

from pydantic import Field

from trial_ledger.schemas.base import Answer
from trial_ledger.schemas.scenarios import ScenarioRun

Status = Literal["met", "broken", "unknown"]


class UniverseResult(Answer):
    universe: str = Field(description="The trials' `universe` label.")
    sharpe: float = Field(description="Annualised Sharpe of the winning parameters there.")


class Universes(Answer):
    """The winning parameters on the securities on which they did not win."""

    rule: Literal["universes"] = Field(default="universes", description="Which details these are.")
    home: str = Field(description="The universe on which they won.")
    others: int = Field(description="Other universes on which they ran.")
    positive: int = Field(description="Those on which their Sharpe is above zero.")
    untried: int = Field(description="Universes of the family on which they never ran.")
    mean_sharpe: float = Field(description="Their mean annualised Sharpe on the others.")
    luck_sharpe: float = Field(
        description="The annualised mean that luck passes one time in 20, given the result at home."
    )
    results: list[UniverseResult] = Field(description="The others, best first; at most 20, evenly spread.")


class Bagged(Answer):
    """The winners of resampled histories, each scored on the periods that its resample left out."""

    resamples: int = Field(description="Number of resampled histories.")
    sharpe: float = Field(description="Annualised Sharpe of the average of their winners, out of bag.")
    luck_sharpe: float = Field(description="Annualised Sharpe that such an average seldom passes by luck.")
    winner_share: float = Field(description="Share (0 to 1) of the resamples that the judged trial won.")
    distinct_winners: int = Field(description="Number of trials that won some resample.")


class Bagging(Answer):
    """How much of the judged trial's result survives resampling."""

    rule: Literal["bagging"] = Field(default="bagging", description="Which details these are.")
    winner_sharpe: float = Field(description="Annualised Sharpe of the judged trial on its whole history.")
    bagged: Bagged | None = Field(
        description="Null unless the judged trial is the best and has rivals with returns."
    )
    best_periods: int = Field(description="Fewest periods that earn half of the judged trial's profit.")
    rests_on_few_periods: bool = Field(description="Whether those are few, and no losses match them.")


class PlanKept(Answer):
    """The plan that applies, and how the research departed from it."""

    rule: Literal["plan"] = Field(default="plan", description="Which details these are.")
    hypothesis: str = Field(description="What the newest plan says should make money.")
    registered_at: str = Field(description="When the first plan was recorded, in UTC.")
    budget: int | None = Field(description="Trials that the verdict allows for: the largest budget ever set.")
    holdout_start: str | None = Field(description="The earliest start ever set for the holdout, in UTC.")
    departures: list[str] = Field(description="A sentence for each departure; at most 20.")


class Recorded(Answer):
    """What the count of trials is made of."""

    rule: Literal["record"] = Field(default="record", description="Which details these are.")
    logged: int = Field(description="Trials that were logged one by one.")
    declared: int = Field(description="Trials that were run but not logged.")
    unlabelled: int = Field(description="Trials without a `dataset`, which no other project can count.")
    datasets: list[str] = Field(
        description="The 20 most used labels. The report's `datasets` has the counts."
    )


class Simulated(Answer):
    """Runs on simulated histories."""

    rule: Literal["scenarios"] = Field(default="scenarios", description="Which details these are.")
    count: int = Field(description="Number of runs recorded.")
    runs: list[ScenarioRun] = Field(description="The newest 20 of them, newest first.")


class Influence(Answer):
    """Whether results steered the research."""

    rule: Literal["influence"] = Field(default="influence", description="Which details these are.")
    chasing_p_value: float | None = Field(description="The verdict's figure (0 to 1) of that name.")
    declared_adaptive: int = Field(description="Trials that were logged as part of an adaptive search.")
    trials_after_look: int | None = Field(
        description="Trials that ran after the first look at the holdout; null without a holdout."
    )


Details = Annotated[
    Universes | Bagging | PlanKept | Recorded | Simulated | Influence, Field(discriminator="rule")
]


class RuleCheck(Answer):
    """One of López de Prado's six rules, held against the ledger."""

    number: int = Field(description="The rule's number, 1 to 6.")
    title: str = Field(description="The rule in a few words.")
    status: Status = Field(
        description="`unknown` when the ledger does not show it: `advice` says what would."
    )
    evidence: str = Field(description="What the ledger shows, in plain sentences.")
    advice: str = Field(description="What to do or send next.")
    details: Details | None = Field(description="The figures behind the evidence; null if there are none.")


class Holdout(Answer):
    """The data that a plan kept for one last test. Figures are null until a trial's returns reach into it."""

    start: str = Field(description="Where it starts, in UTC.")
    looks: int = Field(description="Trials whose returns reach into it.")
    unplaced: int = Field(description="Trials without dates, which may or may not have seen it.")
    trial: str | None = Field(default=None, description="The id of the trial that the figures are about.")
    in_sample_sharpe: float | None = Field(
        default=None, description="Its annualised Sharpe before the start."
    )
    sharpe: float | None = Field(default=None, description="Its annualised Sharpe in the holdout.")
    years: float | None = Field(default=None, description="Years of its returns in the holdout.")
    corrected_sharpe: float | None = Field(
        default=None,
        description="`sharpe` less what the best of this many worthless looks shows, annualised.",
    )
    p_value: float | None = Field(
        default=None, description="How often (0 to 1) the best of this many worthless looks does as well."
    )
    summary: str = Field(description="The result in plain sentences, or why there is none and the remedy.")


class SharpeRange(Answer):
    estimate: float = Field(description="The annualised Sharpe to expect.")
    low: float = Field(description="Lower end of the 95% interval, as an annualised Sharpe.")
    high: float = Field(description="Upper end of the 95% interval, as an annualised Sharpe.")


class Selection(Answer):
    """A frozen choice, and its later returns against what was predicted. `summary` explains each null."""

    id: str = Field(description="The selection's id, to which live returns are sent.")
    trial: str = Field(description="The id of the chosen trial.")
    name: str | None = Field(description="The trial's name, if it has one.")
    selected_at: str = Field(description="When it was frozen, in UTC.")
    predicted: SharpeRange | None = Field(description="Its true Sharpe, as the report put it at that moment.")
    observations: int = Field(description="Number of live returns.")
    live_sharpe: float | None = Field(description="Their annualised Sharpe, over the trial's benchmark.")
    expected: SharpeRange | None = Field(
        description="`predicted`, widened by the noise of a live sample of this length."
    )
    outcome: Literal["as_predicted", "below", "above", "cannot_tell"] = Field(
        description="Where `live_sharpe` lies against `expected`."
    )
    summary: str = Field(description="The result in plain sentences.")
    warnings: list[str] = Field(description="What weakens it as a test, a sentence each.")


class DatasetCount(Answer):
    """Trials on one dataset. Re-runs do not count, and a declaration counts by its number."""

    label: str = Field(description="The trials' `dataset` label.")
    trials: int = Field(description="Trials on it in this project.")
    all_trials: int = Field(description="Trials on it in all projects.")
    projects: int = Field(description="Number of projects with a trial on it, this one included.")
