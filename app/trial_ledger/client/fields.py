"""The arguments of `log` and `log_many` as trials that the spool can hold."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from trial_ledger import limits
from trial_ledger.client.params import plain, plain_params
from trial_ledger.client.segments import Trial
from trial_ledger.client.series import read_series, read_table, read_times
from trial_ledger.errors import InvalidInput
from trial_ledger.schemas.base import unknown_name
from trial_ledger.schemas.trials import TrialIn

KNOWN = frozenset(TrialIn.model_fields)
SERIES = frozenset(("returns", "equity", "timestamps", "benchmark"))
LABELS = frozenset(("id", "family", "dataset", "universe", "author", "code_version"))
FREE_TEXT = {"name": limits.NAME_LENGTH, "note": limits.NOTE_LENGTH}
# A default for these is meant for the trials that have returns and no yardstick of their own.
YARDSTICKS = ("benchmark", "benchmark_times", "risk_free_rate")


def require_known(fields: Mapping[str, Any]) -> None:
    if not KNOWN.issuperset(fields):
        raise InvalidInput(unknown_name("field", min(fields.keys() - KNOWN), KNOWN))


def as_trial(fields: Mapping[str, Any], defaults: Trial) -> Trial:
    """Data that can't be read does not raise: it leaves a `problem`, for which the trial is set aside."""
    require_known(fields)
    if not isinstance(family := fields.get("family"), str | None):
        _require_no_series(family)
    trial = defaults.copy()
    if "benchmark" in trial or "risk_free_rate" in trial:
        _drop_unused_yardsticks(trial, fields)
    for field, value in fields.items():
        if value is None:
            continue
        if field in SERIES:
            try:
                _take_series(trial, field, value, fields)
            except InvalidInput as error:
                trial["problem"] = str(error)
        elif field == "params":
            trial[field] = {**trial[field], **plain_params(value)} if field in trial else plain_params(value)
        elif (value := _simple(field, value)) != "":
            trial[field] = value
    return trial


def _require_no_series(family: object) -> None:
    """After `log(series)`, a whole sweep would count as failed, each trial in a family of its own."""
    numbers = isinstance(family, list) and all(isinstance(each, float) for each in family)
    if numbers or len(getattr(family, "shape", ())) > 0:
        raise InvalidInput("family: The first argument is the family's name. Pass the results as returns=...")


def _drop_unused_yardsticks(trial: Trial, fields: Mapping[str, Any]) -> None:
    has_series = fields.get("returns") is not None or fields.get("equity") is not None
    if not has_series or fields.get("benchmark") is not None or fields.get("risk_free_rate") is not None:
        for field in YARDSTICKS:
            trial.pop(field, None)


def _take_series(trial: Trial, field: str, value: Any, fields: Mapping[str, Any]) -> None:
    if field == "timestamps":
        trial[field] = read_times(value)
        return
    if field == "equity" and fields.get("returns") is not None:
        raise InvalidInput("equity: Pass returns or equity, not both.")
    trial[field], times = read_series(value, field)
    if times is not None and field == "benchmark":
        trial["benchmark_times"] = times
    elif times is not None and fields.get("timestamps") is None:
        trial["timestamps"] = times


def _simple(field: str, value: Any) -> Any:
    if field in LABELS:
        return value if type(value) is str else label(value)
    if field in FREE_TEXT:
        return label(value).replace("\0", " ")[: FREE_TEXT[field]]
    if field == "tags":
        tags = plain(value)
        return [label(tag) for tag in tags] if isinstance(tags, list) else [label(tags)]
    if field in ("skew", "kurtosis") and isinstance(value, float) and math.isnan(value):
        return ""
    return value if type(value) in (str, int) else plain(value)


def label(value: Any) -> str:
    spelled = value if type(value) is str else plain(value)
    return "/".join(map(label, spelled)) if isinstance(spelled, list) else str(spelled)


