"""Runs a peer that has no build for this Python in an older one, which uv finds or fetches."""

import pickle
import subprocess
from contextlib import contextmanager

from uv import find_uv_bin

# The peer's own process times each call, so the pipe costs it nothing.
WORKER = """
import pickle, pkgutil, sys, time
name, arguments, options = pickle.load(sys.stdin.buffer)
function = pkgutil.resolve_name(name)
while sys.stdin.buffer.read(1):
    start = time.perf_counter()
    value = function(*arguments, **options)
    pickle.dump((time.perf_counter() - start, value), sys.stdout.buffer)
    sys.stdout.flush()
"""


@contextmanager
def in_older_python(requirement, function, *arguments, **options):
    """Gives a lap: each call of it returns the seconds that `function` took, and its value."""
    packages = ["--with", requirement, "--with", "numpy", "--no-build"]
    command = [find_uv_bin(), "run", "--quiet", "--no-project", "--isolated", "--python", "<3.14", *packages]
    with subprocess.Popen(
        [*command, "python", "-c", WORKER], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as worker:
        pickle.dump((function, arguments, options), worker.stdin)

        def lap():
            worker.stdin.write(b".")
            worker.stdin.flush()
            return pickle.load(worker.stdout)

        yield lap
