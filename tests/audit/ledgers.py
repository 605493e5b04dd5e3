"""A project with every kind of entry, and the ways in which someone might doctor its export."""

import hashlib
import json
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from trial_ledger.chain.signing import HEAD, Signer
from trial_ledger.schemas import records
from trial_ledger.schemas.scenarios import ScenariosIn
from trial_ledger.services.archive import open_archive
from trial_ledger.services.drafts import now
from trial_ledger.services.export import export
from trial_ledger.services.offline import Expected, verify_export
from trial_ledger.services.recording import record_trials
from trial_ledger.services.records import record

PERIODS = 60
DAYS = np.busday_offset("2024-01-02", np.arange(PERIODS)).astype(str).tolist()
SUMMARY = {"family": "carry", "sharpe": 0.7, "observations": 1260, "periods_per_year": 252}
# 12 logged trials that count and 200 declared. The moved one counts in both of its families.
TRIALS, FAMILIES = 212, {"carry": 4, "ema": 1, "sma": 208}


def noise(seed):
    return np.random.default_rng(seed).normal(0.0005, 0.01, PERIODS).round(5).tolist()


def with_returns(number):
    trial = {"id": f"run-{number}", "family": "sma", "params": {"fast": 5 * number, "slow": 100}}
    return {**trial, "returns": noise(number), "timestamps": DAYS, "dataset": "us-equities"}


def fill(services, project="momentum"):
    """Gives the receipts, oldest first."""
    trials = [
        *map(with_returns, range(1, 5)),
        {**with_returns(2), "id": "again"},
        {**with_returns(5), "benchmark": noise(99), "tags": ["long", "é"]},
        {**with_returns(6), "risk_free_rate": 0.04, "sharpe": 9.0},
        {**with_returns(7), "returns": [0.0] * PERIODS},
        {**with_returns(8), "returns": noise(1), "universe": "SPY", "ran_at": "2024-06-01T12:00:00Z"},
        {
            **SUMMARY,
            "name": 'Ünï\u2028"\\\n',
            "params": {"big": 1e16, "tiny": 5e-324, "nested": {"a": [None]}},
        },
        {**SUMMARY, "skew": -0.5, "kurtosis": 6, "search": "adaptive", "note": "Two\nlines"},
        {"family": "carry", "status": "failed"},
        {"family": "carry", "status": "failed"},
    ]
    requests = [
        records.DeclarationIn(family="sma", count=200, reason="Tried in a notebook"),
        records.WithdrawalIn(trial="run-3", reason="It looked ahead"),
        records.MoveIn(trial="run-4", family="ema", reason="It used exponential averages"),
        records.BenchmarkIn(name="Index", returns=noise(98), timestamps=DAYS),
        ScenariosIn(family="sma", subject="strategy", method="bootstrap", sharpes=[0.5, None, -0.2]),
        records.SelectionIn(id="choice", trial="run-1"),
        records.LiveReturnsIn(
            selection="choice", returns=[0.01, -0.02], timestamps=["2099-01-05", "2099-01-06"]
        ),
    ]
    plan = record(services, project, records.PlanIn(family="sma", hypothesis="Trends last", budget=300))
    logged = record_trials(services.database, project, trials).results
    outcomes = [plan, *logged, *(record(services, project, request) for request in requests)]
    assert not [outcome.error for outcome in outcomes if outcome.error]
    return [outcome.receipt for outcome in outcomes]


def exported(services, project="momentum"):
    return b"".join(export(services, project))


def check(data, **expected):
    """Verifies an export, given as bytes or as a list of lines."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "export.jsonl"
        path.write_bytes(data if isinstance(data, bytes) else b"".join(data))
        with open_archive(path) as archive:
            return verify_export(archive, Expected(**expected))


def line_of(lines, seq):
    """The index of the line that holds an entry."""
    return [index for index, line in enumerate(lines) if line.startswith(b'{"entry"')][seq - 1]


def as_line(fields):
    return json.dumps(fields).encode() + b"\n"


def link(text):
    return {"entry": text, "hash": hashlib.sha256(text.encode()).hexdigest()}


def forged(data, change, signer=None, recount=False):
    """A well linked and freshly signed export, whose list of entries `change` has altered in place."""
    header, *middle, _ = map(json.loads, data.splitlines())
    series = {line["series"]: line for line in middle if "series" in line}
    texts = [line["entry"] for line in middle if "entry" in line]
    entries = list(map(json.loads, texts))
    unchanged = dict(zip(map(json.dumps, entries), texts, strict=True))
    change(entries)
    lines, previous, counts = [header], "0" * 64, Counter()
    for seq, entry in enumerate(entries, start=1):
        entry.update(seq=seq, previous=previous)
        if recount:
            added = entry.get("count", int(entry["kind"] == "trial" and "repeat_of" not in entry))
            counts.update({None: added, entry.get("family", ""): added + (entry["kind"] == "move")})
            entry["project_trials"] = counts[None]
            if "family" in entry:
                entry["family_trials"] = counts[entry["family"]]
        used = [str(entry.get(key)) for key in ("returns", "timestamps", "benchmark")]
        lines += [series.pop(name) for name in used if name in series]
        lines.append(link(unchanged.get(text := json.dumps(entry), text)))
        previous = lines[-1]["hash"]
    head = {"project": header["project"], "seq": len(entries), "hash": previous, "signed_at": now()}
    signature = (signer or Signer(Ed25519PrivateKey.generate())).sign(HEAD, head)
    return b"".join(map(as_line, [*lines, {"head": {**head, "signature": signature}}]))