def as_trials(fields: Mapping[str, Any], defaults: Trial, names: Sequence[Any] | None) -> Iterator[Trial]:
    """A trial for each column of `returns` or `equity`. `params` is one mapping for all, or one for each."""
    given = [field for field in ("returns", "equity") if fields.get(field) is not None]
    if len(given) != 1:
        raise InvalidInput("Pass either returns or equity, with one column for each trial.")
    (field,), shared = given, dict(fields)
    columns, labels, levels = _columns(shared.pop(field), field, shared.get("timestamps"))
    params = _column_params(len(columns), labels, levels, shared.pop("params", None))
    names = _distinct(_one_each("names", names, len(columns)) if names is not None else labels, params)
    common = as_trial({**shared, field: [0.0]}, defaults)
    del common[field]
    for place, (column, name, own) in enumerate(zip(columns, names, params, strict=True)):
        trial = {**common, **as_trial({"name": name}, {}), **column}
        if own:
            trial["params"] = plain_params({**common.get("params", {}), **own})
        if "id" in common:
            trial["id"] = f"{common['id']}-{place}"
        yield trial


def _columns(data: Any, field: str, timestamps: Any) -> tuple[list[Trial], list[Any] | None, tuple[Any, ...]]:
    """Each trial's series, its label, and the names of a label's parts. In a dict, each has its own dates."""
    if isinstance(data, Mapping):
        series = [as_trial({field: each, "timestamps": timestamps}, {}) for each in data.values()]
        return series, list(data), ()
    table = read_table(data, field)
    dates = {"timestamps": table.times} if timestamps is None and table.times is not None else {}
    return [{field: values, **dates} for values in table.values.T], table.labels, table.levels


def _one_each(field: str, values: Any, count: int) -> list[Any]:
    if len(listed := list(values)) != count:
        raise InvalidInput(
            f"{field}: There are {len(listed):,} for {count:,} columns, and nothing was logged. "
            "Pass one for each. A row is a period, and a column a trial."
        )
    return listed


def _column_params(
    count: int, labels: list[Any] | None, level_names: tuple[Any, ...], params: Any
) -> list[dict[str, Any]]:
    if params is None or isinstance(params, Mapping):
        params = [params or {}] * count
    elif hasattr(params, "to_dicts"):
        params = params.to_dicts()
    elif hasattr(params, "iloc") and params.ndim == 2:
        params = params.to_dict("records")
    own = [plain_params(item) for item in _one_each("params", params, count)]
    if labels is None or not any(level is not None for level in level_names):
        return own
    parts = labels if len(level_names) > 1 else [(part,) for part in labels]
    levels = [
        (place, f"{level}_{place}" if level_names.count(level) > 1 else level)
        for place, level in enumerate(level_names)
        if level is not None
    ]
    return [
        plain_params({**{level: part[place] for place, level in levels}, **stated})
        for part, stated in zip(parts, own, strict=True)
    ]


def _distinct(labels: Sequence[Any] | None, params: list[dict[str, Any]]) -> list[str | None]:
    """Identical columns are trials all the same, so nothing else may tell them apart than their place."""
    names = [
        "" if name is None else label(name)[: limits.NAME_LENGTH - 20]
        for name in labels or [None] * len(params)
    ]
    keys = [(name, repr(own)) for name, own in zip(names, params, strict=True)]
    alike = Counter(keys)
    return [
        f"{name} #{place}".strip() if alike[key] > 1 or not (name or params[place]) else name or None
        for place, (name, key) in enumerate(zip(names, keys, strict=True))
    ]


def amended(trial: Trial, changes: Mapping[str, Any]) -> Trial:
    """A logged trial with other fields. None removes one."""
    replaced = {*changes, "benchmark_times"} if "benchmark" in changes else set(changes)
    if trial.get("problem", "").partition(":")[0] in changes:
        replaced.add("problem")
    return {key: value for key, value in trial.items() if key not in replaced} | as_trial(changes, {})
