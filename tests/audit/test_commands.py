"""export, verify, restore and key, as a keeper and a reviewer run them."""

import json
import os
import pty
import stat
import subprocess
import sys

from tests.audit.ledgers import SUMMARY, forged
from tests.support import COMMAND, Server, run_cli
from trial_ledger import Ledger
from trial_ledger.schemas.report import ReportOptions
from trial_ledger.services.keys import load_signer


def test_from_a_service_to_a_reviewer_who_holds_receipts(tmp_path):
    path = tmp_path / "p.jsonl"
    with Server(
        f"sqlite:///{tmp_path / 'a.db'}", env={"TRIAL_LEDGER_HOME": str(tmp_path / "keeper")}
    ) as server:
        with Ledger("p", url=server.url) as ledger:
            for name in "abc":
                ledger.log(**SUMMARY, name=name)
                ledger.flush()
        key = run_cli("key", "--url", server.url).stdout.strip()
        run_cli("export", "p", "--url", server.url, "--output", path, check=True)
        assert run_cli("export", "p", "--url", server.url, "--csv").stdout.count("\n") == 4
        unknown = run_cli("export", "q", "--url", server.url, "--output", path)
        assert (unknown.returncode, "no project 'q'" in unknown.stderr) == (2, True)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert key != load_signer().public_key

    intact = run_cli("verify", path, "--key", key)
    assert (intact.returncode, intact.stdout.splitlines()[0]) == (
        0,
        "OK. The export of p is intact: 3 trials.",
    )
    assert "2 receipts" in intact.stdout

    path.write_bytes(forged(path.read_bytes(), list.pop))
    cut = run_cli("verify", path)
    assert (cut.returncode, cut.stdout.startswith("FAILED. The chain was cut")) == (1, True)
    unpinned = run_cli("verify", path, "--no-held")
    assert (unpinned.returncode, "No key was pinned" in unpinned.stdout) == (0, True)


def test_verify_reads_a_pipe_and_needs_no_database(honest, home):
    barred = "import runpy, sys; sys.modules.update(sqlalchemy=None, fastapi=None); "
    barred += "runpy.run_module('trial_ledger', run_name='__main__')"
    command = [sys.executable, "-c", barred, "verify", "/dev/stdin", "--recompute", "--json"]
    found = json.loads(subprocess.run(command, input=honest.data, capture_output=True, check=True).stdout)
    assert found["trials"] == found["report"]["trials"] == 212
    assert not home.exists()


def test_a_saved_report_alone_and_against_its_export(honest, export_file, tmp_path):
    text = honest.services.reports.project("momentum", ReportOptions()).model_dump_json(indent=2)
    (report := tmp_path / "report.json").write_text(text)
    assert "The report of momentum is intact: 212 trials" in run_cli("verify", report, check=True).stdout
    assert "same figures" in run_cli("verify", export_file, "--report", report, check=True).stdout
    report.write_text(text.replace('"trials": 212', '"trials": 12'))
    assert run_cli("verify", export_file, "--report", report).returncode == 1


def test_restore_shows_progress_and_exits_1_on_a_changed_file(honest, export_file):
    export_file.write_bytes(honest.data.replace(b"notebook", b"\\u001b[2J"))
    refused = run_cli("restore", export_file)
    assert (refused.returncode, "Entry 15 was edited" in refused.stderr) == (1, True)

    export_file.write_bytes(honest.data)
    screen, terminal = pty.openpty()
    command, env = [*COMMAND, "restore", export_file], {**os.environ, "TERM": "xterm"}
    restored = subprocess.run(command, stdout=subprocess.PIPE, stderr=terminal, text=True, env=env)
    assert "212 trials in 21 entries" in restored.stdout
    assert b"Restoring" in os.read(screen, 100_000)
    os.close(screen), os.close(terminal)
    assert run_cli("export", "momentum").stdout.split("\n")[:-2] == honest.data.decode().split("\n")[:-2]
