"""Small tables with a known answer, and what the reader makes of them."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from trial_ledger.errors import LedgerError
from trial_ledger.importers import read_trials
from trial_ledger.schemas.files import ReadOptions

SAMPLES = Path(__file__).parent / "samples"
MANIFEST = json.loads((SAMPLES / "manifest.json").read_text(encoding="utf-8"))["files"]
SIZES = {"observations": 504, "periods_per_year": 252}


def returns_frame(trials=3, periods=60, dates=None):
    dates = pd.bdate_range("2022-01-03", periods=periods, name="date") if dates is None else dates
    values = np.random.default_rng(5).normal(0, 0.01, (len(dates), trials)).round(6)
    return pd.DataFrame(values, dates, [f"s{number}" for number in range(trials)])


RETURNS = returns_frame()
EQUITY = (10_000 * (1 + RETURNS).cumprod()).round(2)
LONG = RETURNS.melt(var_name="trial", value_name="return", ignore_index=False).reset_index()


def saved(frame, kind, **arguments):
    buffer = io.BytesIO()
    getattr(frame, f"to_{kind}")(buffer, **arguments)
    return buffer.getvalue()


def read(content, **options):
    data = content.encode() if isinstance(content, str) else content
    return read_trials(data, "results", ReadOptions(**options))


def refusal(content, **options):
    with pytest.raises(LedgerError) as caught:
        read(content, **options)
    return str(caught.value)


def assert_holds(imported, frame, key="returns", *, names=None, dated=True):
    """The trials are the frame's columns, less their empty cells."""
    assert [trial["name"] for trial in imported.trials] == (names or list(frame.columns))
    for trial, (_, column) in zip(imported.trials, frame.items(), strict=True):
        np.testing.assert_allclose(trial[key], column.dropna(), rtol=1e-9, atol=1e-15)
        if dated:
            np.testing.assert_array_equal(trial["timestamps"], column.dropna().index.values)
