"""The formulas that stand alone: what each takes and gives."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from trial_ledger import limits
from trial_ledger.errors import TooLarge
from trial_ledger.schemas.base import Answer, Request
from trial_ledger.schemas.values import Number


@dataclass(frozen=True)
class Input:
    description: str
    kind: Any = float
    default: Any = ...

    @property
    def is_list(self) -> bool:
        return bool(self.kind == list[float])

    @property
    def help(self) -> str:
        return self.description if self.default is ... else f"{self.description} Default: {self.default}."


@dataclass(frozen=True)
class Formula:
    summary: str
    example: dict[str, Any]  # it names every input
    outputs: dict[str, str]
    methods: tuple[str, ...] = ()  # the choices of `method`, the default first
    gives_list: bool = False

    @property
    def inputs(self) -> dict[str, Input]:
        return {name: self._method() if name == "method" else INPUTS[name] for name in self.example}

    def _method(self) -> Input:
        return Input(f"One of {', '.join(self.methods)}.", Literal[self.methods], self.methods[0])


INPUTS = {
    "returns": Input("Simple returns as fractions, oldest first. Repeat it for each.", list[float]),
    "sharpe": Input("The Sharpe ratio, annualised."),
    "sharpes": Input("The trials' Sharpe ratios, annualised. Repeat it for each.", list[float]),
    "benchmark": Input("The Sharpe ratio to beat, annualised.", default=0.0),
    "n": Input("Length of the backtest, in periods."),
    "periods_per_year": Input("Periods in a year: 252 for weekdays, 365, 52, 12."),
    "years": Input("Length of the backtest, in years."),
    "skew": Input("Skew of the returns; 0 for a normal.", default=0.0),
    "kurtosis": Input("Raw kurtosis of the returns; 3 for a normal.", default=3.0),
    "autocorrelations": Input("Of the returns, from lag 1. Repeat it for each lag.", list[float], []),
    "max_lag": Input("The longest lag to estimate, in periods.", int),
    "level": Input("The confidence level, from 0 to 1.", default=0.95),
    "n_trials": Input("Number of trials."),
    "sharpe_std": Input("Standard deviation of the annualised Sharpes: 1/√years without skill.", default=1.0),
    "sharpe_variance": Input("Variance of the trials' annualised Sharpe ratios."),
    "target_sharpe": Input("The annualised Sharpe ratio that luck must stay below.", default=1.0),
    "p_values": Input("The tests' p-values, from 0 to 1. Repeat it for each.", list[float]),
    "k": Input("Number of return streams that were optimised over."),
    "correlation": Input("The correlation of every pair of trials, from 0 to 1.", default=0.0),
    "beta": Input("Probability that the value is exceeded, from 0 to 1.", default=0.005),
}

_RETURNS = {"returns": [0.01, 0.02, 0.015, -0.01, -0.005, 0.002, 0.025, 0.03], "periods_per_year": 12}
_BACKTEST = {"sharpe": 1.5, "n": 1260, "periods_per_year": 252}
_SHAPE = {"skew": -0.5, "kurtosis": 6}
_ENDS = {"lower": "Lower end, an annualised Sharpe.", "upper": "Upper end, an annualised Sharpe."}
_ADJUSTED = {"value": "The annual Sharpe ratio, with autocorrelation allowed for."}

FORMULAS = {
    "sharpe_ratio": Formula(
        "Sharpe ratio, skew and kurtosis of returns",
        _RETURNS,
        {"sharpe": "The Sharpe ratio, annualised.", "skew": "0 for a normal.", "kurtosis": "3 for a normal."},
    ),
    "sharpe_standard_error": Formula(
        "Standard error of a Sharpe ratio", _BACKTEST | _SHAPE, {"value": "The standard error, annualised."}
    ),
    "sharpe_confidence_interval": Formula(
        "Exact interval of a Sharpe ratio, for normal returns",
        _BACKTEST | {"level": 0.95},
        _ENDS | {"p_value": "Probability of a Sharpe ratio this high if the true one is zero."},
    ),
    "lo_adjusted_sharpe": Formula(
        "Sharpe ratio with given autocorrelations allowed for",
        {"sharpe": 1.5, "periods_per_year": 12, "autocorrelations": [0.4, 0.2]},
        _ADJUSTED,
    ),
    "lo_adjusted_sharpe_from_returns": Formula(
        "Sharpe ratio of returns with their autocorrelation allowed for", _RETURNS | {"max_lag": 1}, _ADJUSTED
    ),
    "expected_max_sharpe": Formula(
        "Sharpe ratio to expect of the best of many worthless trials",
        {"n_trials": 100, "sharpe_std": 0.45, "method": "gumbel"},
        {"value": "The expected maximum, an annualised Sharpe."},
        ("gumbel", "exact"),
    ),
    "min_backtest_length": Formula(
        "Years of data that a number of trials calls for (MinBTL)",
        {"n_trials": 45, "target_sharpe": 1},
        {"value": "The minimum backtest length, in years."},
    ),
    "max_trials": Formula(
        "Trials that the years of data allow",
        {"years": 5, "target_sharpe": 1},
        {"value": "Number of trials."},
    ),
    "probabilistic_sharpe": Formula(
        "Probability that a true Sharpe ratio exceeds a benchmark (PSR)",
        _BACKTEST | {"benchmark": 0} | _SHAPE,
        {"value": "The probability, from 0 to 1."},
    ),
    "min_track_record": Formula(
        "Length of record that would show a Sharpe ratio to beat a benchmark",
        {"sharpe": 1.5, "benchmark": 0, "periods_per_year": 252} | _SHAPE | {"level": 0.95},
        {
            "periods": "The length, in periods. Null unless the Sharpe ratio is above the benchmark.",
            "years": "The same in years.",
        },
    ),
    "deflated_sharpe": Formula(
        "Probability that the best trial beats the luckiest worthless one (DSR)",
        _BACKTEST | _SHAPE | {"n_trials": 100, "sharpe_variance": 0.2},
        {"dsr": "The probability, from 0 to 1.", "threshold": "The annualised Sharpe to beat (SR0)."},
    ),
    "adjust_p_values": Formula(
        "P-values corrected for multiple testing",
        {"p_values": [0.005, 0.009, 0.045], "method": "holm"},
        {"value": "A list of the adjusted p-values, in the order given."},
        ("holm", "bonferroni", "bhy"),
        gives_list=True,
    ),
    "haircut_sharpe": Formula(
        "What multiple testing leaves of the best Sharpe ratio",
        {"sharpes": [1.5, 0.9], "n_trials": 20, "n": 1260, "periods_per_year": 252, "method": "bonferroni"},
        {
            "p_value": "The best trial's two-sided p-value.",
            "adjusted_p_value": "The same after the correction.",
            "haircut_sharpe": "The annualised Sharpe that is left.",
            "haircut": "The part that is lost, from 0 to 1.",
        },
        ("bonferroni", "holm", "bhy"),
    ),
    "optimal_sharpe_inference": Formula(
        "True optimum of k return streams, from their in-sample optimal Sharpe ratio",
        _BACKTEST | {"k": 2, "level": 0.95},
        {
            "f_statistic": "Hotelling's T² as an F statistic.",
            "p_value": "Probability of an optimum this high if the true one is zero.",
            **_ENDS,
            "unbiased_squared": "Unbiased estimate of the squared annualised Sharpe. Null unless n > k + 2.",
            "krs": "Kubokawa, Robert and Saleh's estimate, an annualised Sharpe. Null unless n > k + 2.",
            "mle": "Maximum likelihood estimate, an annualised Sharpe.",
            "sric": "Annualised Sharpe to expect of the fitted portfolio later. Null at a Sharpe of 0.",
        },
    ),
    "simultaneous_critical_value": Formula(
        "Standard errors within which many correlated estimates all lie",
        {"n_trials": 100, "correlation": 0.5, "beta": 0.01},
        {"value": "The critical value, in standard errors."},
    ),
}


# An error for each of a million bad values would take gigabytes.
_Numbers = Annotated[list[Number], Field(fail_fast=True)]


def _as_rows(values: object) -> object:
    """A flat list is one column."""
    if not isinstance(values, list) or not values or isinstance(values[0], list):
        return values
    if len(values) > limits.REGRESSION_CELLS:
        raise TooLarge(f"A list has over {limits.REGRESSION_CELLS:,} values. Send longer bars.")
    return [[value] for value in values]


Rows = Annotated[
    list[_Numbers],
    Field(fail_fast=True),
    BeforeValidator(_as_rows, json_schema_input_type=list[list[float]] | list[float]),
]


class FeatureTestIn(Request):
    """Returns, and the features that were known before each of their periods."""

    returns: Rows = Field(
        description=f"One row a period, with up to {limits.REGRESSION_COLUMNS} streams' returns as "
        "fractions. One stream may be a flat list."
    )
    features: Rows = Field(
        description=f"One row a period, with up to {limits.REGRESSION_COLUMNS} features in any unit. "
        "One feature may be a flat list."
    )
    test: Literal["all", "features"] = Field(
        "all",
        description="`all` asks whether any portfolio earns, given the features; `features` asks whether "
        "they add to a fixed portfolio.",
    )


class FeatureTest(Answer):
    """The Hotelling-Lawley test, with McKeon's approximation."""

    trace: float = Field(
        description="For `all`, the in-sample mean squared per-period Sharpe of the portfolio that is "
        "optimal given the features. For `features`, the part of it that they add."
    )
    f_statistic: float = Field(description="The trace as an F statistic.")
    df1: int = Field(description="Its numerator's degrees of freedom.")
    df2: float = Field(description="Its denominator's degrees of freedom.")
    p_value: float = Field(description="Probability of a trace this large if the true one is zero.")
