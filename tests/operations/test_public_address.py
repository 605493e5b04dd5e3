"""A server off loopback. It runs in a network namespace of its own, where no other machine can reach it."""

import fcntl
import shutil
import socket
import struct
import subprocess
import sys
from contextlib import closing

import httpx

from tests.support import ROOT, Server, require, run_cli
from trial_ledger.schemas.tokens import TokenIn
from trial_ledger.services.access import create_token, revoke_token
from trial_ledger.storage.database import Database

SET_INTERFACE_FLAGS, UP = 0x8914, 1


def test_it_starts_only_with_a_live_token_and_then_asks_everyone_for_one(tmp_path):
    isolated = ["unshare", "--net"]
    allowed = (
        shutil.which("unshare") and not subprocess.run([*isolated, "true"], capture_output=True).returncode
    )
    require(allowed, "Needs the right to make a network namespace")
    command = [*isolated, sys.executable, "-m", "tests.operations.test_public_address", tmp_path]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def inside_the_namespace(folder):
    assert [name for _, name in socket.if_nameindex() if name.startswith(("eth", "en", "wl"))] == []
    with socket.socket() as control:
        fcntl.ioctl(control, SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", UP))
    url = f"sqlite:///{folder}/ledger.db"
    with closing(Database(url)) as database:
        create_token(database, TokenIn(name="former"))
        revoke_token(database, "former")
        refused = run_cli("serve", "--host", "0.0.0.0", "--database", url, timeout=90)
        assert (refused.returncode, "trial-ledger token create" in refused.stderr) == (2, True)
        token = create_token(database, TokenIn(name="admin")).token

    with Server(url, env={"TRIAL_LEDGER_HOST": "0.0.0.0"}) as server:
        assert "http://0.0.0.0" in server.log
        assert httpx.get(f"{server.url}/v1/projects", timeout=90).status_code == 401
        headers = {"Authorization": f"Bearer {token}", "Host": "ledger.example"}
        assert httpx.get(f"{server.url}/v1/projects", headers=headers, timeout=90).status_code == 200


if __name__ == "__main__":
    inside_the_namespace(sys.argv[1])
