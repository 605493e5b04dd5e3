"""Records every backtest and says whether the best one beats luck."""

from importlib import import_module
from typing import TYPE_CHECKING

from trial_ledger.errors import (
    BrokenChain,
    Conflict,
    Forbidden,
    InvalidInput,
    LedgerError,
    NotFound,
    Refused,
    TooLarge,
    Unauthenticated,
    Unavailable,
)

if TYPE_CHECKING:
    from trial_ledger.client.ledger import Ledger
    from trial_ledger.client.standalone import analyze

    __version__: str

__all__ = [
    "BrokenChain",
    "Conflict",
    "Forbidden",
    "InvalidInput",
    "Ledger",
    "LedgerError",
    "NotFound",
    "Refused",
    "TooLarge",
    "Unauthenticated",
    "Unavailable",
    "analyze",
]
_ON_FIRST_USE = {"Ledger": "client.ledger", "analyze": "client.standalone"}


def __getattr__(name: str) -> object:
    if name == "__version__":
        return import_module("importlib.metadata").version("trial-ledger")
    if name == "analysis":
        return import_module(f"{__name__}.{name}")
    if name in _ON_FIRST_USE:
        return getattr(import_module(f"{__name__}.{_ON_FIRST_USE[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
