"""Parquet into a table. Its columns are already named and typed."""

import ast
import io
import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from trial_ledger import limits
from trial_ledger.errors import InvalidInput, LedgerError
from trial_ledger.importers.grid import Cells, as_text, require_size, require_unpacked_size
from trial_ledger.importers.table import Column, Table, labelled
from trial_ledger.schemas.files import ReadOptions

_PERIOD = re.compile(r"period\[([DWMQY])(?:-\w+)?\]")


def read_parquet(data: bytes, options: ReadOptions) -> Table:
    try:
        metadata = pq.read_metadata(io.BytesIO(data))
        _measure(metadata)
        schema = metadata.schema.to_arrow_schema()
        # As dictionaries, a long text that every row repeats is held once.
        text = [leaf.path for leaf in metadata.schema if leaf.physical_type == "BYTE_ARRAY"]
        flat = [field.name for field in schema if not pa.types.is_nested(field.type)]
        arrow = pq.ParquetFile(io.BytesIO(data), read_dictionary=text).read(flat, use_threads=False)
        pandas = schema.pandas_metadata or {}
        levels = [level["name"] or "" for level in pandas.get("column_indexes", [])]
        types = {column["field_name"]: column["numpy_type"] for column in pandas.get("columns", [])}
        columns = [
            _column(name, _period_starts(array, types.get(name, "")) or _cells(array), levels)
            for name, array in zip(arrow.column_names, arrow.columns, strict=True)
        ]
    except LedgerError:
        raise
    except Exception as error:  # pyarrow raises many kinds, and the pandas metadata may hold anything
        raise InvalidInput(f"The Parquet file is damaged ({error}). Write it again.") from None
    if not columns or not arrow.num_rows:
        raise InvalidInput("The Parquet file has no rows of plain columns. Write one column a trial.")
    table = Table(columns, range(1, arrow.num_rows + 1), "row", options)
    table.ignored += [name for name in schema.names if name not in flat]
    return table


def _measure(metadata: Any) -> None:
    groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
    rows = max(metadata.num_rows, sum(group.num_rows for group in groups))
    require_size(rows, metadata.num_columns, limits.FILE_CELLS)
    chunks = (group.column(index) for group in groups for index in range(group.num_columns))
    fixed = rows * sum(max(leaf.length, 0) for leaf in metadata.schema)
    require_unpacked_size(max(fixed, sum(chunk.total_uncompressed_size for chunk in chunks)))


def _column(name: str, cells: Cells, levels: list[str]) -> Column:
    """pandas keeps a column of several levels under the text of a tuple."""
    if len(levels) > 1 and name.startswith("("):
        return labelled(levels, [as_text(label) for label in ast.literal_eval(name)], cells)
    return Column(name, cells)


def _period_starts(array: Any, numpy_type: str) -> list[str]:
    """The dates of a pandas PeriodIndex, which is saved as a count of periods since 1970."""
    if not (period := _PERIOD.fullmatch(numpy_type)):
        return []
    unit, step = ("M", 3) if period[1] == "Q" else (period[1], 1)
    counts = _to_numpy(array.cast(pa.int64()), np.int64, 0) - (unit == "W")
    return list(map(str, (step * counts).view(f"datetime64[{unit}]").astype("datetime64[D]")))


def _cells(array: Any) -> Cells:
    kind = array.type
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        times = array.cast(pa.timestamp("us", getattr(kind, "tz", None)), safe=False).cast(pa.int64())
        return _to_numpy(times, np.int64, np.iinfo(np.int64).min).view("datetime64[us]")
    if pa.types.is_floating(kind) or pa.types.is_integer(kind) or pa.types.is_decimal(kind):
        return _to_numpy(array.cast(pa.float64(), safe=False), np.float64, np.nan)
    if pa.types.is_duration(kind):
        array = array.cast(pa.int64())
    cells: list[str] = []
    for chunk in array.chunks:
        coded = pa.types.is_dictionary(kind)
        texts = [
            "" if cell is None else as_text(cell)
            for cell in (chunk.dictionary if coded else chunk).to_pylist()
        ]
        cells += (
            ["" if code is None else texts[code] for code in chunk.indices.to_pylist()] if coded else texts
        )
    return cells


def _to_numpy(array: Any, dtype: type[np.generic], missing: float) -> np.ndarray[Any, Any]:
    """From the buffers, since pyarrow's own conversion imports pandas where it is installed."""
    array = array.combine_chunks()
    validity, content = array.buffers()
    span = slice(array.offset, array.offset + len(array))
    values = np.frombuffer(content or b"", dtype, span.stop)[span]
    if not array.null_count:
        return values
    return np.where(
        np.unpackbits(np.frombuffer(validity, np.uint8), bitorder="little")[span], values, missing
    )
