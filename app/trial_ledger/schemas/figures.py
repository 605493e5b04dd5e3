"""The groups of figures in a family's report. Every Sharpe ratio is annualised."""

from typing import Any, Literal

from pydantic import BaseModel, Field


class NamedTrial(BaseModel):
    """A trial, in as few fields as identify it."""

    id: str = Field(description="The trial's id.")
    name: str | None = Field(description="The trial's name, if it has one.")
    params: dict[str, Any] = Field(description="The trial's parameters.")
    sharpe: float = Field(description="Its Sharpe ratio, annualised, over the benchmark.")


class MeasuredTrial(NamedTrial):
    """One trial and the precision of its Sharpe ratio, as if it had been the only one tried."""

    project: str | None = Field(description="The project that holds it.")
    family: str = Field(description="The family in which it competes.")
    rank: int = Field(description="Its place by Sharpe ratio among the complete trials; 1 is the best.")
    observations: int = Field(description="Periods in its backtest.")
    periods_per_year: float = Field(description="Periods in a year.")
    years: float = Field(description="Length of its backtest, in years.")
    start: str | None = Field(description="Its first timestamp, ISO 8601 in UTC; null if it has no dates.")
    end: str | None = Field(description="Its last timestamp, ISO 8601 in UTC; null if it has no dates.")
    skew: float | None = Field(description="Skew of its returns. If null, the figures assume 0.")
    kurtosis: float | None = Field(
        description="Kurtosis of its returns, 3 for a normal. If null, the figures assume normal tails."
    )
    standard_error: float | None = Field(
        description="Standard error of the Sharpe ratio, annualised, with skew and kurtosis allowed for."
    )
    low: float | None = Field(
        description="Lower end of the Sharpe ratio's 95% interval, annualised. It ignores selection."
    )
    high: float | None = Field(description="Upper end of that interval, annualised.")
    serial_sharpe: float | None = Field(
        description="The Sharpe ratio, annualised with its returns' autocorrelation allowed for (Lo)."
    )


class TrackRecord(BaseModel):
    """The length of record at which this Sharpe ratio would be above zero with 95% confidence."""

    periods: float = Field(description="The length, in periods.")
    years: float = Field(description="The length, in years.")


class OptimalSharpe(BaseModel):
    """The best Sharpe ratio read as the optimum over k return streams, and what the true optimum may be."""

    k: float = Field(description="Number of return streams that the search amounted to.")
    k_source: Literal["given", "noise", "parameters", "trials"] = Field(
        description="Where k comes from: the request, a match to the search's own noise, one more than "
        "the parameters that varied, or the number of trials."
    )
    sharpe: float = Field(
        description="The best trial's annualised Sharpe ratio, which is taken as the optimum."
    )
    t_squared: float = Field(description="Hotelling's T², without unit.")
    f_statistic: float = Field(description="T² as an F statistic on k and n − k degrees of freedom.")
    p_value: float = Field(description="Probability of an optimum this high if the true one is zero.")
    low: float = Field(description="Lower end of the true optimum's 95% interval, an annualised Sharpe.")
    high: float = Field(description="Upper end of that interval, an annualised Sharpe.")
    unbiased: float | None = Field(
        description="Root of `unbiased_squared`, with its sign: an annualised Sharpe."
    )
    unbiased_squared: float | None = Field(
        description="Unbiased estimate of the true optimum's squared annualised Sharpe. It may be negative."
    )
    krs: float | None = Field(
        description="Kubokawa, Robert and Saleh's estimate of the true optimum, an annualised Sharpe."
    )
    mle: float = Field(description="Maximum likelihood estimate of the true optimum, an annualised Sharpe.")
    sric: float | None = Field(
        description="Sharpe ratio information criterion: the annualised Sharpe to expect of the fitted "
        "optimum out of sample."
    )


