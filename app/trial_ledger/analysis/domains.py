"""Where the formulas are defined. Input outside that is refused in words, and never gives NaN."""

import math
from collections.abc import Callable
from dataclasses import is_dataclass
from functools import wraps

import numpy as np
from numpy.typing import ArrayLike, NDArray

from trial_ledger.errors import InvalidInput

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

MOST_PERIODS = 1e15
LARGEST_T = 3000.0
"""Past this t statistic the noncentral distributions are too slow to invert."""

_RANGES: dict[str, tuple[Callable[[float], bool], str]] = {
    "n": (lambda n: 2 <= n <= MOST_PERIODS, "a number of periods from 2 to 1e15"),
    "n_trials": (lambda trials: trials >= 1, "at least 1"),
    "k": (lambda k: k >= 1, "at least 1"),
    "max_lag": (lambda lag: lag >= 0, "zero or more"),
    "periods_per_year": (lambda periods: periods > 0, "above 0, such as 252 for trading days"),
    "years": (lambda years: years > 0, "above 0"),
    "target_sharpe": (lambda sharpe: sharpe > 0, "above 0"),
    "sharpe_std": (lambda spread: spread >= 0, "zero or more"),
    "sharpe_variance": (lambda variance: variance >= 0, "zero or more"),
    "level": (lambda level: 0 < level < 1, "between 0 and 1, such as 0.95"),
    "beta": (lambda beta: 0 < beta < 1, "between 0 and 1, such as 0.005"),
    "critical_value": (lambda value: value > 0, "above 0"),
}


def require(condition: object, message: str) -> None:
    if not condition:
        raise InvalidInput(message)


def formula[**Arguments, Result](function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Check a formula's numbers, each by its name, and refuse a result that floating point can't hold."""
    names = function.__code__.co_varnames[: function.__code__.co_argcount]
    overflow = f"{function.__name__} is beyond floating point at these inputs. Check their units."

    @wraps(function)
    def checked(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        try:
            for name, value in (*zip(names, args, strict=False), *kwargs.items()):
                if isinstance(value, float | int | np.number):
                    _check_number(name, float(value))
            with np.errstate(all="ignore"):
                result = function(*args, **kwargs)
        except ArithmeticError:
            raise InvalidInput(overflow) from None
        if not _is_finite(result):
            raise InvalidInput(overflow)
        return result

    return checked


def finite_array(name: str, values: ArrayLike, dimensions: int) -> Floats:
    """`values` as floats. A lone series passes for a matrix of one column."""
    shape = "a list of numbers" if dimensions == 1 else "a matrix of numbers, with rows of equal length"
    try:
        array = np.asarray(values, dtype=np.float64)
    except TypeError, ValueError:
        raise InvalidInput(f"{name} must be {shape}.") from None
    if dimensions == 2 and array.ndim == 1:
        array = array[:, None]
    require(array.ndim == dimensions, f"{name} must be {shape}.")
    require(np.isfinite(array).all(), f"{name} holds NaN or infinity. Drop or repair those values.")
    return array


def require_moderate(t: float) -> None:
    require(
        abs(t) <= LARGEST_T,
        f"The Sharpe ratio is {abs(t):.3g} standard errors from zero, and intervals are computed up to "
        f"{LARGEST_T:.0f}. Check its units, and that the returns are not an equity curve.",
    )


def _check_number(name: str, value: float) -> None:
    if not math.isfinite(value):
        raise InvalidInput(f"{name} is {value}. Pass a finite number.")
    if name in _RANGES and not _RANGES[name][0](value):
        raise InvalidInput(f"{name} is {value:g}. It must be {_RANGES[name][1]}.")


def _is_finite(result: object) -> bool:
    if isinstance(result, float):
        return math.isfinite(result)
    if isinstance(result, np.ndarray):
        return bool(np.isfinite(result).all())
    return not is_dataclass(result) or all(map(_is_finite, vars(result).values()))
