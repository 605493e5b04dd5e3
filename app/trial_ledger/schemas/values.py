"""Field types that requests share: labels, times, series and parameters."""

import math
import struct
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache
from typing import Annotated, Any

import numpy as np
import orjson
from numpy.typing import NDArray
from pydantic import AfterValidator, Field, PlainSerializer, PlainValidator, StringConstraints, WithJsonSchema

from trial_ledger import limits

ONE_LINE = r"^[^\x00-\x1f\x7f]*$"
LARGEST_RETURN = 1e9
LARGEST_EQUITY = 1e100
LOWEST_RATE = -0.02
CACHED_CALENDAR_LENGTH = 20_000
MICROSECONDS = np.dtype("datetime64[us]")
EPOCH, EPOCH_UTC = datetime(1970, 1, 1), datetime(1970, 1, 1, tzinfo=UTC)
MICROSECOND = timedelta(microseconds=1)


def _project_name(name: str) -> str:
    if "/" in name or not name.strip(". "):
        raise ValueError("A project's name is part of a URL: use letters or digits, and no '/'.")
    return name


def _annual_rate(rate: float) -> float:
    # A rate below zero adds to every Sharpe ratio: -0.5, meant as a percentage, would pass any noise.
    if not LOWEST_RATE <= rate < 1:
        raise ValueError(
            f"{rate:g} is no risk-free rate: it must be at least {LOWEST_RATE} and under 1. "
            "Send a fraction, where 0.04 is 4% a year."
        )
    return rate


def _moment(value: object) -> datetime:
    if isinstance(value, date):
        value = value.isoformat()
    try:
        if not isinstance(value, str):
            raise ValueError
        return datetime.fromisoformat(f"{value}-01" if len(value) == len("2024-01") else value)
    except ValueError:
        raise ValueError(
            f"{str(value)[:40]!r} is not an ISO 8601 time. Write it as 2024-01-31 or 2024-01-31T16:00:00Z."
        ) from None


def _utc_text(value: object) -> str:
    moment = _moment(value)
    if not 1 < moment.year < 9999:
        raise ValueError(f"The year {moment.year} is out of range. Check the date.")
    return (moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment).isoformat()


def _require_series(value: object, of: str) -> None:
    if not isinstance(value, list | tuple) and not (isinstance(value, np.ndarray) and value.ndim == 1):
        raise ValueError(f"Send a flat list of {of}, one for each period.")
    if len(value) > limits.SERIES_LENGTH:
        raise ValueError(
            f"{len(value):,} periods is over the limit of {limits.SERIES_LENGTH:,}. Send longer bars."
        )


def _numbers(value: Any, largest: float) -> NDArray[np.float64]:
    _require_series(value, "numbers")
    if isinstance(value, np.ndarray) and value.dtype.kind in "fiu":
        numbers = value.astype("<f8", copy=False)
    else:
        try:
            numbers = np.frombuffer(struct.pack(f"<{len(value)}d", *value))
            # True and False come out as 1 and 0.
            if (np.abs(numbers - 0.5) == 0.5).any() and bool in map(type, value):
                raise TypeError
        except TypeError, OverflowError, struct.error:
            raise ValueError(
                "Every item must be a number, not null, text or a list. Leave out the periods that have none."
            ) from None
    # NaN fails the comparison too.
    if numbers.size and not np.abs(numbers).max() <= largest:
        bad = np.flatnonzero(~(np.abs(numbers) <= largest))
        raise ValueError(
            f"{bad.size} of the {numbers.size} values are NaN, infinite or beyond {largest:.0e}, first at "
            f"index {bad[0]}. Drop the warm-up periods (pct_change() starts with NaN) or repair the prices, "
            "then send it again."
        )
    return numbers


def _parse_times(values: tuple[object, ...]) -> NDArray[np.datetime64]:
    moments = map(_moment, values)
    counts = [(moment - (EPOCH_UTC if moment.tzinfo else EPOCH)) // MICROSECOND for moment in moments]
    return np.array(counts, dtype=np.int64).view(MICROSECONDS)


# A sweep sends one calendar again with every trial.
_parse_known_times = lru_cache(maxsize=16)(_parse_times)


def _timestamps(value: Any) -> NDArray[np.datetime64]:
    _require_series(value, "ISO 8601 times")
    if isinstance(value, np.ndarray) and value.dtype.kind == "M":
        return value.astype(MICROSECONDS, copy=False)
    try:
        return (_parse_known_times if len(value) <= CACHED_CALENDAR_LENGTH else _parse_times)(tuple(value))
    except TypeError:
        raise ValueError("Every item must be an ISO 8601 time, such as 2024-01-31.") from None


def _plain(value: Any, depth: int) -> Any:
    """One spelling for each value, so that a re-run is known as one: 10.0 is 10."""
    if isinstance(value, str) or value is None:
        return value
    if isinstance(value, int):
        return value if abs(value) < 2**63 else str(value)
    if isinstance(value, float):
        if not math.isfinite(value):
            raise ValueError('A parameter is NaN or infinite. Send it as null or as text, such as "inf".')
        return int(value) if value.is_integer() and abs(value) < 2**53 else float(value)
    if depth > limits.PARAMS_DEPTH:
        raise ValueError(f"The parameters nest more than {limits.PARAMS_DEPTH} deep. Flatten them.")
    if isinstance(value, dict):
        return {key: _plain(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item, depth + 1) for item in value]
    raise ValueError(f"A parameter is a {type(value).__name__}. Send numbers, text, lists or objects.")


def _params(params: dict[str, Any]) -> dict[str, Any]:
    plain: dict[str, Any] = _plain(params, depth=1)
    try:
        size = len(orjson.dumps(plain))
    except orjson.JSONEncodeError as error:
        raise ValueError(f"The parameters are not JSON ({error}). Use valid text for each key.") from None
    if size > limits.PARAMS_BYTES:
        raise ValueError(
            f"The parameters take {size:,} bytes, over the limit of {limits.PARAMS_BYTES:,}. "
            "Send a name or a digest in place of the large ones."
        )
    return plain


Label = Annotated[str, StringConstraints(min_length=1, max_length=limits.LABEL_LENGTH, pattern=ONE_LINE)]
ProjectName = Annotated[Label, AfterValidator(_project_name)]
Name = Annotated[str, StringConstraints(max_length=limits.NAME_LENGTH, pattern=r"^[^\x00]*$")]
Note = Annotated[str, StringConstraints(min_length=1, max_length=limits.NOTE_LENGTH, pattern=r"^[^\x00]*$")]
Number = Annotated[float, Field(strict=True)]
AnnualRate = Annotated[Number, AfterValidator(_annual_rate)]
Params = Annotated[dict[str, Any], AfterValidator(_params)]
Moment = Annotated[str, PlainValidator(_utc_text), WithJsonSchema({"type": "string"})]

_NUMBER_LIST = WithJsonSchema({"type": "array", "items": {"type": "number"}})
_AS_LIST = PlainSerializer(lambda series: series.tolist(), when_used="json")
Returns = Annotated[
    NDArray[np.float64], PlainValidator(lambda value: _numbers(value, LARGEST_RETURN)), _AS_LIST, _NUMBER_LIST
]
Equity = Annotated[
    NDArray[np.float64], PlainValidator(lambda value: _numbers(value, LARGEST_EQUITY)), _AS_LIST, _NUMBER_LIST
]
Timestamps = Annotated[
    NDArray[np.datetime64],
    PlainValidator(_timestamps),
    _AS_LIST,
    WithJsonSchema({"type": "array", "items": {"type": "string"}}),
]
