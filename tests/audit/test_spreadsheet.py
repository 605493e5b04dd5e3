"""The CSV of trials keeps users' text as text."""

import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.audit.ledgers import fill
from trial_ledger.render.spreadsheet import PARAMETER_COLUMNS, table

FORMULAS = ["=1+1", "+1", "-A1", "@SUM(A1)", "\t=1", "\r=1", " " * 99 + "=1", "＝1", "#N/A", "'quoted"]
NUMBERS = ["10/50", "007", "1e5", "2024-01", "5%", "1,000", "TRUE", "MAR1", "3-Sep", "12:30"]


def text_of(*trials):
    return b"".join(table(lambda: trials)).decode("utf-8-sig")


def rows(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))


def test_each_trial_has_a_row_as_it_stands(api, services):
    receipts = fill(services)
    answer = api.get("/v1/projects/momentum/trials.csv")
    assert answer.headers["content-disposition"].endswith("momentum.csv")
    by_id = {row["id"].lstrip("'"): row for row in rows(answer.content.decode("utf-8-sig"))}
    assert list(by_id) == [receipt.id for receipt in receipts if receipt.kind == "trial"]
    assert (float(by_id["run-1"]["sharpe"]), by_id["run-2"]["params.fast"]) == (receipts[1].sharpe, "10")
    assert (by_id["run-3"]["status"], by_id["run-4"]["family"]) == ("withdrawn", "ema")
    assert by_id["again"]["repeat_of"] == "run-2"
    assert by_id[receipts[10].id]["name"] == 'Ünï\u2028"\\\n'


def test_formulas_and_lookalike_numbers_are_marked_as_text():
    for text in FORMULAS + NUMBERS:
        (row,) = rows(text_of({"name": text, "note": text, "params": {"p": text}}))
        assert {row[key][0] for key in ("name", "note", "params.p")} == {"'"}, text
        assert row["name"].replace("'", "") == text.replace("'", "")


@pytest.mark.parametrize("text", ["sma", "run-17", "10 days", "market", "a,b", 'say "hi"', "é"])
def test_other_text_and_real_numbers_are_left_alone(text):
    (row,) = rows(text_of({"name": text, "sharpe": -1.5, "params": {"p": -3}}))
    assert (row["name"], row["sharpe"], row["params.p"]) == (text, "-1.5", "-3")


@given(st.text('=+-@;,"\t\r\n a', max_size=8))
def test_no_cell_starts_a_formula_whichever_separator_the_reader_expects(text):
    written = text_of({"name": text, "tags": [text], "params": {text: text}})
    for delimiter in ",;\t":
        for row in csv.reader(io.StringIO(written, newline=""), delimiter=delimiter):
            assert not [cell for cell in row if cell.strip().startswith(tuple("=+-@"))]


def test_too_many_parameters_share_one_column():
    params = {f"p{number}": number for number in range(PARAMETER_COLUMNS + 1)}
    (row,) = rows(text_of({"params": params}))
    assert json.loads(row["params"]) == params
