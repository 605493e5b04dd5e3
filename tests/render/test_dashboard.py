"""The dashboard, as a person clicks through it."""

import httpx
import pytest

from tests.render import ledgers
from tests.render.looks import faults
from tests.support import Server
from trial_ledger.schemas.tokens import TokenIn
from trial_ledger.services.access import create_token
from trial_ledger.services.ledger import Services

BROWSER = {"Accept": "text/html"}


def column(page, number):
    return page.locator(f"table.trials td:nth-child({number})").all_inner_texts()


def sharpes(page):
    return [float(text.replace("−", "-")) for text in column(page, 4)]


def test_from_the_projects_to_a_trial_and_its_verdict(site, page):
    page.goto(site)
    page.fill("[name=search]", "EDGE")
    page.get_by_role("button", name="Find").click()
    assert page.locator("tbody tr").all_inner_texts()[0].split()[:3] == ["real-edge", "trend", "81"]
    page.get_by_role("link", name="real-edge").click()
    assert page.inner_text(".headline") == "Beats luck"
    page.locator("table.trials a").first.click()
    assert page.locator(".plot path.trial").count() == 1
    page.get_by_role("link", name="Judge this trial").click()
    assert page.text_content(".measure .name") == "Candidate's Sharpe"


def test_trials_are_filtered_sorted_and_paged(site, page):
    page.goto(f"{site}/projects/overfit-grid/trials")
    page.fill("[name=min_sharpe]", "0.3")
    page.select_option("[name=sort]", label="Worst first")
    page.get_by_role("button", name="Show").click()
    first = sharpes(page)
    page.get_by_role("link", name="Next page").click()
    both = first + sharpes(page)
    assert len(first) == 50 < len(both)
    assert both == sorted(both)
    assert both[0] >= 0.3
    page.select_option("[name=status]", "failed")
    page.get_by_role("button", name="Show").click()
    assert "No trial matches" in page.inner_text("main")
    page.fill("[name=min_sharpe]", "")
    page.get_by_role("button", name="Show").click()
    assert column(page, 3) == ["failed"] * 18


def test_families_are_paged_with_the_most_convincing_first(site, page):
    page.goto(f"{site}/projects/split")
    names = page.locator("#families td a")
    assert (names.count(), names.first.inner_text()) == (50, "lucky")
    page.get_by_role("link", name="Next page").click()
    assert names.count() == 11


def test_hostile_names_break_no_page_and_no_link(site, page):
    page.goto(site)
    steps = ["tbody a:has-text('onerror')", "#families td a", ".tabs a:text-is('Trials')", "table.trials a"]
    for step in steps:
        assert faults(page) == []
        page.locator(step).first.click()
    assert faults(page) == []
    assert ledgers.SCRIPT in page.inner_text("blockquote")
    for address in page.eval_on_selector_all("a", "links => links.map(each => each.href)"):
        assert address.startswith(site)
        assert page.request.get(address).status == 200, address


def test_the_dashboard_and_swagger_link_to_each_other(site, page):
    page.goto(site)
    page.get_by_role("link", name="Swagger UI").click()
    with page.expect_popup() as opened:
        page.get_by_role("link", name="Open the dashboard").click()
    opened.value.get_by_role("link", name="real-edge").wait_for()
    assert opened.value.url == f"{site}/"


def test_an_empty_ledger_says_how_to_start_and_a_full_one_names_its_families(api, services):
    assert 'Ledger("momentum", url="http://127.0.0.1")' in api.get("/").text
    ledgers.log(services, "p", [ledgers.summary(1, family=name) for name in "abcdea"])
    assert "<bdi>c</bdi>, <bdi>d</bdi> and more" in api.get("/").text


@pytest.mark.parametrize(
    ("path", "status", "cause"),
    [
        ("/nowhere", 404, "no such route"),
        ("/projects/<b id=injected>", 404, "no project '<b id=injected>'"),
        ("/projects/split/trial?id=x", 404, "no trial 'x'"),
        ("/projects/split/trials?min_sharpe=high", 422, "min_sharpe"),
    ],
)
def test_a_refusal_is_a_page_for_a_browser_and_json_for_a_program(site, page, path, status, cause):
    assert page.goto(site + path).status == status
    assert cause in page.inner_text("main")
    assert faults(page) == []
    assert cause in page.request.get(site + path).json()["detail"]


def test_behind_a_token_a_reader_sees_only_their_projects(browser, tmp_path):
    services = Services(url := f"sqlite:///{tmp_path / 'ledger.db'}")
    for project in ("ours", "theirs"):
        ledgers.log(services, project, [ledgers.summary(1, family=f"idea of {project}")])
    token = create_token(services.database, TokenIn(name="reader", role="read", projects=["ours"])).token
    services.close()
    credentials = {"username": "", "password": token}
    with Server(url) as server, browser.new_context(http_credentials=credentials) as context:
        refusal = httpx.get(server.url, headers=BROWSER)
        assert refusal.headers["www-authenticate"].startswith("Basic")
        assert "paste the token as the password" in refusal.text
        page = context.new_page()
        page.goto(server.url)
        assert "theirs" not in page.content()
        page.get_by_role("link", name="Full report").click()
        assert page.inner_text("h1") == "ours"
        for path in ("", "/trials", "/trial?id=x"):
            assert page.goto(f"{server.url}/projects/theirs{path}").status == 403
