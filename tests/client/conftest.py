import uuid

import numpy as np
import pandas as pd
import pytest

from trial_ledger import Ledger
from trial_ledger.client import outbox
from trial_ledger.client.spool import Spool


@pytest.fixture
def frame():
    noise = np.random.default_rng(3).normal(0.0005, 0.01, (260, 4))
    return pd.DataFrame(noise, pd.bdate_range("2023-01-02", periods=260), columns=list("abcd"))


@pytest.fixture
def series(frame):
    return frame["a"]


@pytest.fixture
def ledger():
    return Ledger("research", family="sma")


@pytest.fixture(params=["embedded", "http"])
def either(request):
    """A Ledger on each transport."""
    url = request.getfixturevalue("shared_server").url if request.param == "http" else None
    return Ledger(f"é ?#% {uuid.uuid4().hex}", url, family="sma")


@pytest.fixture(autouse=True)
def _nothing_outlives_the_test():
    """A spool that a test leaves would be sent to its port later, when another server may have it."""
    yield
    for home, destination, project in list(outbox._due_at_exit):
        for segment in Spool(home, destination.name, project).segments():
            segment.unlink(missing_ok=True)
