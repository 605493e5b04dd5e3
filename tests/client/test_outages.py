"""A ledger that is down, refuses the caller, or is somewhere else."""

import logging
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx
import pytest

from tests.client.workers import backtest, numbers_in
from tests.support import Server, free_port, run_cli
from trial_ledger import Forbidden, InvalidInput, Ledger, LedgerError, Unauthenticated, Unavailable
from trial_ledger.client.destination import resolve


def test_an_outage_and_a_restart(tmp_path):
    server = Server(f"sqlite:///{tmp_path / 'served.db'}")
    ledger = Ledger("p", server.url)
    backtest(ledger, 0)
    with pytest.raises(Unavailable, match=r"does not answer.*safe in"):
        ledger.flush(timeout=0.1)
    assert f"wait for {server.url}" in run_cli("flush").stdout
    with server:
        assert ledger.flush().recorded == 1
        server.kill()
        backtest(ledger, 1)
        (restart := threading.Thread(target=server.start)).start()
        assert ledger.flush(timeout=90).recorded == 1
        restart.join()
        assert numbers_in(ledger) == [0, 1]


def test_log_does_not_wait_for_a_server_that_hangs():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        ledger = Ledger("p", f"http://127.0.0.1:{silent.getsockname()[1]}")
        backtest(ledger, 0)
        with silent.accept()[0] as request:
            backtest(ledger, 1)
            with pytest.raises(Unavailable, match="under way"):
                ledger.flush(timeout=0.05)
            assert request.recv(4) == b"POST"


@pytest.fixture
def proxy(shared_server):
    """Passes batches on. Its `faults` are the statuses that it gives in place of the next answers."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["content-length"]))
            status, content = 413, b""
            if len(body) < 3000:
                headers = {"content-type": self.headers["content-type"]}
                answer = httpx.post(
                    shared_server.url + self.path, content=body, headers=headers, trust_env=False
                )
                status, content = (
                    (server.faults.pop(0), b"<html>")
                    if server.faults
                    else (answer.status_code, answer.content)
                )
            self.send_response(status)
            self.end_headers()
            self.wfile.write(content)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.faults, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def test_lost_answers_and_a_small_body_limit_count_nothing_twice(proxy, shared_server):
    proxy.faults += [503, 502]
    ledger = Ledger("proxied", proxy.url)
    for number in range(12):
        backtest(ledger, number)
    assert ledger.flush().retried > 0
    assert numbers_in(Ledger("proxied", shared_server.url)) == list(range(12))


def test_a_200_from_something_else_is_no_delivery(proxy):
    proxy.faults += [200] * 9
    ledger = Ledger("portal", proxy.url)
    backtest(ledger, 0)
    with pytest.raises(LedgerError, match="does not answer as a Trial Ledger"):
        ledger.flush()
    assert ledger._outbox.spool.is_waiting()


def test_loopback_ignores_a_proxy_in_the_environment(proxy, shared_server, monkeypatch):
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", proxy.url)
    ledger = Ledger("direct", shared_server.url, timeout=1)
    backtest(ledger, 0)
    assert numbers_in(ledger) == [0]


def test_tokens(tmp_path, home, caplog):
    caplog.set_level(logging.DEBUG)
    database = f"sqlite:///{tmp_path / 'served.db'}"
    token = run_cli("token", "create", "sweeper", "--project", "p", "--database", database).stdout.strip()
    with Server(database) as server:
        backtest(stranger := Ledger("p", server.url, "tl_wrong"), 0)
        with pytest.raises(Unauthenticated, match="unknown or revoked"):
            stranger.flush()
        backtest(trespasser := Ledger("other", server.url, token), 0)
        with pytest.raises(Forbidden, match="lacks the write role") as raised:
            trespasser.flush()
        assert [trial.author for trial in Ledger("p", server.url, token).trials()] == ["sweeper"]
    files = b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())
    assert token not in f"{files}{caplog.text}{raised.value}{trespasser!r}{trespasser._destination}"


def test_a_database_password_stays_secret(home, caplog):
    ledger = Ledger("p", f"postgresql://me:hunter2@127.0.0.1:{free_port()}/db?password=hunter2")
    backtest(ledger, 0)
    with pytest.raises(Unavailable) as raised:
        ledger.flush(timeout=0)
    files = b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())
    assert "hunter2" not in f"{files}{caplog.text}{raised.value}{ledger!r}"
    assert not any(path.stat().st_mode & 0o077 for path in home.rglob("*"))


@pytest.mark.parametrize(
    ("url", "name"),
    [
        ("HTTP://Ledger.test:80/", "http://ledger.test"),
        ("https://me:secret@[::1]:8443/base/", "https://[::1]:8443/base"),
        ("postgres://me:se/c?r#et@db:5432/trials?sslpassword=secret", "postgresql://db/trials"),
        ("postgresql+psycopg:///trials?host=/run&password=se@cret", "postgresql:///trials?host=%2Frun"),
        ("postgresql://db:5433/trials?password=se%40cret", "postgresql://db:5433/trials"),
    ],
)
def test_a_destination_has_one_name_without_secrets(url, name):
    assert resolve(url).name == name


@pytest.mark.parametrize(
    "url",
    [
        "me:secret@db",
        "http://me:secret/@db",
        "mysql://me:secret@db",
        "sqlite://",
        "postgresql://db:1/x?password=a@secret",
    ],
)
def test_a_bad_url_is_refused_without_an_echo(url):
    with pytest.raises(InvalidInput) as raised:
        resolve(url)
    assert "secret" not in str(raised.value)


def test_spools_of_different_destinations_never_mix(tmp_path, monkeypatch):
    ledgers = []
    for number in range(2):
        (tmp_path / str(number)).mkdir()
        monkeypatch.chdir(tmp_path / str(number))
        ledgers.append(Ledger("p", "sqlite:///here.db"))
        backtest(ledgers[-1], number)
    assert [numbers_in(ledger) for ledger in ledgers] == [[0], [1]]
