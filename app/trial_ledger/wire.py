"""The binary form of a batch: a JSON header, then each distinct series once as raw bytes."""

import struct
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

from trial_ledger import limits
from trial_ledger.errors import InvalidInput, TooLarge

MEDIA_TYPE = "application/vnd.trial-ledger.batch"
HEADER_SIZE = struct.Struct("<Q")
WORD = 8
SERIES_TYPES = {"returns": "<f8", "equity": "<f8", "benchmark": "<f8", "timestamps": "<M8[us]"}


def encode_batch(trials: Iterable[Mapping[str, Any]]) -> bytes:
    """Trials, whose series may be NumPy arrays. One array object in many trials is sent once."""
    places: dict[int, dict[str, int]] = {}
    arrays: list[NDArray[Any]] = []
    headers, words = [], 0
    for trial in list(trials):  # held alive, so that no id() is used again
        header = dict(trial)
        for field, dtype in SERIES_TYPES.items():
            if isinstance(series := trial.get(field), np.ndarray):
                if id(series) not in places:
                    places[id(series)] = {"offset": words, "length": series.size}
                    arrays.append(np.ascontiguousarray(series, dtype).view(np.uint8))
                    words += series.size
                header[field] = places[id(series)]
        headers.append(header)
    text = orjson.dumps({"trials": headers})
    text += b" " * (-len(text) % WORD)
    return b"".join([HEADER_SIZE.pack(len(text)), text, *(array.data for array in arrays)])


def split_batch(body: bytes) -> tuple[bytes, memoryview]:
    """The header's JSON text, and the bytes of the series."""
    start = HEADER_SIZE.size
    end = start + HEADER_SIZE.unpack_from(body)[0] if len(body) >= start else start
    if end > len(body) or (len(body) - end) % WORD:
        raise InvalidInput(
            "The binary batch is cut short or malformed. Send the header's size in 8 little-endian bytes, "
            "the header, then 8 bytes for each value."
        )
    return body[start:end], memoryview(body)[end:]


def attach_series(trials: list[Any], data: memoryview) -> None:
    """Replace each {"offset", "length"} with a view of `data`. A bad one is left for validation to refuse."""
    views: dict[tuple[str, int, int], NDArray[Any]] = {}
    words = len(data) // WORD
    values = {dtype: np.frombuffer(data, dtype) for dtype in SERIES_TYPES.values()}
    used = dict.fromkeys(SERIES_TYPES, 0)
    for trial in trials:
        for field, dtype in SERIES_TYPES.items() if isinstance(trial, dict) else ():
            if type(place := trial.get(field)) is not dict:
                continue
            offset, size = place.get("offset"), place.get("length")
            if type(offset) is int and type(size) is int and 0 <= offset <= offset + size <= words:
                if (key := (dtype, offset, size)) not in views:
                    views[key] = values[dtype][offset : offset + size]
                trial[field] = views[key]
                used[field] += size
    # Trials may share a series, so a small body could stand for any amount of work.
    if max(used.values()) * WORD > limits.BODY_BYTES:
        raise TooLarge(
            f"The trials have over {limits.BODY_BYTES // WORD:,} periods in all. Send smaller batches."
        )
