"""Each limit is in the docs, and a server with capped memory refuses what is past it."""

import io
import json
import re
import resource
import socket
import threading
import zipfile
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait

import httpx
import numpy as np
import openpyxl
import pytest

from tests.audit.ledgers import SUMMARY
from tests.support import ROOT, Server, require
from trial_ledger import limits, wire
from trial_ledger.storage import reader

MEMORY_CAP = 1280 * limits.MIB
STATED = {name: value for name, value in vars(limits).items() if name.isupper() and name != "MIB"}
UNITS = {"": 1, "KiB": 1024, "MiB": limits.MIB}
PROJECT = "/v1/projects/p"
JSON = {"Content-Type": "application/json"}


def post(path, body):
    content = body if isinstance(body, bytes) else json.dumps(body).encode()
    return {"method": "POST", "url": path, "content": content, "headers": JSON}


def trial(**fields):
    return post(f"{PROJECT}/trials", {**SUMMARY, **fields})


def binary(trials):
    return post(f"{PROJECT}/trials/batch", wire.encode_batch(trials)) | {
        "headers": {"Content-Type": wire.MEDIA_TYPE}
    }


def upload(name, data):
    query = "family=f&periods_per_year=252&observations=100"
    return {"method": "POST", "url": f"{PROJECT}/imports?{query}", "files": {"file": (name, data)}}


