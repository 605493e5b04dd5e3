"""Reports on stored projects and datasets: each computed once for a state of the chain, a few at a time."""

import threading
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import replace
from functools import partial

from trial_ledger import limits
from trial_ledger.chain.entries import Entry, decode, series_of
from trial_ledger.chain.signing import Signer
from trial_ledger.errors import NotFound
from trial_ledger.render.page import report_page
from trial_ledger.reporting.budgets import Share
from trial_ledger.reporting.report import IllustratedReport, build_illustrated_report
from trial_ledger.reporting.rules.record import with_datasets
from trial_ledger.schemas.report import Head, Report, ReportOptions
from trial_ledger.services.access import Caller
from trial_ledger.services.datasets import DatasetCounts, without_rules
from trial_ledger.services.keys import sign_report
from trial_ledger.services.listing import require_head
from trial_ledger.services.places import Places
from trial_ledger.storage import reader
from trial_ledger.storage.database import Database
from trial_ledger.storage.datasets import unlabelled

CACHED_REPORTS = 32
# Large reports take turns, which bounds memory. Small ones have their own queue, so as not to wait on them.
LARGE_FROM_ENTRIES = 5_000


class Reports:
    def __init__(self, database: Database, signer: Signer) -> None:
        self._database, self._signer = database, signer
        self._datasets = DatasetCounts(database)
        self._cache: OrderedDict[Hashable, IllustratedReport] = OrderedDict()
        self._cache_lock = threading.Lock()
        self._queues = {True: threading.Lock(), False: threading.Lock()}
        self._places = Places(limits.WAITING_REPORTS, "reports are waiting already")

    def project(self, project: str, options: ReportOptions) -> Report:
        return self._project(project, options).report

    def page(self, project: str, options: ReportOptions) -> str:
        return report_page(self._project(project, options), options.family)

    def dataset(self, dataset: str, options: ReportOptions, caller: Caller) -> Report:
        return self._dataset(dataset, options, caller).report

    def dataset_page(self, dataset: str, options: ReportOptions, caller: Caller) -> str:
        return report_page(self._dataset(dataset, options, caller), options.family)

    def _project(self, project: str, options: ReportOptions) -> IllustratedReport:
        newest, hash = require_head(self._database, project)
        head = Head(seq=newest["seq"], hash=hash)

        def build() -> IllustratedReport:
            entries = (decode(body) for (body,) in reader.scan(self._database, project, head.seq, "body"))
            series = partial(reader.read_series, self._database, project)
            built = build_illustrated_report(project, entries, series, options, head=head)
            return replace(built, report=sign_report(self._signer, built.report, options))

        cached = self._once((hash, options), head.seq, build)
        return replace(cached, report=self._counted(cached.report, options))

    def _counted(self, report: Report, options: ReportOptions) -> Report:
        """With its datasets' counts, which are never cached: other projects change them."""
        if not (counts := self._datasets.of(report)):
            return report
        unsigned = with_datasets(report, counts).model_copy(update={"signature": None})
        return sign_report(self._signer, unsigned, options)

    def _dataset(self, dataset: str, options: ReportOptions, caller: Caller) -> IllustratedReport:
        projects = reader.dataset_projects(self._database, dataset)
        readable = tuple(project for project in projects if caller.may("read", project))
        if not readable:
            raise NotFound(f"None of your projects has a trial on dataset {dataset!r}. Check its label.")
        last = {project: require_head(self._database, project).entry["seq"] for project in projects}

        def build() -> IllustratedReport:
            pool = _Pool(self._database, dataset, last)
            hidden = sum(pool.count(project) for project in projects if project not in readable)
            # Of a hidden project only the count is told: the bar would give its budget away.
            shares = {project: pool.share(project) for project in readable}
            built = build_illustrated_report(
                dataset, pool.entries(readable), pool.read_series, options, hidden=hidden, shares=shares
            )
            return replace(built, report=sign_report(self._signer, without_rules(built.report), options))

        return self._once((dataset, readable, *last.items(), options), sum(last.values()), build)

    def _once(self, key: Hashable, entries: int, build: Callable[[], IllustratedReport]) -> IllustratedReport:
        if report := self._cached(key):
            return report
        with self._places.taken(), self._queues[entries >= LARGE_FROM_ENTRIES]:
            report = self._cached(key) or build()
            with self._cache_lock:
                self._cache[key] = report
                if len(self._cache) > CACHED_REPORTS:
                    self._cache.popitem(last=False)
            return report

    def _cached(self, key: Hashable) -> IllustratedReport | None:
        with self._cache_lock:
            if key in self._cache:
                self._cache.move_to_end(key)
            return self._cache.get(key)


class _Pool:
    """The entries on one dataset, in each project up to its `last` seq."""

    def __init__(self, database: Database, dataset: str, last: dict[str, int]) -> None:
        self._database, self._dataset, self._last = database, dataset, last
        self._holders: dict[str, str] = {}

    def _scan(self, project: str, column: str) -> Iterator[str]:
        rows = reader.scan(self._database, project, self._last[project], column, dataset=self._dataset)
        return (value for (value,) in rows)

    def _on_dataset(self, project: str) -> Iterator[Entry]:
        return map(decode, self._scan(project, "body"))

    def share(self, project: str) -> Share:
        last = self._last[project]
        counts = unlabelled(self._database, project, last)
        plans = [plan for plan, _ in reader.records(self._database, project, "plan") if plan["seq"] <= last]
        here = set(self._scan(project, "family")) if counts else ()
        return Share(plans, Counter({family: counts[family] for family in here}))

    def count(self, project: str) -> int:
        return sum(entry.get("count", "repeat_of" not in entry) for entry in self._on_dataset(project))

    def entries(self, projects: Iterable[str]) -> Iterator[Entry]:
        for project in projects:
            ids = set()
            for entry in self._on_dataset(project):
                ids.add(entry["id"])
                yield self._noted(entry)
            for entry, _ in reader.records(self._database, project):
                amends = entry["kind"] in ("withdrawal", "move") and entry["trial"] in ids
                if entry["seq"] <= self._last[project] and (amends or entry["kind"] == "benchmark"):
                    yield self._noted(entry)

    def _noted(self, entry: Entry) -> Entry:
        self._holders.update(dict.fromkeys(series_of(entry), str(entry["project"])))
        return entry

    def read_series(self, digests: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        wanted = defaultdict(list)
        for digest in digests:
            wanted[self._holders[digest]].append(digest)
        for project, held in wanted.items():
            yield from reader.read_series(self._database, project, held)
