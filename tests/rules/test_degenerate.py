import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.reporting.ledgers import Chain
from tests.reporting.nulls import assert_nulls_are_explained
from tests.rules.research import dated
from trial_ledger.schemas.report import Report

SERIES = {
    "noise": lambda base: base,
    "winner": lambda base: base + 0.01,
    "tiny": lambda base: base * 1e-9,
    "flat": np.zeros_like,
    "constant": lambda base: np.full_like(base, 0.001),
    "one trade": lambda base: np.eye(1, len(base))[0] / 10,
    "ruined": lambda base: np.append(base[1:], -1),
}
TRIAL = st.tuples(
    st.sampled_from([*SERIES, "summary", "failed"]),
    st.sampled_from([2, 3, 25, 300]),
    st.sampled_from([None, "2015-01-05", "2015-12-01", "2019-01-01"]),
    st.fixed_dictionaries(
        {
            "family": st.sampled_from("fg"),
            "universe": st.sampled_from([None, "A", "B"]),
            "params": st.sampled_from([None, {"n": 1}]),
        }
    ),
)


@pytest.mark.filterwarnings("error")
@settings(max_examples=150)
@given(
    st.lists(TRIAL, max_size=6), st.sampled_from([None, "f"]), st.sampled_from([None, "withdrawal", "move"])
)
def test_any_ledger_gets_six_rules_with_finite_figures(trials, scope, amendment):
    chain = Chain()
    chain.add("plan", family=scope, hypothesis="h", budget=3, holdout_start="2016-01-01T00:00:00")
    for seed, (kind, periods, start, keys) in enumerate(trials):
        if kind in SERIES:
            returns = SERIES[kind](np.random.default_rng(seed).normal(0, 0.01, periods))
            chain.trial(returns, **keys, **dated(periods, start) if start else {})
        else:
            chain.summary(1.0, **keys) if kind == "summary" else chain.add("trial", status=kind, **keys)
    if trials and amendment:
        chain.add(amendment, trial="t2", reason="r", family="h" if amendment == "move" else None)
    report = chain.report()
    assert_nulls_are_explained(report)
    for section in [*report.families, report.overall]:
        assert [rule.number for rule in section.rules] == [1, 2, 3, 4, 5, 6]
        text = json.dumps(section.model_dump(include={"rules", "holdout"}), allow_nan=False)
        assert " nan" not in text
    assert Report.model_validate_json(report.model_dump_json()).overall.rules == report.overall.rules


def test_a_lone_failure_shows_nothing():
    chain = Chain()
    chain.add("trial", family="f", status="failed")
    family = chain.family()
    assert {rule.status for rule in family.rules} == {"unknown"}
    assert (family.holdout, family.selections) == (None, [])
    assert "holdout_start" in family.unavailable["holdout"]
