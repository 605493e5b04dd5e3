"""Receipts kept by this machine's clients expose a rewrite, and accuse nobody falsely."""

import threading
from contextlib import closing

from tests.audit.ledgers import SUMMARY, check, exported, fill, forged
from trial_ledger.services.ledger import Services
from trial_ledger.services.recording import record_trials

URL = "http://ledger.example"


def held(receipts):
    return {URL: [receipts[0], receipts[-1]]}


def log(services, name):
    return record_trials(services.database, "momentum", [{**SUMMARY, "name": name}]).results[0].receipt


def test_they_bear_out_an_honest_export(honest):
    found = check(honest.data, key=honest.key, held=held(honest.receipts))
    assert (found.ok, found.receipts, found.notes) == (True, 2, [])


def test_they_expose_a_chain_that_was_cut_or_rewritten_and_signed_again(honest):
    changes = {
        "cut": lambda entries: entries.__delitem__(slice(10, None)),
        "rewritten at or before entry 21": lambda entries: entries[14].update(count=1),
        "rewritten at or before entry 1:": lambda entries: entries[0].update(budget=10),
    }
    for named, change in changes.items():
        for signer in (honest.signer, None):
            found = check(forged(honest.data, change, signer, recount=True), held=held(honest.receipts))
            assert named in found.problem
            assert URL in found.problem


def test_dropping_the_first_entry_does_not_untie_the_newest_receipt(honest):
    shorter = forged(honest.data, lambda entries: entries.pop(0), honest.signer)
    assert not check(shorter, held=held(honest.receipts)).ok


def test_an_honest_older_export_passes_with_a_note(services):
    first, older = log(services, "a"), exported(services)
    found = check(older, held=held([first, log(services, "b")]))
    assert (found.ok, found.receipts) == (True, 1)
    assert "older export" in found.notes[-1]
    assert "2 trials" in found.notes[-1]


def test_exports_taken_while_a_sweep_runs_all_pass(services):
    receipts, done = [log(services, "first")], threading.Event()

    def sweep():
        while not done.is_set() and len(receipts) < 300:
            receipts.append(log(services, str(len(receipts))))

    (thread := threading.Thread(target=sweep)).start()
    exports = [exported(services) for _ in range(8)]
    done.set()
    thread.join()
    for data in exports:
        assert check(data, held={URL: receipts}).ok


def test_another_ledgers_project_of_the_same_name_passes_with_a_note(honest, tmp_path):
    with closing(Services(f"sqlite:///{tmp_path / 'other.db'}")) as other:
        theirs = fill(other)
        for data, receipts in ((honest.data, theirs), (exported(other), honest.receipts)):
            found = check(data, held=held(receipts))
            assert (found.ok, found.receipts) == (True, 0)
            assert any(f"--receipt 21:{receipts[-1].hash}" in note for note in found.notes)
