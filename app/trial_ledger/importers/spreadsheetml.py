"""The XML spreadsheet that MetaTrader 5 writes, into a grid a sheet."""

from typing import NoReturn
from xml.parsers import expat

from trial_ledger import limits
from trial_ledger.errors import InvalidInput, LedgerError
from trial_ledger.importers.grid import Grid, require_size


def xml_parser() -> expat.XMLParserType:
    """A parser that refuses DTDs, and with them entities that expand or fetch."""

    def refuse(*_: object) -> NoReturn:
        raise InvalidInput(
            "The file declares a DTD, which no spreadsheet needs. Export it again without one."
        )

    parser = expat.ParserCreate()
    parser.StartDoctypeDeclHandler = refuse
    parser.buffer_text = True
    return parser


def read_spreadsheetml(data: bytes) -> dict[str, Grid]:
    book = _SpreadsheetML()
    parser = xml_parser()
    parser.StartElementHandler, parser.EndElementHandler = book.start, book.end
    parser.CharacterDataHandler = book.text
    try:
        parser.Parse(data.lstrip(), True)
    except LedgerError:
        raise
    except (expat.ExpatError, ValueError, LookupError) as error:
        raise InvalidInput(f"The XML is damaged ({error}). Export the report again.") from None
    if not book.sheets:
        raise InvalidInput("The XML holds no worksheet. Export it as an XML spreadsheet, .xlsx or CSV.")
    return {name: Grid(list(rows.values()), list(rows)) for name, rows in book.sheets.items()}


class _SpreadsheetML:
    def __init__(self) -> None:
        self.sheets: dict[str, dict[int, list[str]]] = {}
        self._rows: dict[int, list[str]] = {}
        self._row = self._merged = self._cells = 0
        self._in_data = self._in_comment = False

    def start(self, tag: str, prefixed: dict[str, str]) -> None:
        tag = tag.rpartition(":")[2]
        attributes = {key.rpartition(":")[2]: value for key, value in prefixed.items()}
        if tag == "Worksheet":
            self._rows, self._row = {}, 0
            self.sheets[attributes.get("Name", str(len(self.sheets) + 1))] = self._rows
        elif tag == "Row":
            self._row, self._merged = max(int(attributes.get("Index", 0)), self._row + 1), 0
            self._rows[self._row] = []
        elif tag == "Cell":
            row = self._rows[self._row]
            added = max(int(attributes.get("Index", 0)) - len(row), self._merged + 1)
            self._cells += added
            require_size(self._cells, 1, limits.SHEET_CELLS)
            row += [""] * added
            self._merged = max(int(attributes.get("MergeAcross", 0)), 0)
        elif tag == "Comment":
            self._in_comment = True
        elif tag == "Data":
            self._in_data = not self._in_comment

    def end(self, tag: str) -> None:
        tag = tag.rpartition(":")[2]
        self._in_data &= tag != "Data"
        self._in_comment &= tag != "Comment"

    def text(self, text: str) -> None:
        if self._in_data:
            self._rows[self._row][-1] += text
