import numpy as np
import pytest

from trial_ledger import limits
from trial_ledger.client.scenarios import histories
from trial_ledger.reporting.rules.record import chain_only
from trial_ledger.schemas.report import Report
from trial_ledger.services.saved_reports import verify_report

SUMMARY = {"family": "f", "observations": 1260, "periods_per_year": 252}
PRICES = [100, 101.5, 100.8, 102.3, 103.1, 101.9]


@pytest.fixture
def send(api):
    def post(project, path, **body):
        response = api.post(f"/v1/projects/{project}/{path}", json=body)
        assert response.status_code == 201, response.text
        return response.json()

    return post


def test_the_count_on_a_dataset_follows_other_projects_and_names_none(api, send):
    def report():
        return api.get("/v1/projects/mine/report").json()

    for sharpe in (1.0, 0.5, 0.5):
        send("mine", "trials", sharpe=sharpe, dataset="spx", **SUMMARY)
    alone = report()
    assert alone["datasets"] == [{"label": "spx", "trials": 2, "all_trials": 2, "projects": 1}]
    assert alone["overall"]["rules"][3]["status"] == "met"

    for _ in range(2):
        send("secret", "trials", sharpe=0.1, dataset="spx", params={"repeat_of": 1}, **SUMMARY)
        send("secret", "trials", family="f", status="failed", dataset="spx", note='"repeat_of":')
    send("secret", "trials", sharpe=0.2, dataset="other", **SUMMARY)
    assert report()["datasets"][0]["all_trials"] == 5
    send("secret", "declarations", family="f", count=200, reason="r", dataset="spx")
    send("secret", "declarations", family="f", count=7, reason="r", dataset="other")
    shared = report()
    assert shared["datasets"] == [{"label": "spx", "trials": 2, "all_trials": 205, "projects": 2}]
    assert "205 trials in 2 projects" in shared["families"][0]["rules"][3]["evidence"]
    assert "205 trials in 2 projects" in api.get("/v1/projects/mine/report.html").text
    assert "secret" not in str(shared)
    assert api.get("/v1/datasets/spx/report").json()["trials"] == 205

    assert verify_report(shared, None).ok
    first, second = (chain_only(Report(**each | {"signature": None})) for each in (alone, shared))
    assert first == second
    declared = api.get("/v1/projects/secret/report").json()["overall"]["rules"][3]
    assert (declared["status"], declared["details"]["declared"]) == ("broken", 207)


def test_research_from_plan_to_live_returns(api, send):
    send("p", "plans", family="f", hypothesis="h", budget=400, holdout_start="2020-01-01")
    chosen = send("p", "trials", sharpe=2.5, search="fixed", **SUMMARY)
    run = {"family": "f", "subject": "search", "method": "permutation", "observed": 2.5}
    assert send("p", "scenarios", **run, sharpes=[1.0] * 98 + [None])["budget_left"] == 399
    selection = send("p", "selections", trial=chosen["id"])
    days = np.busday_offset("2099-01-05", np.arange(500)).astype(str).tolist()
    send("p", "live-returns", selection=selection["id"], returns=[0.01, -0.013] * 250, timestamps=days)
    send("p", "plans", hypothesis="a smaller one", budget=2)

    (family,) = api.get("/v1/projects/p/report").json()["families"]
    assert (family["trials"], family["verdict"]["trials_judged"]) == (1, 400)
    assert family["rules"][4]["details"]["runs"][0]["p_value"] == 0.02
    assert family["holdout"]["unplaced"] == 1
    (live,) = family["selections"]
    assert live["predicted"]["estimate"] == family["winner"]["estimate"]
    assert live["outcome"] == "below"
    assert "500 returns dated after" in live["warnings"][0]
    assert api.get("/v1/projects/p/verify").json()["ok"]


def test_histories_are_those_of_the_python_client_and_bounded(api):
    def ask(**body):
        return api.post("/v1/scenarios/histories", json={"prices": {"SPY": PRICES}} | body)

    expected = [{"SPY": each.tolist()} for each in histories(PRICES, 5, seed=3)]
    assert ask(count=2, first=3, seed=3).json() == {"histories": expected[3:], "block": 2}
    assert ask(prices={"SPY": PRICES * 100}, count=limits.SCENARIOS).status_code == 413
    for prices in ({"a": PRICES, "b": PRICES[1:]}, {"a": [1, -1, 1]}, {"a": []}, {}):
        assert ask(prices=prices).json()["detail"].startswith("prices")
    bootstrapped = {"family": "f", "subject": "search", "method": "bootstrap", "sharpes": [1], "observed": 2}
    assert "permutation" in api.post("/v1/projects/p/scenarios", json=bootstrapped).json()["detail"]
    assert "Did you mean 'count'" in ask(cout=2).json()["detail"]
