"""A dataset's report allows for plans' budgets, as the reports of its projects do."""

import pytest

from tests.reporting.ledgers import noise
from trial_ledger.schemas.report import ReportOptions
from trial_ledger.services.access import Caller

SUMMARY = {"family": "f", "observations": 1260, "periods_per_year": 252, "search": "fixed", "dataset": "d"}


def plan(api, project, budget, **keys):
    body = {"hypothesis": "Trends last", "budget": budget, **keys}
    api.post(f"/v1/projects/{project}/plans", json=body).raise_for_status()


def log(api, project, count, **keys):
    trials = [SUMMARY | {"sharpe": 1.2 - number / 100} | keys for number in range(count)]
    api.post(f"/v1/projects/{project}/trials/batch", json={"trials": trials}).raise_for_status()


def allowed(api, path="datasets/d"):
    """Trials allowed for in each family, and then overall."""
    report = api.get(f"/v1/{path}/report").json()
    return [each["verdict"]["trials_judged"] for each in (*report["families"], report["overall"])]


@pytest.mark.parametrize("family", [None, "f"])
def test_the_same_trials_get_the_same_verdict_on_their_dataset(api, family):
    plan(api, "p", 5000, family=family)
    trials = [
        {"family": "f", "dataset": "d", "periods_per_year": 252, "returns": returns}
        for returns in (noise(1260, 1) + noise(1260, 5, 1) / 3 + 0.0012).T.tolist()
    ]
    api.post("/v1/projects/p/trials/batch", json={"trials": trials})
    own, wider = (api.get(f"/v1/{path}/report").json() for path in ("projects/p", "datasets/d"))
    assert own["verdict"]["trials_judged"] >= 5000
    assert wider["verdict"] == own["verdict"]
    assert wider["families"][0]["verdict"] == own["families"][0]["verdict"]


def test_the_budgets_of_projects_add_up_and_cover_only_their_own_trials(api):
    plan(api, "whole", 100)
    plan(api, "whole", 10)
    log(api, "whole", 3)
    log(api, "whole", 4, dataset=None, name="unlabelled")
    plan(api, "by-family", 50, family="f")
    plan(api, "by-family", 2, family="g")
    log(api, "by-family", 5)
    log(api, "by-family", 6, family="g")
    log(api, "unplanned", 7)
    declared = {"family": "f", "count": 20, "reason": "earlier", "dataset": "d"}
    for project in ("by-family", "unplanned"):
        api.post(f"/v1/projects/{project}/declarations", json=declared).raise_for_status()
    assert allowed(api) == [100 + 50 + 27, 6, 100 + 50 + 6 + 27]


def test_the_plan_of_a_family_that_ran_elsewhere_does_not_count(api):
    plan(api, "p", 900, family="g")
    log(api, "p", 2, family="g", dataset="another")
    log(api, "p", 3)
    assert allowed(api) == [3, 3]


def test_a_moved_winner_keeps_the_budget_under_which_it_was_found(api):
    plan(api, "p", 900, family="f")
    log(api, "p", 1, id="lucky")
    api.post("/v1/projects/p/moves", json={"trial": "lucky", "family": "chosen", "reason": "It won"})
    assert allowed(api) == allowed(api, "projects/p") == [900, 900, 900]


def test_a_hidden_project_adds_its_count_and_shows_nothing_of_its_plan(api, services):
    plan(api, "own", 100)
    log(api, "own", 3)
    log(api, "secret", 7)
    caller = Caller(name="own", role="read", projects=frozenset({"own"}))
    before = services.reports.dataset("d", ReportOptions(), caller)
    plan(api, "secret", 5000)
    assert services.reports.dataset("d", ReportOptions(), caller) == before
    assert (before.verdict.trials_judged, allowed(api)[-1]) == (107, 5100)
