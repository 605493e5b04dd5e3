"""Every route, the dashboard's too, is walked with each kind of wrong caller."""

import re
from base64 import b64encode

import pytest
from fastapi.routing import APIRoute

from tests.audit.ledgers import SUMMARY, fill, with_returns
from tests.support import run_cli
from trial_ledger.api.app import ROUTERS
from trial_ledger.schemas.tokens import TokenIn
from trial_ledger.services.access import create_token, revoke_token
from trial_ledger.services.recording import record_trials

PUBLIC = {"/healthz", "/readyz"}
ADMIN_ONLY = ("/benchmarks", "/moves")
SECRET = "secret-project"
PATH_VALUES = {"project": SECRET, "id": "run-1", "dataset": "us-equities", "name": "psr"}


def token(services, name, role, *projects):
    made = create_token(services.database, TokenIn(name=name, role=role, projects=list(projects) or None))
    return {"Authorization": f"Bearer {made.token}"}


@pytest.fixture
def routes(api, services):
    """(method, template) of all that the app serves, over a project with something to steal."""
    fill(services, SECRET)
    documented = {
        (method.upper(), path)
        for path, methods in api.get("/openapi.json").json()["paths"].items()
        for method in methods
    }
    declared = [route for module in ROUTERS for route in module.router.routes if isinstance(route, APIRoute)]
    found = {(method, route.path_format) for route in declared for method in route.methods}
    assert documented < found
    assert ("GET", "/projects/{project}/trials") in found
    return sorted(found)


def call(api, method, template, headers):
    path = re.sub(r"{(\w+)}", lambda name: PATH_VALUES[name[1]], template)
    params = {"id": "run-1"} if template.endswith("/trial") else {"family": "sma"} if "import" in path else {}
    if "import" in path:
        return api.post(path, params=params, headers=headers, files={"file": ("a.csv", b"a\n1\n")})
    return api.request(method, path, params=params, headers=headers, json={} if method == "POST" else None)


def statuses(api, routes, headers):
    return {
        (method, template): call(api, method, template, headers).status_code for method, template in routes
    }


def test_no_route_answers_without_a_live_token(api, services, routes):
    revoked = token(services, "gone", "admin")
    assert api.get("/v1/projects", headers=revoked).status_code == 200
    revoke_token(services.database, "gone")
    for garbage in ("Bearer tl_guess", "Bearer ", "Basic !", "Basic Og=="):
        assert api.get("/v1/projects", headers={"Authorization": garbage}).status_code == 401
    for headers in ({}, revoked):
        assert statuses(api, routes, headers) == {
            route: 200 if route[1] in PUBLIC else 401 for route in routes
        }
    assert api.get("/no/such/route").status_code == 401
    assert api.get(f"/docs/assets/%2e%2e/%2e%2e/v1/projects/{SECRET}/export").status_code in (401, 404)


def test_another_projects_admin_learns_nothing(api, services, routes):
    headers = token(services, "outsider", "admin", "other", SECRET[:-1], SECRET.upper())
    api.get(f"/v1/projects/{SECRET}/trials", headers=token(services, "insider", "read")).raise_for_status()
    for method, template in routes:
        answer = call(api, method, template, headers)
        if "{project}" in template:
            assert answer.status_code == 403, template
        else:
            assert answer.status_code < 500
            assert SECRET not in answer.text, template


def test_each_role_reaches_its_routes_and_no_further(api, services, routes):
    of_project = [route for route in routes if "{project}" in route[1]]
    writes = {route for route in of_project if route[0] != "GET"}
    barred = {
        "read": writes,
        "write": {route for route in writes if route[1].endswith(ADMIN_ONLY)},
        "admin": set(),
    }
    for role, expected in barred.items():
        found = statuses(api, of_project, token(services, role, role, SECRET))
        assert {route for route in of_project if found[route] == 403} == expected
        assert {found[route] for route in of_project if route not in writes} == {200}


def test_the_author_is_the_tokens_name(api, services):
    secret = token(services, "sweep-1", "write")["Authorization"].split()[1]
    api.headers["Authorization"] = f"Basic {b64encode(f':{secret}'.encode()).decode()}"
    claimed = {"author": "the boss"}
    api.post("/v1/projects/p/trials", json={**SUMMARY, **claimed})
    api.post("/v1/projects/p/trials/batch", json={"trials": [{**SUMMARY, "name": "b", **claimed}]})
    api.post("/v1/projects/p/declarations", json={"family": "f", "count": 1, "reason": "r", **claimed})
    table = b"date,a\n2024-01-02,0.01\n2024-01-03,-0.02\n2024-01-04,0.01\n"
    api.post("/v1/projects/p/imports", params={"family": "f"}, files={"file": ("a.csv", table)})
    assert re.findall(r'author\\":\\"([^\\]*)', api.get("/v1/projects/p/export").text) == ["sweep-1"] * 4
    with services.database.reading() as connection:
        assert secret[3:] not in str(connection.exec_driver_sql("SELECT * FROM tokens").all())


def test_of_projects_that_the_caller_cannot_read_a_report_shows_only_a_count(api, services):
    """Two datasets that differ only in what the hidden trials hold must give the same figures."""
    hidden = {
        "set-a": [{**with_returns(number), "family": "hidden-idea"} for number in (7, 8, 9)],
        "set-b": [{**SUMMARY, "sharpe": 5}, {**SUMMARY, "sharpe": -1}, {"family": "x", "status": "failed"}],
    }
    for dataset, trials in hidden.items():
        own = [{**with_returns(number), "dataset": dataset} for number in (1, 2)]
        record_trials(services.database, f"own-{dataset}", own)
        record_trials(services.database, SECRET, [{**trial, "dataset": dataset} for trial in trials])
    everything = api.get("/v1/datasets/set-a/report", headers=token(services, "all", "read")).text
    assert "hidden-idea" in everything

    api.headers.update(token(services, "own", "read", "own-set-a", "own-set-b"))
    first, second = (api.get(f"/v1/datasets/{dataset}/report") for dataset in hidden)
    assert (first.json()["trials"], first.json()["overall"]["statuses"]["hidden"]) == (5, 3)
    unsigned = [re.sub(r'set-[ab]|"signature":.*', "", answer.text) for answer in (first, second)]
    assert unsigned[0] == unsigned[1]
    for path in (
        "/v1/projects/own-set-a/report",
        "/v1/projects/own-set-a/report.html",
        "/projects/own-set-a",
        "/",
    ):
        assert not re.search(f"{SECRET}|hidden-idea", api.get(path).raise_for_status().text), path
    unknown, unreadable = (
        api.get("/v1/datasets/set-c/report"),
        api.get("/v1/datasets/set-a/report", headers=token(services, "none", "read", "x")),
    )
    assert unknown.text.replace("set-c", "set-a") == unreadable.text


@pytest.mark.parametrize("command", [["list"], ["revoke", "sweep-1"]])
def test_a_mistyped_database_is_named_and_not_made(tmp_path, command):
    done = run_cli("token", *command, "--database", f"sqlite:///{tmp_path / 'ledgre.db'}")
    assert (done.returncode > 0, "ledgre.db does not exist" in done.stderr) == (True, True)
    assert not (tmp_path / "ledgre.db").exists()
