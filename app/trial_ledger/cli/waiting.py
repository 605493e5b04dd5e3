"""Shows that long work is going on."""

import sys
from contextlib import AbstractContextManager, nullcontext


def spinner(text: str) -> AbstractContextManager[object]:
    """On standard error, and only if a person is watching it."""
    if not sys.stderr.isatty():
        return nullcontext()
    from rich.console import Console
    from rich.text import Text

    return Console(stderr=True).status(Text(text))
