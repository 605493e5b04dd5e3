"""The processes that simulate searches."""

from concurrent.futures import ProcessPoolExecutor

import scipy.linalg  # noqa: F401  Only a BLAS that is loaded can be limited.
from threadpoolctl import threadpool_limits


def workers() -> ProcessPoolExecutor:
    """One for each core, so each keeps to one thread."""
    return ProcessPoolExecutor(initializer=_keep_to_one_thread)


def _keep_to_one_thread() -> None:
    threadpool_limits(1)
