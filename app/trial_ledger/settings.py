"""Settings from TRIAL_LEDGER_* variables. Light, because the client imports it."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from trial_ledger.errors import InvalidInput

DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 8000
METRICS_FOLDER = "PROMETHEUS_MULTIPROC_DIR"


def setting(name: str) -> str | None:
    """The variable TRIAL_LEDGER_<name>, or None if it is unset or empty."""
    return os.environ.get(f"TRIAL_LEDGER_{name}") or None


def home() -> Path:
    """The folder of the default database, the signing key, the spool and the receipts."""
    from platformdirs import user_data_path

    return Path(setting("HOME") or user_data_path("trial-ledger", appauthor=False)).expanduser().absolute()


def private_folder(folder: Path) -> Path:
    """`folder`, made for its owner alone if it is new: returns and parameters are trade secrets."""
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise InvalidInput(
            f"Can't make the folder {folder}: {error.strerror}. Set TRIAL_LEDGER_HOME to a writable one."
        ) from error
    return folder


def listed(folder: Path, pattern: str = "*") -> list[Path]:
    """In order. `Path.glob` would pass off a folder that it can't read as an empty one."""
    try:
        return sorted(path for path in folder.iterdir() if path.match(pattern))
    except FileNotFoundError, NotADirectoryError:
        return []


@contextmanager
def private_file(path: Path) -> Iterator[IO[bytes]]:
    """A new file for its owner alone. It takes the place of `path` once it is whole, or not at all."""
    if path.exists() and not path.is_file():  # a pipe or a device, which must stay what it is
        with path.open("wb") as file:
            yield file
        return
    path = path.resolve()
    draft = path.with_name(f".{os.urandom(8).hex()}.part")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        if error.filename in (None, str(draft)):
            error.filename = str(path)
        raise
    finally:
        draft.unlink(missing_ok=True)


def write_whole(path: Path, chunks: Iterable[bytes]) -> None:
    with private_file(path) as file:
        file.writelines(chunks)


def local_database() -> str:
    """The URL of the SQLite file that a Ledger without a URL writes to, and `serve` serves by default."""
    return f"sqlite:///{home() / 'ledger.db'}"


def server_database() -> str:
    return setting("DATABASE") or local_database()
