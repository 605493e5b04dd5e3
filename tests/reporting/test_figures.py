import json
import math
from dataclasses import asdict

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from tests.reporting.ledgers import Chain, noise, weekdays
from tests.reporting.nulls import assert_nulls_are_explained
from trial_ledger import analysis
from trial_ledger.schemas.report import Report


def chain_of(matrix, **keys):
    chain = Chain()
    chain.trials(matrix, **keys)
    return chain


def grid(surface, size=9):
    chain = Chain()
    for fast, slow in np.ndindex(size, size):
        chain.summary(surface(fast, slow), params={"seed": 1, "windows": {"fast": 5 * fast, "slow": 2**slow}})
    return chain


def test_the_figures_match_a_separate_computation():
    matrix = noise(756, 40) + np.linspace(0, 0.001, 40)
    chain = chain_of(matrix)
    chain.add("declaration", family="f", count=60, reason="lost")
    family = chain.family(target_sharpe=1.5, k=3)
    sharpes = matrix.mean(axis=0) / matrix.std(axis=0, ddof=1)
    best, s = matrix[:, sharpes.argmax()], sharpes.max()
    luck = (1 - np.euler_gamma) * stats.norm.isf(1 / 100) + np.euler_gamma * stats.norm.isf(1 / 100 / np.e)
    error = math.sqrt(1 - stats.skew(best) * s + (stats.kurtosis(best) + 2) / 4 * s * s)
    threshold = luck * sharpes.std(ddof=1)
    expected = {
        "years": 3,
        "expected_max_sharpe": luck / 3**0.5,
        "deflated_threshold": threshold * 252**0.5,
        "deflated_sharpe": stats.norm.cdf((s - threshold) * 755**0.5 / error),
        "probabilistic_sharpe": stats.norm.cdf(s * 755**0.5 / error),
        "min_backtest_years": (luck / 1.5) ** 2,
        "min_backtest_years_at_best": luck**2 / (252 * s * s),
        "max_trials": analysis.max_trials(3, 1.5),
    }
    assert family.model_dump(include=set(expected)) == pytest.approx(expected)
    assert family.best.standard_error == pytest.approx(error / 3**0.5)
    assert family.min_track_record.periods == pytest.approx(1 + (error * stats.norm.ppf(0.95) / s) ** 2)
    assert family.optimal_sharpe.p_value == pytest.approx(stats.f.sf(756 * s * s * 753 / (3 * 755), 3, 753))
    assert family.optimal_sharpe.k_source == "given"
    assert family.haircuts.bhy.sharpe == pytest.approx(
        analysis.haircut_sharpe(sharpes * 252**0.5, 100, 756, 252, "bhy").haircut_sharpe
    )
    assert family.pbo.probability == analysis.pbo(matrix).probability
    assert family.confidence_set.members[0].id == family.best.id
    assert family.sharpe_source == "computed"


def test_the_same_entries_give_the_same_report_which_survives_json():
    chain = chain_of(noise(200, 320))
    report = chain.report()
    assert report == chain.illustrated().report == Report.model_validate_json(report.model_dump_json())
    assert report.overall.pbo is report.families[0].pbo


def test_one_sharpe_among_declared_trials_has_no_deflated_sharpe():
    chain = Chain()
    chain.summary(1.0)
    assert chain.family().deflated_sharpe == chain.family().probabilistic_sharpe
    chain.add("declaration", family="f", count=500, reason="lost")
    assert chain.family().deflated_sharpe is None


def test_pbo_of_ragged_noise_is_a_coin_toss_on_most_of_the_history():
    found = []
    for seed in range(30):
        chain = Chain()
        for number, column in enumerate(noise(320, 10, seed).T):
            chain.trial(column[20 * number :])
        found.append(chain.family().pbo)
    assert found[0].periods > 0.8 * 320
    assert np.mean([each.probability for each in found]) == pytest.approx(0.5, abs=0.11)


def test_one_long_trial_does_not_stretch_pbo_over_years_that_the_rest_lack():
    recent = noise(320, 30)
    recent[:, 0] += 0.01
    chain = chain_of(recent)
    chain.trial(noise(5120, 1)[:, 0])
    found = chain.family().pbo
    assert (found.probability, found.periods) == (0, 320)


def test_trials_without_common_dates_have_a_verdict_and_no_pbo():
    chain, days = Chain(), weekdays(900)
    for number, column in enumerate(noise(300, 3).T):
        chain.trial(column, timestamps=days[300 * number :][:300])
    family = chain.family()
    assert family.verdict.p_value is not None
    assert "too few dates" in family.unavailable["pbo"]


def test_a_hill_is_a_plateau_and_a_lone_peak_a_spike():
    hill = grid(lambda fast, slow: 2 - 0.05 * (slow - 4) ** 2 - 0.01 * (fast - 4) ** 2).family().plateau
    assert (hill.shape, hill.neighbours, hill.parameters) == ("plateau", 4, ["windows.slow", "windows.fast"])
    assert hill.neighbour_sharpe == pytest.approx(1.97)
    assert grid(lambda fast, slow: 2 if fast == slow == 3 else 0.3).family().plateau.shape == "spike"


