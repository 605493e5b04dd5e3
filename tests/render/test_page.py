"""report.html in a real browser."""

import re

import httpx
import numpy as np
import pytest

from tests.render import ledgers
from tests.render.looks import DESKTOP, faults
from trial_ledger.render.listing import link
from trial_ledger.schemas.report import ReportOptions
from trial_ledger.services import demo, reports, scratch

ALL = ReportOptions()


def page_of(project, **query):
    return link("v1", "projects", project, "report.html", **query)


def test_every_kind_of_project_is_legible_on_a_phone_and_a_desktop(site, page):
    found = {}
    for project in [*demo.STORIES, *ledgers.degenerate(), ledgers.HOSTILE_PROJECT, "split"]:
        assert page.goto(site + page_of(project)).status == 200
        captions = page.locator("main > section figure figcaption").all_inner_texts()
        assert len(captions) == 6
        assert all(len(caption) > 30 for caption in captions)
        found[project] = faults(page)
    assert {project: each for project, each in found.items() if each} == {}


def test_the_layout_check_sees_faults(site, page):
    page.goto(site + page_of("one summary"))
    page.evaluate("""() => {
        document.querySelector("h1").style.width = "2000px";
        const label = document.querySelector("text.label");
        label.after(label.cloneNode(true));
    }""")
    assert all(any(fault in each for each in faults(page)) for fault in ("sideways", "overlaps"))


def test_the_first_screen_answers_a_hurried_reader(site, stocked, page):
    family = stocked.reports.project("overfit-grid", ALL).overall
    page.set_viewport_size(DESKTOP)
    page.goto(site + page_of("overfit-grid"))
    for text in [
        family.verdict.summary,
        family.verdict.next_step.split("`")[0],
        f"{family.years:.1f} held, {family.min_backtest_years:.1f} needed",
        f"454 used, {family.max_trials} allowed",
        "386 complete, 18 failed, 50 declared",
        "Sharpe ratios are annualised",
        "compared with zero",
    ]:
        box = page.get_by_text(text).first.bounding_box()
        assert box["y"] + box["height"] <= DESKTOP["height"], text
    shown = [float(text.replace("−", "-")) for text in page.locator(".big").all_inner_texts()]
    expected = [family.best.sharpe, family.verdict.luck_median_sharpe, family.winner.estimate]
    assert shown == pytest.approx(expected, abs=0.005)


def test_a_saved_page_stands_alone_and_prints(stocked, page, tmp_path):
    report = stocked.reports.project("real-edge", ALL)
    (saved := tmp_path / "report.html").write_text(stocked.reports.page("real-edge", ALL), encoding="utf-8")
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(saved.as_uri())
    assert requests == [saved.as_uri()]
    assert page.locator("a, .empty").count() == 0
    text = page.inner_text("body")
    for part in (report.head.hash, report.signature.value, report.note, report.overall.holdout.summary):
        assert text.count(part) == 1
    assert 2 <= len(re.findall(rb"/Type\s*/Page\b", page.pdf(format="A4"))) <= 4


def test_the_policy_of_a_saved_page_stops_a_script(stocked, page, tmp_path):
    html = stocked.reports.page("one summary", ALL).replace("<main>", "<script>window.ran = 1</script><main>")
    (saved := tmp_path / "report.html").write_text(html, encoding="utf-8")
    page.goto(saved.as_uri())
    assert page.evaluate("'ran' in window") is False


def test_a_marker_lies_where_the_axis_says(site, page):
    page.goto(site + page_of("one summary"))
    plot = page.locator("figure", has_text="MinBTL")

    def middle(locator):
        box = locator.bounding_box()
        return box["y"] + box["height"] / 2

    zero, ten = (middle(plot.locator("text.end").get_by_text(tick, exact=True)) for tick in ("0", "10"))
    assert 10 * (middle(plot.locator("circle")) - zero) / (ten - zero) == pytest.approx(5, abs=0.1)


def test_users_text_stays_text(site, page):
    response = page.goto(site + page_of(ledgers.HOSTILE_PROJECT))
    assert ledgers.SCRIPT in page.inner_text("h1")
    assert ledgers.SCRIPT in page.title()
    assert ledgers.MARKUP in page.locator("main > section .axis-title").all_text_contents()
    assert not set(page.content()) & set("\x1b\x07\x9b\u202e")
    assert re.fullmatch(r"inline; filename\*=UTF-8''[\w%.-]+", response.headers["content-disposition"])


def test_a_plot_without_data_says_why(site, page):
    page.goto(site + page_of("summaries"))
    reasons = page.locator(".empty").all_inner_texts()
    assert len(reasons) == 2
    assert all("returns" in reason for reason in reasons)


def test_a_family_or_a_candidate_leads_when_asked_for(site, page):
    page.goto(site + page_of("split", family="lucky"))
    assert page.inner_text(".scope") == "Family lucky: 1 trial of the project's 61"
    page.goto(site + page_of("real-edge", candidate="final"))
    assert page.text_content(".measure .name") == "Candidate's Sharpe"


def test_a_dataset_has_a_page(site):
    answer = httpx.get(f"{site}/v1/datasets/simulated futures/report.html")
    assert answer.headers["content-type"].startswith("text/html")
    assert "81 used" in answer.text
    assert "Six rules" not in answer.text


def test_the_report_and_its_page_are_computed_once(services, monkeypatch):
    builds, build = [], reports.build_illustrated_report
    monkeypatch.setattr(
        reports, "build_illustrated_report", lambda *given, **more: builds.append(1) or build(*given, **more)
    )
    ledgers.log(services, "p", [ledgers.summary(1)])
    services.reports.project("p", ALL)
    assert services.reports.page("p", ALL) == services.reports.page("p", ALL)
    assert len(builds) == 1
    ledgers.log(services, "p", [ledgers.summary(2)])
    assert "2 used" in services.reports.page("p", ALL)


@pytest.mark.parametrize(("trials", "families", "most"), [(100_000, 1, 100_000), (2_000, 1_000, 250_000)])
def test_the_page_stays_small(trials, families, most):
    draws = np.random.default_rng(0).random((trials, 3)).tolist()
    logged = [
        ledgers.summary(sharpe, family=str(number % families), params={"a": a, "b": b})
        for number, (sharpe, a, b) in enumerate(draws)
    ]
    _, html = scratch.page_on("large", logged, ALL)
    assert f"{trials:,} used" in html
    assert len(html.encode()) < most
