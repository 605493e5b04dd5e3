"""The count of trials on a dataset across projects, which no single chain holds."""

from trial_ledger.reporting.rules.record import dataset_labels
from trial_ledger.schemas.report import FamilyReport, Report
from trial_ledger.schemas.rules import DatasetCount
from trial_ledger.storage import datasets
from trial_ledger.storage.database import Database

REMEMBERED = 10_000


class DatasetCounts:
    """Chains only grow, so each entry is counted once: a later call reads just the newer ones."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._known: dict[tuple[str, str], tuple[int, int]] = {}

    def of(self, report: Report) -> list[DatasetCount]:
        """For the datasets of a project's report."""
        found = []
        for label in dataset_labels(report):
            newest = datasets.newest(self._database, label)
            counts = {project: self._count(label, project, seq) for project, seq in newest.items()}
            found.append(
                DatasetCount(
                    label=label,
                    trials=counts[report.project],
                    all_trials=sum(counts.values()),
                    projects=sum(map(bool, counts.values())),
                )
            )
        return found

    def _count(self, dataset: str, project: str, until: int) -> int:
        after, count = self._known.get((dataset, project), (0, 0))
        if until > after:
            count += datasets.count(self._database, dataset, project, after, until)
            if len(self._known) >= REMEMBERED:
                self._known.clear()
            self._known[dataset, project] = until, count
        return count


def without_rules(report: Report) -> Report:
    """For a dataset's report, which takes only the budgets of plans, and so can't check the rules."""
    *families, overall = map(_section_without_rules, (*report.families, report.overall))
    return report.model_copy(update={"families": families, "overall": overall})


def _section_without_rules(section: FamilyReport) -> FamilyReport:
    reasons = {name: why for name, why in section.unavailable.items() if not name.startswith("rules[")}
    reasons["holdout"] = "A holdout belongs to one project's plan. Read that project's report."
    return section.model_copy(update={"rules": [], "unavailable": reasons})
