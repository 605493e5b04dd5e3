"""Private files that are replaced whole."""

from collections.abc import Iterable
from pathlib import Path

from trial_ledger import settings


def write_whole(path: Path, chunks: Iterable[bytes]) -> None:
    with settings.private_file(path) as file:
        file.writelines(chunks)
