"""The requests that Swagger UI offers. Pressed from top to bottom, each succeeds, and does so again."""

from typing import Any

from trial_ledger.schemas import records
from trial_ledger.schemas.scenarios import ScenariosIn

DATASET = "us-equities"
TRIAL_ID = "run-17"
DAYS = ["2024-01-02", "2024-01-03", "2024-01-04"]
SUMMARY = {"family": "sma", "observations": 1260, "periods_per_year": 252, "dataset": DATASET}

TRIALS: dict[str, Any] = {
    "summary": {
        "summary": "A summary",
        "value": {"id": TRIAL_ID, "params": {"fast": 10, "slow": 50}, "sharpe": 1.4, **SUMMARY},
    },
    "returns": {
        "summary": "Returns with their dates",
        "value": {
            "family": "breakout",
            "name": "20 days",
            "params": {"window": 20},
            "returns": [0.004, -0.005, 0.001],
            "timestamps": DAYS,
        },
    },
    "failed": {
        "summary": "A trial that failed",
        "value": {"family": "sma", "params": {"fast": 50, "slow": 50}, "status": "failed"},
    },
}

BATCH = {
    "trials": [
        {"id": f"run-{number}", "params": {"fast": fast, "slow": 100}, "sharpe": sharpe, **SUMMARY}
        for number, fast, sharpe in ((18, 10, 0.6), (19, 20, -0.2), (20, 30, 0.9))
    ]
}

RECORDS: dict[type[records.RecordIn], tuple[str, dict[str, Any]]] = {
    records.DeclarationIn: (
        "Declare trials that were not logged",
        {"family": "sma", "count": 200, "reason": "Tried in a notebook before this ledger"},
    ),
    records.PlanIn: (
        "Register a plan",
        {"family": "carry", "hypothesis": "High yields pay for crash risk", "budget": 50},
    ),
    records.WithdrawalIn: ("Withdraw a trial", {"trial": "run-19", "reason": "It looked ahead by one bar"}),
    records.MoveIn: (
        "Move a trial to another family",
        {"trial": "run-20", "family": "ema", "reason": "It used exponential averages"},
    ),
    records.SelectionIn: ("Freeze the chosen trial", {"id": "choice-1", "trial": TRIAL_ID}),
    records.LiveReturnsIn: (
        "Append returns earned after a selection",
        {"selection": "choice-1", "returns": [0.002, -0.001], "timestamps": ["2099-01-05", "2099-01-06"]},
    ),
    ScenariosIn: (
        "Record a run on simulated histories",
        {
            "family": "sma",
            "subject": "search",
            "method": "permutation",
            "observed": 1.4,
            "sharpes": [0.9, 1.5, 0.7, 1.1],
        },
    ),
    records.BenchmarkIn: (
        "Set the project's benchmark or risk-free rate",
        {"name": "Treasury bills", "risk_free_rate": 0.04},
    ),
}
