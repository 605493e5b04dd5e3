"""A lucky trial does not pass by being shown apart from the search that found it."""

import pytest

PROJECT = "/v1/projects/p"
SUMMARY = {"family": "grid", "observations": 1260, "periods_per_year": 252, "search": "fixed"}


@pytest.fixture
def searched(api):
    """Sharpe 1 passes alone, and is luck among these 100."""
    lucky = {**SUMMARY, "id": "lucky", "sharpe": 1.0, "dataset": "spx"}
    others = [{**SUMMARY, "sharpe": number / 100} for number in range(39)]
    elsewhere = [{**SUMMARY, "family": "other", "sharpe": 0.1}]
    api.post(f"{PROJECT}/trials/batch", json={"trials": [lucky, *others, others[0], *elsewhere]})
    api.post(f"{PROJECT}/declarations", json={"family": "grid", "count": 60, "reason": "earlier"})
    return api


def judged(section):
    return section["trials"], section["verdict"]["trials_judged"], section["verdict"]["outcome"]


def test_a_winner_that_is_moved_keeps_its_rivals(searched):
    for family in ("shortlist", "chosen"):
        searched.post(f"{PROJECT}/moves", json={"trial": "lucky", "family": family, "reason": "It won"})
    report = searched.get(f"{PROJECT}/report").json()
    chosen, grid, other, _ = report["families"]
    assert judged(chosen) == (1, 100, "within_luck")
    assert "(99)" in chosen["warnings"][0]
    assert [judged(each)[:2] for each in (grid, other, report["overall"])] == [(100, 100), (1, 1), (101, 101)]


def test_a_dataset_allows_for_its_families_trials_that_name_none(searched):
    searched.post(f"{PROJECT}/trials", json={**SUMMARY, "sharpe": 0.2, "dataset": "another"})
    report = searched.get("/v1/datasets/spx/report").json()
    assert judged(report["overall"]) == judged(report["families"][0]) == (1, 100, "within_luck")
    assert searched.get("/v1/datasets/spx/report.html").is_success


def test_a_moved_winner_on_a_dataset_keeps_the_rivals_that_name_none(searched):
    searched.post(f"{PROJECT}/moves", json={"trial": "lucky", "family": "chosen", "reason": "It won"})
    report = searched.get("/v1/datasets/spx/report").json()
    assert judged(report["families"][0]) == judged(report["overall"]) == (1, 100, "within_luck")


def test_a_namesake_family_that_never_ran_on_the_dataset_is_no_rival(searched):
    trials = [{**SUMMARY, "sharpe": 0.3}, {**SUMMARY, "family": "own", "sharpe": 0.2, "dataset": "spx"}]
    searched.post("/v1/projects/q/trials/batch", json={"trials": trials})
    report = searched.get("/v1/datasets/spx/report").json()
    assert [judged(each)[:2] for each in (*report["families"], report["overall"])] == [
        (1, 100),
        (1, 1),
        (2, 101),
    ]
