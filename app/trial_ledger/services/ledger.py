"""What the API and the embedded client hold while a ledger is open."""

from functools import cached_property
from typing import TYPE_CHECKING

from trial_ledger.storage.database import Database

if TYPE_CHECKING:
    from trial_ledger.chain.signing import Signer
    from trial_ledger.services.reports import Reports


class Services:
    """The other modules of this package take this, or its `database`, as their first argument."""

    def __init__(self, url: str) -> None:
        self.database = Database(url)

    @cached_property
    def reports(self) -> Reports:
        # Imported here, so that a process that only logs never loads SciPy.
        from trial_ledger.services.reports import Reports

        # Threads that ask first may each get here, and must share one queue.
        shared: Reports = vars(self).setdefault("reports", Reports(self.database, self.signer))
        return shared

    @cached_property
    def signer(self) -> Signer:
        from trial_ledger.services.keys import load_signer

        return load_signer()

    def close(self) -> None:
        self.database.close()
