"""The arguments of a Ledger's `declare`, `plan` and the like, as requests."""

from typing import Any

from trial_ledger.client.fields import SERIES, as_trial
from trial_ledger.client.padding import Trimmer
from trial_ledger.client.params import plain
from trial_ledger.errors import InvalidInput
from trial_ledger.schemas import records
from trial_ledger.schemas.base import parse
from trial_ledger.schemas.remarks import Remark


def request_of(model: str, fields: dict[str, Any]) -> records.RecordIn:
    """Series are read as those of a trial are."""
    series = Trimmer().trim(as_trial({key: fields[key] for key in SERIES.intersection(fields)}, {}))
    if (remark := Remark.within(series.pop("note", ""))) and not remark.applied:
        raise InvalidInput(f"benchmark: It {remark.words}. Nothing was recorded. Pass one that covers them.")
    others = {key: plain(value) for key, value in fields.items() if key not in SERIES}
    request: records.RecordIn = parse(getattr(records, model), others | series)
    return request
