"""Arrays from what users have: pandas, polars, NumPy and lists. Neither pandas nor polars is imported."""

from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter, ValidationError

from trial_ledger.errors import InvalidInput
from trial_ledger.schemas.base import explain
from trial_ledger.schemas.values import MICROSECONDS, Timestamps

Floats = NDArray[np.float64]
Times = NDArray[np.datetime64]
FLOAT = np.dtype("<f8")

_iso_times: TypeAdapter[Times] = TypeAdapter(Timestamps)
_last_times: tuple[Any, bytes, Times] = (None, b"", np.empty(0, MICROSECONDS))


class Table(NamedTuple):
    values: Floats
    """Shape (periods, columns). NaN where a cell is empty."""
    times: Times | None
    labels: list[Any] | None = None
    levels: tuple[Any, ...] = ()
    """The names of the parts of each label, as in a pandas MultiIndex."""


def read_series(data: Any, field: str) -> tuple[Floats, Times | None]:
    """One series, and its times if it has them. The values may be a view of `data`."""
    if type(data) is np.ndarray:
        if data.ndim == 1 and data.dtype == FLOAT:
            return data, None
    elif _library(data) == "pandas" and data.ndim == 1:
        return _floats(data.values, field), _index_times(data.index)
    table = read_table(data, field)
    if table.values.shape[1] != 1:
        raise InvalidInput(f"{field}: It has {table.values.shape[1]} columns. Use log_many for a table.")
    return table.values[:, 0], table.times


def read_table(data: Any, field: str) -> Table:
    """A column for each trial. A single series is a table of one."""
    library = _library(data)
    if library == "pandas":
        return _from_pandas(data.to_frame(data.name) if data.ndim == 1 else data, field)
    if library == "polars" and hasattr(data, "shape"):
        return _from_polars(data.to_frame() if len(data.shape) == 1 else data, field)
    if isinstance(data, list | tuple) and data and getattr(data[0], "shape", ()):
        raise InvalidInput(
            f"{field}: Each item of this list may be a trial or a period. Pass a dict with a series for "
            "each trial, or a table with a column for each: np.column_stack(trials)."
        )
    values = _floats(data, field)
    if values.ndim not in (1, 2):
        raise InvalidInput(
            f"{field}: Pass one number for each period, not a {type(data).__name__} like this."
        )
    return Table(values[:, None] if values.ndim == 1 else values, None)


def read_times(data: Any) -> Times:
    """UTC times from an index, an array or a list of dates, times or ISO 8601 texts."""
    if _library(data) == "pandas":
        if data.dtype.name.startswith("period"):
            return _period_ends(data.array)
        data = _stored(data)
    elif _library(data) == "polars":
        data = data.to_numpy()
    if isinstance(data, np.ndarray) and data.dtype.kind == "M" and data.ndim == 1:
        return _in_microseconds(data)
    try:
        items = data.tolist() if isinstance(data, np.ndarray) else list(data)
        if items and isinstance(items[0], np.datetime64):
            return np.array(items, MICROSECONDS)
        return _iso_times.validate_python(items)
    except ValidationError as error:
        raise InvalidInput(f"timestamps: {explain(error.errors())}") from None
    except TypeError, ValueError:
        raise InvalidInput("timestamps: Pass a date or a time for each period.") from None


def _stored(times: Any) -> Any:
    """The array behind a pandas index or series, in UTC."""
    return times.to_numpy(times.dtype.base) if getattr(times.dtype, "tz", None) else times.values


def _library(data: Any) -> str | None:
    return "pandas" if hasattr(type(data), "iloc") else type(data).__module__.partition(".")[0]


def _floats(data: Any, field: str) -> Floats:
    if type(data) is np.ndarray and data.dtype == FLOAT:
        return data
    try:
        if isinstance(data, np.ma.MaskedArray):
            return np.asarray(np.ma.filled(data.astype(FLOAT), np.nan))
        if getattr(getattr(data, "dtype", None), "kind", "") in ("M", "m", "c", "b"):
            raise TypeError
        if hasattr(data, "isna"):
            return np.asarray(data.to_numpy(dtype=FLOAT, na_value=np.nan))
        return np.asarray(list(data) if hasattr(data, "__next__") else data, FLOAT)
    except TypeError, ValueError, OverflowError:
        raise InvalidInput(
            f"{field}: This {type(data).__name__} does not hold one number for each period. "
            "Pass a Series, an array or a list of numbers."
        ) from None


def _in_microseconds(times: Times) -> Times:
    """Comparing with the last calendar is many times quicker than converting it again."""
    global _last_times
    unit, known, converted = _last_times
    data = times.tobytes()
    if data != known or times.dtype != unit:
        _last_times = (times.dtype, data, converted := times.astype(MICROSECONDS))
    return converted


def _period_ends(periods: Any) -> Times:
    """A period's return is known on its last day."""
    ends = periods.to_timestamp(how="end").normalize()
    return _in_microseconds(np.maximum(np.asarray(ends), np.asarray(periods.to_timestamp(how="start"))))


def _index_times(index: Any) -> Times | None:
    kind = index.dtype.kind
    if kind == "M" and type(times := _stored(index)) is np.ndarray:
        return _in_microseconds(times)
    if kind in "OMU":
        with suppress(InvalidInput):  # labels that are no dates
            return read_times(index)
    return None


def _from_pandas(frame: Any, field: str) -> Table:
    times = _index_times(frame.index)
    if times is None:
        dated = [place for place, dtype in enumerate(frame.dtypes) if dtype.kind in "MOU"]
        if dated and (times := _index_times(frame.iloc[:, dated[0]])) is not None:
            frame = frame.iloc[:, [place for place in range(frame.shape[1]) if place != dated[0]]]
    if times is None and frame.shape[1] > 1 and frame.columns.dtype.kind == "M":
        raise InvalidInput(f"{field}: Its dates are across the columns. A row is a period: pass frame.T.")
    if any(dtype.kind in "Mm" for dtype in frame.dtypes):
        raise InvalidInput(f"{field}: A column holds times, not numbers. Drop it.")
    return Table(_floats(frame, field), times, list(frame.columns), tuple(frame.columns.names))


def _from_polars(frame: Any, field: str) -> Table:
    others = [
        name
        for name, dtype in frame.schema.items()
        if not dtype.is_numeric() and dtype.__class__.__name__ != "Null"
    ]
    if len(others) > 1 or len(others) == frame.width:
        raise InvalidInput(
            f"{field}: Column {others[-1]!r} holds no numbers. Keep the numbers and one of dates."
        )
    numbers = frame.drop(others)
    return Table(
        _floats(numbers.to_numpy(), field), read_times(frame[others[0]]) if others else None, numbers.columns
    )
