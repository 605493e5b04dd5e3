"""A cap on costly work that is under way or waiting, past which more is refused at once."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from trial_ledger.errors import Unavailable


class Places:
    def __init__(self, most: int, refusal: str) -> None:
        """`refusal` follows the number: "reports are waiting already"."""
        self._free = threading.BoundedSemaphore(most)
        self._refusal = f"{most} {refusal}. Try again shortly."

    @contextmanager
    def taken(self) -> Iterator[None]:
        """Never blocks, so an event loop may call it."""
        if not self._free.acquire(blocking=False):
            raise Unavailable(self._refusal)
        try:
            yield
        finally:
            self._free.release()

    def require_room(self) -> None:
        with self.taken():
            pass
