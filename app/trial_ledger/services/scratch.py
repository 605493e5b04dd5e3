"""A report on trials that are not stored, under the same rules as for those that are."""

from collections.abc import Iterable, Iterator, Sequence

from trial_ledger.chain import identity
from trial_ledger.chain.entries import Entry, SeriesReader
from trial_ledger.errors import InvalidInput
from trial_ledger.reporting.report import build_illustrated_report, build_report
from trial_ledger.schemas.report import Report, ReportOptions
from trial_ledger.services.counting import Tally
from trial_ledger.services.drafts import Draft
from trial_ledger.services.intake import draft_trials


def report_on(name: str, trials: Sequence[dict[str, object]], options: ReportOptions) -> Report:
    """`trials` have the fields of TrialIn. One without an id is known by its position, from 1."""
    return build_report(name, *unstored(name, _drafts(trials)), options)


def page_on(name: str, trials: Sequence[dict[str, object]], options: ReportOptions) -> tuple[Report, str]:
    """The same report, and its page."""
    # Imported here, as the templates would slow every check.
    from trial_ledger.render.page import report_page

    illustrated = build_illustrated_report(name, *unstored(name, _drafts(trials)), options)
    return illustrated.report, report_page(illustrated, options.family)


def _drafts(trials: Sequence[dict[str, object]]) -> Iterator[Draft]:
    for position, (trial, draft) in enumerate(zip(trials, draft_trials(trials), strict=True), start=1):
        if isinstance(draft, InvalidInput):
            raise InvalidInput(f"Trial {trial.get('name', position)!r}: {draft}")
        draft.entry.setdefault("id", str(position))
        yield draft


def unstored(name: str, drafts: Iterable[Draft]) -> tuple[list[Entry], SeriesReader]:
    """The entries that a ledger would make of the drafts, and a reader of their series."""
    tally, entries, series = Tally(name), [], {}
    for draft in drafts:
        if (placed := tally.place(draft, identity.backtest(name, draft.entry))).body:
            entries.append(placed.entry)
            series.update(draft.series)

    def read_series(digests: Iterable[str]) -> Iterator[tuple[str, bytes]]:
        return ((digest, series[digest]) for digest in dict.fromkeys(digests))

    return entries, read_series
