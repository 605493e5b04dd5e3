import numpy as np
import pytest

from trial_ledger import wire

TRIALS = "/v1/projects/p/trials"
SUMMARY = {"family": "sma", "sharpe": 1.4, "observations": 1260, "periods_per_year": 252}
DATED = {
    "family": "sma",
    "id": "runs/17",
    "name": "10/50",
    "params": {"fast": 10, "slow": 50},
    "returns": [0.004, -0.002, 0.001],
    "timestamps": ["2024-01-02", "2024-01-03", "2024-01-04"],
}
RERUN = {key: value for key, value in DATED.items() if key != "id"}


def counted(api):
    return sum(project["trials"] for project in api.get("/v1/projects").json()["projects"])


def test_a_trial_comes_back_as_it_was_sent(api):
    sent = {**DATED, "params": {"a": [1, {"b": "ü\0'; --"}], "seed": 2**62}, "tags": ["x"], "note": "<b>"}
    receipt = api.post(TRIALS, json=sent)
    assert receipt.status_code == 201
    trial = api.get(f"{TRIALS}/runs%2F17").json()
    assert {key: trial[key] for key in sent} == sent
    assert (trial["seq"], trial["hash"]) == (1, receipt.json()["hash"])
    assert trial["sharpe"] == pytest.approx(252**0.5 / 3)


def test_a_retry_gets_the_first_receipt_and_other_content_a_conflict(api):
    first = api.post(TRIALS, json=DATED)
    api.post(TRIALS, json=SUMMARY)
    retry = api.post(TRIALS, json={**DATED, "ran_at": "2024-05-01", "params": {"slow": 50.0, "fast": 10}})
    assert (retry.status_code, retry.json()) == (200, first.json())
    conflict = api.post(TRIALS, json={**DATED, "returns": [0.004, -0.002, 0.002]})
    assert conflict.status_code == 409
    assert "other returns" in conflict.json()["detail"]
    assert counted(api) == 2
    assert api.post("/v1/projects/q/trials", json=DATED).json()["project_trials"] == 1


def test_only_an_exact_rerun_does_not_count(api):
    api.post(TRIALS, json=DATED)
    for same in (RERUN, {**RERUN, "id": "again", "code_version": "b", "periods_per_year": 252}):
        rerun = api.post(TRIALS, json=same)
        assert (rerun.status_code, rerun.json()["repeat_of"]) == (201, "runs/17")
    others = [{"returns": [0.1, 0.0, 0.1]}, {"name": "x"}, {"params": {}}, {"family": "g"}, {"universe": "u"}]
    for count, change in enumerate(others, start=2):
        receipt = api.post(TRIALS, json={**RERUN, **change}).json()
        assert (receipt["repeat_of"], receipt["project_trials"]) == (None, count)
    assert receipt["family_trials"] == 5


def test_failures_that_nothing_tells_apart_each_count(api):
    failed = {"family": "sma", "status": "failed"}
    api.post(f"{TRIALS}/batch", json={"trials": [failed] * 3 + [{**failed, "params": {"a": 1}}] * 3})
    assert counted(api) == 3 + 1


def test_a_batch_answers_item_by_item(api):
    items = [DATED, {"family": "sma"}, DATED, 7, {**DATED, "name": "x"}, RERUN, SUMMARY]
    response = api.post(f"{TRIALS}/batch", json={"trials": items})
    batch = response.json()
    assert response.status_code == 207
    assert [result["status"] for result in batch["results"]] == [201, 422, 200, 422, 409, 201, 201]
    assert [batch[key] for key in ("recorded", "repeats", "retried", "refused")] == [3, 1, 1, 3]
    assert counted(api) == 2
    assert api.post(f"{TRIALS}/batch", json={"trials": [DATED]}).status_code == 200


def test_the_binary_form_records_the_same_trials(api):
    days = np.array(DATED["timestamps"], "M8[D]")
    good = {**DATED, "returns": np.array(DATED["returns"]), "timestamps": days}
    outside = {**RERUN, "returns": {"offset": 5, "length": 99}}
    body = wire.encode_batch([good, {**good, "id": "b", "returns": np.array([0, np.nan, 1])}, outside])
    headers = {"content-type": wire.MEDIA_TYPE}
    results = api.post(f"{TRIALS}/batch", content=body, headers=headers).json()["results"]
    assert [result["status"] for result in results] == [201, 422, 422]
    assert api.post(TRIALS, json=DATED).json() == results[0]["receipt"]
    for cut in (3, 20, len(body) - 1):
        assert api.post(f"{TRIALS}/batch", content=body[:cut], headers=headers).status_code == 422


