"""The key that signs heads and reports. It stays outside the database, so a copy of that can't sign."""

from pathlib import Path

import orjson
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from trial_ledger import settings
from trial_ledger.chain.signing import REPORT, Signer
from trial_ledger.errors import InvalidInput
from trial_ledger.locks import locked
from trial_ledger.schemas.audit import Signature
from trial_ledger.schemas.report import Report, ReportOptions

KEY_FILE = "signing-key.pem"


def load_signer() -> Signer:
    """From TRIAL_LEDGER_SIGNING_KEY_FILE, else from the home folder, where the first call makes it."""
    if shared := settings.setting("SIGNING_KEY_FILE"):
        # Not made, or a typo would give a replica its own key. Not echoed: it may be the key itself.
        path, name = Path(shared).expanduser(), "The file that TRIAL_LEDGER_SIGNING_KEY_FILE names"
    else:
        path = settings.private_folder(settings.home()) / KEY_FILE
        name = f"The signing key {path}"
    try:
        if not shared and not path.exists():
            _make(path)
        key = serialization.load_pem_private_key(path.read_bytes(), password=None)
    except OSError as error:
        raise InvalidInput(f"{name} can't be used: {error.strerror}. Check its path and its owner.") from None
    except ValueError, TypeError, UnsupportedAlgorithm:
        key = None
    if not isinstance(key, Ed25519PrivateKey):
        raise InvalidInput(
            f"{name} is not an Ed25519 private key in PEM without a password. Put it back from a backup."
        )
    return Signer(key)


def _make(path: Path) -> None:
    with locked(path.with_suffix(".lock"), patience=60):
        if path.exists():
            return
        text = Ed25519PrivateKey.generate().private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        )
        settings.write_whole(path, [text])


def sign_report(signer: Signer, report: Report, options: ReportOptions) -> Report:
    """Ed25519 draws no random numbers, so the same report always gets the same signature."""
    report = report.model_copy(update={"options": options})
    signature = signer.sign(REPORT, orjson.loads(report.model_dump_json()))
    return report.model_copy(update={"signature": Signature(**signature)})
