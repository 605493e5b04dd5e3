"""Any Python value as JSON that is spelled the same in every process, so that a re-run is known as one."""

import dataclasses
import inspect
import math
import re
from collections.abc import Mapping, Set
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from functools import partial
from hashlib import sha256
from pathlib import PurePath
from typing import Any

import numpy as np
import orjson

from trial_ledger import limits

LISTED_VALUES = 64
DEEPEST = limits.PARAMS_DEPTH - 2
# An object's attributes can lead anywhere, so each step into one uses up this much of the depth.
OBJECT_DEPTH = 5
ADDRESS = re.compile(r"(?: at| @)? ?0x[0-9a-fA-F]{6,}")


def plain_params(params: Any) -> dict[str, Any]:
    """`params` as a JSON object within the ledger's limits. What is too large becomes its digest."""
    if type(params) is dict and len(params) <= LISTED_VALUES:
        for key, value in params.items():
            kind = type(value)
            simple = (
                kind is int or (kind is float and value - value == 0) or (kind is str and len(value) < 99)
            )
            if not simple or type(key) is not str or len(key) > 99:
                break
        else:
            return params
    if hasattr(params, "to_dict") and getattr(params, "ndim", None) == 1:
        params = params.to_dict()  # a row of a table of parameters
    found = plain(params)
    named: dict[str, Any] = found if isinstance(found, dict) else {"value": found}
    if (excess := len(orjson.dumps(named)) - limits.PARAMS_BYTES // 2) > 0:
        for key in sorted(named, key=lambda key: (-len(_text(named[key])), key)):
            text = _text(named[key])
            named[key] = _digest(text)
            if (excess := excess - len(text) + len(named[key]) + 2) <= 0:
                return named
        return {"digest": _digest(_text(named))}
    return named


def plain(value: Any, within: tuple[int, ...] = ()) -> Any:
    """`within` holds the ids of the containers around `value`."""
    if isinstance(value, Enum):
        return f"{type(value).__name__}.{value.name}"
    if value is None or isinstance(value, str | int | float | Decimal | Fraction | np.generic):
        return _scalar(value)
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, timedelta):
        return timedelta.__str__(value)  # pandas spells its own otherwise
    if isinstance(value, PurePath | range | complex):
        return _scalar(str(value))
    if len(within) >= DEEPEST or id(value) in within:
        return _name(type(value))
    try:
        return _composite(value, (*within, id(value)))
    except Exception:  # a user's __repr__ or property must not cost the trial
        return _name(type(value))


def _scalar(value: Any) -> Any:
    if isinstance(value, np.datetime64 | np.timedelta64):
        return str(value)
    if isinstance(value, np.floating | Decimal | Fraction):
        # Through text, so that float32's 0.1 is 0.1.
        value = float(str(value)) if isinstance(value, np.floating) else float(value)
    elif isinstance(value, np.generic):
        return plain(value.item())
    if isinstance(value, str):
        return value.encode(errors="backslashreplace").decode()
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else str(value)
    return value if value is None or abs(value) < 2**63 else f"{Decimal(value):f}"


def _composite(value: Any, within: tuple[int, ...]) -> Any:
    if isinstance(value, tuple) and hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, Mapping):
        return {_key(plain(key, within)): plain(item, within) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item, within) for item in value]
    if isinstance(value, Set):
        return sorted((plain(item, within) for item in value), key=_text)
    if isinstance(value, bytes | bytearray):
        return _digest(bytes(value))
    if isinstance(value, partial):
        return plain({"function": value.func, "args": value.args, **value.keywords}, within)
    if inspect.isclass(value) or inspect.isroutine(value) or inspect.ismodule(value):
        return _name(value)
    if hasattr(value, "__array__") and hasattr(value, "shape"):
        return _array(value, within)
    return _instance(value, within)


def _array(value: Any, within: tuple[int, ...]) -> Any:
    array = np.asarray(value)
    if array.size <= LISTED_VALUES:
        return plain(list(array) if array.ndim else array[()], within)
    # The bytes of an array of objects are addresses.
    data = str(array.tolist()).encode(errors="replace") if array.dtype.hasobject else array.tobytes()
    data = ADDRESS.sub("", data.decode()).encode() if array.dtype.hasobject else data
    return f"{type(value).__name__}{list(array.shape)} {_digest(data)}"


def _instance(value: Any, within: tuple[int, ...]) -> Any:
    kind: Any = type(value)
    if dataclasses.is_dataclass(value):
        fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    else:
        fields = {key: item for key, item in getattr(value, "__dict__", {}).items() if key[:1] != "_"}
        if kind.__repr__ is not object.__repr__ and (not fields or hasattr(value, "get_params")):
            return _scalar(ADDRESS.sub("", repr(value)))
        within += (0,) * (OBJECT_DEPTH - 1)
    if not fields or len(within) > DEEPEST:
        return _name(kind)
    return {"class": _name(kind), **{key: plain(item, within) for key, item in fields.items()}}


def _name(thing: Any) -> str:
    name = getattr(thing, "__qualname__", None) or thing.__name__
    if name.endswith("<lambda>"):
        name = f"{name}:{thing.__code__.co_firstlineno}"
    module = getattr(thing, "__module__", None)
    # A spawned worker knows the main script by another name.
    return str(name) if module in (None, "builtins", "__main__", "__mp_main__") else f"{module}.{name}"


def _key(key: Any) -> str:
    return key if isinstance(key, str) else _text(key).decode()


def _text(value: Any) -> bytes:
    return orjson.dumps(value, option=orjson.OPT_SORT_KEYS)


def _digest(data: bytes) -> str:
    return f"sha256:{sha256(data).hexdigest()[:16]}"
