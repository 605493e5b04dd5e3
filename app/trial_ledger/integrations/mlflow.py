"""MLflow: imports the runs of an experiment."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import orjson
from mlflow import MlflowClient
from mlflow.entities import ViewType

from trial_ledger.client.delivery import Delivery
from trial_ledger.client.ledger import Ledger
from trial_ledger.errors import InvalidInput, NotFound
from trial_ledger.integrations import common

PYTHON_WORDS = {"True": True, "False": False, "None": None}


def import_experiment(
    ledger: Ledger | str,
    experiment: str,
    *,
    metric: str = "sharpe",
    tracking_uri: str | None = None,
    **fields: Any,
) -> Delivery:
    """Record the runs of an experiment, by its name. Importing it again adds only the new ones.

    `metric` holds the annualised Sharpe ratio. Pass observations and periods_per_year, and any other fields
    of `log`. Deleted runs count too. A run that groups others is no trial.
    """
    book = common.opened(ledger)
    sample = common.require_sample(book, fields)
    runs = list(_runs(MlflowClient(tracking_uri), experiment))
    metrics = {name for run in runs for name in run.data.metrics}
    if metric not in metrics:
        raise InvalidInput(
            f"metric: No run has {metric!r}. Name the annualised Sharpe ratio among: {sorted(metrics)[:20]}."
        )
    groups = {run.data.tags.get("mlflow.parentRunId") for run in runs}
    fields = common.with_family(book, fields, experiment)
    trials = [
        _trial(run, metric, sample, fields)
        for run in runs
        if run.info.run_id not in groups and run.info.status != "SCHEDULED"
    ]
    return common.import_trials(book, trials)


def _runs(client: Any, name: str) -> Iterator[Any]:
    if (experiment := client.get_experiment_by_name(name)) is None:
        raise NotFound(f"MLflow has no experiment {name!r}. Check its name and tracking_uri.")
    query = {"run_view_type": ViewType.ALL, "order_by": ["attributes.start_time ASC"]}
    token = None
    while True:
        page = client.search_runs([experiment.experiment_id], page_token=token, **query)
        yield from page
        if not (token := page.token):
            return


def _trial(run: Any, metric: str, sample: dict[str, Any], fields: dict[str, Any]) -> dict[str, Any]:
    info, tags = run.info, run.data.tags
    if info.status == "FINISHED":
        results = common.summary(run.data.metrics.get(metric), sample)
    else:
        results = {"status": "failed", "note": f"Its status in MLflow was {info.status}."}
    return {
        # Names repeat, and each run is a backtest that ran.
        "name": f"{info.run_name or 'run'} ({info.run_id[:8]})",
        "ran_at": datetime.fromtimestamp(info.start_time / 1000, UTC) if info.start_time else None,
        "author": tags.get("mlflow.user"),
        "code_version": tags.get("mlflow.source.git.commit"),
        **common.without_returns({**results, **fields}),
        "id": f"mlflow-{info.run_id}",
        "params": {
            **fields.get("params", {}),
            **{key: _typed(text) for key, text in run.data.params.items()},
        },
    }


def _typed(text: str) -> Any:
    """MLflow keeps every parameter as text."""
    with suppress(orjson.JSONDecodeError):
        return orjson.loads(text)
    return PYTHON_WORDS.get(text, text)
