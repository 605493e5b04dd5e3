"""Fixtures for every test: a private home, both databases, real servers and a real browser."""

import os
import shutil
from contextlib import closing

import httpx
import pytest
from hypothesis import HealthCheck, settings

from tests.support import Server, new_postgres_database, require

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

BROWSER_FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


def pytest_sessionfinish(session):
    """In CI a skipped test is a failure."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("CI") and reporter and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(scope="session", autouse=True)
def _no_real_ledger(tmp_path_factory):
    """Keeps fixtures of a wider scope than `home` away from the user's own ledger."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("TRIAL_LEDGER_")]:
            patch.delenv(name)
        patch.setenv("TRIAL_LEDGER_HOME", str(tmp_path_factory.mktemp("home")))
        yield


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("TRIAL_LEDGER_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(params=["sqlite", "postgres"])
def database_url(request, tmp_path):
    """An empty database of each kind."""
    if request.param == "sqlite":
        yield f"sqlite:///{tmp_path / 'ledger.db'}"
    else:
        with new_postgres_database() as url:
            yield url


@pytest.fixture
def services(database_url):
    from trial_ledger.services.ledger import Services

    with closing(Services(database_url)) as opened:
        yield opened


@pytest.fixture
def api(services):
    """The whole app in this process, on each database."""
    from starlette.testclient import TestClient

    from trial_ledger.api.app import create_app

    with TestClient(create_app(services), base_url="http://127.0.0.1") as client:
        yield client


@pytest.fixture
def server(database_url):
    """A `trial-ledger serve` process of this test's own, on each database."""
    with Server(database_url) as running:
        yield running


@pytest.fixture(scope="session")
def shared_server(tmp_path_factory):
    """One SQLite server without tokens for many tests. Each uses a project name of its own."""
    with Server(f"sqlite:///{tmp_path_factory.mktemp('shared') / 'ledger.db'}") as running:
        yield running


@pytest.fixture
def http(server):
    with httpx.Client(base_url=server.url, timeout=60) as client:
        yield client


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    require(path, "Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=BROWSER_FLAGS)


@pytest.fixture
def page(browser):
    """A page that fails its test if it asks anything of another machine or raises a script error."""
    faults = []

    def only_local(route):
        if httpx.URL(route.request.url).host in ("127.0.0.1", "localhost", ""):
            route.continue_()
        else:
            faults.append(route.request.url)
            route.abort()

    with browser.new_context() as context:
        context.route("**/*", only_local)
        opened = context.new_page()
        opened.on("pageerror", faults.append)
        yield opened
    assert not faults
