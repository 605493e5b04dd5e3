"""trial-ledger report and trial-ledger demo, and the stories that the demo tells."""

import json
import os
import signal
import socket
import subprocess

import httpx
import pytest

from tests.render import ledgers
from tests.support import COMMAND, run_cli
from trial_ledger.render.listing import link
from trial_ledger.schemas.report import ReportOptions
from trial_ledger.services.demo import STORIES


@pytest.fixture
def story(stocked):
    return lambda name: stocked.reports.project(name, ReportOptions()).overall


def broken(family):
    return {rule.number for rule in family.rules if rule.status == "broken"}


def test_the_overfit_grid_looks_good_and_is_luck(story):
    family = story("overfit-grid")
    assert family.best.sharpe > 1
    assert family.probabilistic_sharpe > 0.95
    assert family.verdict.outcome == "within_luck"
    assert broken(family) >= {1, 2}


def test_the_adaptive_search_fools_the_deflated_sharpe_and_not_the_verdict(story):
    family = story("adaptive-search")
    assert family.deflated_sharpe > 0.99
    assert (family.verdict.outcome, family.verdict.search) == ("within_luck", "adaptive")
    assert broken(family) >= {3, 6}


def test_the_real_edge_passes_and_keeps_the_rules(story):
    family = story("real-edge")
    assert family.verdict.outcome == "beats_luck"
    assert [rule.status for rule in family.rules] == ["met"] * 6
    assert family.holdout.p_value < 0.05


@pytest.mark.parametrize(
    ("arguments", "status", "said"),
    [
        (["real-edge"], 0, ""),
        (["overfit-grid"], 1, "the project is within_luck"),
        (["all failed"], 1, "the project is cannot_tell"),
        (["split", "--family", "lucky"], 1, "the project is within_luck"),
        (["carried", "--family", "idea 1"], 1, "the family is within_luck"),
        (["nothing"], 2, "Error: There is no project"),
        (["split", "--target-sharpe", "0"], 2, "Error: target_sharpe"),
    ],
)
def test_require_gates_a_pipeline(site, arguments, status, said):
    done = run_cli("report", *arguments, "--require", "beats_luck", "--url", site)
    assert done.returncode == status
    assert said in done.stderr
    assert ("What to do next" in done.stdout) == (status != 2)


def test_json_is_the_whole_report_and_html_the_served_page(site, tmp_path):
    saved, query = tmp_path / "report.html", {"k": 3, "target_sharpe": 2}
    options = ["--k", 3, "--target-sharpe", 2, "--url", site]
    done = run_cli("report", ledgers.HOSTILE_PROJECT, "--json", "--html", saved, *options)
    address = site + link("v1", "projects", ledgers.HOSTILE_PROJECT, "report")
    assert done.stdout.isascii()
    assert json.loads(done.stdout) == httpx.get(address, params=query).json()
    assert saved.read_text(encoding="utf-8") == httpx.get(f"{address}.html", params=query).text


@pytest.mark.parametrize("command", ["report", "export"])
def test_a_mistyped_file_is_named_and_not_made(command, tmp_path):
    done = run_cli(command, "p", "--url", f"sqlite:///{tmp_path}/new/typo.db")
    assert (done.returncode, "new/typo.db does not exist" in done.stderr) == (2, True)
    assert not (tmp_path / "new").exists()


def test_report_reads_a_database_without_a_server(stocked, stocked_url):
    done = run_cli("report", "overfit-grid", "--url", stocked_url)
    assert (done.returncode, done.stderr) == (0, "")
    assert "WITHIN LUCK" in done.stdout


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_the_demo_opens_a_ledger_of_its_own_and_leaves_nothing(home, tmp_path, stop):
    (temporary := tmp_path / "temporary").mkdir()
    (browser := tmp_path / "browser").write_text('#!/bin/sh\necho "opened $1"\n')
    browser.chmod(0o700)
    own = {"TRIAL_LEDGER_DATABASE": f"sqlite:///{home}/own.db", "TRIAL_LEDGER_SIGNING_KEY_FILE": "own.pem"}
    env = {**os.environ, **own, "TMPDIR": str(temporary), "BROWSER": str(browser)}
    with subprocess.Popen(
        [*COMMAND, "demo"], env=env, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            address = next(line.split()[1] for line in process.stdout if line.startswith("opened"))
            assert address.startswith("http://127.0.0.1:")
            dashboard = httpx.get(address, timeout=30).text
            assert all(name in dashboard for name in STORIES)
        finally:
            process.send_signal(stop)
        assert (process.wait(30), process.stderr.read()) == (0, "")
    assert not home.exists()
    assert not list(temporary.iterdir())


def test_the_demo_writes_its_pages(tmp_path):
    assert run_cli("demo", "--html", tmp_path / "pages").returncode == 0
    assert {path.stem for path in (tmp_path / "pages").iterdir()} == set(STORIES)


def test_the_demo_refuses_a_port_in_use():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = run_cli("demo", "--no-open", "--port", taken.getsockname()[1])
    assert done.returncode == 2
    assert "Leave out --port" in done.stderr
