"""A wheel and an install from git both serve from outside the checkout, migrations included."""

import shutil
import site
import subprocess
import sys

import httpx
import pytest
from uv import find_uv_bin

from tests.support import ROOT, Server

TRIAL = {"family": "sma", "sharpe": 1.4, "observations": 1260, "periods_per_year": 252}


def run(*command, **options):
    return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout


def wheel(folder):
    run(find_uv_bin(), "build", "--wheel", "--out-dir", folder, ROOT)
    return next(folder.glob("*.whl"))


def git_url(folder):
    """A repository of the files as they are now, committed or not."""
    for name in ("app", "migrations"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, folder)
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    for arguments in (["init"], ["add", "."], [*author, "commit", "-m", "Test"]):
        run("git", *arguments, cwd=folder)
    return f"git+{folder.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_install_serves_from_elsewhere(source, tmp_path):
    (built := tmp_path / "source").mkdir()
    run(sys.executable, "-m", "venv", "--without-pip", environment := tmp_path / "environment")
    python = environment / "bin/python"
    run(find_uv_bin(), "pip", "install", "--no-deps", "--python", python, source(built))
    shutil.rmtree(built)
    # Borrows this environment's dependencies. A folder named in a .pth file doesn't bring in its editables.
    packages = next(environment.glob("lib/*/site-packages"))
    (packages / "dependencies.pth").write_text(site.getsitepackages()[0])
    assert str(packages) in run(
        python, "-c", "import trial_ledger; print(trial_ledger.__file__)", cwd=tmp_path
    )

    command = [environment / "bin/trial-ledger"]
    with Server("sqlite:///ledger.db", command=command, cwd=tmp_path) as server:
        assert httpx.post(f"{server.url}/v1/projects/p/trials", json=TRIAL).status_code == 201
        for path in ("/", "/docs", "/v1/projects/p/report", "/v1/projects/p/report.html"):
            assert httpx.get(server.url + path, timeout=60).status_code == 200
