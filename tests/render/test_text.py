"""The wording that all forms share, the terminal's report and the notebook's."""

import subprocess
import sys

import pytest

from tests.render import ledgers
from trial_ledger.render import terminal, words
from trial_ledger.render.summary import outcome_of, summarise
from trial_ledger.render.text import report_text
from trial_ledger.schemas.report import ReportOptions


@pytest.fixture
def report_of(stocked):
    return lambda project: stocked.reports.project(project, ReportOptions()).model_copy(deep=True)


def flowing(text):
    return " ".join(text.split())


def test_the_terminal_and_the_notebook_show_the_same_first_screen(report_of, page):
    report = report_of("real-edge")
    summary = summarise(report)
    page.set_content(report._repr_html_())
    rows = [*summary.sharpes, *summary.facts, *(gauge.row for gauge in summary.gauges)]
    for shown in (flowing(str(report)), flowing(page.text_content(".cell-output"))):
        for text in [summary.sentence, *(part for row in rows for part in row)]:
            assert text in shown
        assert all(rule.title in shown for rule in report.overall.rules)


def test_a_notebook_keeps_its_own_styles(report_of, page):
    notebook = '<main><h1>a</h1><p class="note">b</p><table><tr><td>c</table><svg><text>d</text></svg></main>'
    styles = """() => [...document.querySelectorAll("html, body, main, main *")].map(each => {
        const style = getComputedStyle(each);
        return ["font", "color", "margin", "padding", "border", "fill", "boxSizing"].map(name => style[name]);
    })"""
    page.set_content(notebook)
    before = page.evaluate(styles)
    page.set_content(notebook + report_of(ledgers.HOSTILE_PROJECT).families[0]._repr_html_())
    assert page.evaluate(styles) == before
    assert page.locator(".tl .headline").evaluate("each => getComputedStyle(each).fontWeight") == "700"
    assert page.locator("script, img, #injected").count() == 0


def test_a_pass_beside_a_doubt_is_no_all_clear(report_of):
    def tone(spoil):
        report = report_of("real-edge")
        spoil(report.overall, report)
        return summarise(report).tone

    assert tone(lambda family, _: None) == "good"
    assert tone(lambda family, _: family.warnings.append("Some trials have no benchmark.")) == "caution"
    assert tone(lambda family, _: setattr(family.rules[2], "status", "broken")) == "caution"
    assert tone(lambda family, _: setattr(family.holdout, "sharpe", -0.2)) == "caution"
    assert tone(lambda family, _: setattr(family.selections[0], "outcome", "below")) == "caution"
    assert tone(lambda _, report: setattr(report.datasets[0], "all_trials", 5000)) == "caution"


@pytest.mark.parametrize("project", ["split", "carried"])
def test_a_family_that_passes_only_alone_is_no_all_clear(report_of, project):
    report = report_of(project)
    tones = {family.family: outcome_of(report, family)[1] for family in report.families}
    assert (tones["lucky"], tones.get("real", "good")) == ("caution", "good")


def test_a_report_on_one_family_leads_with_it(stocked):
    report = stocked.reports.project("split", ReportOptions(family="lucky"))
    for shown in (str(report), report._repr_html_()):
        assert "Family lucky: 1 trial" in shown
        assert "The project as a whole does not pass" in shown


def test_figures_that_an_adaptive_search_fools_say_so(report_of):
    family = report_of("overfit-grid").overall
    for search, caveats in (("fixed", 0), ("adaptive", 2)):
        family.verdict.search = search
        for shown in (flowing(str(family)), family._repr_html_()):
            assert shown.count("flatter an adaptive search") == caveats


def test_users_text_cannot_drive_a_terminal(report_of):
    text = report_text(report_of(ledgers.HOSTILE_PROJECT))
    assert "[red]" in text
    assert text.replace("\n", "").replace(words.LEFT_TO_RIGHT_MARK, "").isprintable()


@pytest.mark.parametrize("project", ledgers.degenerate())
def test_each_missing_figure_has_its_reason_within_the_width(report_of, project, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    family = report_of(project).families[0]
    text = str(family)
    assert max(map(terminal.cells, text.splitlines())) <= 80
    for field in {"pbo", "deflated_sharpe", "winner", "plateau", "haircuts"} & family.unavailable.keys():
        assert all(sentence in flowing(text) for sentence in family.unavailable[field].split(". "))


def test_wide_characters_keep_a_table_in_line():
    lines = list(terminal.table([["Name", "N"], ["動量", "1"], ["e\u0301", "22"]], right={1}))
    assert lines == ["  Name   N", "  ----  --", "  動量   1", "  e\u0301     22"]


def test_rounding_never_changes_a_meaning():
    assert [words.p_value(p) for p in (0.05, 0.0501, 1e-9)] == ["0.050", "0.051", "<0.001"]
    assert [words.percent(share) for share in (0, 1e-5, 0.99999, 1)] == ["0%", "<0.1%", ">99.9%", "100%"]
    assert words.sharpe(-0.001) == "0.00"


def test_the_terminal_report_loads_no_templates_and_no_scipy():
    code = "import sys, trial_ledger.render.text; print({'jinja2', 'rich', 'scipy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_the_first_screen_names_the_winning_family_and_unchecked_sharpes(report_of):
    pooled, single = summarise(report_of("carried")), summarise(report_of("real-edge"))
    assert pooled.sharpes[0].note.endswith(", in family real")
    assert single.sharpes[0].note == "fast=5, slow=40"
    assert ["as reported" in summary.facts[-1].value for summary in (pooled, single)] == [True, False]


def test_the_terminal_report_ends_with_the_verdict(report_of):
    report = report_of("real-edge")
    assert flowing(str(report)).endswith(f"BEATS LUCK {report.verdict.summary}")
