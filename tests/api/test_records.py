import pytest

PROJECT = "/v1/projects/p"


@pytest.fixture
def send(api):
    def post(path, expected=201, **body):
        response = api.post(f"{PROJECT}/{path}", json=body)
        assert response.status_code == expected, response.text
        return response.json()

    return post


def summary(id, sharpe=1.0, family="a"):
    return {
        "id": id,
        "name": id,
        "family": family,
        "sharpe": sharpe,
        "observations": 1260,
        "periods_per_year": 252,
    }


def test_a_declaration_counts_once_however_often_its_script_runs(api, send):
    first = send("declarations", family="a", count=200, reason="before")
    assert send("declarations", 200, family="a", count=200, reason="before") == first
    send("declarations", family="a", count=200, reason="before", id="a second lot")
    assert send("trials", **summary("t"))["family_trials"] == 401
    assert api.get(f"{PROJECT}/report").json()["families"][0]["trials"] == 401
    for count in (0, -5, 1.5, "3", True):
        assert "count" in send("declarations", 422, family="a", count=count, reason="x")["detail"]


def test_like_declarations_of_two_people_both_count(send):
    alike = {"family": "a", "count": 50, "reason": "In a notebook"}
    send("declarations", author="Ann", **alike)
    assert send("declarations", author="Bob", **alike)["project_trials"] == 100
    send("declarations", 200, author="Ann", **alike)


def test_no_amendment_shrinks_a_count(api, send):
    for id, sharpe in (("x", 3.0), ("y", 2.0), ("z", 1.0)):
        send("trials", **summary(id, sharpe))
    rerun = send("trials", **{**summary("x", 3.0), "id": "x again"})
    send("withdrawals", trial=rerun["id"], reason="a bug")
    for family in ("b", "a", "b"):
        moved = send("moves", trial="y", family=family, reason="tidying")
    assert (moved["project_trials"], moved["family_trials"]) == (3, 1)
    report = api.get(f"{PROJECT}/report").json()
    assert [(family["trials"], family["best"]["id"]) for family in report["families"]] == [(3, "z"), (1, "y")]
    assert report["trials"] == 3
    send("withdrawals", 404, trial="nothing", reason="x")


def test_receipts_say_what_is_left_of_the_tighter_budget(send):
    assert send("trials", **summary("0"))["budget_left"] is None
    assert send("plans", family="a", hypothesis="h", budget=3)["budget_left"] == 2
    assert send("plans", hypothesis="h", budget=5)["budget_left"] == 4
    left = [
        send("trials", **summary(str(n), family=name))["budget_left"] for n, name in enumerate("abaab", 1)
    ]
    assert left == [1, 2, 0, -1, -1]


def test_going_back_to_an_earlier_benchmark_is_a_new_entry(send):
    for rate, status in ((0.01, 201), (0.01, 200), (0.02, 201), (0.01, 201)):
        send("benchmarks", status, risk_free_rate=rate)
    assert "timestamps" in send("benchmarks", 422, returns=[0.1, 0.2])["detail"]


@pytest.mark.parametrize("rate", [4, -0.5])
def test_a_rate_in_percent_is_refused(send, rate):
    trial = {"family": "a", "returns": [0.01, -0.01], "periods_per_year": 252}
    for path, fields in (("benchmarks", {}), ("trials", trial)):
        assert "0.04 is 4%" in send(path, 422, risk_free_rate=rate, **fields)["detail"]


def test_a_misspelt_option_is_not_passed_over(api, send):
    send("trials", **summary("t"))
    for query, meant in (("verify?receipts=1:0", "receipt"), ("report?target=2", "target_sharpe")):
        assert f"Did you mean {meant!r}" in api.get(f"{PROJECT}/{query}").json()["detail"]


def test_live_returns_come_after_the_selection_and_are_never_replaced(send):
    send("trials", **summary("t"))
    send("trials", id="f", family="a", status="failed")
    assert "failed" in send("selections", 422, trial="f")["detail"]
    selection = send("selections", trial="t")["id"]
    send("trials", **summary("later", 2.0))
    assert send("selections", 200, trial="t")["id"] == selection

    def live(expected, value, day):
        return send("live-returns", expected, selection=selection, returns=[value], timestamps=[day])

    assert "out of sample" in live(422, 0.01, "2020-01-02")["detail"]
    live(201, 0.01, "2099-01-05")
    live(200, 0.01, "2099-01-05")
    live(409, 0.05, "2099-01-05")
    assert live(201, 0.02, "2099-01-06")["project_trials"] == 3


@pytest.mark.parametrize(("values", "unit"), [([100, 101] * 6, "prices"), ([1.5, -2] * 6, "percentages")])
def test_a_benchmark_in_another_unit_gets_no_advice_meant_for_trials(send, values, unit):
    days = [f"2024-01-{day:02}" for day in range(1, 13)]
    detail = send("benchmarks", 422, returns=values, timestamps=days)["detail"]
    assert [word for word in (unit, "equity", "status") if word in detail] == [unit]
