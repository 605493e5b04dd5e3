"""Whatever is done to an export, the verifier answers, and passes only what means the same."""

import json
import os
from contextlib import closing
from uuid import uuid4

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.audit.ledgers import DAYS, as_line, check, exported, forged
from trial_ledger.chain.shapes import TYPES
from trial_ledger.errors import InvalidInput
from trial_ledger.schemas.listing import TrialQuery
from trial_ledger.schemas.report import ReportOptions
from trial_ledger.services import audit, listing
from trial_ledger.services.archive import open_archive
from trial_ledger.services.export import trials_csv
from trial_ledger.services.ledger import Services
from trial_ledger.services.recording import record_trials
from trial_ledger.services.restore import restore

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", "300"))
ABSENT = "absent"
LEAVES = st.one_of(
    st.sampled_from(
        [None, True, 0, 1, -1, 2, 2**63, 10**30, 1e308, 5e-324, "", "\0", "\ud800", "run-1", "trial"]
    ),
    st.sampled_from(
        ["plan", "live", "benchmark", "scenarios", "complete", "flat", "2024-01-01", "0001-01-01"]
    ),
    st.text(max_size=5),
    st.floats(),
)
VALUES = st.recursive(
    LEAVES,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner, max_size=2),
    max_leaves=3,
)


def meaning(data):
    return [json.loads(line) for line in data.rstrip(b"\n").split(b"\n")]


def passes(data):
    try:
        return check(data).ok
    except InvalidInput as error:
        assert "Upgrade" in str(error)  # noqa: PT017
        return False


@settings(max_examples=EXAMPLES)
@given(at=st.floats(0, 1), removed=st.integers(0, 3), added=st.binary(max_size=3))
def test_any_change_of_bytes_is_caught(honest, at, removed, added):
    start = int(at * len(honest.data))
    changed = honest.data[:start] + added + honest.data[start + removed :]
    assert not passes(changed) or meaning(changed) == meaning(honest.data)


def test_the_spare_bits_of_base64_are_covered(honest):
    digits = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
    at = honest.data.index(b'=="') - 1
    spare = digits[digits.index(honest.data[at]) + 1]
    assert not check(honest.data[:at] + bytes([spare]) + honest.data[at + 1 :]).ok


@settings(max_examples=EXAMPLES // 2)
@given(data=st.data(), value=VALUES)
def test_any_value_in_any_line_is_caught(honest, data, value):
    lines = meaning(honest.data)
    holder = data.draw(
        st.sampled_from([*lines[:4], lines[-1], lines[-1]["head"], lines[-1]["head"]["signature"]])
    )
    holder[data.draw(st.sampled_from(sorted(holder)))] = value
    assert not passes(list(map(as_line, lines))) or lines == meaning(honest.data)


@pytest.fixture(scope="module")
def target(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fuzz")
    with closing(Services(f"sqlite:///{folder / 'ledger.db'}")) as services:
        yield services, folder / "export.jsonl"


@settings(max_examples=EXAMPLES // 2)
@given(index=st.integers(0, 20), key=st.sampled_from(sorted(TYPES)), value=VALUES | st.just(ABSENT))
@example(index=1, key="search", value="")
@example(index=18, key="method", value=[])
@example(index=18, key="sharpes", value=["x"])
@example(index=18, key="sharpes", value=[])
@example(index=19, key="predicted", value={})
def test_whatever_a_signed_forgery_gets_past_the_verifier_can_be_restored_and_read(
    honest, target, index, key, value
):
    (services, path), project = target, uuid4().hex

    def change(entries):
        entries[index][key] = value
        if value == ABSENT:
            del entries[index][key]

    data = forged(honest.data.replace(b"momentum", project.encode()), change)
    if check(data).ok:
        path.write_bytes(data)
        with open_archive(path) as archive:
            restore(services.database, archive)
        assert audit.verify(services, project).ok
        listing.list_trials(services.database, project, TrialQuery())
        b"".join(trials_csv(services, project))
        services.reports.project(project, ReportOptions())


SERIES = st.sampled_from(
    [[0.01, -0.02, 0.03], [0, -0.0, 0], [0.1] * 3, [-1, 1e9, 0], [1, 1, 1 + 1e-6], [0.5], []]
)
TRIALS = st.fixed_dictionaries(
    {"family": st.sampled_from(["a", "\x85\u2028"])},
    optional={
        "returns": SERIES,
        "equity": st.sampled_from([[1, 2, 0, 3], [5, 6, 4]]),
        "benchmark": SERIES,
        "timestamps": st.sampled_from([DAYS[:3], DAYS[2::-1], ["1000-01-01", "5000-01-01", "9998-01-01"]]),
        "periods_per_year": st.sampled_from([252, 1e-3, 1e12]),
        "status": st.sampled_from(["complete", "failed", "pruned", "flat", "constant", "ruined"]),
        "sharpe": st.sampled_from([0, -1e6, 1.5]),
        "observations": st.just(3),
        "skew": st.sampled_from([0, -1e6]),
        "kurtosis": st.sampled_from([-1e300, 3, 1e13]),
        "risk_free_rate": st.sampled_from([0, -0.02, 0.99]),
        "ran_at": st.sampled_from(["0002-01-01", "2024-01-01T00:00:00.5+05:30"]),
        "params": st.dictionaries(st.text(max_size=2), VALUES, max_size=2),
        "name": st.text(max_size=2),
    },
)


@settings(max_examples=EXAMPLES // 3)
@given(trials=st.lists(TRIALS, min_size=5, max_size=10))
@example(trials=[{"family": "a", "status": "failed", "kurtosis": -1.0}])
@example(trials=[{"family": "a", "returns": [0, 0], "periods_per_year": 12, "skew": 1.0}])
def test_nothing_that_a_ledger_records_is_called_a_forgery(target, trials):
    services, project = target[0], uuid4().hex
    if record_trials(services.database, project, trials * 2).recorded:
        assert audit.verify(services, project).problem is None
        assert check(exported(services, project)).problem is None
