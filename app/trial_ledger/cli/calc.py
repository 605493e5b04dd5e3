"""trial-ledger calc."""

import json
from collections.abc import Iterator
from typing import Annotated

import typer

from trial_ledger.cli.options import AsJson
from trial_ledger.errors import InvalidInput

SETTINGS = {"ignore_unknown_options": True}


def calc(
    words: Annotated[list[str] | None, typer.Argument(metavar="[FORMULA] [INPUT=VALUE]...")] = None,
    as_json: AsJson = False,
) -> None:
    """Compute one formula, with no ledger. Leave out the inputs to see them, or the formula to see all.

    \b
    Example:
      trial-ledger calc min_backtest_length n_trials=45 target_sharpe=1
    """
    from trial_ledger.schemas.calc import FORMULAS
    from trial_ledger.services.calc import calculate, find_formula

    if not words:
        _print({name: formula.summary for name, formula in FORMULAS.items()}, as_json)
        return
    name = words[0].replace("-", "_")
    if len(words) == 1:
        _print({key: each.help for key, each in find_formula(name).inputs.items()}, as_json)
    else:
        _print(calculate(name, _pairs(iter(words[1:]))), as_json)


def _pairs(words: Iterator[str]) -> Iterator[tuple[str, str]]:
    """Both n_trials=45 and --n-trials 45."""
    for word in words:
        key, equals, value = word.partition("=")
        if not equals and not (word.startswith("--") and (value := next(words, ""))):
            raise InvalidInput(f"{word!r} has no value. Write each input as name=value.")
        yield key.removeprefix("--").replace("-", "_"), value


def _print(rows: dict[str, object], as_json: bool) -> None:
    if as_json:
        print(json.dumps(rows))
        return
    width = max(map(len, rows))
    for key, value in rows.items():
        print(_text(value) if key == "value" else f"{key:{width}}  {_text(value)}")


def _text(value: object) -> str:
    if isinstance(value, list):
        return " ".join(map(_text, value))
    return "none" if value is None else f"{value:.6g}" if isinstance(value, float) else str(value)
