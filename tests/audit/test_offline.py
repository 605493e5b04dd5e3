"""The offline check names each change to an export."""

import base64
import hashlib
import json

import numpy as np
import pytest

from tests.audit.ledgers import FAMILIES, PERIODS, TRIALS, as_line, check, forged, line_of, link
from trial_ledger.errors import InvalidInput
from trial_ledger.services import remeasuring
from trial_ledger.services.inspection import Claim

ENTRIES = 21
EVERY_ENTRY = range(1, ENTRIES + 1)


def test_an_honest_export_is_counted(honest):
    found = check(honest.data, key=honest.key)
    assert (found.ok, found.entries, found.trials, found.declared) == (True, ENTRIES, TRIALS, 200)
    assert (found.repeats, found.families) == (1, FAMILIES)
    assert found.head.hash == honest.receipts[-1].hash


def test_each_series_is_there_once_before_its_first_use(lines):
    held = []
    for line in map(json.loads, lines[1:-1]):
        if "series" in line:
            assert hashlib.sha256(base64.b64decode(line["data"])).hexdigest() == line["series"]
            held.append(line["series"])
        else:
            entry = json.loads(line["entry"])
            assert {entry[key] for key in ("returns", "timestamps", "benchmark") if key in entry} <= set(held)
    assert len(held) == len(set(held)) == 12


def test_other_spacing_and_line_ends_are_no_change(lines):
    assert check([as_line(json.loads(line)).replace(b"\n", b"\r\n") for line in lines]).ok
    assert check(b"".join(lines).rstrip()).ok


def test_an_edited_entry_is_named(lines):
    for seq in EVERY_ENTRY:
        edited = list(lines)
        edited[line_of(lines, seq)] = lines[line_of(lines, seq)].replace(
            b'recorded_at\\":\\"2', b'recorded_at\\":\\"1'
        )
        found = check(edited)
        assert (found.ok, found.problem_seq, found.entries) == (False, seq, seq - 1)
        assert f"Entry {seq} was edited" in found.problem


def test_an_entry_that_was_edited_and_hashed_again_is_named(lines):
    for seq in EVERY_ENTRY:
        edited, index = list(lines), line_of(lines, seq)
        edited[index] = as_line(link(json.loads(lines[index])["entry"].replace("{", '{"author":"other",', 1)))
        assert check(edited).problem_seq == seq


def test_a_removed_entry_is_named(lines):
    for seq in EVERY_ENTRY:
        index = line_of(lines, seq)
        assert f"Entry {seq} was removed" in check(lines[:index] + lines[index + 1 :]).problem


def test_reordered_entries_are_named(lines):
    for seq in EVERY_ENTRY[:-1]:
        swapped, first, second = list(lines), line_of(lines, seq), line_of(lines, seq + 1)
        swapped[first], swapped[second] = lines[second], lines[first]
        assert f"Entry {seq} was reordered" in check(swapped).problem


def test_no_line_can_go_come_twice_or_swap(lines):
    for index in range(len(lines)):
        assert not check(lines[:index] + lines[index + 1 :]).ok
        assert not check(lines[: index + 1] + lines[index:]).ok
        if index:
            assert not check([*lines[: index - 1], lines[index], lines[index - 1], *lines[index + 1 :]]).ok


def test_a_cut_tail_is_named(lines):
    for count in range(1, len(lines)):
        assert "cut" in check(lines[:count]).problem
        assert "cut" in check([*lines[:count], lines[count][:20]]).problem


@pytest.mark.parametrize("foreign", [b"\n", b"{}\n", b"[]\n", b"hello\n", b'{"note":"x"}\n', b"\xff\xfe\n"])
def test_a_foreign_line_is_refused_anywhere(lines, foreign):
    for index in (0, 1, 5, len(lines) - 1, len(lines)):
        assert not check([*lines[:index], foreign, *lines[index:]]).ok


def test_an_extra_key_on_any_line_is_refused(lines):
    for index, line in enumerate(lines):
        assert not check([*lines[:index], as_line({**json.loads(line), "trials": 3}), *lines[index + 1 :]]).ok


