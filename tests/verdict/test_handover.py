"""Searches that begin without returns, or that are filed one summary to a family."""

import numpy as np
import pytest

from benchmarks.verdict.habits import stacked_filters
from benchmarks.verdict.markets import sharpe
from tests.reporting.ledgers import Chain, noise

NOISE = stacked_filters(np.random.default_rng(3), 0).real
EDGE = stacked_filters(np.random.default_rng(2), 4.5).real


def summaries(chain, matrix, family=lambda _: "f", **params):
    for step, each in enumerate(sharpe(matrix) * 252**0.5):
        chain.summary(float(each), family=family(step), params={"step": step} | params)


def test_the_climb_on_noise_would_pass_as_a_list():
    assert sharpe(NOISE).max() * 1260**0.5 > 3.5


def test_a_grid_around_the_winner_of_a_climb_of_summaries_does_not_pass():
    chain = Chain()
    summaries(chain, NOISE)
    chain.trials(NOISE[:, [sharpe(NOISE).argmax()]] + noise(1260, 70) / 10)
    assert chain.report().verdict.outcome != "beats_luck"


def test_a_family_for_each_version_does_not_hide_a_climb():
    chain = Chain()
    summaries(chain, NOISE, family=lambda step: f"v{step}")
    assert chain.report().verdict.outcome == "cannot_tell"


def test_a_second_market_does_not_hide_a_climb_of_summaries():
    chain, other = Chain(), sharpe(noise(1260, NOISE.shape[1])) * 252**0.5
    for step, each in enumerate(sharpe(NOISE) * 252**0.5):
        chain.summary(float(each), params={"step": step, "market": "A"})
        chain.summary(float(other[step]), params={"step": step, "market": "B"})
    assert chain.report().verdict.outcome == "cannot_tell"


@pytest.mark.parametrize(
    "before",
    [
        lambda chain: summaries(chain, EDGE),
        lambda chain: chain.add("declaration", family="old", count=100),
        lambda chain: [
            chain.add("plan", hypothesis="h", budget=200),
            chain.add("trial", family="f", status="failed"),
        ],
    ],
    ids=["its own summaries", "other declared trials", "a budget and a failure"],
)
def test_a_climb_that_is_logged_whole_keeps_its_edge(before):
    before(chain := Chain())
    chain.trials(EDGE)
    assert chain.report().verdict.outcome == "beats_luck"


def test_a_conditional_parameter_still_bounds_the_search():
    chain = Chain()
    for place in range(100):
        stop = {"stop": place / 100} if place % 9 else {}
        chain.summary(2.5 if place == 90 else place % 7 / 10, params={"window": 5 * place} | stop)
    assert chain.report().verdict.outcome == "beats_luck"