class Markowitz(BaseModel):
    """The best portfolio of the few return streams that the trials are mixtures of."""

    latent_dimension: int = Field(
        description="Principal components that hold 95% of the variance of the trials' scaled returns. "
        "Near `trials`, it is a lower bound."
    )
    sharpe: float = Field(description="In-sample Sharpe ratio of their Markowitz portfolio, annualised.")
    p_value: float = Field(
        description="Probability of a portfolio this good if none has a true edge. "
        "It holds for fixed searches only."
    )
    low: float = Field(description="Lower end of the true optimum's 95% interval, an annualised Sharpe.")
    high: float = Field(description="Upper end of that interval, an annualised Sharpe.")
    sric: float = Field(description="Annualised Sharpe to expect of that portfolio out of sample.")
    inflation: float = Field(
        default=1.0,
        description="The factor by which autocorrelation raises the variance of the streams' means. "
        "`p_value`, `low`, `high` and `sric` allow for it. It is 1 if the returns show none.",
    )
    trials: int = Field(description="Trials that it was computed from: an even sample of a large family.")
    periods: int = Field(description="Periods that it was computed from.")


class Haircut(BaseModel):
    """What one correction for multiple testing leaves of the Sharpe ratio."""

    p_value: float = Field(description="The adjusted two-sided p-value.")
    sharpe: float = Field(description="The annualised Sharpe at which a lone trial has that p-value.")
    haircut: float = Field(description="The part of the Sharpe ratio that is lost, from 0 to 1.")


class Haircuts(BaseModel):
    """Harvey and Liu's haircuts, over the trials that were counted."""

    p_value: float = Field(description="Two-sided p-value of the Sharpe ratio before any correction.")
    bonferroni: Haircut = Field(description="By Bonferroni's correction.")
    holm: Haircut = Field(description="By Holm's, which equals Bonferroni's for the smallest p-value.")
    bhy: Haircut = Field(description="By Benjamini, Hochberg and Yekutieli's false discovery rate.")


class Pbo(BaseModel):
    """Probability of backtest overfitting, by combinatorially symmetric cross-validation."""

    probability: float = Field(
        description="Share of splits in which the in-sample winner is in the bottom half out of sample."
    )
    noise_mean: float = Field(description="The probability that trials without skill give on average.")
    noise_low: float = Field(description="Trials without skill give less than this one time in twenty.")
    noise_high: float = Field(description="Trials without skill give more than this one time in twenty.")
    loss_probability: float = Field(description="Share of splits in which that winner loses out of sample.")
    mean_logit: float = Field(description="Mean logit of its out-of-sample rank; 0 is the median trial.")
    blocks: int = Field(description="Blocks that the history was cut into.")
    splits: int = Field(
        description="Splits into halves that were scored: all, or a sample past 20,000 trials."
    )
    trials: int = Field(description="Trials that were ranked.")
    periods: int = Field(description="Periods that were used.")


class ConfidenceSet(BaseModel):
    """The trials whose Sharpe ratios can't be told apart from the best (a model confidence set)."""

    level: float = Field(description="Probability that the set holds the truly best trial.")
    size: int = Field(description="Trials in the set.")
    compared: int = Field(description="Trials that were compared: the complete ones with returns.")
    members: list[NamedTrial] = Field(description="The ten members with the highest Sharpe ratios.")


class Plateau(BaseModel):
    """Whether the result survives a small change of parameters."""

    shape: Literal["plateau", "spike"] = Field(
        description="`plateau` if the nearest trials keep at least half of the Sharpe ratio, and no one "
        "parameter is a knife edge."
    )
    knife_edges: list[str] = Field(
        default=[], description="Parameters in which a step to either side loses over half of it."
    )
    neighbours: int = Field(
        description="Nearest trials that were compared with it: along the first of `knife_edges`, if any."
    )
    neighbour_sharpe: float = Field(description="Their median Sharpe ratio, annualised.")
    retention: float = Field(description="That median as a fraction of its own Sharpe ratio.")
    parameters: list[str] = Field(description="The parameters that varied, the most influential first.")
    summary: str = Field(description="The same in a sentence.")
