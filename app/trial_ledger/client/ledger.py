"""Ledger: one project, to log trials to and to ask about them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import chain, islice
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Unpack

from trial_ledger import settings
from trial_ledger.client.logbook import Logbook
from trial_ledger.errors import InvalidInput, LedgerError, NotFound, Refused

if TYPE_CHECKING:
    from trial_ledger.client.scenarios import Backtest, Design, RunOptions
    from trial_ledger.client.transport import Transport
    from trial_ledger.schemas.audit import Verification
    from trial_ledger.schemas.listing import Trial, TrialDetail
    from trial_ledger.schemas.records import RecordIn
    from trial_ledger.schemas.report import Report, ReportOptions
    from trial_ledger.schemas.scenarios import ScenarioRun
    from trial_ledger.schemas.trials import Receipt

# Nothing is at stake in a question, so a service that is down is reported sooner than by a flush.
QUESTION_PATIENCE = 3.0


class Ledger(Logbook):
    """Logs backtests to a project, and reports whether the best one beats luck. It pickles into workers.

    Every call that reads, or that records something other than a trial, first delivers what was logged.
    """

    def _ask[Result](
        self, call: Callable[["Transport"], Result], patience: float = QUESTION_PATIENCE
    ) -> Result:
        from trial_ledger.client.transport import retrying

        self._deliver()
        with self._saying_where():
            return retrying(lambda: call(self._outbox.courier.transport), min(patience, self.timeout))

    @contextmanager
    def _saying_where(self) -> Iterator[None]:
        """What is missing is often in another ledger, and a service does not know its own address."""
        try:
            yield
        except NotFound as error:
            raise NotFound(f"{error} Looked in {self.url}") from None

    def report(self, **options: Any) -> "Report":
        """The overfitting report. Options: target_sharpe, k, candidate (a trial's id), family."""
        asked = _options(options)
        return self._heeding_refusals(self._ask(lambda transport: transport.report(self.project, asked)))

    def _heeding_refusals(self, report: "Report") -> "Report":
        """The ledger does not know of the trials that it refused, and a pass on a short count is no pass."""
        if missing := self._outbox.remind():
            report.signature = None  # the ledger did not sign these changes
            for family in (report.overall, *report.families):
                family.warnings = [*family.warnings, missing]
            for verdict in (report.verdict, *(each.verdict for each in (report.overall, *report.families))):
                if verdict.outcome == "beats_luck":
                    verdict.outcome, verdict.p_value, verdict.next_step = "cannot_tell", None, missing
                    verdict.summary = "It can't be judged while refused trials are missing from the count."
        return report

    def report_html(self, **options: Any) -> str:
        """The report as one self-contained page. Raises Refused while trials are missing from the count."""
        asked = _options(options)
        page = self._ask(lambda transport: transport.page(self.project, asked))
        if missing := self._outbox.remind():
            raise Refused(missing)
        return page

    def dataset_report(self, dataset: str | None = None, **options: Any) -> "Report":
        """The report on a dataset's trials, across projects. Default: this Ledger's `dataset`."""
        asked, label = _options(options), dataset or self._defaults.get("dataset")
        if not label:
            raise InvalidInput("dataset: Name the dataset, here or on the Ledger.")
        return self._heeding_refusals(self._ask(lambda transport: transport.dataset_report(label, asked)))

    def trials(self, limit: int | None = None, **query: Any) -> "list[Trial]":
        """The trials, re-runs included, or the first `limit` of them.

        Query: family, status, dataset, universe, tag, min_sharpe, max_sharpe, sort (seq, sharpe, -sharpe).
        """
        from trial_ledger.limits import PAGE_TRIALS
        from trial_ledger.schemas.base import parse
        from trial_ledger.schemas.listing import TrialQuery

        found: list[Trial] = []
        while True:
            size = PAGE_TRIALS if limit is None else min(PAGE_TRIALS, limit - len(found))
            asked = parse(TrialQuery, {**query, "limit": size})
            page = self._ask(lambda transport: transport.trials(self.project, asked))  # noqa: B023
            found += page.trials
            if page.next_cursor is None or len(found) == limit:
                return found
            query["cursor"] = page.next_cursor

    def get(self, id: str) -> "TrialDetail":
        """One trial with its returns."""
        return self._ask(lambda transport: transport.get(self.project, id))

    def record(self, request: "RecordIn") -> "Receipt":
        """Append an entry other than a trial, after the trials logged so far. Sent twice, it is a retry."""
        from trial_ledger.client.muting import is_muted
        from trial_ledger.schemas.trials import Receipt

        if is_muted():
            # Within a scenario nothing is recorded, which a position of 0 shows.
            return Receipt(
                project=self.project,
                kind=request.kind,
                seq=0,
                id="",
                hash="",
                recorded_at="",
                project_trials=0,
            )
        signed = request.model_copy(update={"author": request.author or self._defaults.get("author")})
        receipt = self._ask(lambda transport: transport.record(self.project, signed), self.timeout)
        self._outbox.courier.keep(receipt)
        return receipt

    def _record(self, model: str, **fields: Any) -> "Receipt":
        from trial_ledger.client.records import request_of

        return self.record(request_of(model, fields))

    def declare(self, count: int, reason: str, family: str | None = None, **fields: Any) -> "Receipt":
        """Count trials that were run but not logged. Also takes `dataset` and `id`."""
        fields.setdefault("dataset", self._defaults.get("dataset"))
        family = family or self._defaults["family"]
        return self._record("DeclarationIn", count=count, reason=reason, family=family, **fields)

    def withdraw(self, trial: str, reason: str) -> "Receipt":
        """Bar a trial, by its id, from being the best. It still counts."""
        return self._record("WithdrawalIn", trial=trial, reason=reason)

    def move(self, trial: str, family: str, reason: str) -> "Receipt":
        """Put a trial in another family. It still counts in the one that it leaves."""
        return self._record("MoveIn", trial=trial, family=family, reason=reason)

    def set_benchmark(self, returns: Any = None, **fields: Any) -> "Receipt":
        """What the trials must beat: dated `returns`, or an annual `risk_free_rate`. Takes `name`.

        A series replaces what was set before. A rate replaces only a rate: against a series it cancels out.
        """
        return self._record("BenchmarkIn", returns=returns, **fields)

    def plan(self, hypothesis: str, **fields: Any) -> "Receipt":
        """State the research in advance: `budget`, `holdout_start`, and `family` unless it is for all."""
        return self._record("PlanIn", hypothesis=hypothesis, **fields)

    def select(self, trial: str, note: str | None = None) -> "Receipt":
        """Freeze a trial, by its id, as the choice. The receipt's id names the selection."""
        return self._record("SelectionIn", trial=trial, note=note)

    def add_live_returns(self, selection: "str | Receipt", returns: Any, **fields: Any) -> "Receipt":
        """Append dated returns that a selection earned since. Takes `timestamps` and `benchmark`."""
        named = selection if isinstance(selection, str) else selection.id
        return self._record("LiveReturnsIn", selection=named, returns=returns, **fields)

    def simulate(
        self,
        strategy: "Backtest",
        prices: Any,
        family: str | None = None,
        *,
        method: Literal["bootstrap", "permutation"] = "bootstrap",
        block: float | None = None,
        **options: Unpack["RunOptions"],
    ) -> "ScenarioRun":
        """Run `strategy(prices)` on resampled histories, for its range of outcomes. They are not trials.

        It returns its returns or its annualised Sharpe. Options: count, seed, executor, progress,
        periods_per_year, note.
        """
        return self._scenarios(strategy, prices, family, ("strategy", method, block), options)

    def test_search(
        self, search: "Backtest", prices: Any, family: str | None = None, **options: Unpack["RunOptions"]
    ) -> "ScenarioRun":
        """Run the whole `search(prices)` on shuffled histories, for a p-value that holds for any optimiser.

        It returns its best Sharpe, or its trials' returns. What it logs on the real prices counts, and what
        it logs on the others does not. The options are those of `simulate`.
        """
        return self._scenarios(search, prices, family, ("search", "permutation", None), options)

    def _scenarios(
        self, backtest: "Backtest", prices: Any, family: str | None, design: "Design", options: "RunOptions"
    ) -> "ScenarioRun":
        from trial_ledger.client.scenarios import run
        from trial_ledger.reporting.rules.scenarios import scenario_run

        options.setdefault("periods_per_year", self._defaults.get("periods_per_year"))
        request = run(backtest, prices, family or self._defaults["family"], *design, **options)
        result = scenario_run(vars(request))
        try:
            self.record(request)
        except LedgerError as error:
            error.add_note(f"The run was not recorded. {result.summary}")
            raise
        return result

    def export(self, path: str | PathLike[str]) -> Path:
        """Write the whole project as JSON Lines, which `trial-ledger verify` checks with no server."""
        self._ask(lambda transport: settings.write_whole(Path(path), transport.export(self.project)))
        return Path(path)

    def download(self, csv: bool = False) -> Iterator[bytes]:
        """The export, or the trials as a table for a spreadsheet, a piece at a time."""
        self._deliver()
        self._outbox.remind()
        transport = self._outbox.courier.transport
        with self._saying_where():
            chunks = transport.trials_csv(self.project) if csv else transport.export(self.project)
            # A service refuses only once it is asked for the first piece.
            return chain(list(islice(chunks, 1)), chunks)

    def verify(self) -> "Verification":
        """Check the chain, and that it still holds the receipts that this machine keeps."""
        from trial_ledger.client.receipts import held

        def check(transport: "Transport") -> "Verification":
            receipts = held(self.project, self._home).get(self.url, [])
            return transport.verify(self.project, [f"{receipt.seq}:{receipt.hash}" for receipt in receipts])

        return self._ask(check)


def _options(options: dict[str, Any]) -> "ReportOptions":
    from trial_ledger.schemas.base import parse
    from trial_ledger.schemas.report import ReportOptions

    return parse(ReportOptions, options)
