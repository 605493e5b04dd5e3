"""Schemathesis sends every route what its schema allows and what it does not. No answer is a 5xx."""

import os
import subprocess
import sys
from contextlib import closing

from tests.audit.ledgers import fill
from tests.support import Server, new_postgres_database
from trial_ledger.services.ledger import Services

EXAMPLES = os.environ.get("SCHEMATHESIS_EXAMPLES", "6")
SEED = os.environ.get("SCHEMATHESIS_SEED", "1")
# With a name drawn at random, every route that reads would stop at its 404.
CONFIG = """
[parameters]
"path.project" = "example"
"""


def test_no_request_gets_a_server_error(tmp_path):
    """On Postgres, which refuses more values than SQLite does."""
    (tmp_path / "schemathesis.toml").write_text(CONFIG)
    with new_postgres_database() as url:
        with closing(Services(url)) as services:
            fill(services, "example")
        with Server(url) as server:
            command = [sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/openapi.json"]
            command += ["--checks", "not_a_server_error", "--phases", "examples,fuzzing", "--mode", "all"]
            command += ["--seed", SEED, "--max-examples", EXAMPLES, "--generation-database", "none"]
            command += ["--suppress-health-check", "all", "--request-timeout", "120"]
            result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
            server.stop()
            log = server.log
    assert result.returncode == 0, result.stdout[-8000:] + result.stderr[-2000:]
    assert '"level":"error"' not in log
    assert '"status":201' in log
