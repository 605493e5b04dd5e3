"""One ledger for all these tests, with the demo's stories and projects that are hard to show."""

from contextlib import closing

import pytest

from tests.render import ledgers
from tests.support import Server
from trial_ledger.services import demo
from trial_ledger.services.ledger import Services


@pytest.fixture(scope="session")
def stocked_url(tmp_path_factory):
    return f"sqlite:///{tmp_path_factory.mktemp('stocked') / 'ledger.db'}"


@pytest.fixture(scope="session")
def stocked(stocked_url):
    with closing(Services(stocked_url)) as services:
        for story in demo.STORIES:
            demo.tell(services, story)
        for project, trials in ledgers.degenerate().items():
            ledgers.log(services, project, trials)
        ledgers.record_hostile(services)
        ledgers.record_split(services)
        yield services


@pytest.fixture(scope="session")
def site(stocked, stocked_url):
    """The address of a server on that ledger."""
    with Server(stocked_url) as server:
        yield server.url
