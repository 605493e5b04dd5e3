"""A trial that is logged however its code ends."""

import functools
from collections.abc import Callable, Collection, Mapping
from types import TracebackType
from typing import TYPE_CHECKING, Any, cast

if TYPE_CHECKING:
    from trial_ledger.client.logbook import Logbook

RESULTS = ("returns", "equity", "sharpe")


def failure(error: BaseException) -> dict[str, Any]:
    """The fields of a trial that raised."""
    try:
        message = str(error)
    except Exception:
        message = ""
    return {"status": "failed", "note": f"{type(error).__name__}: {message}".removesuffix(": ")}


class Attempt:
    """What `Ledger.trial` returns: a context manager and a decorator."""

    __slots__ = ("_fields", "_ignore", "_logbook", "id")

    def __init__(self, logbook: "Logbook", fields: Mapping[str, Any], ignore: Collection[str] = ()) -> None:
        self._logbook, self._ignore = logbook, ignore
        self._fields: dict[str, Any] = {}
        self.id: str | None = None
        """The trial's id, once the block has ended."""
        self.set(**fields)

    def set(self, **fields: Any) -> None:
        """Give the trial its results, or any other field of `log`."""
        from trial_ledger.client.fields import require_known

        require_known(fields)
        self._fields.update(fields)

    def __enter__(self) -> "Attempt":
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: TracebackType | None) -> None:
        fields = self._fields
        if error is not None:
            fields = {key: value for key, value in fields.items() if key not in RESULTS} | failure(error)
        self.id = self._logbook.log(**fields)

    def __call__[**Arguments, Result](
        self, function: Callable[Arguments, Result]
    ) -> Callable[Arguments, Result]:
        import inspect
        from annotationlib import Format

        from trial_ledger.client.params import plain_params

        # Annotations may name types that were imported only for a type checker.
        signature = inspect.signature(function, annotation_format=Format.STRING)
        logbook, ignore, fields = self._logbook, self._ignore, self._fields

        def attempt(*args: Any, **kwargs: Any) -> Attempt:
            bound = signature.bind(*args, **kwargs)
            bound.apply_defaults()
            params = dict(fields.get("params") or {})
            for name, value in bound.arguments.items():
                spread = signature.parameters[name].kind is inspect.Parameter.VAR_KEYWORD
                params.update(value if spread else {name: value})
            # Spelled now, since the function may change its arguments.
            params = plain_params({key: params[key] for key in params if key not in ("self", *ignore)})
            return Attempt(logbook, {**fields, "params": params})

        def logged(*args: Any, **kwargs: Any) -> Any:
            with attempt(*args, **kwargs) as trial:
                trial.set(**results_of(result := function(*args, **kwargs)))
            return result

        async def awaited(*args: Any, **kwargs: Any) -> Any:
            with attempt(*args, **kwargs) as trial:
                trial.set(**results_of(result := await cast(Any, function(*args, **kwargs))))
            return result

        wrapper: Callable[..., Any] = awaited if inspect.iscoroutinefunction(function) else logged
        return functools.wraps(function)(wrapper)


def results_of(result: object) -> dict[str, Any]:
    """The fields in what a function returned: its returns, or a dict with fields among its keys."""
    from trial_ledger.client.fields import KNOWN

    if isinstance(result, Mapping):
        spare = "equity" if result.get("returns") is not None else None
        return {key: value for key, value in result.items() if key in KNOWN and key != spare}
    return {"returns": result}
