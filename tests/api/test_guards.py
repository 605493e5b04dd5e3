import pytest

from trial_ledger import limits
from trial_ledger.schemas.tokens import TokenIn
from trial_ledger.services import access

TRIALS = "/v1/projects/p/trials"
TRIAL = {"family": "sma", "sharpe": 1.4, "observations": 1260, "periods_per_year": 252}


def test_only_loopback_names_are_served(api):
    for host in ("localhost:8000", "127.0.0.1", "[::1]:8000", "LOCALHOST"):
        assert api.get("/v1/projects", headers={"host": host}).status_code == 200
    for host in (
        "rebound.example",
        "127.0.0.1.example:80",
        "localhost.example",
        "localhost:80@x.example",
        "",
    ):
        for path in ("/v1/projects", "/docs"):
            assert api.get(path, headers={"host": host}).status_code == 403


def test_another_site_cannot_write(api):
    for headers in (
        {"origin": "https://elsewhere.example"},
        {"origin": "http://127.0.0.1:9999"},
        {"origin": "null"},
        {"sec-fetch-site": "cross-site"},
        {"sec-fetch-site": "same-site"},
    ):
        assert api.post(TRIALS, json=TRIAL, headers=headers).status_code == 403
    assert api.get("/v1/projects").json() == {"projects": []}
    assert api.post(TRIALS, json=TRIAL, headers={"origin": "http://127.0.0.1"}).status_code == 201


def test_a_change_of_tokens_holds_from_the_moment_that_it_returns(api, services):
    assert api.get("/v1/projects").status_code == 200
    bearer = {"authorization": f"Bearer {access.create_token(services.database, TokenIn(name='a')).token}"}
    assert api.get("/v1/projects").status_code == 401
    assert api.get("/v1/projects", headers=bearer).status_code == 200
    access.revoke_token(services.database, "a")
    assert api.get("/v1/projects", headers=bearer).status_code == 401


@pytest.mark.parametrize("header", ["x-forwarded-for", "forwarded"])
def test_a_proxy_does_not_make_strangers_local(api, header):
    assert api.get("/v1/projects").status_code == 200
    response = api.get("/v1/projects", headers={header: "stranger"})
    assert response.status_code == 401
    assert "trial-ledger token create" in response.json()["detail"]


def test_an_oversized_body_is_refused_with_or_without_a_length(api, monkeypatch):
    monkeypatch.setattr(limits, "BODY_BYTES", 1000)
    for content in (b" " * 2000, iter([b" " * 600] * 2)):
        response = api.post(TRIALS, content=content, headers={"content-type": "application/json"})
        assert response.status_code == 413
        assert "smaller batches" in response.json()["detail"]
