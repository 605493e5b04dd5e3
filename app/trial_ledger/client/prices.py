"""A user's prices as plain columns, and the way back to the form that they came in."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from trial_ledger.analysis.scenarios import Floats
from trial_ledger.errors import InvalidInput


@dataclass(frozen=True)
class Prices:
    """An array, a pandas or Polars series or frame, or a dict of those, one for each asset."""

    given: Any
    values: Floats  # (bars, columns)
    names: list[str]
    times: Any  # a pandas index, or None

    @classmethod
    def of(cls, given: Any) -> Prices:
        if isinstance(given, Mapping):
            return cls._of_several(given)
        try:
            values = np.asarray(given, dtype=np.float64)
        except TypeError, ValueError:
            values = np.empty(())
        dated = any(word in str(getattr(given, "dtypes", "")) for word in ("datetime64", "Date(", "Datetime"))
        if values.ndim not in (1, 2) or not values.size or dated:
            raise InvalidInput(
                "prices: Pass a series or a table of numbers, one row a bar, with any dates in its index."
            )
        times = given.index if hasattr(given, "iloc") else None
        if times is not None and times.dtype.kind == "M" and not times.is_monotonic_increasing:
            raise InvalidInput("prices: The dates do not rise. Pass prices.sort_index().")
        values = values.reshape(len(values), -1)
        labels = getattr(given, "columns", range(values.shape[1]))
        names = [" ".join(map(str, each)) if isinstance(each, tuple) else str(each) for each in labels]
        return cls(given, values, names, times)

    @classmethod
    def _of_several(cls, given: Mapping[Any, Any]) -> Prices:
        parts = {key: cls.of(each) for key, each in given.items()}
        indexes = [part.times for part in parts.values() if part.times is not None]
        if len({len(part.values) for part in parts.values()}) != 1 or not all(
            index.equals(indexes[0]) for index in indexes
        ):
            raise InvalidInput(
                "prices: The assets must have the same bars. Keep the dates that all of them have."
            )
        names = [
            f"{key} {name}" if hasattr(part.given, "columns") else str(key)
            for key, part in parts.items()
            for name in part.names
        ]
        values = np.hstack([part.values for part in parts.values()])
        return cls(given, values, names, indexes[0] if indexes else None)


def like(given: Any, values: Floats) -> Any:
    """`values`, shape (bars, columns), in the form of `given`."""
    if isinstance(given, Mapping):
        edges = np.cumsum([np.size(each) // len(values) for each in given.values()])
        parts = np.split(values, edges[:-1], axis=1)
        return {key: like(each, part) for (key, each), part in zip(given.items(), parts, strict=True)}
    if hasattr(given, "iloc") and hasattr(given, "columns"):
        return type(given)(values, index=given.index.copy(), columns=given.columns.copy())
    if hasattr(given, "iloc"):
        return type(given)(values[:, 0], index=given.index.copy(), name=given.name)
    if hasattr(given, "schema"):
        return type(given)(dict(zip(given.columns, values.T, strict=True)))
    if hasattr(given, "to_frame"):
        return type(given)(given.name, values[:, 0])
    return values.reshape(np.shape(given))
