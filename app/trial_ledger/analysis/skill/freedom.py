"""How many ways to get lucky a search had, judged from its parameters alone."""

import re
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import chain, repeat, takewhile
from operator import is_not, ne
from typing import Any

Params = Mapping[str, Any]

_MOST_CHOICES = 10
_LATE = 0.7
_COUNTER = re.compile(r"(i|step|trial|run|iter|iteration|attempt|number|index|id)(_?(id|no|number))?", re.I)


def freedom(params: Sequence[Params]) -> int:
    """k for one family: 1 + the parameters that varied, each distinct item of a list counting as one.

    With none that varied, nothing bounds the search but its number of trials, which k never exceeds.
    """
    varied = _varied(params, len(params))
    return min(1 + varied, len(params)) if varied else len(params)


def numbered(params: Sequence[Params]) -> bool:
    """Whether a parameter only counts the trials off, and so hides the choices behind them."""
    counters = filter(_COUNTER.fullmatch, params[0])
    return any(params[0][key] != params[-1].get(key) for key in counters)


def apart_from(own: Params, params: Sequence[Params]) -> bool:
    """Whether a trial lacks a parameter that these varied until late, as a portfolio of them does.

    A conditional parameter is absent from early trials too.
    """
    for key in params[0].keys() - own.keys():
        values = list(takewhile(partial(is_not, None), (each.get(key) for each in params)))
        if len(values) > max(_LATE * len(params), _MOST_CHOICES) and any(map(ne, values, repeat(values[0]))):
            return True
    return False


def _varied(params: Sequence[Params], enough: int) -> int:
    keys = set(chain.from_iterable(params))
    # Most of so many keys are absent from most trials, and so vary.
    if len(keys) * len(params) > max(20 * sum(map(len, params)), 1_000_000):
        return len(keys)
    count = 0
    for key in keys:
        values: list[Any] = list(map(dict.get, params, repeat(key)))  # type: ignore[arg-type]
        if not any(map(ne, values, repeat(values[0]))):
            continue
        kinds = set(map(type, values))
        inner = 0
        if dict in kinds:
            inner += _varied([each if isinstance(each, dict) else {} for each in values], enough)
        texts = [each for each in values if isinstance(each, str)] if str in kinds else []
        if (distinct := len(set(texts))) > max(len(texts) / 2, _MOST_CHOICES):
            # A new text for most trials is a formula or a name, which may hold any number of choices.
            inner += distinct
        if kinds & {list, tuple}:
            lists = [each for each in values if isinstance(each, list | tuple)]
            inner += len(set(map(repr, chain.from_iterable(lists))))
        count += max(inner, 1)
        if count >= enough:
            break
    return count
