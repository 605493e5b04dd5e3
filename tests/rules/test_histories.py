import numpy as np
import pandas as pd
import polars as pl
import pytest

from trial_ledger.client.scenarios import histories
from trial_ledger.errors import InvalidInput

METHODS = ["bootstrap", "permutation"]


def bars(seed=0, days=400):
    generator = np.random.default_rng(seed)
    close = 100 * np.cumprod(1 + generator.normal(0, 0.01, days))
    opened = close * (1 + generator.normal(0, 0.003, days))
    frame = {
        "Open": opened,
        "High": np.maximum(opened, close) * (1 + generator.choice([0, 0.004], days)),
        "Low": np.minimum(opened, close) * (1 - generator.choice([0, 0.004], days)),
        "Close": close,
        "Volume": np.arange(days),
    }
    return pd.DataFrame(frame, index=pd.bdate_range("2020-01-01", periods=days, tz="America/New_York"))


def one(prices, **options):
    return next(histories(prices, 1, **options))


@pytest.mark.parametrize("method", METHODS)
def test_whole_bars_are_drawn(method):
    real = bars()
    made = one(real, method=method)
    assert made.index.equals(real.index)
    assert made.iloc[0].tolist() == real.iloc[0].tolist()
    assert (made.High >= made[["Open", "Close"]].max(axis=1)).all()
    assert (made.Low <= made[["Open", "Close"]].min(axis=1)).all()
    sources = made.Volume.astype(int).to_numpy()[1:]
    for field in ("Open", "High", "Low", "Close"):
        moves = (real[field] / real.Close.shift()).to_numpy()
        np.testing.assert_allclose((made[field] / made.Close.shift())[1:], moves[sources])
    assert (sorted(sources) == list(range(1, 400))) == (method == "permutation")


def test_a_bootstrap_keeps_serial_structure_and_a_permutation_does_not():
    returns = np.convolve(np.random.default_rng(0).normal(0, 0.003, 3000), np.ones(5), "valid")

    def autocorrelation(**options):
        made = np.diff(np.log(one(np.exp(returns.cumsum()), **options)))
        return np.corrcoef(made[1:], made[:-1])[0, 1]

    assert autocorrelation() == pytest.approx(0.8, abs=0.05)
    assert autocorrelation(block=2) == pytest.approx(0.4, abs=0.06)
    assert autocorrelation(method="permutation") == pytest.approx(0, abs=0.06)


def test_every_layout_of_several_assets_gives_the_same_history():
    assets = {"LOW": bars(1), "SPY": bars(2)}
    expected = one(assets)
    by_ticker = pd.concat(assets, axis=1)
    flat = by_ticker.set_axis([f"{asset}_{field.lower()}" for asset, field in by_ticker], axis=1)
    for layout in (by_ticker, by_ticker.swaplevel(axis=1), flat):
        np.testing.assert_array_equal(one(layout), pd.concat(expected, axis=1))
    closes = pd.DataFrame({asset: frame.Close for asset, frame in assets.items()})
    for layout in (closes, closes.to_numpy(), pl.DataFrame(closes.to_dict("list"))):
        made = one(layout)
        assert type(made) is type(layout)
        np.testing.assert_array_equal(np.asarray(made).T, [frame.Close for frame in expected.values()])
    pd.testing.assert_series_equal(one(assets["SPY"].Close), expected["SPY"].Close)
    np.testing.assert_array_equal(one(closes.SPY.tolist()), expected["SPY"].Close)


def test_histories_follow_from_their_seed():
    prices = bars().Close.to_numpy()
    first, second = histories(prices, 2, seed=7)
    assert one(prices, seed=7).tolist() == first.tolist() != second.tolist()
    assert one(prices, seed=8).tolist() not in (first.tolist(), second.tolist())


@pytest.mark.parametrize(
    ("prices", "options", "said"),
    [
        (bars().Close.pct_change().dropna(), {}, "not returns"),
        ([1, 2, np.nan, 3], {}, "nan at bar 2"),
        ([1, 2], {}, "at least 3"),
        (bars()[::-1], {}, "sort_index"),
        (bars().reset_index(), {}, "dates in its index"),
        (bars().assign(rsi=50), {}, "'rsi' is no part of a bar"),
        (bars().drop(columns="Close"), {}, "no close"),
        ({"a": bars(), "b": bars().shift(freq="1D")}, {}, "same bars"),
        ({}, {}, "same bars"),
        ([1e-99, 1e99] * 50, {"method": "permutation"}, "floating point"),
        (bars(), {"method": "garch"}, "method"),
        (bars(), {"block": 0}, "block"),
        (bars(), {"method": "permutation", "block": 5}, "no blocks"),
        (bars(), {"seed": -1}, "seed"),
    ],
)
def test_bad_prices_are_refused_in_words(prices, options, said):
    with pytest.raises(InvalidInput, match=said):
        one(prices, **options)
