"""Statistics on arrays: NumPy and SciPy, no I/O. Each is loaded on first use, as SciPy is slow to import."""

from importlib import import_module
from typing import Any

_MODULES = {
    "cscv": ["pbo"],
    "deflation": [
        "deflated_sharpe",
        "deflated_sharpe_from_returns",
        "min_track_record",
        "probabilistic_sharpe",
    ],
    "features": ["hotelling_lawley"],
    "haircuts": ["adjust_p_values", "haircut_sharpe"],
    "luck": ["expected_max_sharpe", "max_trials", "min_backtest_length"],
    "optimal": ["optimal_sharpe", "optimal_sharpe_inference"],
    "sharpe": [
        "lo_adjusted_sharpe",
        "lo_adjusted_sharpe_from_returns",
        "sharpe_confidence_interval",
        "sharpe_ratio",
        "sharpe_standard_error",
    ],
    "skill": ["skill_test"],
    "winner": ["sharpe_covariance", "simultaneous_critical_value", "winner_conditional", "winner_hybrid"],
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
