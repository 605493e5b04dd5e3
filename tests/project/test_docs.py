"""The README and the docs are run: each page's Python blocks, and its shell blocks against a real server."""

import os
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
import typer

from tests.support import ROOT, Server
from trial_ledger.cli.main import app

PAGES = {path.name: path for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
DOCUMENTED_ADDRESS = "http://127.0.0.1:8000"
# vectorbt would compile for a minute, and MLflow would report its use.
QUICK_AND_QUIET = {"NUMBA_DISABLE_JIT": "1", "MLFLOW_DISABLE_TELEMETRY": "true", "DO_NOT_TRACK": "true"}


def blocks(page):
    return re.findall(r"^```(python|sh)\n(.*?)^```", PAGES[page].read_text(), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)])
def test_the_examples_run(page, tmp_path, home):
    """In one process and in the page's order, as a reader who follows it would."""
    script = ["import subprocess"]
    for language, code in blocks(page):
        shell = f"subprocess.run(['bash', '-euo', 'pipefail', '-c', {code!r}], check=True)"
        script.append(code if language == "python" else shell)
    text = "\n".join(script)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    (folder := tmp_path / "reader").mkdir()

    def follow(text):
        (folder / "page.py").write_text(text)
        command, env = [sys.executable, "page.py"], {**os.environ, **QUICK_AND_QUIET, "PATH": path}
        result = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout[-2000:] + result.stderr[-4000:]
        # curl exits 0 on a refusal.
        assert '{"detail"' not in result.stdout

    if DOCUMENTED_ADDRESS not in text:
        follow(text)
        return
    with Server(f"sqlite:///{home / 'ledger.db'}") as server:
        follow(text.replace(DOCUMENTED_ADDRESS, server.url))


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", PAGES[page].read_text())
    assert [target for target in targets if not (PAGES[page].parent / target).exists()] == []


def test_each_page_logs_to_projects_of_its_own():
    """A reader follows them all on one ledger, where another page's trials would change the answers."""
    logged_to = r'(?:Ledger\("|ledger="|/projects/|import \S+ --project )([\w-]+)'
    pages = Counter(
        project
        for page in PAGES
        for project in {name for _, code in blocks(page) for name in re.findall(logged_to, code)}
    )
    assert [project for project, count in pages.items() if count > 1] == []


def test_the_readme_lists_every_page():
    readme = PAGES["README.md"].read_text()
    assert [page for page in PAGES if page != "README.md" and f"docs/{page}" not in readme] == []


def commands(group, path="trial-ledger"):
    for name, command in group.commands.items():
        yield f"{path} {name}", command
        if hasattr(command, "commands"):
            yield from commands(command, f"{path} {name}")


def test_every_command_has_an_example_in_its_help_and_is_in_the_docs():
    manual = "".join(path.read_text() for path in PAGES.values())
    for name, command in commands(typer.main.get_command(app)):
        assert name in f"{command.help} {command.epilog}"
        assert name in manual
