"""A database that this process opens itself."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING, Any

from trial_ledger.client.destination import Destination
from trial_ledger.errors import Unavailable
from trial_ledger.schemas.listing import TrialDetail, TrialPage, TrialQuery
from trial_ledger.schemas.records import RecordIn
from trial_ledger.schemas.report import Report, ReportOptions
from trial_ledger.schemas.trials import Outcome, Receipt
from trial_ledger.services import listing, recording, records
from trial_ledger.services.access import OWNER
from trial_ledger.services.ledger import Services

if TYPE_CHECKING:
    from trial_ledger.schemas.audit import Verification


class Embedded:
    def __init__(self, destination: Destination) -> None:
        self._url, self._file = destination.url, destination.file
        self._opened: tuple[Services, int | None] | None = None
        if self._file:
            with suppress(Unavailable):
                self._services()
        else:
            import_module("trial_ledger.storage.postgres")

    def _services(self) -> Services:
        # A connection to a file that was deleted or replaced would go on writing to nowhere.
        if (opened := self._opened) is None or opened[1] != self._inode():
            self.close()
            self._opened = opened = Services(self._url), self._inode()
        return opened[0]

    def _inode(self) -> int | None:
        with suppress(FileNotFoundError):
            return self._file.stat().st_ino if self._file else None
        return None

    def send(self, project: str, trials: Sequence[dict[str, Any]], timeout: float) -> list[Outcome]:
        return recording.record_trials(self._services().database, project, trials).results

    def record(self, project: str, request: RecordIn) -> Receipt:
        receipt = records.record(self._services(), project, request).receipt
        assert receipt is not None
        return receipt

    def report(self, project: str, options: ReportOptions) -> Report:
        # A copy, because the services hand the same report to the next caller.
        return self._services().reports.project(project, options).model_copy(deep=True)

    def page(self, project: str, options: ReportOptions) -> str:
        return self._services().reports.page(project, options)

    def dataset_report(self, dataset: str, options: ReportOptions) -> Report:
        return self._services().reports.dataset(dataset, options, OWNER).model_copy(deep=True)

    def trials(self, project: str, query: TrialQuery) -> TrialPage:
        return listing.list_trials(self._services().database, project, query)

    def get(self, project: str, id: str) -> TrialDetail:
        return listing.get_trial(self._services().database, project, id)

    def export(self, project: str) -> Iterator[bytes]:
        from trial_ledger.services.export import export

        return export(self._services(), project)

    def trials_csv(self, project: str) -> Iterator[bytes]:
        from trial_ledger.services.export import trials_csv

        return trials_csv(self._services(), project)

    def verify(self, project: str, receipts: Sequence[str]) -> Verification:
        from trial_ledger.services.audit import verify

        return verify(self._services(), project, receipts)

    def close(self) -> None:
        opened, self._opened = self._opened, None
        if opened:
            opened[0].close()
