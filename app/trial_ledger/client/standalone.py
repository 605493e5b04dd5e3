"""A report on a matrix of returns, with no storage."""

from typing import Any

from trial_ledger.client.fields import as_trials
from trial_ledger.client.padding import Trimmer
from trial_ledger.schemas.base import parse
from trial_ledger.schemas.report import FamilyReport, ReportOptions
from trial_ledger.services.scratch import report_on


def analyze(returns: Any = None, periods_per_year: float | None = None, **fields: Any) -> FamilyReport:
    options = parse(
        ReportOptions, {key: fields.pop(key) for key in ("target_sharpe", "k", "candidate") if key in fields}
    )
    fields |= {"returns": returns, "periods_per_year": periods_per_year}
    trimmer = Trimmer()
    trials = [trimmer.trim(trial) for trial in as_trials(fields, {"family": "trials"}, None)]
    return report_on("trials", trials, options).families[0]
