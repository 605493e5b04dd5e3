"""What the integrations share."""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

from trial_ledger.client.delivery import Delivery
from trial_ledger.client.fields import as_trial
from trial_ledger.client.ledger import Ledger
from trial_ledger.client.logbook import DEFAULT_FAMILY
from trial_ledger.errors import Conflict, InvalidInput
from trial_ledger.schemas.remarks import Remark

_OF_RETURNS = ("benchmark", "risk_free_rate", "timestamps")
_UNAPPLIED = Remark(applied=False, words="needs returns, and only a Sharpe ratio was imported")


def opened(ledger: Ledger | str) -> Ledger:
    """A project's name stands for its Ledger."""
    return Ledger(ledger) if isinstance(ledger, str) else ledger


def with_family(ledger: Ledger, fields: Mapping[str, Any], own_name: str) -> dict[str, Any]:
    """The tool's own name for the search is the family, unless the user gave one."""
    stated = fields.get("family") or ledger.defaults["family"]
    return {**fields, "family": own_name if stated == DEFAULT_FAMILY else stated}


def sample_of(ledger: Ledger, fields: Mapping[str, Any]) -> dict[str, Any] | None:
    """The length and frequency behind a bare Sharpe ratio, if the user gave both."""
    sample = {
        key: fields.get(key) or ledger.defaults.get(key) for key in ("observations", "periods_per_year")
    }
    return sample if all(sample.values()) else None


def require_sample(ledger: Ledger, fields: Mapping[str, Any]) -> dict[str, Any]:
    if sample := sample_of(ledger, fields):
        return sample
    raise InvalidInput(
        "Sharpe ratios don't show how long the backtests were, and nothing was imported. "
        "Pass observations (periods in a backtest) and periods_per_year."
    )


def without_returns(fields: Mapping[str, Any]) -> dict[str, Any]:
    """An imported run's fields. If a benchmark was asked for, it must not pass against zero."""
    kept = {key: value for key, value in fields.items() if key not in _OF_RETURNS}
    if fields.get("benchmark") is not None and "sharpe" in fields:
        kept["note"] = _UNAPPLIED.before(fields.get("note"))
    return kept


def import_trials(ledger: Ledger, trials: Sequence[Mapping[str, Any]]) -> Delivery:
    """Their ids come from the tool, so an id that is taken means that the trial is in already."""
    outcomes = ledger.record_trials([as_trial(trial, {}) for trial in trials]).results
    fresh = [outcome for outcome in outcomes if outcome.status != Conflict.status]
    delivery = Delivery(retried=len(outcomes) - len(fresh))
    delivery.add(fresh)
    if delivery.refused:
        cause = next(outcome.error for outcome in fresh if outcome.error)
        raise InvalidInput(
            f"{delivery.refused:,} of {len(trials):,} trials were refused. {cause} "
            "Import again when that is mended: the others won't count twice."
        )
    receipts = (outcome.receipt for outcome in fresh if outcome.receipt)
    delivery.receipt = max(receipts, key=lambda receipt: receipt.seq, default=None)
    return delivery


def summary(sharpe: object, sample: Mapping[str, Any]) -> dict[str, Any]:
    """A finished run's fields. One without a usable Sharpe ratio counts as failed."""
    if isinstance(sharpe, Real) and abs(float(sharpe)) <= 1e6:
        return {"sharpe": float(sharpe), **sample}
    return {"status": "failed", "note": f"It finished with a Sharpe ratio of {sharpe}."}
