import math

import numpy as np
import optuna
import pytest

from tests.reporting.ledgers import Chain


def plateau(points, sharpes):
    chain = Chain()
    for params, sharpe in zip(points, sharpes, strict=True):
        chain.summary(float(sharpe), params=params)
    return chain.family().plateau


def named(window, *knobs):
    return {"window": window} | {f"knob{number}": knob for number, knob in enumerate(knobs)}


def grid(*sizes):
    def search(rng, score):
        points = [named(*place) for place in np.ndindex(9, *sizes)]
        return points, [score(each) for each in points]

    return search


def at_random(knobs, draw):
    def search(rng, score):
        points = [named(draw(rng), *rng.random(knobs).tolist()) for _ in range(200)]
        return points, [score(each) for each in points]

    return search


def optimised(knobs, kind):
    def search(rng, score):
        def objective(trial):
            others = [trial.suggest_float(f"knob{number}", 0, 1) for number in range(knobs)]
            return score(named(getattr(trial, f"suggest_{kind}")("window", 0, 8), *others))

        sampler = optuna.samplers.TPESampler(seed=int(rng.integers(1000)), n_startup_trials=30)
        study = optuna.create_study(direction="maximize", sampler=sampler)
        study.optimize(objective, 70)
        return [trial.params for trial in study.trials], [trial.value for trial in study.trials]

    return search


SEARCHES = {
    "a line": (grid(), 10),
    "two seeds": (grid(2), 10),
    "nine seeds": (grid(9), 10),
    "five knobs": (grid(3, 3, 2, 2, 2), 10),
    "random, whole windows": (at_random(6, lambda rng: int(rng.integers(9))), 10),
    "random, any window": (at_random(2, lambda rng: 8 * rng.random()), 10),
    "Optuna, whole windows": (optimised(3, "int"), 2),
    "Optuna, one parameter": (optimised(0, "float"), 2),
}


def outcomes(search, surface, noise):
    (run, repeats), rng = SEARCHES[search], np.random.default_rng(1)
    return [
        plateau(*run(rng, lambda params: surface(params["window"]) + noise * rng.normal()))
        for _ in range(repeats)
    ]


@pytest.mark.parametrize("search", SEARCHES)
def test_a_knife_edge_is_a_spike_that_names_its_parameter(search):
    for found in outcomes(search, lambda window: 2 if abs(window - 4) < 0.3 else -0.5, 0.1):
        assert (found.shape, found.knife_edges) == ("spike", ["window"])
        assert found.neighbour_sharpe == pytest.approx(-0.5, abs=0.25)
        assert "a small change of window loses" in found.summary


@pytest.mark.parametrize("search", SEARCHES)
@pytest.mark.parametrize(
    "surface", [lambda _: 2, lambda window: 2 * math.exp(-((window - 4) ** 2) / 8)], ids=["level", "hill"]
)
def test_noise_makes_no_spike_of_a_plateau(search, surface):
    assert {(found.shape, *found.knife_edges) for found in outcomes(search, surface, 0.2)} == {("plateau",)}


def test_the_rim_of_a_plateau_is_no_knife_edge():
    points = [named(*place) for place in np.ndindex(9, 3, 3)]
    sharpes = [2 - each["window"] / 100 if each["window"] >= 4 else -0.5 for each in points]
    assert plateau(points, sharpes).shape == "plateau"


@pytest.mark.parametrize("values", [(0, 1), (False, True), ("long", "short", "both")])
def test_a_switch_that_matters_is_no_knife_edge(values):
    points = [named(*place) | {"side": side} for place in np.ndindex(5, 5) for side in values]
    sharpes = [
        2 - abs(each["window"] - 2) / 50 - abs(each["knob0"] - 2) / 50 if each["side"] == values[0] else -1
        for each in points
    ]
    assert plateau(points, sharpes).shape == "plateau"


def test_two_knife_edges_among_inert_knobs_are_both_named():
    points = [named(*place) for place in np.ndindex(5, 5, 3, 3, 3)]
    sharpes = [2 * (each["window"] == each["knob0"] == 2) for each in points]
    assert set(plateau(points, sharpes).knife_edges) == {"window", "knob0"}
