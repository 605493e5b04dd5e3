"""Trials as columns, which hold a million of them in a fraction of their entries' memory."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from trial_ledger.analysis.domains import Floats, Mask
from trial_ledger.chain.entries import Entry

Objects = NDArray[np.object_]
Indices = NDArray[np.intp]
Times = NDArray[np.datetime64]

_NUMBERS = ("sharpe", "observations", "periods_per_year", "skew", "kurtosis", "risk_free_rate")
_SHARED = (
    "project",
    "family",
    "status",
    "search",
    "dataset",
    "universe",
    "start",
    "end",
    "timestamps",
    "benchmark",
)
_OWN = ("id", "name", "returns")


@dataclass(frozen=True)
class Trials:
    """Arrays with one item a trial, named as the keys of its entry. What it lacks is None or NaN."""

    id: Objects
    project: Objects
    seq: NDArray[np.int64]
    family: Objects  # the newest, if it was moved
    name: Objects
    params: Objects
    status: Objects  # as recorded: a withdrawn trial stays complete
    withdrawn: Mask
    sharpe: Floats
    observations: Floats
    periods_per_year: Floats
    skew: Floats
    kurtosis: Floats
    returns: Objects  # digests, as are the next two
    timestamps: Objects
    benchmark: Objects
    risk_free_rate: Floats
    start: Objects
    end: Objects
    search: Objects
    dataset: Objects
    universe: Objects
    ran_at: Times  # when it was recorded, if it does not say
    recorded_at: Times

    def __len__(self) -> int:
        return len(self.id)

    @property
    def years(self) -> Floats:
        return self.observations / self.periods_per_year

    def take(self, indices: Indices) -> Trials:
        return Trials(**{name: column[indices] for name, column in vars(self).items()})

    @classmethod
    def of(cls, entries: Sequence[Entry]) -> Trials:
        count, present = len(entries), set().union(*entries)

        def column(key: str, dtype: str, absent: object = None, shared: bool = False) -> NDArray[Any]:
            if key not in present:
                return np.array([absent], dtype).repeat(count)
            values = list(map(dict.get, entries, repeat(key), repeat(absent)))
            # One object for each distinct label, in place of one for each trial.
            labels = map(dict[Any, Any]().setdefault, values, values, strict=True)
            return np.fromiter(labels if shared else values, dtype, count)

        recorded_at, ran_at = (column(key, "datetime64[us]") for key in ("recorded_at", "ran_at"))
        return cls(
            **{key: column(key, "float64", np.nan) for key in _NUMBERS},
            **{key: column(key, "object", shared=True) for key in _SHARED},
            **{key: column(key, "object") for key in _OWN},
            seq=column("seq", "int64", 0),
            params=column("params", "object", {}),
            withdrawn=np.zeros(count, np.bool_),
            ran_at=np.where(np.isnat(ran_at), recorded_at, ran_at),
            recorded_at=recorded_at,
        )

    @classmethod
    def join(cls, parts: Sequence[Trials]) -> Trials:
        return cls(
            **{key.name: np.concatenate([vars(part)[key.name] for part in parts]) for key in fields(cls)}
        )


def given(column: Objects) -> Mask:
    """Which items of a column of labels or digests are not None."""
    return column.astype(np.bool_)


def codes(column: Objects) -> tuple[Indices, list[Any]]:
    """A number for each item, equal for equal items, and the distinct items in order of appearance."""
    values = column.tolist()
    numbers = {value: number for number, value in enumerate(dict.fromkeys(values))}
    return np.fromiter(map(numbers.__getitem__, values), np.intp, len(values)), list(numbers)