def test_a_random_search_finds_the_parameter_that_matters():
    chain, rng = Chain(), np.random.default_rng(0)
    for a, b, c in rng.random((400, 3)):
        chain.summary(
            2 - 8 * (b - 0.5) ** 2,
            params={"a": float(a), "b": float(b), "side": ["long", None][int(c > 0.5)]},
        )
    illustrated = chain.illustrated()
    assert (illustrated.report.overall.plateau.shape, illustrated.overall.surface.x.name) == ("plateau", "b")


def test_the_plots_show_the_trials_and_stay_small():
    matrix, chain = noise(600, 900), Chain()
    matrix[:, 450] += 0.003
    for number, column in enumerate(matrix.T):
        chain.trial(column, timestamps=weekdays(600), params={"a": number // 30, "b": number % 30})
    illustrated = chain.illustrated()
    plots, family = illustrated.families["f"], illustrated.report.families[0]
    assert plots.progress.best[-1] == plots.distribution.subject == family.best.sharpe
    assert plots.progress.trials[plots.progress.best.index(family.best.sharpe)] == 451
    assert plots.progress.expected[-1] == pytest.approx(family.expected_max_sharpe)
    assert sum(plots.distribution.counts) == 900
    assert plots.equity.subject[-1] == pytest.approx(np.prod(1 + matrix[:, 450]))
    assert sum(plots.ranks.winner_shares[:5]) == pytest.approx(family.pbo.probability)
    assert plots.surface.best[plots.surface.y.subject][plots.surface.x.subject] == family.best.sharpe
    assert len(json.dumps(asdict(plots))) < 200_000


SHAPES = [
    lambda values: values,
    lambda values: values * 0,
    lambda values: values * 0 + 0.001,
    lambda values: np.abs(values) * 1e10,
    lambda values: values * 1e-10,
    lambda values: values * 1e-4 + 0.5,
    lambda values: np.sign(values) / 100,
    lambda values: np.where(values == values[0], 0.05, 0.0),
    lambda values: np.where(values == values[-1], -1.5, values),
]
PARAMS = st.dictionaries(
    st.sampled_from("ab"), st.sampled_from([0, 1, 2.5, 1e300, None, True, "x", [1], {"c": 1}, {}])
)
COMMON = {
    "family": st.sampled_from("ffg"),
    "params": PARAMS,
    "periods_per_year": st.sampled_from([252, 252, 252, 12, 1e-3, 1e12]),
}
SERIES = st.fixed_dictionaries(
    COMMON
    | {
        "periods": st.sampled_from([2, 3, 8, 24, 40, 130]),
        "seed": st.integers(0, 3),
        "shape": st.sampled_from(SHAPES[:1] * 4 + SHAPES),
        "dates": st.sampled_from([None, (0, 1), (0, 1), (500, 1), (0, 21)]),
    }
)
SUMMARIES = st.fixed_dictionaries(
    COMMON
    | {
        "sharpe": st.sampled_from([0.0, 1e-300, -1.0, 2.0, 1e6, -1e6]),
        "observations": st.sampled_from([2, 3, 1260, 10**12]),
        "status": st.sampled_from(["complete", "complete", "failed"]),
        "skew": st.sampled_from([None, -3.0, 1e6]),
    }
)


@settings(max_examples=150)
@given(
    series=st.lists(SERIES, max_size=7),
    summaries=st.lists(SUMMARIES, max_size=3),
    copies=st.sampled_from([1, 1, 12]),
    record=st.sampled_from([None, None, "declaration", "rate", "index", "withdrawal", "move"]),
    choose=st.booleans(),
)
@pytest.mark.filterwarnings("error")
def test_any_ledger_gives_numbers_or_nulls_with_reasons(series, summaries, copies, record, choose):
    chain = Chain()
    for trial in series * copies:
        keys = dict(trial)
        periods, dates = keys.pop("periods"), keys.pop("dates")
        returns = keys.pop("shape")(noise(periods, 1, keys.pop("seed"))[:, 0])
        chain.trial(returns, timestamps=dates and weekdays(4000)[dates[0] :: dates[1]][:periods], **keys)
    for summary in summaries:
        chain.summary(**summary)
    candidate = "t1" if choose and chain.entries else None
    if record == "declaration":
        chain.add(record, family="f", count=10**12, reason="lost")
    elif record == "rate":
        chain.add("benchmark", risk_free_rate=0.252)
    elif record == "index":
        chain.add("benchmark", returns=noise(128, 1)[:, 0], timestamps=weekdays(128))
    elif record and chain.entries:
        chain.add(record, trial="t1", family="h" if record == "move" else None, reason="a bug")
    illustrated = chain.illustrated(candidate=candidate)
    assert_nulls_are_explained(illustrated.report)
    for family in [*illustrated.report.families, illustrated.report.overall]:
        assert sum(family.statuses.values()) == family.trials
    plots = [asdict(each) for each in (illustrated.overall, *illustrated.families.values())]
    json.dumps([illustrated.report.model_dump(), plots], allow_nan=False)
