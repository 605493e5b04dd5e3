import numpy as np
import pytest

from tests.reporting.ledgers import Chain
from tests.rules.research import DAILY, DAYS, context_of, correlated, family_of, rates, rule
from trial_ledger.analysis.rules.transfer import Transfer
from trial_ledger.reporting.rules.universes import universes

LUCK_OF_30_TRIALS = 1.31


@pytest.mark.parametrize(
    ("rho", "sharpes", "status", "least", "most"),
    [
        (0, [2, 0, 0, 0, 0, 0], "broken", 0.88, 1),
        (0, [1] * 6, "met", 0.9, 1),
        (0.6, [2] * 6, "met", 0.9, 1),
        (0, [0] * 6, "met", 0, 0.08),
        (0.6, [0] * 6, "met", 0, 0.05),
    ],
)
def test_rates_on_five_parameter_sets_and_six_securities(rho, sharpes, status, least, most):
    def outcome(generator):
        returns, chain = correlated(generator, (DAYS, 5, 6), rho), Chain()
        returns[:, 0] += np.array(sharpes) * DAILY
        for security in range(6):
            chain.trials(returns[:, :, security] / 100, universe=f"S{security}")
        return universes(family_of(chain), context_of(chain), LUCK_OF_30_TRIALS).status

    assert least <= rates(outcome, 100)[status] <= most


def test_the_echo_and_its_error_match_the_correlation_matrix():
    returns = correlated(np.random.default_rng(0), (DAYS, 4), 0.5)
    matrix = np.corrcoef(returns.T)
    found = Transfer.of(returns[:, 0], 5, returns.T[1:], np.full(3, 5.0))
    assert found.echo == pytest.approx(matrix[0, 1:].mean())
    assert found.error**2 == pytest.approx((matrix[1:, 1:].mean() - found.echo**2) / 5)


def summaries(sharpes, keys=lambda label: {"params": {"n": 1}}):
    chain = Chain()
    for label, sharpe in sharpes.items():
        chain.summary(sharpe, universe=label, **keys(label))
    return chain


@pytest.mark.parametrize(
    "keys",
    [
        lambda label: {"params": {"n": 1}},
        lambda label: {"params": {"n": 1, "symbol": label}},
        lambda label: {"name": f"{label} 10/50"},
    ],
)
def test_the_same_strategy_is_found_however_it_is_labelled(keys):
    chain = summaries({"A": 1.5, "B": 1.0, "C": 1.2}, keys)
    chain.summary(-1.0, universe="B", params={"n": 2}, name="other")
    chain.summary(-1.0, universe="D", params={"n": 2}, name="other")
    found = rule(chain, 1)
    assert (found.status, found.details.others, found.details.untried) == ("met", 2, 1)
    assert [(each.universe, each.sharpe) for each in found.details.results] == [("C", 1.2), ("B", 1.0)]


@pytest.mark.parametrize(("kind", "keys"), [("withdrawal", {}), ("move", {"family": "g"})])
def test_taking_out_the_losers_does_not_help_and_idle_ones_count(kind, keys):
    chain = summaries({"A": 1.5, "B": 1.4, "C": -1.0})
    chain.add(kind, trial="t3", reason="it lost", **keys)
    chain.add("trial", family="f", status="flat", universe="D", params={"n": 1})
    found = rule(chain, 1)
    assert (found.status, found.details.others, found.details.positive) == ("broken", 3, 1)


@pytest.mark.parametrize(
    "chain",
    [
        summaries({None: 1.0}),
        summaries({"A": 1.0}),
        summaries({"A": -1.0, "B": -2.0}),
        summaries({"A": 1.0, "B": 0.9}, lambda label: {"params": {"n": ord(label)}}),
    ],
)
def test_without_a_comparison_it_is_unknown(chain):
    assert rule(chain, 1).status == "unknown"
