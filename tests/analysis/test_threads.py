from contextlib import ExitStack

import numpy  # noqa: F401  Loads the BLAS that is limited.
from threadpoolctl import threadpool_info, threadpool_limits

from tests.support import require
from trial_ledger.analysis.threads import one_thread


def numpy_threads():
    found = [each["num_threads"] for each in threadpool_info() if "numpy" in each["filepath"]]
    require(found, "NumPy does not bring a BLAS whose threads can be set")
    return found[0]


def test_the_users_setting_returns_when_the_last_of_overlapping_callers_ends():
    with threadpool_limits(2, "blas"), ExitStack() as first, ExitStack() as second:
        first.enter_context(one_thread())
        second.enter_context(one_thread())
        first.close()
        assert numpy_threads() == 1
        second.close()
        assert numpy_threads() == 2
