"""Gathers what each page of the dashboard shows. Only the overview waits for a report."""

from trial_ledger.render.html import fill
from trial_ledger.render.listing import Pager, trial_rows
from trial_ledger.schemas.listing import TrialQuery
from trial_ledger.schemas.report import ReportOptions
from trial_ledger.services import listing
from trial_ledger.services.access import Caller
from trial_ledger.services.ledger import Services
from trial_ledger.storage.database import Database
from trial_ledger.storage.families import family_names

PAGE_ROWS = 50
NAMED_FAMILIES = 4
SUGGESTED_FAMILIES = 200
LEADING_TRIALS = 10


def projects(database: Database, caller: Caller, search: str, number: int, address: str) -> str:
    readable = listing.list_projects(database, caller).projects
    found = [each for each in readable if search.casefold() in each.project.casefold()]
    pager = Pager.of(sorted(found, key=lambda each: each.updated_at, reverse=True), number, PAGE_ROWS)
    families = {}
    for each in pager.items:
        names = family_names(database, each.project, NAMED_FAMILIES + 1)
        families[each.project] = names[:NAMED_FAMILIES], len(names) > NAMED_FAMILIES
    return fill(
        "projects.html", total=len(readable), pager=pager, families=families, search=search, address=address
    )


def overview(services: Services, project: str, family: str | None, number: int) -> str:
    # Imported here and below, so that a server that only logs never loads SciPy.
    from trial_ledger.render.figures import ranked_families
    from trial_ledger.render.page import Section

    report = services.reports.project(project, ReportOptions(family=family))
    query = TrialQuery.model_validate(
        {"family": family, "status": "complete", "sort": "-sharpe", "limit": LEADING_TRIALS}
    )
    return fill(
        "overview.html",
        project=project,
        family=family,
        report=report,
        lead=Section.of(report, family),
        pager=Pager.of(ranked_families(report), number, PAGE_ROWS),
        trials=listing.list_trials(services.database, project, query).trials,
    )


def trials(database: Database, project: str, query: TrialQuery) -> str:
    found = listing.list_trials(database, project, query)
    families = family_names(database, project, SUGGESTED_FAMILIES)
    chosen = query.model_dump(exclude={"cursor"}, exclude_none=True)
    return fill("trials.html", project=project, query=query, chosen=chosen, found=found, families=families)


def trial(database: Database, project: str, id: str) -> str:
    from trial_ledger.render.charts.winner import trial_equity

    found = listing.get_trial(database, project, id)
    return fill(
        "trial.html", project=project, trial=found, groups=trial_rows(found), plot=trial_equity(found)
    )
