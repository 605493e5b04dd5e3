import inspect
import json

import httpx
import pytest

from tests.analysis.reference import FUNCTIONS, assert_expected, cases, inputs
from tests.support import run_cli
from trial_ledger import analysis
from trial_ledger.schemas.calc import FORMULAS
from trial_ledger.services.calc import calculate


@pytest.fixture(scope="module")
def calc(shared_server):
    with httpx.Client(base_url=f"{shared_server.url}/v1/calc") as client:
        yield client


def plain(case):
    return {key: value.tolist() if hasattr(value, "tolist") else value for key, value in inputs(case).items()}


@pytest.mark.parametrize(("name", "case"), cases(FORMULAS))
def test_reference_value_over_http(calc, name, case):
    response = calc.get(f"/{name}", params=plain(case))
    if case["expected"] == "error":
        assert response.status_code == 422
    else:
        assert response.json().keys() == FORMULAS[name].outputs.keys()
        assert_expected(response.json().get("value", response.json()), case)


@pytest.mark.parametrize(("name", "case"), cases(["hotelling_lawley"]))
def test_feature_test_over_http(calc, name, case):
    assert_expected(calc.post(f"/{name}", json=plain(case)).json(), case)


def test_every_function_without_a_matrix_is_served():
    def takes_a_matrix(name):
        values = plain(FUNCTIONS[name]["cases"][1]).values()
        return any(isinstance(value, list) and isinstance(value[0], list) for value in values)

    assert FORMULAS.keys() == {name for name in FUNCTIONS if not takes_a_matrix(name)}


@pytest.mark.parametrize("name", FORMULAS)
def test_documented_defaults_are_the_functions_own(name):
    for key, parameter in inspect.signature(getattr(analysis, name)).parameters.items():
        if parameter.default not in (inspect.Parameter.empty, ()):
            assert FORMULAS[name].inputs[key].default == parameter.default


def test_every_documented_example_succeeds(calc, shared_server):
    paths = httpx.get(f"{shared_server.url}/openapi.json").json()["paths"]
    for name in FORMULAS:
        parameters = paths[f"/v1/calc/{name}"]["get"]["parameters"]
        query = {each["name"]: each["example"] for each in parameters}
        assert calc.get(f"/{name}", params=query).status_code == 200
    body = paths["/v1/calc/hotelling_lawley"]["post"]["requestBody"]["content"]["application/json"]
    assert calc.post("/hotelling_lawley", json=body["examples"]["example"]["value"]).json()["p_value"] < 0.05


@pytest.mark.parametrize(
    ("path", "status", "words"),
    [
        ("/max_trails?years=5", 404, "'max_trials'"),
        ("/max_trials?year=5", 422, "'years'"),
        ("/max_trials", 422, "years: This is required"),
        ("/max_trials?years=nan", 422, "years"),
        ("/max_trials?years=5&years=6", 422, "twice"),
        ("/max_trials?years=1e308&target_sharpe=1e308", 422, "no limit"),
        ("/expected_max_sharpe?n_trials=5&method=guess", 422, "gumbel"),
        ("/hotelling_lawley", 422, "POST"),
    ],
)
def test_a_refusal_names_the_cause(calc, path, status, words):
    response = calc.get(path)
    assert response.status_code == status
    assert words in response.json()["detail"]


@pytest.mark.parametrize(
    ("returns", "status"),
    [([], 422), ([[]] * 9, 422), ([[1, 2], [3]], 422), ([[0.1]] * 9, 422), ([[0] * 201], 413)],
)
def test_a_bad_matrix_is_refused(calc, returns, status):
    body = {"returns": returns, "features": [[day] for day in range(9)]}
    assert calc.post("/hotelling_lawley", json=body).status_code == status


def test_a_huge_count_of_trials_is_a_float():
    allowed = calculate("max_trials", [("years", "20"), ("target_sharpe", "3")])["value"]
    assert isinstance(allowed, float)
    assert analysis.min_backtest_length(allowed, 3) == pytest.approx(20)


def test_the_command_takes_both_spellings_and_negative_numbers():
    done = run_cli(
        "calc", "probabilistic-sharpe", "--sharpe", "-0.5", "n=756", "--periods-per-year=252", "--json"
    )
    assert json.loads(done.stdout) == {"value": analysis.probabilistic_sharpe(-0.5, 0, 756, 252)}
    assert run_cli("calc", "max_trials", "years=5").stdout == "45\n"
    assert "in years" in run_cli("calc", "max_trials").stdout


@pytest.mark.parametrize("flat", [["returns"], ["features"], ["returns", "features"]])
def test_one_stream_or_feature_may_be_a_flat_list(calc, flat):
    columns = {"returns": [0.01, -0.02, 0.03, 0, 0.02, -0.01, 0.04, 0.01, 0.02], "features": [*range(9)]}
    rows = {name: [[value] for value in values] for name, values in columns.items()}
    answer = calc.post("/hotelling_lawley", json=rows | {name: columns[name] for name in flat})
    assert answer.json() == calc.post("/hotelling_lawley", json=rows).raise_for_status().json()


@pytest.mark.parametrize(
    ("returns", "status"), [([0.1, [0.2]], 422), (["0.1"] * 9, 422), ([], 422), ([0] * 2_000_001, 413)]
)
def test_a_bad_flat_list_is_refused(calc, returns, status):
    answer = calc.post("/hotelling_lawley", json={"returns": returns, "features": [*range(9)]})
    assert answer.status_code == status
