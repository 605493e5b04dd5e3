import pytest

from trial_ledger.analysis.threads import one_thread


@pytest.fixture(autouse=True)
def _simulate_on_one_thread():
    """Beside another test worker, BLAS's threads wait for each other."""
    with one_thread():
        yield
