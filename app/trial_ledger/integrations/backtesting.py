"""backtesting.py: a `Backtest` that logs each of its runs, alone or in `optimize`."""

from collections.abc import Iterable, Mapping
from functools import partial
from math import isnan
from typing import Any

import backtesting
import backtesting.lib
import pandas as pd

from trial_ledger.client.fields import KNOWN
from trial_ledger.client.ledger import Ledger
from trial_ledger.integrations.common import opened, with_family


class Backtest(backtesting.Backtest):  # type: ignore[misc]
    """Also takes `ledger` (a Ledger or a project's name), and fields of `log` such as family or benchmark."""

    def __init__(self, data: Any, strategy: Any, *args: Any, ledger: Ledger | str, **options: Any) -> None:
        fields = {key: options.pop(key) for key in KNOWN.intersection(options)}
        super().__init__(data, strategy, *args, **options)
        self.ledger = opened(ledger)
        self._fields = with_family(self.ledger, fields, strategy.__name__)
        self._params = self._fields.pop("params", {})

    def run(self, **params: Any) -> Any:
        # A grid's winner is run again with NaN where it had None.
        stated = {
            key: None if isinstance(value, float) and isnan(value) else value for key, value in params.items()
        }
        # Read at each run, as a loop may set them on the class.
        defaults = _class_parameters(self._strategy)
        with self.ledger.trial(params={**defaults, **self._params, **stated}, **self._fields) as trial:
            stats = super().run(**params)
            # Not its Sharpe ratio, which is geometric, and 0 for a ruined account.
            trial.set(equity=stats["_equity_curve"]["Equity"])
        return stats

    def optimize(self, **options: Any) -> Any:
        """The winner, which backtesting.py runs once more, is recorded as a re-run and does not count."""
        fields = self._fields
        search = (
            (fields.get("search") or self.ledger.defaults.get("search") or "fixed")
            if options.get("method", "grid") == "grid"
            else "adaptive"
        )
        self._fields = {**fields, "search": search}
        try:
            return super().optimize(**options)
        finally:
            self._fields = fields


class FractionalBacktest(Backtest, backtesting.lib.FractionalBacktest):  # type: ignore[misc]
    """The same for fractional units."""


class MultiBacktest(backtesting.lib.MultiBacktest):  # type: ignore[misc]
    """Logs each instrument's runs under a `universe` of its own: its key in a dict, or its place in a list.

    The library's methods make plain Backtests, with no way to choose the class, so both are replaced.
    """

    def __init__(
        self,
        df_list: Iterable[Any] | Mapping[Any, Any],
        strategy_cls: Any,
        *,
        ledger: Ledger | str,
        **options: Any,
    ) -> None:
        self.ledger = opened(ledger)
        frames, unstated = (
            (df_list, "") if isinstance(df_list, Mapping) else (dict(enumerate(df_list)), "instrument")
        )
        # Without a label each, two instruments that never trade would pass for one backtest run twice.
        group = options.pop("universe", None) or self.ledger.defaults.get("universe") or unstated
        self._backtests = {
            key: Backtest(
                data, strategy_cls, ledger=self.ledger, universe=f"{group} {key}".strip(), **options
            )
            for key, data in frames.items()
        }

    def run(self, **params: Any) -> Any:
        with backtesting.Pool() as pool:
            figures = pool.map(partial(_figures, params=params), self._backtests.values())
        return pd.DataFrame(figures, index=list(self._backtests)).transpose()

    def optimize(self, **options: Any) -> Any:
        heatmaps = {
            key: backtest.optimize(return_heatmap=True, return_optimization=False, **options)[1]
            for key, backtest in self._backtests.items()
        }
        return pd.DataFrame(heatmaps)


def _figures(backtest: Backtest, params: dict[str, Any]) -> Any:
    """A run's statistics, less its strategy, equity and trades."""
    return backtest.run(**params).filter(regex="^[^_]")


def _class_parameters(strategy: type) -> dict[str, Any]:
    """The defaults, so that run() is known for the point of a grid that it is."""
    return {
        name: value
        for base in reversed(strategy.__mro__)
        for name, value in vars(base).items()
        if not name.startswith("_") and (value is None or isinstance(value, int | float | str | tuple))
    }