def test_bad_bodies_are_refused_and_store_nothing(api):
    start = '{"family": "f", "observations": 9, "periods_per_year": 1, '
    nested = start + '"sharpe": 1, "params": {"a": %s1%s}}'
    for body, named in [
        (start + '"sharpe": NaN}', "sharpe"),
        (start + '"sharpe": 1e999}', "sharpe"),
        (start + '"returns": [0.1, -Infinity]}', "returns"),
        (start + '"Sharpe": 1}', "Did you mean 'sharpe'"),
        (nested % ("[" * 30, "]" * 30), "params"),
        (nested % ("[" * 100_000, "]" * 100_000), "params"),
        (start, "not valid JSON"),
        (b'{"family": "\xff"}', "not valid JSON"),
        ('{"family": "\\ud800"}', "not valid JSON"),
        ("[]", "JSON object"),
        ("null", "JSON object"),
        ("", "JSON object"),
    ]:
        response = api.post(TRIALS, content=body, headers={"content-type": "application/json"})
        assert (response.status_code, named in response.json()["detail"]) == (422, True), response.text
    assert api.post(TRIALS, data=SUMMARY).status_code == 415
    assert "'trials'" in api.post(f"{TRIALS}/batch", json={"trails": []}).json()["detail"]
    assert api.post(f"{TRIALS}/batch", json={"trials": [1] * 10_001}).status_code == 413
    assert api.post("/v1/projects/a%00b/trials", json=SUMMARY).status_code == 422
    assert api.get("/v1/projects").json() == {"projects": []}


def test_what_does_not_exist_is_a_404_with_a_remedy(api):
    assert "log a trial" in api.get(TRIALS).json()["detail"]
    api.post(TRIALS, json=SUMMARY)
    assert api.get(f"{TRIALS}/nothing").status_code == 404
    assert api.get(TRIALS, params={"family": "nothing"}).json() == {"trials": [], "next_cursor": None}


def listed(api, **query):
    found, cursor = [], {}
    while True:
        page = api.get(TRIALS, params={"limit": 3, **query, **cursor}).json()
        found += [int(trial["id"]) for trial in page["trials"]]
        if page["next_cursor"] is None:
            return found
        cursor = {"cursor": page["next_cursor"]}


def test_pages_cover_every_trial_once_in_each_order(api):
    sharpes = [0.5, None, -1.0, 0.5, 0.5, None, 0.1 + 0.2, 0.5, None, 2.0, None, 0.0, 1e-20]
    trials = [
        {
            **SUMMARY,
            "id": str(n),
            "name": str(n),
            "sharpe": value,
            "status": "failed" if value is None else None,
        }
        for n, value in enumerate(sharpes)
    ]
    api.post(f"{TRIALS}/batch", json={"trials": trials})
    api.post("/v1/projects/p/declarations", json={"family": "sma", "count": 5, "reason": "earlier"})
    ranked, unranked = [9, 0, 3, 4, 7, 6, 12, 11, 2], [1, 5, 8, 10]
    assert listed(api) == list(range(13))
    assert listed(api, sort="-seq") == list(range(12, -1, -1))
    assert listed(api, sort="-sharpe") == ranked + unranked
    assert listed(api, sort="sharpe") == ranked[::-1] + unranked
    assert listed(api, min_sharpe=0.3, max_sharpe=0.5) == [0, 3, 4, 6, 7]
    assert listed(api, status="failed") == unranked
    for cursor in ("x", "-seq_1.0_2", "seq_nan_2", "seq_1_99999999999999999999"):
        assert api.get(TRIALS, params={"cursor": cursor}).status_code == 422


def test_filters_match_exactly_and_follow_amendments(api):
    labels = [
        {"tags": ["a%", "b"]},
        {"tags": ["ab", "B"]},
        {"dataset": "d"},
        {"universe": "u"},
        {"family": "g"},
    ]
    trials = [{**SUMMARY, "id": str(n), "name": str(n), **label} for n, label in enumerate(labels)]
    api.post(f"{TRIALS}/batch", json={"trials": trials})
    api.post("/v1/projects/p/withdrawals", json={"trial": "0", "reason": "a bug"})
    api.post("/v1/projects/p/moves", json={"trial": "1", "family": "g", "reason": "belongs there"})
    assert listed(api, tag="a%") == listed(api, tag="b") == listed(api, status="withdrawn") == [0]
    assert (listed(api, dataset="d"), listed(api, universe="u")) == ([2], [3])
    assert listed(api, family="g") == [1, 4]
    assert listed(api, status="complete") == [1, 2, 3, 4]
    assert api.get(f"{TRIALS}/0").json()["status"] == "withdrawn"


def test_a_slash_at_the_end_is_named(api):
    answer = api.post("/v1/projects/p/trials/", json={"family": "sma", "status": "failed"})
    assert "Leave out the slash" in answer.json()["detail"]


def test_a_rerun_is_withdrawn_and_moved_with_its_first_run(api):
    trials = [{**SUMMARY, "id": str(n), "name": name} for n, name in enumerate("aabbc")]
    api.post(f"{TRIALS}/batch", json={"trials": trials})
    api.post("/v1/projects/p/withdrawals", json={"trial": "1", "reason": "a bug"})
    api.post("/v1/projects/p/moves", json={"trial": "2", "family": "g", "reason": "belongs there"})
    assert api.post(TRIALS, json={**trials[0], "id": "5"}).json()["repeat_of"] == "0"
    statuses = [trial["status"] for trial in api.get(TRIALS).json()["trials"]]
    assert statuses == ["withdrawn"] * 2 + ["complete"] * 3 + ["withdrawn"]
    assert api.get(f"{TRIALS}/1").json()["status"] == "withdrawn"
    assert (listed(api, status="withdrawn"), listed(api, status="complete")) == ([0, 1, 5], [2, 3, 4])
    assert listed(api, family="g") == [2, 3]