def test_an_edited_or_missing_series_is_named(lines):
    index = line_of(lines, 4) - 1
    series = json.loads(lines[index])
    better = base64.b64encode((np.frombuffer(base64.b64decode(series["data"])) + 0.01).tobytes()).decode()
    edited = check([*lines[:index], as_line({**series, "data": better}), *lines[index + 1 :]])
    assert "series of entry 4 was edited" in edited.problem
    assert "series of entry 4 was removed" in check(lines[:index] + lines[index + 1 :]).problem


@pytest.mark.parametrize("field", ["project", "seq", "hash", "signed_at"])
def test_the_head_cannot_be_edited(honest, lines, field):
    other = {
        "project": "other",
        "seq": ENTRIES - 1,
        "hash": honest.receipts[-2].hash,
        "signed_at": "2020-01-01",
    }
    head = {**json.loads(lines[-1])["head"], field: other[field]}
    assert "head was edited" in check([*lines[:-1], as_line({"head": head})]).problem


def test_a_rewrite_passes_alone_and_fails_a_pinned_key_or_a_receipt(honest):
    def drop_failures(entries):
        entries[:] = [entry for entry in entries if entry.get("status") != "failed"]

    rewritten = forged(honest.data, drop_failures, recount=True)
    alone = check(rewritten)
    assert (alone.ok, alone.trials) == (True, TRIALS - 2)
    assert "anyone can rewrite" in alone.notes[0]
    assert "another key" in check(rewritten, key=honest.key).problem

    by_the_keeper = forged(honest.data, drop_failures, honest.signer, recount=True)
    early, late, last = (
        Claim(each.seq, each.hash) for each in [honest.receipts[index] for index in (3, 15, -1)]
    )
    assert check(by_the_keeper, key=honest.key, claims=[early]).receipts == 1
    assert "rewritten at or before entry 16" in check(by_the_keeper, claims=[early, late]).problem
    assert "cut" in check(by_the_keeper, claims=[last]).problem


@pytest.mark.parametrize(
    ("seq", "changes", "named"),
    [
        (ENTRIES, {"project_trials": 5}, "states 5 trials"),
        (3, {"family_trials": 1}, "its family has 2 trials"),
        (4, {"repeat_of": "run-1"}, "re-run"),
        (14, {"repeat_of": "nothing"}, "re-run"),
        (3, {"sharpe": 3.5}, "its sharpe is 3.5"),
        (7, {"kurtosis": 2.0}, "its kurtosis"),
        (8, {"risk_free_rate": 0.5}, "its sharpe"),
        (9, {"status": "complete", "sharpe": 2.0}, "its status"),
        (2, {"observations": 2520}, "differ in length"),
        (3, {"id": "run-1"}, "id of an earlier"),
        (15, {"count": -3}, "'count'"),
        (16, {"trial": "nothing"}, "refers to"),
        (11, {"family": "a\0b"}, "'family'"),
        (11, {"params": {"a": json.loads("[" * 300 + "]" * 300)}}, "nest too deep"),
        (5, {"project": "other"}, "of project 'other'"),
    ],
)
def test_the_keys_holder_cannot_sign_what_does_not_add_up(honest, seq, changes, named):
    found = check(forged(honest.data, lambda entries: entries[seq - 1].update(changes), honest.signer))
    assert (found.ok, found.problem_seq) == (False, seq)
    assert named in found.problem


def test_sharpes_are_checked_on_series_of_earlier_batches(honest, monkeypatch):
    monkeypatch.setattr(remeasuring, "BATCH_VALUES", PERIODS)
    assert check(honest.data).ok
    assert check(forged(honest.data, lambda entries: entries[9].update(sharpe=3.5))).problem_seq == 10


def test_a_newer_format_is_not_called_tampered(lines):
    with pytest.raises(InvalidInput, match="Upgrade"):
        check([lines[0].replace(b'"version":1', b'"version":2'), *lines[1:]])
