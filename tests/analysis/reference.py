"""The cases of reference_values.json, with their recipes turned into arrays."""

import json
from pathlib import Path

import numpy as np
import pytest

FUNCTIONS = json.loads(Path(__file__).with_name("reference_values.json").read_text())["functions"]


def cases(names=FUNCTIONS):
    return [
        pytest.param(name, case, id=f"{name}-{number}")
        for name in names
        for number, case in enumerate(FUNCTIONS[name]["cases"])
    ]


def inputs(case):
    return {name: cook(value) if isinstance(value, dict) else value for name, value in case["inputs"].items()}


def cook(recipe):
    generator = np.random.RandomState(recipe["seed"])
    values = generator.normal(recipe["loc"], recipe["scale"], recipe["shape"])
    if "factor_scale" in recipe:
        values = values + generator.normal(0, recipe["factor_scale"], (recipe["shape"][0], 1))
    return values[:, recipe["columns"]] if "columns" in recipe else values


def assert_expected(actual, case):
    expected = case["expected"]
    pairs = (
        [(actual[key], expected[key]) for key in expected]
        if isinstance(expected, dict)
        else [(actual, expected)]
    )
    for got, wanted in pairs:
        if wanted is None:
            assert got is None
        else:
            np.testing.assert_allclose(got, wanted, rtol=0, atol=case["abs_tol"])
