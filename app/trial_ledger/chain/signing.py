"""Ed25519 signatures over JSON documents, in a form that any JSON round trip keeps."""

import re
import struct
from typing import Any

import orjson
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

Document = dict[str, Any]

# Part of what is signed, so that a signature on one kind of document can't stand for another.
HEAD, REPORT = "trial-ledger head 1", "trial-ledger report 1"
PUBLIC_KEY = re.compile("[0-9a-f]{64}")
_VALUE = re.compile("[0-9a-f]{128}")


def canonical(value: object) -> bytes:
    """One text for each JSON value, whatever its spacing, order of keys and spelling of numbers."""
    if isinstance(value, dict):
        return b"{%b}" % b",".join(
            [orjson.dumps(key) + b":" + canonical(value[key]) for key in sorted(value)]
        )
    if isinstance(value, list):
        return b"[%b]" % b",".join(map(canonical, value))
    if isinstance(value, float):
        # Languages print fractions differently, but agree on their bits.
        return b"%d" % value if value.is_integer() else b"x" + struct.pack(">d", value).hex().encode()
    return orjson.dumps(value)


def _message(purpose: str, document: Document) -> bytes:
    unsigned = {key: value for key, value in document.items() if key != "signature"}
    return purpose.encode() + b"\n" + canonical(unsigned)


class Signer:
    def __init__(self, key: Ed25519PrivateKey) -> None:
        self._key = key
        self.public_key = key.public_key().public_bytes_raw().hex()

    def sign(self, purpose: str, document: Document) -> dict[str, str]:
        """The value for the document's `signature` key."""
        return {"public_key": self.public_key, "value": self._key.sign(_message(purpose, document)).hex()}


def signed_by(purpose: str, document: Document) -> str | None:
    """The public key that signed the document, or None if its signature is absent or wrong."""
    match document.get("signature"):
        case {"public_key": str(key), "value": str(value), **rest} if (
            not rest and PUBLIC_KEY.fullmatch(key) and _VALUE.fullmatch(value)
        ):
            try:
                public = Ed25519PublicKey.from_public_bytes(bytes.fromhex(key))
                public.verify(bytes.fromhex(value), _message(purpose, document))
            except InvalidSignature, ValueError, RecursionError:
                return None
            return key
    return None
