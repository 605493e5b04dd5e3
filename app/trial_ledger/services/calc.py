"""A formula alone, with no ledger, for the API and the command line."""

from collections.abc import Iterable
from dataclasses import is_dataclass
from functools import cache
from typing import Any

import numpy as np
from pydantic import create_model

from trial_ledger import analysis, limits
from trial_ledger.errors import InvalidInput, NotFound, TooLarge
from trial_ledger.schemas.base import Request, parse, unknown_name
from trial_ledger.schemas.calc import FORMULAS, FeatureTest, FeatureTestIn, Formula


def find_formula(name: str) -> Formula:
    if name not in FORMULAS:
        raise NotFound(unknown_name("formula", name, FORMULAS))
    return FORMULAS[name]


def calculate(name: str, arguments: Iterable[tuple[str, str]]) -> dict[str, Any]:
    """`arguments` are inputs' names and values as text. A list repeats its name, or has commas."""
    inputs = find_formula(name).inputs
    given: dict[str, Any] = {}
    for key, text in arguments:
        if key not in inputs:
            raise InvalidInput(unknown_name("parameter", key, inputs))
        if inputs[key].is_list:
            given.setdefault(key, []).extend(text.split(",") if text else [])
        elif given.setdefault(key, text) != text:
            raise InvalidInput(f"{key} is given twice. Give it once.")
    result = getattr(analysis, name)(**vars(parse(_model(name), given)))
    if is_dataclass(result):
        return dict(vars(result))
    return {"value": result.tolist() if isinstance(result, np.ndarray) else result}


def feature_test(request: FeatureTestIn) -> FeatureTest:
    for name, rows in (("returns", request.returns), ("features", request.features)):
        if rows and len(rows[0]) > limits.REGRESSION_COLUMNS:
            raise TooLarge(f"{name} has over {limits.REGRESSION_COLUMNS} columns. Send one row a period.")
        if sum(map(len, rows)) > limits.REGRESSION_CELLS:
            raise TooLarge(f"{name} has over {limits.REGRESSION_CELLS:,} values. Send longer bars.")
    return FeatureTest(**vars(analysis.hotelling_lawley(request.returns, request.features, request.test)))


@cache
def _model(name: str) -> type[Request]:
    fields: dict[str, Any] = {key: (each.kind, each.default) for key, each in FORMULAS[name].inputs.items()}
    return create_model(name, __base__=Request, **fields)
