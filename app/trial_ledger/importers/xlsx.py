"""An Excel workbook into a grid a sheet."""

import io
import zipfile
from collections import Counter
from typing import IO

from python_calamine import CalamineWorkbook, CellError, SheetTypeEnum

from trial_ledger import limits
from trial_ledger.errors import InvalidInput, LedgerError
from trial_ledger.importers.grid import Grid, require_size, require_unpacked_size
from trial_ledger.importers.spreadsheetml import xml_parser


def read_xlsx(data: bytes) -> dict[str, Grid]:
    try:
        _measure(data)
        with CalamineWorkbook.from_filelike(io.BytesIO(data)) as book:
            names = [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
            return {name: _sheet(book, name) for name in names}
    except LedgerError, KeyboardInterrupt, SystemExit:
        raise
    except BaseException as error:  # a panic in calamine is not an Exception
        raise InvalidInput(
            f"The workbook is damaged ({error}). Open it in a spreadsheet and save it again as .xlsx or CSV."
        ) from None


def _sheet(book: CalamineWorkbook, name: str) -> Grid:
    sheet = book.get_sheet_by_name(name, load_merged_cells=True)
    rows = [
        [cell.value if type(cell) is CellError else cell for cell in row]
        for row in sheet.to_python(preserve_errors=True)
    ]
    top, left = sheet.start or (0, 0)
    # pandas merges the cells of a parameter that several rows share. Only the first holds the value.
    for (first, column), (last, last_column) in sheet.merged_cell_ranges:
        if column == last_column and first >= top and rows and 0 <= column - left < len(rows[0]):
            for row in range(first - top + 1, min(last - top + 1, len(rows))):
                if rows[row][column - left] != "" or rows[row - 1][column - left] == "":
                    break
                rows[row][column - left] = rows[row - 1][column - left]
    return Grid(rows, range(top + 1, top + 1 + len(rows)))


def _measure(data: bytes) -> None:
    """Refuse a workbook that would fill the memory: calamine allocates a sheet's whole range at once."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = archive.infolist()
        require_unpacked_size(sum(member.file_size for member in members))
        if "xl/workbook.xml" not in archive.namelist():
            raise InvalidInput(
                "The file is an archive, or a workbook other than .xlsx. Unpack it, or "
                "save it as .xlsx or CSV."
            )
        extent = _Extent()
        for member in members:
            with archive.open(member) as stream:
                if member.filename.lower().endswith((".xml", ".rels")):
                    extent.read(stream)
                elif b"sheetData" in stream.read():
                    raise ValueError("a sheet is not in an XML part")
        require_unpacked_size(extent.text_bytes())


class _Extent:
    """The cells that a workbook's sheets span, and the text that its shared strings expand to."""

    def __init__(self) -> None:
        self._earlier_cells = self._row = self._column = self._height = self._width = 0
        self._string_lengths: list[int] = []
        self._string_uses: Counter[int] = Counter()
        self._columns: dict[str, int] = {}

    def read(self, stream: IO[bytes]) -> None:
        self._earlier_cells += self._height * self._width
        self._row = self._column = self._height = self._width = 0
        self._xml = xml_parser()
        self._xml.StartElementHandler = self._start
        self._xml.ParseFile(stream)

    def text_bytes(self) -> int:
        return sum(length * self._string_uses[index] for index, length in enumerate(self._string_lengths))

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        tag = tag.rpartition(":")[2]
        if tag == "c":
            self._move(attributes.get("r", ""))
            self._xml.CharacterDataHandler = self._use_string if attributes.get("t") == "s" else None
        elif tag in ("v", "is"):  # a cell that holds only a format takes no room
            if self._row > self._height or self._column > self._width:
                self._height, self._width = max(self._height, self._row), max(self._width, self._column)
                require_size(self._height, self._width, limits.SHEET_CELLS - self._earlier_cells)
        elif tag == "row":
            self._row, self._column = int(attributes.get("r", self._row + 1)), 0
        elif tag == "si":
            self._string_lengths.append(0)
            self._xml.CharacterDataHandler = self._extend_string
        elif tag == "sst":
            require_size(int(attributes.get("uniqueCount", 0)), 1, limits.SHEET_CELLS)

    def _move(self, reference: str) -> None:
        if not reference:
            self._column += 1
            return
        letters = reference.rstrip("0123456789")
        if letters not in self._columns:
            self._columns[letters] = sum(
                (ord(letter) - 64) * 26**power for power, letter in enumerate(reversed(letters[:8].upper()))
            )
        self._row, self._column = int(reference[len(letters) :]), self._columns[letters]

    def _use_string(self, text: str) -> None:
        if text.strip().isdecimal():
            self._string_uses[int(text)] += 1

    def _extend_string(self, text: str) -> None:
        self._string_lengths[-1] += len(text)
