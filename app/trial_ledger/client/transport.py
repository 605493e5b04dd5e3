"""The one interface of a service over HTTP and a database in this process, and how calls are repeated."""

import random
import time
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, Protocol

from trial_ledger.client.destination import Destination
from trial_ledger.errors import Unavailable

if TYPE_CHECKING:
    from trial_ledger.schemas.audit import Verification
    from trial_ledger.schemas.listing import TrialDetail, TrialPage, TrialQuery
    from trial_ledger.schemas.records import RecordIn
    from trial_ledger.schemas.report import Report, ReportOptions
    from trial_ledger.schemas.trials import Outcome, Receipt

FIRST_PAUSE, LONGEST_PAUSE = 0.05, 2.0


class Transport(Protocol):
    """Each call is one attempt, and raises Unavailable if it is safe to repeat."""

    def send(self, project: str, trials: Sequence[dict[str, Any]], timeout: float) -> list[Outcome]: ...
    def record(self, project: str, request: RecordIn) -> Receipt: ...
    def report(self, project: str, options: ReportOptions) -> Report: ...
    def page(self, project: str, options: ReportOptions) -> str: ...
    def dataset_report(self, dataset: str, options: ReportOptions) -> Report: ...
    def trials(self, project: str, query: TrialQuery) -> TrialPage: ...
    def get(self, project: str, id: str) -> TrialDetail: ...
    def export(self, project: str) -> Iterator[bytes]: ...
    def trials_csv(self, project: str) -> Iterator[bytes]: ...
    def verify(self, project: str, receipts: Sequence[str]) -> Verification: ...
    def close(self) -> None: ...


def connect(destination: Destination) -> Transport:
    """Loads all that sending needs, here: a fork during an import on the sender's thread hangs the child."""
    if destination.is_service:
        from trial_ledger.client.http import Http

        return Http(destination)
    from trial_ledger.client.embedded import Embedded

    return Embedded(destination)


def retrying[Result](call: Callable[[], Result], patience: float) -> Result:
    """Repeat `call` through a passing fault, for up to `patience` seconds."""
    deadline, pause = time.monotonic() + patience, FIRST_PAUSE
    while True:
        try:
            return call()
        except Unavailable:
            if (left := deadline - time.monotonic()) <= 0:
                raise
        # The system's generator, because a user may have seeded the global one.
        time.sleep(min(left, pause * random.SystemRandom().uniform(0.5, 1)))
        pause = min(2 * pause, LONGEST_PAUSE)
