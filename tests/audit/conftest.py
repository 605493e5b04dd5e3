from contextlib import closing
from types import SimpleNamespace

import pytest

from tests.audit.ledgers import exported, fill
from trial_ledger.services.ledger import Services


@pytest.fixture(scope="session")
def honest(tmp_path_factory):
    """One full project that no test changes: its export, receipts, key and services."""
    with closing(Services(f"sqlite:///{tmp_path_factory.mktemp('honest') / 'ledger.db'}")) as services:
        receipts, data = fill(services), exported(services)
        yield SimpleNamespace(
            services=services,
            receipts=receipts,
            data=data,
            signer=services.signer,
            key=services.signer.public_key,
        )


@pytest.fixture
def lines(honest):
    return honest.data.splitlines(keepends=True)


@pytest.fixture
def export_file(honest, tmp_path):
    (path := tmp_path / "momentum.jsonl").write_bytes(honest.data)
    return path
