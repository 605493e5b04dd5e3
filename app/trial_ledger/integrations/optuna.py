"""Optuna: runs a study and logs its trials, or imports one that has run."""

import math
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC
from hashlib import sha256
from numbers import Real
from typing import Any

import optuna
from optuna import samplers
from optuna.trial import FrozenTrial, TrialState

from trial_ledger.client.attempt import failure, results_of
from trial_ledger.client.delivery import Delivery, log
from trial_ledger.client.destination import place
from trial_ledger.client.drafting import draft_logged
from trial_ledger.client.fields import KNOWN, as_trial
from trial_ledger.client.ledger import Ledger
from trial_ledger.errors import InvalidInput, LedgerError
from trial_ledger.integrations import common

# The user attribute with a logged trial's id and ledger. It stays with a trial that is copied or moved.
LOGGED = "trial_ledger"
FIXED = (samplers.GridSampler, samplers.RandomSampler, samplers.QMCSampler, samplers.BruteForceSampler)
UNFINISHED = {
    TrialState.PRUNED: {"status": "pruned"},
    TrialState.FAIL: {"status": "failed"},
    TrialState.RUNNING: {"status": "failed", "note": "It had not finished when the study was imported."},
}


def optimize(
    ledger: Ledger | str, study: optuna.Study, objective: Callable[[optuna.Trial], Any], **options: Any
) -> None:
    """`study.optimize(objective, **options)`, with every trial logged. Options may also be fields of `log`.

    The objective returns one of:
    - its returns. The study is given their annualised Sharpe ratio, negated if it minimises;
    - a dict of fields, such as `equity`, and optionally the `value` to give the study;
    - the Sharpe ratio itself, negated if the study minimises. Pass observations and periods_per_year.
    """
    book = common.opened(ledger)
    fields = {key: options.pop(key) for key in KNOWN.intersection(options)}
    fields = {"search": _search(book, study.sampler), **_with_family(book, study, fields)}

    def logged(trial: optuna.Trial) -> Any:
        trial.set_user_attr(LOGGED, f"{_id(study, trial)} {place(book.url, book.project)}")
        results: dict[str, Any] = {}
        try:
            results, value = _read(book, study, objective(trial), fields)
        except optuna.TrialPruned:
            results = {"status": "pruned"}
            raise
        except BaseException as error:
            results = failure(error)
            raise
        finally:
            book.log(**_fields(study, trial, fields | results))
        return value

    try:
        study.optimize(logged, **options)
    finally:
        _reconcile(book, study, fields)


def import_study(
    ledger: Ledger | str, study: optuna.Study, *, metric: str | None = None, **fields: Any
) -> Delivery:
    """Record a study's trials. Importing it again, or after `optimize`, adds only the new ones.

    `metric` names the user attribute with the annualised Sharpe ratio. Without it, that is each trial's
    value, negated if the study minimises. Pass observations and periods_per_year. Storage does not keep the
    sampler, so the search is taken as adaptive unless the study has a fixed one or you pass `search`.
    """
    book = common.opened(ledger)
    sample = common.require_sample(book, fields)
    trials = [trial for trial in study.get_trials(deepcopy=False) if trial.state != TrialState.WAITING]
    complete = [trial for trial in trials if trial.state == TrialState.COMPLETE]
    if metric is None and len(study.directions) > 1:
        raise InvalidInput(
            "metric: The study has several objectives. Name the user attribute with the Sharpe."
        )
    if metric and complete and not any(metric in trial.user_attrs for trial in complete):
        raise InvalidInput(f"metric: No trial has the user attribute {metric!r}. Check its name.")
    fields = {"search": _search(book, study.sampler, trials), **_with_family(book, study, fields)}
    return common.import_trials(book, [_imported(study, trial, fields, sample, metric) for trial in trials])


def _search(ledger: Ledger, sampler: samplers.BaseSampler, earlier: Sequence[FrozenTrial] = ()) -> str:
    # The user may know of steering that no sampler shows, such as ranges narrowed after each study.
    if ledger.defaults.get("search") == "adaptive":
        return "adaptive"
    while isinstance(sampler, samplers.PartialFixedSampler):
        sampler = sampler._base_sampler
    # A grid marks its trials, and is often only the last stage of a search.
    if isinstance(sampler, samplers.GridSampler) and any("grid_id" not in t.system_attrs for t in earlier):
        return "adaptive"
    # A subclass may well heed results.
    return "fixed" if type(sampler) in FIXED else "adaptive"


