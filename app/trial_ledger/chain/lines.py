"""The lines of an export. docs/formats.md describes them."""

from binascii import a2b_base64, b2a_base64
from typing import NamedTuple

import orjson

from trial_ledger.chain.signing import Document

FORMAT, VERSION = "trial-ledger-export", 1
MEDIA_TYPE = "application/x-ndjson"
LONGEST_LINE = 256 * 2**20


class Header(NamedTuple):
    project: str
    version: int = VERSION


class Series(NamedTuple):
    digest: str
    data: bytes


class Link(NamedTuple):
    """An entry's stored text, and its hash."""

    text: str
    hash: str


class Seal(NamedTuple):
    """The signed head."""

    head: Document


Line = Header | Series | Link | Seal


def write(line: Line) -> bytes:
    match line:
        case Link():
            fields: Document = {"entry": line.text, "hash": line.hash}
        case Series():
            # Base64 needs no escaping, and a JSON encoder would copy it twice more.
            data = b2a_base64(line.data, newline=False)
            return b'{"series":%b,"data":"%b"}\n' % (orjson.dumps(line.digest), data)
        case Header():
            fields = {"format": FORMAT, "version": line.version, "project": line.project}
        case Seal():
            fields = {"head": line.head}
    return orjson.dumps(fields, option=orjson.OPT_APPEND_NEWLINE)


def read(text: bytes) -> Line | None:
    """None for a line that no export holds."""
    try:
        fields = orjson.loads(text)
        if type(fields) is not dict:
            return None
        if len(fields) == 2 and type(entry := fields.get("entry")) is str:
            return Link(entry, fields["hash"]) if type(fields.get("hash")) is str else None
        return _read_other(fields)
    except ValueError:
        return None


def _read_other(fields: Document) -> Line | None:
    match fields:
        case {"series": str(digest), "data": str(text)} if len(fields) == 2:
            data = a2b_base64(text, strict_mode=True)
            # The last character has spare bits, whose change would otherwise pass unseen.
            ending = b2a_base64(data[-(len(data) % 3 or 3) :], newline=False).decode()
            return Series(digest, data) if text.endswith(ending) else None
        case {"head": dict(head)} if len(fields) == 1:
            return Seal(head)
        case {"format": name, "version": version} if name == FORMAT and type(version) is int:
            if version > VERSION:
                return Header("", version)
            if version == VERSION and len(fields) == 3 and type(fields.get("project")) is str:
                return Header(fields["project"])
    return None
