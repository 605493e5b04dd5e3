"""Checks that the figures stored in entries follow from the series stored beside them."""

import math

import numpy as np

from trial_ledger.chain.entries import Entry, SeriesReader, series_of
from trial_ledger.chain.identity import MOMENTS
from trial_ledger.chain.lines import Series
from trial_ledger.chain.verifier import Fault
from trial_ledger.errors import InvalidInput
from trial_ledger.schemas.values import LARGEST_RETURN, MICROSECONDS
from trial_ledger.services.drafts import calendar_of
from trial_ledger.services.intake import Pending, measure

BATCH_VALUES = 2**19
BATCH_ENTRIES = 2_000
# Another processor may add in another order.
TOLERANCE = 1e-6


class Remeasurer:
    """Works in batches, so call `flush` at the end. `read_series` gives the series of earlier ones."""

    def __init__(self, read_series: SeriesReader) -> None:
        self._read_series = read_series
        self._series: dict[str, bytes] = {}
        self._entries: list[Entry] = []
        self._values = 0

    def add(self, entry: Entry, periods: int, new_series: list[Series]) -> None:
        self._series.update(new_series)
        self._entries.append(entry)
        self._values += periods
        if self._values >= BATCH_VALUES or len(self._entries) >= BATCH_ENTRIES:
            self.flush()

    def flush(self) -> None:
        entries, series = self._entries, self._series
        self._entries, self._series, self._values = [], {}, 0
        series.update(
            self._read_series({name for entry in entries for name in series_of(entry)} - series.keys())
        )
        sound: set[tuple[str, str]] = set()
        for entry in entries:
            _check_values(entry, series, sound)
        trials = [entry for entry in entries if entry["kind"] == "trial"]
        measure(measured := [_pending(trial, series) for trial in trials])
        for trial, (fresh, _, _) in zip(trials, measured, strict=True):
            # Returns that have no moments leave the skew and kurtosis as they were sent.
            for key in ("status", *MOMENTS) if "sharpe" in fresh else ("status", "sharpe"):
                if not agree(trial.get(key), fresh.get(key)):
                    raise Fault(
                        f"Entry {trial['seq']} was forged: its {key} is {trial.get(key)}, and its returns "
                        f"give {fresh.get(key)}.",
                        trial["seq"],
                    )


def agree(stated: object, found: object) -> bool:
    if isinstance(stated, float | int) and isinstance(found, float):
        return math.isclose(stated, found, rel_tol=TOLERANCE, abs_tol=TOLERANCE)
    return stated == found


def _check_values(entry: Entry, series: dict[str, bytes], sound: set[tuple[str, str]]) -> None:
    for key in ("returns", "benchmark", "timestamps"):
        if key not in entry or (key, entry[key]) in sound:
            continue
        data = series[entry[key]]
        if not (
            _is_calendar(data) if key == "timestamps" else np.abs(np.frombuffer(data)).max() <= LARGEST_RETURN
        ):
            raise Fault(f"Entry {entry['seq']} was forged: no ledger would take its {key}.", entry["seq"])
        sound.add((key, entry[key]))


def _is_calendar(data: bytes) -> bool:
    try:
        return calendar_of(np.frombuffer(data, MICROSECONDS)).data == data
    except InvalidInput:
        return False


def _pending(trial: Entry, series: dict[str, bytes]) -> Pending:
    blank: Entry = {key: trial[key] for key in ("status", "periods_per_year") if key in trial}
    returns = np.frombuffer(series[trial["returns"]])
    if "risk_free_rate" in trial and "periods_per_year" in trial:
        return Pending(blank, returns, trial["risk_free_rate"] / trial["periods_per_year"])
    return Pending(
        blank, returns, np.frombuffer(series[trial["benchmark"]]) if "benchmark" in trial else None
    )
