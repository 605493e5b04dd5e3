"""freqtrade's hyperopt results: one JSON object an epoch."""

import io
import json
from datetime import UTC, date, datetime
from typing import Any

import numpy as np

from trial_ledger import limits
from trial_ledger.errors import InvalidInput, LedgerError
from trial_ledger.importers.found import Found, Trial, frequency, name_apart, require_trial_count
from trial_ledger.importers.grid import require_size
from trial_ledger.schemas.files import ReadOptions

_DAYS_A_YEAR = 365.0
_DAY = np.timedelta64(1, "D")


def read_epochs(text: str, options: ReadOptions) -> Found:
    if options.benchmark:
        raise InvalidInput("A hyperopt file has no benchmark series. Drop --benchmark.")
    lines = [(number, line) for number, line in enumerate(io.StringIO(text, newline=None), 1) if line.strip()]
    require_trial_count(len(lines))
    rate = options.periods_per_year or _DAYS_A_YEAR
    calendars: dict[tuple[date, date], Any] = {}
    epochs, days, steered = [], 0, False
    for number, line in lines:
        try:
            epoch = json.loads(line)  # not orjson: freqtrade writes NaN
            results = epoch["results_metrics"]
            first, last = (
                date.fromisoformat(results[key][:10]) for key in ("backtest_start", "backtest_end")
            )
            require_size(days := days + max((last - first).days, 0), 1, limits.FILE_CELLS)
            if (first, last) not in calendars:
                calendars[first, last] = np.arange(
                    np.datetime64(first, "us"), np.datetime64(last) + _DAY, _DAY
                )
            trial = _trial(epoch, first, calendars[first, last])
            epochs.append((int(epoch["current_epoch"]), trial | {"periods_per_year": rate}))
            steered |= not epoch.get("is_initial_point")
        except LedgerError:
            raise
        except (
            ValueError,
            LookupError,
            TypeError,
            AttributeError,
            ArithmeticError,
            OSError,
            RecursionError,
        ) as error:
            fault = f"it has no {error}" if isinstance(error, KeyError) else str(error)[:100]
            raise InvalidInput(
                f"Line {number} is not an epoch of freqtrade's hyperopt ({fault}). The only JSON that can be "
                "read is an unedited .fthypt file. Save other results as CSV."
            ) from None
    trials = [
        trial | {"search": "adaptive" if steered else None}
        for _, trial in sorted(epochs, key=lambda pair: pair[0])
    ]
    name_apart(trials)
    facts = frequency(rate, "as stated" if options.periods_per_year else "from the dates")
    facts |= {"layout": "epochs", "tool": "freqtrade", "values": "returns", "metric": "daily_profit"}
    facts |= {"start": str(min(calendars)[0]), "end": str(max(last for _, last in calendars))}
    return Found(trials, facts | {"observations": max(map(len, calendars.values()))})


def _trial(epoch: dict[str, Any], first: date, calendar: Any) -> Trial:
    """A day's return is its profit over the balance before it. A day that is not listed has no profit."""
    results = epoch["results_metrics"]
    profits = np.zeros(len(calendar))
    for day, profit in results["daily_profit"] if results["total_trades"] else []:
        if not 0 <= (index := (date.fromisoformat(day[:10]) - first).days) < len(profits):
            raise ValueError(f"a profit on {day} lies outside the backtest")
        profits[index] += profit
    before = float(results["starting_balance"]) + np.cumsum(profits) - profits
    trial = {
        "name": str(int(epoch["current_epoch"])),
        "params": dict(epoch["params_dict"]),
        "timestamps": calendar,
    }
    if started := results.get("backtest_run_start_ts"):
        trial["ran_at"] = datetime.fromtimestamp(started, UTC).isoformat()
    # Once the balance is gone, the loss that ended it stands and nothing follows.
    solvent = np.logical_and.accumulate(before > 0)
    return trial | {"returns": np.divide(profits, before, out=np.zeros_like(profits), where=solvent)}
