import multiprocessing
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

from tests.reporting.ledgers import Chain
from tests.rules.research import rates, rule
from tests.rules.searches import climb, market, momentum
from trial_ledger.client.scenarios import run
from trial_ledger.errors import InvalidInput
from trial_ledger.reporting.rules.scenarios import scenario_run

PRICES = market(np.random.default_rng(1))


def search_test(search, prices=PRICES, **options):
    return run(
        search, prices, "f", "search", "permutation", None, **{"count": 19, "periods_per_year": 252} | options
    )


def p_value(search, prices=PRICES, **options):
    return scenario_run(vars(search_test(search, prices, **options))).p_value


@pytest.mark.parametrize(
    ("kind", "histories", "least", "most"),
    [({}, 400, 0.025, 0.075), ({"clustering": 0.95}, 400, 0.02, 0.085), ({"memory": 0.5}, 60, 0.8, 1)],
)
def test_an_adaptive_search_is_passed_one_time_in_twenty_unless_there_is_a_pattern(
    kind, histories, least, most
):
    def outcome(generator):
        return p_value(climb, market(generator, **kind), seed=int(generator.integers(2**32))) <= 0.05

    assert least <= rates(outcome, histories)[True] <= most


def test_buy_and_hold_ties_with_every_shuffle():
    assert p_value(lambda prices: np.diff(prices) / prices[:-1]) == 1


def test_a_scenario_that_raises_never_lowers_the_p_value():
    honest = search_test(climb, count=99)

    def crashes_when_lucky(prices):
        if (best := climb(prices)) > honest.observed:
            raise OverflowError("too good")
        return best

    with pytest.warns(UserWarning, match=r"too good.*count against"):
        assert p_value(crashes_when_lucky, count=99) == scenario_run(vars(honest)).p_value > 0.01
    with pytest.raises(InvalidInput, match=r"19 of 19 histories.*ZeroDivisionError"):
        search_test(lambda prices: 1 / int((prices == PRICES).all()))


def test_every_executor_gives_the_same_run():
    alone = search_test(climb).sharpes
    with ThreadPoolExecutor(3) as threads:
        assert search_test(climb, executor=threads).sharpes == alone
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as processes:
        assert search_test(climb, executor=processes).sharpes == alone
        with pytest.raises(Exception, match=r"pickle|local object"):
            search_test(lambda prices: 1.0, executor=processes)


def test_progress_is_shown_and_the_queue_is_bounded(capsys):
    class Counting(ThreadPoolExecutor):
        submitted = 0

        def submit(self, *task):
            self.submitted += 1
            return super().submit(*task)

    ahead = []
    with Counting(1) as pool:
        search_test(
            np.std, count=700, executor=pool, progress=lambda done, _: ahead.append(pool.submitted - done)
        )
    assert (len(ahead), max(ahead)) == (700, 511)
    search_test(np.std)
    assert capsys.readouterr().err == ""
    search_test(np.std, progress=True)
    assert capsys.readouterr().err.endswith("Histories: 19 of 19\n")


def test_a_table_of_returns_scores_its_best_column_and_the_prices_stay_as_they_were():
    prices = pd.Series(PRICES, pd.date_range("2020-01-05", periods=len(PRICES), freq="W"))

    def grid(given):
        returns = given.pct_change()
        given.iloc[:] = 0
        return pd.DataFrame({"long": returns, "short": -returns, "idle": 0.0})

    returns = prices.pct_change()
    observed = search_test(grid, prices, periods_per_year=None).observed
    assert observed == pytest.approx(abs(returns.mean()) / returns.std() * np.sqrt(52))
    assert prices.tolist() == PRICES.tolist()


@pytest.mark.parametrize(
    ("search", "options", "said"),
    [
        (momentum, {"periods_per_year": None}, "periods_per_year"),
        (lambda prices: {"sharpe": 1}, {}, "returned a dict"),
        (lambda prices: None, {}, "no Sharpe ratio on the real prices"),
        (climb, {"count": 0}, "count"),
    ],
)
def test_a_mistake_shows_before_any_scenario_runs(search, options, said):
    with pytest.raises(InvalidInput, match=said):
        search_test(search, **options)


def recorded(*runs):
    chain = Chain()
    chain.summary(1.0)
    for each in runs:
        chain.add(
            "scenarios", **{"family": "f", "subject": "search", "method": "permutation", "observed": 1} | each
        )
    return rule(chain, 5)


PASSED, FAILED = {"sharpes": [0.5] * 19}, {"sharpes": [1.5] * 19}
STRATEGY = {"subject": "strategy", "method": "bootstrap"}


@pytest.mark.parametrize(
    ("runs", "status"),
    [
        ([PASSED], "met"),
        ([FAILED], "broken"),
        ([{"sharpes": [0.5] * 5}], "unknown"),
        ([{"sharpes": [None] * 30}], "unknown"),
        ([{"sharpes": [0.5] * 30 + [None] * 5}], "unknown"),
        ([PASSED | {"family": "another"}], "unknown"),
        ([STRATEGY | PASSED], "met"),
        ([STRATEGY | {"sharpes": [0.5, -0.5] * 10}], "broken"),
        ([FAILED, STRATEGY | PASSED], "broken"),
        # Another seed for the same search, a longer run of it, and a search that has changed.
        ([FAILED, PASSED], "broken"),
        ([FAILED, {"sharpes": [0.5] * 99}], "met"),
        ([FAILED, PASSED | {"observed": 1.2}], "met"),
    ],
)
def test_the_rule_follows_the_recorded_runs(runs, status):
    assert recorded(*runs).status == status


def test_an_earlier_failure_is_not_forgotten():
    assert "did not hold up in 1 other run" in recorded(FAILED, PASSED | {"observed": 1.2}).evidence