def _with_family(ledger: Ledger, study: optuna.Study, fields: Mapping[str, Any]) -> dict[str, Any]:
    # A made-up name is new on every run, and would start the family's count again.
    named = not study.study_name.startswith("no-name-")
    return common.with_family(ledger, fields, study.study_name if named else "optuna")


def _logged_as(trial: FrozenTrial) -> tuple[str, str]:
    """The id and the place that `optimize` noted, or empty texts."""
    id, _, where = trial.user_attrs.get(LOGGED, "").partition(" ")
    return id, where


def _id(study: optuna.Study, trial: optuna.Trial | FrozenTrial) -> str:
    """The start tells apart studies of one name."""
    key = f"{study.study_name} {trial.datetime_start and trial.datetime_start.timestamp()}"
    return f"optuna-{sha256(key.encode(errors='replace')).hexdigest()[:16]}-{trial.number}"


def _fields(
    study: optuna.Study, trial: optuna.Trial | FrozenTrial, fields: Mapping[str, Any]
) -> dict[str, Any]:
    # The name makes a point that the sampler draws again a trial of its own.
    return {
        "name": f"trial {trial.number}",
        "ran_at": trial.datetime_start and trial.datetime_start.astimezone(UTC),
        **fields,
        "id": _id(study, trial),
        "params": {**fields.get("params", {}), **trial.params},
    }


def _sign(study: optuna.Study) -> int:
    return -1 if study.directions[0] == optuna.study.StudyDirection.MINIMIZE else 1


def _read(
    ledger: Ledger, study: optuna.Study, result: Any, fields: Mapping[str, Any]
) -> tuple[dict[str, Any], Any]:
    """The trial's results, and its value for the study."""
    if isinstance(result, Real) and not common.sample_of(ledger, fields):
        raise InvalidInput(
            "The objective returned a number. Return the backtest's returns; or, if that number is the "
            "annualised Sharpe ratio, pass observations and periods_per_year."
        )
    if result is None or isinstance(result, Real):
        return common.summary(result if result is None else _sign(study) * float(result), {}), result
    several = len(study.directions) > 1
    if isinstance(result, Mapping) and "value" in result:
        return results_of(result), result["value"]
    if several:
        raise InvalidInput(
            'With several objectives, return a dict: {"returns": ..., "value": (first, second)}.'
        )
    results = results_of(result)
    return results, _sign(study) * _sharpe(as_trial({**fields, **results}, dict(ledger.defaults)))


def _sharpe(trial: dict[str, Any]) -> float:
    """As the ledger will compute it. NaN, which fails the trial in Optuna, if there is none."""
    (draft,) = draft_logged([trial])
    if isinstance(draft, InvalidInput):
        return math.nan
    return float(draft.entry.get("sharpe", 0 if draft.entry["status"] == "flat" else math.nan))


def _imported(
    study: optuna.Study,
    trial: FrozenTrial,
    fields: Mapping[str, Any],
    sample: Mapping[str, Any] | None,
    metric: str | None = None,
) -> dict[str, Any]:
    # A pruned trial's value is an interim score, and can be the highest of the study.
    results: Mapping[str, Any] | None = UNFINISHED.get(trial.state)
    if results is None and sample is None:
        results = {"status": "failed", "note": "It ran outside the logged search, and left no returns."}
    elif results is None:
        sharpe = trial.user_attrs.get(metric) if metric else _sign(study) * trial.values[0]
        results = common.summary(sharpe, sample or {})
    imported = _fields(study, trial, common.without_returns({**fields, **results}))
    return imported | {"id": _logged_as(trial)[0] or imported["id"]}


def _reconcile(ledger: Ledger, study: optuna.Study, fields: Mapping[str, Any]) -> None:
    """Count the trials that came by `add_trial`, by `ask` and `tell`, or from an earlier, plain search."""
    finished = [trial for trial in study.get_trials(deepcopy=False) if trial.state.is_finished()]
    sample = common.sample_of(ledger, fields) if len(study.directions) == 1 else None
    # Whatever chose those trials, it was not seen to be fixed.
    fields = {**fields, "search": "adaptive"}
    # Another worker's trials may still be on their way, with their returns.
    here = place(ledger.url, ledger.project)
    unlogged = [trial for trial in finished if _logged_as(trial)[1] != here]
    if missed := [_imported(study, trial, fields, sample) for trial in unlogged]:
        try:
            common.import_trials(ledger, missed)
        except LedgerError as error:
            log.warning("Some of the study's earlier trials are not counted. Run import_study. %s", error)
