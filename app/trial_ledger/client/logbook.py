"""The writing half of a Ledger. NumPy and the transports load when the first one is made, not on import."""

from collections.abc import Collection, Mapping, Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Self

from trial_ledger import settings
from trial_ledger.client.attempt import Attempt
from trial_ledger.errors import InvalidInput, LedgerError

if TYPE_CHECKING:
    from trial_ledger.client.delivery import Delivery
    from trial_ledger.client.refusals import Refusal
    from trial_ledger.schemas.trials import BatchResult

DEFAULT_FAMILY = "default"
OF_ONE_TRIAL = frozenset(("id", "returns", "equity", "sharpe", "ran_at"))


class Logbook:
    def __init__(
        self,
        project: str,
        url: str | None = None,
        token: str | None = None,
        *,
        timeout: float = 30,
        **defaults: Any,
    ) -> None:
        """`url` is a service or a database: else TRIAL_LEDGER_URL, else a local SQLite file.

        `timeout` is the seconds that a flush waits for a ledger that does not answer. `defaults` are fields
        of `log`, such as family, dataset or periods_per_year, for the trials that leave them out.
        """
        from trial_ledger.client import destination, fields, provenance
        from trial_ledger.schemas.base import parse
        from trial_ledger.schemas.trials import InProject

        self.project, self.timeout = parse(InProject, {"project": project}).project, timeout
        if wrong := OF_ONE_TRIAL.intersection(defaults):
            raise InvalidInput(f"{min(wrong)}: It belongs to one trial. Pass it to log().")
        found = {
            "family": DEFAULT_FAMILY,
            "author": provenance.author(),
            "code_version": provenance.code_version(),
        }
        stated = fields.as_trial(defaults, {key: value for key, value in found.items() if value})
        if "problem" in stated:
            raise InvalidInput(stated["problem"])
        self._defaults = {
            key: value.copy() if hasattr(value, "copy") else value for key, value in stated.items()
        }
        self._destination, self._home = destination.resolve(url, token), settings.home()
        self._away = False
        self._open()

    def _open(self) -> None:
        from trial_ledger.client.outbox import outbox_for

        self._outbox = outbox_for(self._home, self._destination, self.project)

    @property
    def url(self) -> str:
        """Where the trials go, without any password."""
        return self._destination.name

    @property
    def defaults(self) -> Mapping[str, Any]:
        """The fields that a trial gets unless it states them."""
        return MappingProxyType(self._defaults)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.project!r}, url={self.url!r})"

    def __getstate__(self) -> dict[str, Any]:
        from platform import node

        self._outbox.spool.create()  # by which a copy knows that it shares this spool
        return {key: value for key, value in vars(self).items() if key != "_outbox"} | {"_machine": node()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        from platform import node

        from trial_ledger.client.spool import Spool

        vars(self).update(state)
        elsewhere = node() != state["_machine"]
        if elsewhere or not Spool(self._home, self.url, self.project).folder.exists():
            # Also if the file is on a shared drive: SQLite's writers must share one machine's memory.
            if (file := self._destination.file) and (elsewhere or not file.exists()):
                raise InvalidInput(
                    f"This worker can't write to the ledger's file {file}. For a sweep on several machines, "
                    "run trial-ledger serve and give the Ledger its URL."
                )
            self._home, self._away = settings.home(), True
        self._open()

    def log(self, family: str | None = None, **fields: Any) -> str:
        """Log one trial, and return its id. It is in the spool on return, and is sent in the background.

        Its results are `returns` (fractions), `equity`, or `sharpe` with `observations`; without dates, add
        `periods_per_year`. Also: params, name, id, timestamps, benchmark, risk_free_rate, status, search,
        dataset, universe, tags, note, skew, kurtosis, author, code_version, ran_at.
        Bad data does not raise here: `flush` reports it.
        """
        fields["family"] = family
        id = self._outbox.log(fields, self._defaults)
        if self._away:
            self._outbox.confirm([id], self.timeout)
        return id

    def log_many(
        self, family: str | None = None, *, names: Sequence[Any] | None = None, **fields: Any
    ) -> list[str]:
        """Log each column of `returns` or `equity` as a trial, and return their ids.

        A dict of series will do for a table. Column labels become names, and named column levels become
        params. `params` may also be a list or a table with one item for each column. The other fields are
        those of `log`, and apply to all.
        """
        from trial_ledger.client.fields import as_trials

        ids = list(map(self._outbox.put, as_trials({**fields, "family": family}, self._defaults, names)))
        if self._away:
            self._outbox.confirm(ids, self.timeout)
        return ids

    def trial(self, family: str | None = None, *, ignore: Collection[str] = (), **fields: Any) -> Attempt:
        """A context manager, or a decorator, that logs a trial even if it raises: then as failed.

        In a `with` block, call `.set(returns=...)`. A decorated function's arguments are the params, less
        those in `ignore`, and it returns the returns or a dict of fields.
        """
        if callable(family):
            raise InvalidInput("Call it to make the decorator: @ledger.trial(family=...).")
        return Attempt(self, {**fields, "family": family}, [ignore] if isinstance(ignore, str) else ignore)

    def record_trials(self, trials: Sequence[Mapping[str, Any]]) -> "BatchResult":
        """Store trials now, as the REST API takes them, and answer for each. For imports.

        Series may be NumPy arrays. A refused trial is not kept: look at `refused` and `results`.
        """
        self._deliver()
        labels: dict[str, Any] = {
            key: self._defaults[key]
            for key in ("family", "dataset", "universe", "author", "search", "tags")
            if key in self._defaults
        }
        return self._outbox.send_now([{**labels, **trial} for trial in trials], self.timeout)

    def flush(self, timeout: float | None = None) -> "Delivery":
        """Return once all that was logged on this machine, by any process, is in the ledger.

        Raises Refused, once, for trials that the ledger did not take. Raises Unavailable after `timeout`
        seconds without an answer; nothing is lost, and the next flush goes on.
        """
        return self._outbox.flush(self.timeout if timeout is None else timeout)

    def _deliver(self) -> None:
        self._outbox.deliver(self.timeout)

    def refused(self) -> "list[Refusal]":
        """The trials that the ledger did not take, each with its `error`, `trial()` and `discard()`."""
        from trial_ledger.client import refusals

        return refusals.kept(self._outbox.spool)

    def retry_refused(self, **changes: Any) -> "Delivery":
        """Send again the refused trials that do not count yet, with `changes` to their fields.

        A change to None removes the field: `id=None` settles a clash of ids. `status="failed"` counts a
        trial without its results.
        """
        from trial_ledger.client import fields, refusals

        self._deliver()
        for refusal in self.refused():
            if not refusal.counted and (trial := refusal.trial()):
                if changes.get("status") == "failed":
                    trial = refusals.as_failed(trial, refusal.error)
                self._outbox.put(fields.amended(trial, changes))
                refusal.discard()
        return self.flush()

    def close(self) -> None:
        """Flush, and let go of the connections. A later call opens them again."""
        try:
            self.flush()
        finally:
            self._outbox.courier.transport.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        try:
            self.close()
        except LedgerError as ours:
            if error is None:
                raise
            error.add_note(str(ours))  # the user's own exception goes on
