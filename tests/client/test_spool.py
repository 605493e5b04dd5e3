"""The spool's files: torn, damaged, fuzzed, and saved by an earlier version."""

import io
import resource
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import ROOT
from trial_ledger import InvalidInput, Refused, Unavailable
from trial_ledger.client.segments import VERSION_LINE, Damage, SegmentReader, record

SAVED = ROOT / "tests/fixtures/v1/trials.spool"
IDS = ["dated", "padded", "equity", "summary", "failed"]


def leave(ledger, data):
    """As a dead process would."""
    spool = ledger._outbox.spool
    spool.create()
    (path := spool.folder / "0-left.spool").write_bytes(data)
    return path


def read(data):
    return [item for item, _ in SegmentReader(io.BytesIO(data)).read(0)]


def test_a_spool_that_cannot_be_listed_is_not_taken_for_empty(ledger):
    spool = ledger._outbox.spool
    leave(ledger, SAVED.read_bytes())
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (0, limits[1]))
    try:
        with pytest.raises(OSError, match="open files"):
            spool.segments()
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert ledger.flush().recorded == 5


def test_a_spool_of_the_first_format_is_delivered(ledger):
    spool = ledger._outbox.spool
    spool.create()
    shutil.copy(SAVED, spool.folder)
    assert ledger.flush().recorded == 5
    dated, padded, equity, summary, failed = map(ledger.get, IDS)
    assert (dated.returns, dated.benchmark) == ([0.01, -0.02, 0.03, 0.005], [0.001, 0.002, 0.003, 0.004])
    assert (padded.timestamps, padded.params) == (["2024-01-03", "2024-01-05"], {"fast": 10})
    assert equity.returns == pytest.approx([0.1, -0.5])
    assert (summary.sharpe, failed.status, failed.ran_at) == (1.4, "failed", "2024-02-01T00:00:00")
    assert not spool.segments()


def test_a_torn_last_record_costs_only_itself(ledger, series, caplog):
    leave(ledger, SAVED.read_bytes()[:-9])
    later = ledger.log(returns=series)
    ledger.flush()
    assert [trial.id for trial in ledger.trials()] == [*IDS[:-1], later]
    assert "ended inside a call" in caplog.text


def test_damage_is_kept_and_reported_and_spares_the_rest(ledger):
    leave(ledger, SAVED.read_bytes().replace(b'"summary"', b'"summery"'))
    with pytest.raises(Refused, match="damaged"):
        ledger.flush()
    assert len(ledger.trials()) == 4
    assert b"summery" in ledger.refused()[0].path.read_bytes()


def test_a_spool_that_is_sent_again_counts_nothing_twice(ledger):
    leave(ledger, SAVED.read_bytes())
    ledger.flush()
    leave(ledger, SAVED.read_bytes()).with_suffix(".sent").write_text("junk")
    delivery = ledger.flush()
    assert (delivery.recorded, delivery.retried) == (0, 5)


def test_a_newer_format_is_left_untouched(ledger):
    path = leave(ledger, b"trial-ledger spool 2\nanything")
    with pytest.raises(InvalidInput, match="newer Trial Ledger"):
        ledger.flush()
    assert path.read_bytes().endswith(b"anything")


def test_a_full_disk_is_an_error_and_spoils_no_other_trial(ledger, series, monkeypatch):
    import os

    def short_then_full(descriptor, data, write=os.write):
        if len(data) > 500:
            return write(descriptor, data[:-400])
        raise OSError(28, "No space left on device")

    first = ledger.log(returns=series)
    with monkeypatch.context() as patch:
        patch.setattr(os, "write", short_then_full)
        with pytest.raises(Unavailable, match=r"not logged.*No space"):
            ledger.log(returns=2 * series)
    last = ledger.log(returns=3 * series)
    ledger.flush()
    assert [trial.id for trial in ledger.trials()] == [first, last]


def test_a_cut_anywhere_gives_the_trials_before_it():
    data = SAVED.read_bytes()
    ends = [end for _, end in SegmentReader(io.BytesIO(data)).read(0)]
    for cut in range(len(data)):
        items = read(data[:cut])
        assert [item["id"] for item in items if isinstance(item, dict)] == IDS[
            : sum(end <= cut for end in ends)
        ]
        assert all(item.torn for item in items if isinstance(item, Damage))


def test_any_flipped_byte_is_noticed_and_costs_one_trial_at_most():
    data = SAVED.read_bytes()
    for place in range(len(data)):
        items = read(data[:place] + bytes([data[place] ^ 0x40]) + data[place + 1 :])
        assert any(isinstance(item, Damage) and not item.torn for item in items), place
        assert sum(isinstance(item, dict) for item in items) >= len(IDS) - 1


@given(st.integers(len(VERSION_LINE), 2000), st.integers(0, 300), st.binary(max_size=60))
def test_fuzzed_bytes_never_invent_or_change_a_trial(start, length, junk):
    data = SAVED.read_bytes()
    start = min(start, len(data))
    whole = {repr(item) for item in read(data)}
    for item in read(data[:start] + junk + data[start + length :]):
        assert isinstance(item, Damage) or "problem" in item or repr(item) in whole


@given(
    st.sampled_from(["returns", "timestamps", "benchmark", "id"]),
    st.sampled_from(["true", "-1", "21", "1e99", "[1]", '"a"', "{", "99999999999999999999"]),
    st.binary(max_size=17),
)
def test_fuzzed_records_with_a_good_checksum_never_raise(field, value, data):
    assert len(read(VERSION_LINE + record(f'{{"{field}":{value}}}'.encode(), data))) == 1
