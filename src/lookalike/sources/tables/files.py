"""From a path to a table: text, or one sheet of a workbook."""

import io
import os
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

from lookalike.errors import InputError
from lookalike.sources.tables.cells import loosely, some
from lookalike.sources.tables.table import (
    MAX_CELLS,
    MAX_TITLE_ROWS,
    KnownColumns,
    Row,
    Table,
    as_text,
    header_among,
    no_header,
    read_bytes,
)

_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # .xlsx and .ods; .xls


def split_choice(path: str, choice: str) -> tuple[str, str | None]:
    """`book.xlsx#sheet=May` is the path `book.xlsx` with the sheet `May`, unless a file has that whole name."""
    before, found, value = path.rpartition(f"#{choice}=")
    return (before, value) if found and not os.path.exists(path) else (path, None)


def read_file(source: str) -> "str | Workbook":
    """The first bytes tell a workbook from text, as programs also write text under the suffix `.xls`."""
    path, sheet = split_choice(source, "sheet")
    content = read_bytes(path)
    if content.startswith(_WORKBOOK_STARTS):
        return Workbook(path, content, sheet)
    if sheet is not None:
        raise InputError(f"{path} is not a workbook, so it has no sheet {sheet!r}")
    return as_text(path, content)


def cell_text(value: Any) -> str:
    """A spreadsheet or a data frame holds the id 7 as 7.0, and an empty cell as None or NaN."""
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return str(int(value))
    return "" if value is None or (isinstance(value, float) and value != value) else str(value)


class Workbook:
    def __init__(self, path: str, content: bytes, sheet: str | None) -> None:
        self._path, self._content, self._sheet = path, content, sheet

    def table(self, known_columns: KnownColumns, example: str, fits: Callable[[Table], bool]) -> Table:
        """The one sheet that has a header. Among several, the one that `fits` the reader."""
        sheets = self._sheets()
        headers = {name: header_among(rows[: MAX_TITLE_ROWS + 1], known_columns) for name, rows in sheets.items()}
        found = {name: index for name, index in headers.items() if index is not None}
        if not found:
            name, rows = next(iter(sheets.items()))
            raise no_header(self._source(name), (",".join(row).strip(",") for row in rows), example)

        def table_in(name: str) -> Table:
            return Table.of(self._source(name), _under_the_header(sheets[name], found[name]))

        def may_fit(name: str) -> bool:
            try:
                return fits(table_in(name))
            except InputError:
                # A mistake in the right sheet must not hand the choice to a wrong one.
                return any(map(any, sheets[name][found[name] + 1 :]))

        names = list(found) if len(found) == 1 else list(filter(may_fit, found)) or list(found)
        if len(names) > 1:
            raise InputError(
                f"{self._path} has tables in the sheets {some(names)}; choose one, as in {self._source(names[0])!r}"
            )
        return table_in(names[0])

    def _source(self, sheet: str) -> str:
        return f"{self._path}#sheet={sheet}"

    def _sheets(self) -> dict[str, list[list[str]]]:
        """The rows of the chosen sheet, or else of each visible sheet that has any."""
        import python_calamine as calamine

        try:
            book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(self._content))
            pages = [each for each in book.sheets_metadata if each.typ == calamine.SheetTypeEnum.WorkSheet]
            if self._sheet is None:
                names = [page.name for page in pages if page.visible == calamine.SheetVisibleEnum.Visible]
            else:
                names = [page.name for page in pages if loosely(page.name) == loosely(self._sheet)]
            sheets = {name: rows for name in names if (rows := _rows_of(book, name))}
        except BaseException as error:
            # Some damaged files make the library's Rust code panic, which raises a class that cannot be imported.
            if not isinstance(error, calamine.CalamineError) and type(error).__name__ != "PanicException":
                raise
            reason = " ".join(str(error).split())
            raise InputError(f"cannot read {self._path} as a workbook: {reason}") from error
        if self._sheet is not None and not names:
            raise InputError(f"{self._path} has no sheet {self._sheet!r}, only {some(book.sheet_names)}")
        if not sheets:
            raise InputError(f"{self._path if self._sheet is None else self._source(self._sheet)} is empty")
        return sheets


def _rows_of(book: Any, name: str) -> list[list[str]]:
    """From the sheet's first row, and its first column in use. A cell merged over rows counts in each of them."""
    from python_calamine import CalamineError, MergedCellsNotSupported

    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        merged = sheet.merged_cell_ranges
    except MergedCellsNotSupported:  # in .ods
        sheet, merged = book.get_sheet_by_name(name, load_merged_cells=False), []
    if sheet.start is None:
        return []
    if sheet.height * sheet.width > MAX_CELLS:
        raise CalamineError(f"the sheet {name!r} spans more cells than the limit of {MAX_CELLS:,}")
    top, left = sheet.start
    rows: list[list[str]] = [[] for _ in range(top)]
    rows += [list(map(cell_text, row)) for row in sheet.to_python()]
    for (first, column), (last, _) in merged:
        if top <= first < len(rows) and 0 <= column - left < sheet.width:
            for row in rows[first + 1 : last + 1]:
                row[column - left] = rows[first][column - left]
    return rows


def _under_the_header(rows: list[list[str]], header_index: int) -> Iterator[Row]:
    """A sheet's cells cannot slip into the next column, so remarks beside the table are no mistake."""
    header = rows[header_index]
    width = max(column for column, heading in enumerate(header) if heading) + 1
    return islice(enumerate((row[:width] for row in rows), 1), header_index, None)
