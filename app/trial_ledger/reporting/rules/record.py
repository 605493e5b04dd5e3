"""Rule 4: what the count of trials is made of, and how many ran on the same data in other projects."""

from collections import Counter
from functools import partial

from trial_ledger.reporting.family import Family
from trial_ledger.reporting.rules.context import SHOWN, Context, check, counted, of_kind
from trial_ledger.schemas.report import FamilyReport, Report
from trial_ledger.schemas.rules import DatasetCount, Recorded, RuleCheck

_check = partial(check, 4)


def record(family: Family, context: Context) -> RuleCheck:
    labels = Counter(family.trials.dataset.tolist())
    for declaration in of_kind(family.tally.entries, "declaration"):
        labels[declaration.get("dataset")] += declaration["count"]
    unlabelled = labels.pop(None, 0)
    details = Recorded(
        logged=len(family.trials),
        declared=family.statuses["declared"],
        unlabelled=unlabelled,
        datasets=[label for label, _ in labels.most_common(SHOWN)],
    )
    if not context.chained and not details.declared:
        evidence = f"A table of {counted(details.logged, 'trial')} can't show how many others were run."
        return _check("unknown", evidence, "Log trials to a ledger as they run, failed ones too.", details)
    return _judge(details, {})


def _judge(details: Recorded, counts: dict[str, DatasetCount]) -> RuleCheck:
    evidence = f"The ledger holds {counted(details.logged, 'logged trial')}"
    if details.declared:
        evidence += f", and {details.declared:,} more ran unlogged: they count, but their results are lost."
    else:
        evidence += ", and none is declared as unlogged."
    shared = [counts[label] for label in details.datasets if label in counts and counts[label].projects > 1]
    if shared:
        most = max(shared, key=lambda count: count.all_trials)
        evidence += (
            f" Dataset {most.label!r} has had {most.all_trials:,} trials in {most.projects:,} projects, "
            f"{most.trials:,} of them in this one."
        )
    if details.declared:
        return _check("broken", evidence, "Log every run from now on, failed ones too.", details)
    if details.logged < 2:
        advice = "Few ideas take one try. Log the others, or declare how many there were."
        return _check("unknown", evidence, advice, details)
    advice = "Declare any that ran elsewhere: the ledger can't see them."
    if shared:
        advice = "Read the dataset's report, which allows for the trials of every project."
    elif details.unlabelled:
        advice += " Give each trial a `dataset`, to count those on the same data across projects."
    return _check("met", evidence, advice, details)


def dataset_labels(report: Report) -> list[str]:
    """The project's most used datasets."""
    found = (rule.details for rule in report.overall.rules)
    return next((details.datasets for details in found if isinstance(details, Recorded)), [])


def with_datasets(report: Report, datasets: list[DatasetCount]) -> Report:
    """A copy with these counts across projects, in `datasets` and in the rule's words."""
    counts = {count.label: count for count in datasets}
    if all(count.projects == 1 for count in (*datasets, *report.datasets)):
        return report.model_copy(update={"datasets": datasets})

    def reworded(section: FamilyReport) -> FamilyReport:
        rules = [
            _judge(rule.details, counts) if isinstance(rule.details, Recorded) else rule
            for rule in section.rules
        ]
        return section.model_copy(update={"rules": rules})

    families = [reworded(section) for section in report.families]
    return report.model_copy(
        update={"datasets": datasets, "families": families, "overall": reworded(report.overall)}
    )


def chain_only(report: Report) -> Report:
    """The report as the project's own chain gives it."""
    return with_datasets(report, [])
