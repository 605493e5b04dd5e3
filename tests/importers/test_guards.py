"""Limits, damaged files and fuzzing: only a LedgerError may come out."""

import io
import zipfile
from contextlib import suppress

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.importers.tables import MANIFEST, RETURNS, SAMPLES, SIZES, read, refusal, saved
from trial_ledger import limits
from trial_ledger.errors import LedgerError, TooLarge
from trial_ledger.services.intake import draft_trials

REPORT = (SAMPLES / "mt5_optimisation.xml").read_text(encoding="utf-8")


def workbook(cells):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for place, value in cells.items():
        book.active[place] = value
    book.save(buffer)
    return buffer.getvalue()


def rewritten(data, change):
    buffer = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name)))
    return buffer.getvalue()


def test_a_far_cell_is_refused_before_the_range_is_allocated():
    with pytest.raises(TooLarge, match="1,048,576 rows and 16,384 columns"):
        read(workbook({"A1": 1, "XFD1048576": 1}))


def test_a_huge_declared_range_with_few_cells_is_read():
    data = rewritten(
        saved(RETURNS, "excel"), lambda part: part.replace(b'ref="A1:D61"', b'ref="A1:XFD1048576"')
    )
    assert b"XFD1048576" in zipfile.ZipFile(io.BytesIO(data)).read("xl/worksheets/sheet1.xml")
    assert len(read(data).trials) == 3


def test_the_unpacked_size_is_limited(monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_UPLOAD_BYTES", limits.MIB)
    padded = rewritten(saved(RETURNS, "excel"), lambda part: part + b" " * limits.MIB)
    repeated_text = workbook({f"A{row}": "x" * 30_000 for row in range(1, 100)})
    parquet = io.BytesIO()
    pq.write_table(pa.table({"a": [0.0] * 200_000}), parquet, use_dictionary=False, compression="zstd")
    for data in (padded, repeated_text, parquet.getvalue()):
        assert len(data) < limits.MIB / 10
        with pytest.raises(TooLarge, match="when unpacked"):
            read(data)


def test_cells_and_trials_are_limited(monkeypatch):
    with pytest.raises(TooLarge):
        read(REPORT.replace("<Cell>", '<Cell ss:Index="999999999999">', 1))
    with pytest.raises(TooLarge):
        read("date" + ",a" * limits.FILE_TRIALS * 2 + "\n2024-01-02,0.1")
    monkeypatch.setattr(limits, "FILE_CELLS", 200)
    for kind in ("csv", "parquet"):
        with pytest.raises(TooLarge, match="200 cells"):
            read(saved(RETURNS, kind))
    monkeypatch.setattr(limits, "FILE_TRIALS", 20)
    with pytest.raises(TooLarge, match="30 trials"):
        read((SAMPLES / "summary_table.csv").read_bytes(), **SIZES)


def test_a_dtd_is_refused():
    dtd = '<!DOCTYPE a [<!ENTITY e "text">]>'
    assert "DTD" in refusal(REPORT.replace("<Workbook", dtd + "<Workbook"), **SIZES)
    assert "DTD" in refusal(
        rewritten(
            saved(RETURNS, "excel"), lambda part: part.replace(b"<worksheet", dtd.encode() + b"<worksheet")
        )
    )


def read_or_refuse(content, options):
    with suppress(LedgerError):
        imported = read(content, **options)
        assert len({trial["name"] for trial in imported.trials}) == imported.reading.trials > 0
        imported.reading.model_dump_json()
        draft_trials([trial | {"family": "f"} for trial in imported.trials])


WORDS = "date time year month trial return equity sharpe benchmark status number run_id Total mean trades obs"
ODD = [
    "",
    "",
    " ",
    "-",
    "%",
    '"',
    "#N/A",
    "#REF!",
    "inf",
    "1e999",
    "²",
    "\0",
    "1,234",
    "(1)",
    "5%",
    "COMPLETE",
    "25:61",
]
NUMBERS = ["0", "1", "2", "-1", "0.01", "-0.02", "0.5", "100", "101.5", "44000", "20240131", "1e300"]
DATES = ["2024-01-02", "2024-01-03", "2024-01-04", "2024-02-30", "01/02/2024", "13/02/24", "09:30"]
CELLS = st.sampled_from([*WORDS.split(), *ODD, *NUMBERS, *DATES])
OPTIONS = st.fixed_dictionaries(
    {},
    optional={
        "periods_per_year": st.just(252),
        "observations": st.just(100),
        "values": st.sampled_from(["returns", "percent", "equity", "cumulative", "log"]),
    },
) | st.fixed_dictionaries(
    {"periods_per_year": st.just(12)},
    optional={key: st.sampled_from(WORDS.split()) for key in ("metric", "benchmark")}
    | {"ignore": st.lists(st.sampled_from(WORDS.split()), max_size=2)},
)


@st.composite
def tables(draw):
    height = draw(st.integers(0, 9))
    pools = st.sampled_from([NUMBERS, NUMBERS, DATES[:3], DATES, ["a", "b"], [""]])
    columns = [
        [
            draw(st.sampled_from([*WORDS.split(), ""])),
            *draw(st.lists(st.sampled_from(pool), min_size=height, max_size=height)),
        ]
        for pool in draw(st.lists(pools, min_size=1, max_size=4))
    ]
    rows = [list(row) for row in zip(*columns, strict=True)]
    for _ in range(draw(st.integers(0, 2))):
        rows.insert(draw(st.integers(0, len(rows))), draw(st.lists(CELLS, max_size=5)))
    return "\n".join(map(draw(st.sampled_from(",;\t ")).join, rows))


@settings(max_examples=400)
@given(tables(), OPTIONS)
@example("", {})
@example("date,a\n\x0c\n2024-01-01,0.1\n\u2003,", {})
@example("a,b\n1,2", {"ignore": ["a", "b"]})
def test_any_table_is_read_or_refused(text, options):
    read_or_refuse(text, options)


@settings(max_examples=200)
@given(
    st.sampled_from(MANIFEST),
    st.lists(
        st.tuples(st.floats(0, 1), st.integers(0, 40), st.binary(max_size=3) | CELLS.map(str.encode)),
        max_size=3,
    ),
)
def test_any_damaged_sample_is_read_or_refused(sample, edits):
    data = (SAMPLES / sample["file"]).read_bytes()
    for place, cut, inserted in edits:
        at = int(place * len(data))
        data = data[:at] + inserted + data[at + cut :]
    read_or_refuse(data, sample["options"])
