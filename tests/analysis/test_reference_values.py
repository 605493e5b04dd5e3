import subprocess
import sys
from dataclasses import is_dataclass

import numpy as np
import pytest

from tests.analysis.reference import FUNCTIONS, assert_expected, cases, inputs
from trial_ledger import analysis
from trial_ledger.errors import InvalidInput

EXTREMES = [0, -1, 1e-308, 5e-324, 1e-9, 1 - 1e-16, 2, 1e6, 1e15, 1e154, 1e308, -1e308, 10**400]


def call(name, arguments):
    if name == "pbo":
        result = analysis.pbo(arguments["returns"], arguments["n_blocks"], arguments["periods_per_year"])
        return {"pbo": result.probability, **vars(result)}
    result = getattr(analysis, name)(**arguments)
    return vars(result) if is_dataclass(result) else result


def assert_finite_or_refused(name, arguments):
    try:
        result = call(name, arguments)
    except InvalidInput:
        return
    for value in result.values() if isinstance(result, dict) else [result]:
        assert value is None or np.isfinite(np.asarray(value, dtype=float)).all(), arguments


@pytest.mark.parametrize(("name", "case"), cases())
def test_reference_value(name, case):
    if case["expected"] == "error":
        with pytest.raises(InvalidInput):
            call(name, inputs(case))
    else:
        assert_expected(call(name, inputs(case)), case)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", FUNCTIONS)
def test_extreme_input_gives_a_number_or_a_refusal(name):
    rng = np.random.default_rng(1)
    valid = [inputs(case) for case in FUNCTIONS[name]["cases"] if case["expected"] != "error"]
    for _ in range(150):
        arguments = dict(valid[rng.integers(len(valid))])
        for key in rng.permutation(list(arguments))[: rng.integers(1, 4)]:
            if isinstance(arguments[key], list | np.ndarray):
                with np.errstate(over="ignore"):
                    arguments[key] = np.multiply(arguments[key], rng.choice(EXTREMES[:-1]))
            elif not isinstance(arguments[key], str):
                arguments[key] = EXTREMES[rng.integers(len(EXTREMES))]
        assert_finite_or_refused(name, arguments)


@pytest.mark.parametrize("bad", [np.nan, np.inf])
@pytest.mark.parametrize("name", FUNCTIONS)
def test_input_that_is_not_finite_is_refused(name, bad):
    arguments = inputs(FUNCTIONS[name]["cases"][1])
    for key, value in arguments.items():
        if not isinstance(value, str):
            with pytest.raises(InvalidInput, match=key.removeprefix("n_")):
                call(name, {**arguments, key: np.add(value, bad)})


def test_the_calendar_loads_without_scipy():
    script = "import sys, trial_ledger.analysis.calendar; sys.exit('scipy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
