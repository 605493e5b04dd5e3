"""A Postgres of a test's own, which it may stop, crash and fill."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psycopg

from tests.support import free_port, require

PASSWORD = "correct-horse-battery"
# Postgres refuses to run as root.
OWNER = "postgres" if os.geteuid() == 0 else None


class Cluster:
    def __init__(self, programs, folder):
        self._programs, self._folder, self.port = programs, folder, free_port()
        self.url = f"postgresql://ledger:{PASSWORD}@127.0.0.1:{self.port}/postgres"

    def _run(self, program, *arguments, check=True):
        as_owner = ["runuser", "-u", OWNER, "--"] if OWNER else []
        command = [*as_owner, self._programs / program, "-D", "data", *arguments]
        subprocess.run(command, cwd=self._folder, check=check, capture_output=True)

    def create(self):
        (self._folder / "password").write_text(PASSWORD)
        self._run(
            "initdb", "--no-sync", "-U", "ledger", "-A", "scram-sha-256", "--pwfile", "password", "-E", "UTF8"
        )

    def start(self):
        options = (
            f"-p {self.port} -c listen_addresses=127.0.0.1 -c unix_socket_directories= -c shared_buffers=16MB"
        )
        self._run("pg_ctl", "start", "--wait", "--log", "log", "-o", options)

    def stop(self, mode="fast"):
        """`immediate` is a crash."""
        self._run("pg_ctl", "stop", "--wait", "--mode", mode, check=False)

    @contextmanager
    def full(self):
        """Long series go to a file, empty so far, that answers every write with "No space left on device"."""
        with psycopg.connect(self.url) as connection:
            query = "SELECT pg_relation_filepath(reltoastrelid) FROM pg_class WHERE relname = 'series'"
            file = self._folder / "data" / connection.execute(query).fetchone()[0]
        self.stop()
        file.rename(kept := self._folder / "kept")
        file.symlink_to("/dev/full")
        self.start()
        yield
        self.stop()
        kept.replace(file)
        self.start()


@contextmanager
def private_cluster():
    initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    require(initdb, "Postgres' initdb is not installed")
    with tempfile.TemporaryDirectory() as folder:
        if OWNER:
            shutil.chown(folder, OWNER)
        cluster = Cluster(Path(initdb).resolve().parent, Path(folder))
        cluster.create()
        try:
            cluster.start()
            yield cluster
        finally:
            cluster.stop("immediate")