def workbook(far_cell=None, padding=0):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active[far_cell or "A2"] = 1
    book.save(data := io.BytesIO())
    if padding:
        with (
            zipfile.ZipFile(data, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
            archive.open("xl/sharedStrings2.xml", "w") as part,
        ):
            for _ in range(padding // limits.MIB + 1):
                part.write(bytes(limits.MIB))
    return upload("trials.xlsx", data.getvalue())


def regression(rows, columns):
    return post("/v1/calc/hotelling_lawley", {"returns": [[0] * columns] * rows, "features": [[1]] * rows})


def nested(depth):
    return {"a": nested(depth - 1)} if depth else 1


# For each limit, a request that is past it.
PAST = {
    "BODY_BYTES": lambda most: (
        trial() | {"content": (b" " * limits.MIB for _ in range(most // limits.MIB + 1))}
    ),
    "BODY_CONTAINERS": lambda most: post(f"{PROJECT}/trials", b"[" + b"[]," * most * 10 + b"[]]"),
    "BODY_VALUES": lambda most: post(f"{PROJECT}/trials", b'{"returns":[' + b"0.1," * most * 2 + b"0]}"),
    "BODY_KEYS": lambda most: post(f"{PROJECT}/trials", b"{" + b'"a":0,"b" :0,' * most + b'"c":0}'),
    "BATCH_TRIALS": lambda most: post(f"{PROJECT}/trials/batch", {"trials": [SUMMARY] * (most + 1)}),
    "SERIES_LENGTH": lambda most: trial(returns=[0] * (most + 1)),
    "PARAMS_BYTES": lambda most: trial(params={"a": "x" * most}),
    "PARAMS_DEPTH": lambda most: trial(params=nested(most + 1)),
    "LABEL_LENGTH": lambda most: trial(family="x" * (most + 1)),
    "NAME_LENGTH": lambda most: trial(name="x" * (most + 1)),
    "NOTE_LENGTH": lambda most: trial(note="x" * (most + 1)),
    "TAGS": lambda most: trial(tags=["x"] * (most + 1)),
    "DECLARED_TRIALS": lambda most: post(
        f"{PROJECT}/declarations", {"family": "f", "count": most + 1, "reason": "r"}
    ),
    "PAGE_TRIALS": lambda most: {"method": "GET", "url": f"{PROJECT}/trials?limit={most + 1}"},
    "UNPACKED_UPLOAD_BYTES": lambda most: workbook(padding=most),
    "FILE_CELLS": lambda most: upload("trials.csv", (b"1," * 9_999 + b"1\n") * (most // 10_000 + 2)),
    "SHEET_CELLS": lambda most: workbook(far_cell="XFD1048576"),
    "FILE_TRIALS": lambda most: upload("trials.csv", (b"0.1," * (most + 1) + b"0.2\n") * 3),
    "SCENARIOS": lambda most: post(
        "/v1/scenarios/histories", {"prices": {"close": [1, 2, 3]}, "count": most + 1}
    ),
    "SCENARIO_CELLS": lambda most: post(
        "/v1/scenarios/histories", {"prices": {"close": [1] * (most // 100 + 1)}, "count": 100}
    ),
    "REGRESSION_COLUMNS": lambda most: regression(3, most + 1),
    "REGRESSION_CELLS": lambda most: regression(most // 100 + 1, 100),
}
QUEUES = {"WAITING_REPORTS", "CONCURRENT_CHECKS", "CONCURRENT_UPLOADS", "WAITING_UPLOADS"}


@pytest.fixture(scope="module")
def capped(tmp_path_factory):
    require(hasattr(resource, "prlimit"), "Needs Linux's prlimit")
    url = f"sqlite:///{tmp_path_factory.mktemp('capped') / 'ledger.db'}"
    with (
        Server(url) as server,
        httpx.Client(base_url=server.url, timeout=120) as http,
    ):
        resource.prlimit(server.process.pid, resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
        yield http
        assert http.get("/v1/projects").json() == {"projects": []}


def test_the_docs_state_every_limit():
    rows = re.findall(
        r"^\| `([A-Z_]+)` \| ([\d,]+) ?(\w*) \|", (ROOT / "docs/operations.md").read_text(), re.MULTILINE
    )
    assert {name: int(figure.replace(",", "")) * UNITS[unit] for name, figure, unit in rows} == STATED
    assert PAST.keys() | QUEUES == STATED.keys()


def test_what_is_past_a_limit_is_refused_with_its_figure(capped):
    unclear = {}
    for name, request in PAST.items():
        most = STATED[name]
        answer = capped.request(**request(most))
        figures = (str(most), f"{most:,}", f"{most // limits.MIB} MiB")
        if answer.status_code not in (413, 422) or not any(figure in answer.text for figure in figures):
            unclear[name] = (answer.status_code, answer.text[:200])
    assert unclear == {}


def test_a_stated_length_is_refused_before_any_body_is_sent(capped):
    with socket.create_connection((capped.base_url.host, capped.base_url.port)) as client:
        client.sendall(
            b"POST /v1/projects/p/trials HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99999999999\r\n\r\n"
        )
        assert client.recv(100).startswith(b"HTTP/1.1 413")


@pytest.mark.parametrize("field", ["returns", "equity", "benchmark", "timestamps"])
def test_a_binary_batch_cannot_point_many_trials_at_one_huge_series(capped, field):
    """8 MB that would stand for 80 GB."""
    answer = capped.request(**binary([{**SUMMARY, field: np.arange(1, 1_000_001)}] * limits.BATCH_TRIALS))
    assert (answer.status_code, "smaller batches" in answer.text) == (413, True)


def test_a_full_body_of_tiny_values_is_refused(capped):
    """Each takes eight times as much memory to hold as to send."""
    count = limits.BODY_VALUES - 10
    item = b'{"family":"f","returns":[' + b"0.1," * count + b"0]}"
    # One after another, so that a body that is still held after its answer breaks the cap.
    for path, body in (("trials/batch", b'{"trials":[%b]}' % item), ("benchmarks", item), ("trials", item)):
        answer = capped.request(**post(f"{PROJECT}/{path}", body))
        assert answer.status_code in (207, 422)


def test_many_bad_values_get_a_short_answer(capped):
    bad = ["x"] * 3_000_000
    for request in (
        post("/v1/calc/hotelling_lawley", {"returns": [bad], "features": [[1]]}),
        post(f"{PROJECT}/scenarios", {"sharpes": bad}),
        trial(tags=[0] * len(bad)),
        post("/v1/scenarios/histories", {"prices": dict.fromkeys(map(str, range(1_000_000)), 0)}),
    ):
        answer = capped.request(**request)
        assert (answer.status_code in (413, 422), len(answer.text) < 2_000) == (True, True), request["url"]


def test_the_first_requests_share_one_queue_of_reports(services, monkeypatch):
    together = threading.Barrier(2, timeout=60)
    monkeypatch.setattr("trial_ledger.services.reports.Reports", lambda *_: [together.wait()])
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda _: services.reports, range(2))
    assert first is second


def test_reports_past_the_queue_are_refused_while_logging_goes_on(api, monkeypatch):
    scan, release = reader.scan, threading.Event()
    monkeypatch.setattr(reader, "scan", lambda *args, **options: release.wait(120) and scan(*args, **options))
    api.post(f"{PROJECT}/trials", json=SUMMARY)
    with ThreadPoolExecutor(limits.WAITING_REPORTS + 1) as pool:
        paths = [
            f"{PROJECT}/report?target_sharpe={number + 1}" for number in range(limits.WAITING_REPORTS + 1)
        ]
        asked = [pool.submit(api.get, path) for path in paths]
        try:
            (refused,) = wait(asked, timeout=120, return_when=FIRST_COMPLETED).done
            assert api.post(f"{PROJECT}/trials", json={**SUMMARY, "name": "meanwhile"}).status_code == 201
        finally:
            release.set()
    assert (refused.result().status_code, str(limits.WAITING_REPORTS) in refused.result().text) == (503, True)
    assert sum(answer.result().is_success for answer in asked) == limits.WAITING_REPORTS
