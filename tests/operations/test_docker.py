"""The image's own commands, run outside Docker, and what the Compose file promises."""

import json
import os
import re
import shutil
import subprocess
import sys

import httpx
import yaml

from tests.audit.ledgers import SUMMARY
from tests.support import ROOT, Server

DOCKERFILE = (ROOT / "Dockerfile").read_text().replace("\\\n", " ")
COMPOSE = yaml.safe_load((ROOT / "docker-compose.yml").read_text())


def instructions(name):
    return re.findall(rf"^{name} (.*)", DOCKERFILE, re.MULTILINE)


def test_the_files_that_the_image_copies_build_a_service_that_passes_its_health_check(tmp_path):
    """The dependencies are this environment's: the install itself needs a package index."""
    source, target = tmp_path / "source", tmp_path / "target"
    source.mkdir()
    allowed = re.findall("^!(.*)", (ROOT / ".dockerignore").read_text(), re.MULTILINE)
    copied = [name for copy in instructions("COPY") if "--from" not in copy for name in copy.split()[:-1]]
    assert sorted(copied) == sorted(allowed)
    for name in copied:
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, source / name)
    install = [
        sys.executable,
        "-m",
        "uv",
        "pip",
        "install",
        "--python",
        sys.executable,
        "--no-deps",
        "--target",
        target,
    ]
    subprocess.run(
        [*install, "--constraint", "requirements.lock", "."], cwd=source, check=True, capture_output=True
    )

    stated = dict(pair.split("=") for pair in instructions("ENV")[0].split())
    assert stated["TRIAL_LEDGER_HOME"] in instructions("VOLUME")
    env = {"PYTHONPATH": str(target), "PATH": f"{target / 'bin'}{os.pathsep}{os.environ['PATH']}"}
    entrypoint, url = json.loads(instructions("ENTRYPOINT")[0]), f"sqlite:///{tmp_path / 'ledger.db'}"
    assert json.loads(instructions("CMD")[0]) == ["serve"]
    create = [*entrypoint, "token", "create", "admin", "--role", "admin", "--database", url]
    token = subprocess.run(
        create, env=os.environ | env, check=True, capture_output=True, text=True
    ).stdout.strip()
    server = Server(url, command=entrypoint, env=env, cwd=tmp_path)

    def health():
        _, *arguments = json.loads(instructions("HEALTHCHECK")[0].partition("CMD")[2])
        port = {"TRIAL_LEDGER_PORT": str(server.port)}
        return subprocess.run(
            [sys.executable, *arguments], env=os.environ | port, capture_output=True
        ).returncode

    with server:
        assert health() == 0
        headers = {"Authorization": f"Bearer {token}"}
        answer = httpx.post(f"{server.url}/v1/projects/p/trials", json=SUMMARY, headers=headers, timeout=90)
        assert answer.status_code == 201
    assert health() == 1


def test_compose_keeps_its_data_has_no_default_password_and_stays_on_loopback():
    ledger, postgres = COMPOSE["services"]["ledger"], COMPOSE["services"]["postgres"]
    assert [port.partition(":")[0] for port in ledger["ports"]] == ["127.0.0.1"]
    assert "ports" not in postgres
    assert ledger["environment"]["PGPASSWORD"] == postgres["environment"]["POSTGRES_PASSWORD"]
    assert postgres["environment"]["POSTGRES_PASSWORD"].startswith("${POSTGRES_PASSWORD:?")
    mounts = dict(volume.split(":") for volume in ledger["volumes"] + postgres["volumes"])
    assert mounts.keys() == COMPOSE["volumes"].keys()
    assert mounts["signing-key"] in instructions("VOLUME")
    assert int(instructions("USER")[-1].partition(":")[0]) > 0
