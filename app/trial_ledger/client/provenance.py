"""Who runs the trials, and on which commit."""

import getpass
import os
import subprocess
import sys
import time
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from trial_ledger import settings

GIT_STATUS = ("git", "--no-optional-locks", "status", "--porcelain=v2", "--branch", "--untracked-files=no")
GIT_SECONDS = 3
# A sweep may make a Ledger for each trial, and must not wait for git each time.
REMEMBERED_SECONDS = 2


def author() -> str | None:
    with suppress(KeyError, OSError):  # a container's user may have no name
        return settings.setting("AUTHOR") or getpass.getuser()
    return None


def code_version() -> str | None:
    """The commit of the running script's repository, else of the working directory's."""
    folders = [os.curdir]
    script = getattr(sys.modules.get("__main__"), "__file__", None)
    if script and not Path(script).absolute().is_relative_to(sys.prefix):
        folders.insert(0, str(Path(script).parent))
    moment = time.monotonic() // REMEMBERED_SECONDS
    with suppress(OSError):
        return next(filter(None, (_commit(Path(folder).absolute(), moment) for folder in folders)), None)
    return None


@lru_cache(maxsize=4)
def _commit(folder: Path, _moment: float) -> str | None:
    try:
        status = subprocess.run(
            GIT_STATUS,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=GIT_SECONDS,
            check=True,
        )
    except OSError, subprocess.SubprocessError:
        return None
    lines = status.stdout.decode(errors="replace").splitlines()
    commit = lines[0].removeprefix("# branch.oid ") if lines else ""
    if not commit.isalnum():
        return None
    return commit if all(line.startswith("#") for line in lines) else f"{commit}-dirty"
