import numpy as np
import pytest

from tests.reporting.ledgers import Chain, noise, weekdays
from tests.reporting.nulls import assert_nulls_are_explained
from trial_ledger.schemas.report import Report

SERIES = noise(600, 1)[:, 0] + 0.0005
FAMILIES = {
    "none": [],
    "one": [SERIES],
    "flat": [SERIES * 0] * 3,
    "constant": [SERIES * 0 + 1e-4] * 2,
    "copies": [SERIES] * 6,
    "mirrored": [SERIES, -SERIES],
    "two periods": noise(2, 5).T,
    "wide": noise(25, 200).T,
    "one trade": np.eye(600)[:54:9] / 50,
    "losers": noise(600, 6).T - 0.003,
    "winners": noise(600, 12).T + 0.003,
    "zero mean": [np.tile([0.01, -0.01], 300)] * 2,
    "ruined": [np.append(SERIES[:99], -1), SERIES],
    "too smooth": [np.abs(SERIES)],
}


@pytest.mark.parametrize("kind", FAMILIES)
@pytest.mark.parametrize(
    "holdout", [None, "2015-01-01T00:00:00", "2016-06-01T00:00:00", "2030-01-01T00:00:00"]
)
def test_every_null_figure_of_a_degenerate_family_has_a_reason(kind, holdout):
    chain = Chain()
    chain.add("plan", hypothesis="h", holdout_start=holdout)
    ids = [
        chain.trial(returns, timestamps=weekdays(len(returns)), params={"n": number})
        for number, returns in enumerate(FAMILIES[kind])
    ]
    for trial in ids[-1:]:
        chain.add("selection", family="f", trial=trial)
        for method, sharpes in (("permutation", [None]), ("permutation", [0.1]), ("bootstrap", [0.2])):
            chain.add("scenarios", family="f", subject="search", method=method, sharpes=sharpes)
    for options in ({}, {"k": 1e6}, *({"candidate": each} for each in ids[-1:])):
        assert_nulls_are_explained(chain.report(**options))


@pytest.mark.parametrize(
    ("sharpe", "trials", "keys", "field", "words"),
    [
        (3.0, 1, {}, "more_years", "beats luck already"),
        (-1.0, 1, {}, "more_years", "not above zero"),
        (1.0, 1, {}, "chasing_p_value", "needs the returns"),
        (1.0, 1, {"observations": 3}, "luck_sharpe", "too few to tell"),
        (1.0, 100, {"observations": 60, "search": "adaptive"}, "luck_sharpe", "any Sharpe"),
        (1.0, 100, {"observations": 60, "search": "adaptive"}, "more_years", "any Sharpe"),
    ],
)
def test_a_null_in_the_verdict_has_its_own_reason(sharpe, trials, keys, field, words):
    chain = Chain()
    for number in range(trials):
        chain.summary(sharpe - number / 100, **keys)
    assert words in chain.family().unavailable[f"verdict.{field}"]


def test_a_datasets_report_explains_its_nulls_and_no_others(api):
    trial = {"family": "f", "dataset": "d", "sharpe": 1, "observations": 1260, "periods_per_year": 252}
    api.post("/v1/projects/p/trials", json=trial)
    assert_nulls_are_explained(Report(**api.get("/v1/datasets/d/report").json()))
