"""python -m benchmarks.width [SHAPE ...] prints seconds / peak MB for each feature and interface."""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.peers.race import timed
from benchmarks.peers.service import post_batches, project
from benchmarks.width.in_python import FEATURES
from benchmarks.width.shapes import SHAPES
from tests.support import COMMAND, Server

# A child's own peak starts from its parent's size, so a small process starts it and reads the figure.
METER = """import os, subprocess, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:]).pid, 0)
print(time.perf_counter() - start, usage.ru_maxrss)
sys.exit(bool(status))"""


def run(*command):
    """The words that it printed, then its seconds and its peak in kB."""
    metered = [sys.executable, "-c", METER, *map(str, command)]
    return subprocess.run(metered, check=True, stdout=subprocess.PIPE, text=True).stdout.split()


def through_rest(shape, folder, file):
    """Memory is the server's peak during the call."""
    with Server(f"sqlite:///{folder}/rest.db") as server, project(server, "p") as http:
        process = Path(f"/proc/{server.process.pid}")

        def measured(work, *arguments, **options):
            (process / "clear_refs").write_text("5")
            seconds = timed(work, *arguments, **options)
            return seconds, int(re.search(r"VmHWM:\s*(\d+)", (process / "status").read_text())[1])

        def call(method, path, **options):
            with http.stream(method, path, **options) as response:
                for _ in response.raise_for_status().iter_raw():
                    pass

        yield "log", measured(lambda: [post_batches(http, batch) for batch in shape.batches(folder)])
        yield "list", measured(call, "GET", "/trials?sort=-sharpe")
        yield "report", measured(call, "GET", "/report")
        # Another target, so that the page does not come from the report just made.
        yield "page", measured(call, "GET", "/report.html?target_sharpe=1.5")
        yield "export", measured(call, "GET", "/export")
        yield "verify", measured(call, "GET", "/verify")
        if file:
            upload = {"files": {"file": file[0].read_bytes()}, "params": {"family": "g", **file[1]}}
            yield "import", measured(call, "POST", "/imports", **upload)
        prices = {"prices": {"close": np.linspace(1, 2, shape.periods or 1260).tolist()}}
        histories = {**prices, "count": 100 if shape.periods < 10_000 else 1}
        yield "scenarios", measured(call, "POST", f"{server.url}/v1/scenarios/histories", json=histories)


def through_python(name, folder):
    for feature in FEATURES:
        worker = ("-m", "benchmarks.width.in_python", feature, name, folder, f"sqlite:///{folder}/python.db")
        seconds, _, peak = run(sys.executable, *worker)[-3:]
        yield feature, (float(seconds), int(peak))


def through_commands(folder, file):
    ledger, export = ("--url", f"sqlite:///{folder}/python.db"), folder / "export.jsonl"
    commands = {
        "report": ("report", "p", *ledger),
        "page": ("report", "p", "--html", folder / "report.html", *ledger),
        "export": ("export", "p", "--output", export, *ledger),
        "verify": ("verify", export),
        "restore": ("restore", export, "--database", f"sqlite:///{folder}/restored.db"),
    }
    if file:
        options = [f"--{name.replace('_', '-')}={value}" for name, value in file[1].items()]
        commands["check"] = ("check", file[0], *options)
        commands["import"] = ("import", file[0], "--project", "q", "--family", "f", *options, *ledger)
    for feature, arguments in commands.items():
        seconds, peak = run(*COMMAND, *arguments)[-2:]
        yield feature, (float(seconds), int(peak))


def main(names):
    if unknown := set(names) - set(SHAPES):
        sys.exit(f"Unknown shape {min(unknown)!r}. Choose from: {'; '.join(SHAPES)}.")
    rows = {}
    for name in names:
        with tempfile.TemporaryDirectory() as temporary:
            folder, shape = Path(temporary), SHAPES[name]
            os.environ["TRIAL_LEDGER_HOME"] = str(folder / "home")
            shape.save(folder)
            file = shape.write_csv(folder)
            for interface, results in {
                "REST": through_rest(shape, folder, file),
                "Python": through_python(name, folder),
                "command": through_commands(folder, file),
            }.items():
                for feature, (seconds, peak) in results:
                    cell = f"{float(f'{seconds:.2g}'):g} / {peak / 1024:.0f}"
                    rows.setdefault(f"{feature}, {interface}", {})[name] = cell
                    print(name, feature, interface, cell, file=sys.stderr)
    print(f"| Seconds / peak MB | {' | '.join(names)} |\n|{'---|' * (len(names) + 1)}")
    for row in sorted(rows):
        print(f"| {row} | {' | '.join(rows[row].get(name, '–') for name in names)} |")


if __name__ == "__main__":
    main(sys.argv[1:] or list(SHAPES))
