"""Tables as spreadsheets and R save them: any separator, a title above the header, numbers in either style."""

import csv
import io
import math
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain, compress, islice
from pathlib import Path

from lookalike.errors import InputError
from lookalike.sources.tables.cells import cleaned, has_raw_bytes, is_no_answer, is_number, number

MAX_TABLE_BYTES = 128 * 1024**2
MAX_ROWS = 5_000_000
MAX_CELLS = 50_000_000
MAX_COLUMNS = 16_384
MAX_TITLE_ROWS = 50

WRONG_ENCODING = 'the encoding is not UTF-8 but perhaps Windows-1252 or UTF-16; save the table as "CSV UTF-8" or .xlsx'

_SEPARATORS = ",;\t|"
_TOP_CHARACTERS = 4_000_000  # in which the header must end
_ROWS_TO_SEE = 5  # below a line, to tell whether they all have a cell more
_SAMPLE = 200  # different cells that tell what kind a column is

Row = tuple[int, Sequence[str]]  # the line, the cells
KnownColumns = Callable[[Sequence[str]], int]
"""How many of the columns that a reader looks for a row would name, if it were the header."""


@dataclass(frozen=True)
class Table:
    """`columns[c][r]` is a cell without the spaces round it, on the line `lines[r]` of the source."""

    source: str
    header: list[str]
    header_line: int
    lines: list[int]
    columns: list[list[str]]
    separator: str = ","

    @classmethod
    def of(cls, source: str, rows: Iterator[Row], separator: str = ",") -> "Table":
        """The first row is the header. Empty rows are left out."""
        header_line, header = next(rows)
        header = list(map(cleaned, header))
        while header and not header[-1]:
            header.pop()
        table = cls(source, header, header_line, [], [[] for _ in header], separator)
        if len(header) > MAX_COLUMNS:
            raise table.error(header_line, f"a table may have {MAX_COLUMNS:,} columns")
        # The cache also makes equal cells share one string.
        clean, width = cache(cleaned), len(header)
        for line, raw_cells in rows:
            cells = list(map(clean, raw_cells))
            if not any(cells):
                continue
            if len(cells) != width:
                if any(cells[width:]):
                    raise table.error(
                        line,
                        f"more cells than the header has; put quotes round a cell that holds {separator!r}",
                    )
                cells = (cells + [""] * width)[:width]
            if cells == header:
                raise table.error(line, "the header is repeated; remove this line")
            if len(table.lines) >= MAX_ROWS or len(table.lines) * width > MAX_CELLS:
                raise table.error(line, f"a table may have {MAX_ROWS:,} rows and {MAX_CELLS:,} cells")
            table.lines.append(line)
            for column, cell in zip(table.columns, cells, strict=True):
                column.append(cell)
        if not table.lines:
            raise table.error(header_line, "there are no rows below the header")
        return table

    def only(self, is_kept: Sequence[bool]) -> "Table":
        """Some of the rows."""
        if all(is_kept):
            return self
        if not any(is_kept):
            raise self.error(self.header_line, "no row below the header holds an answer")
        columns = [list(compress(column, is_kept)) for column in self.columns]
        return replace(self, lines=list(compress(self.lines, is_kept)), columns=columns)

    def error(self, line: int, message: str) -> InputError:
        return InputError(f"{self.source}, line {line}: {message}")

    def bad_cell(self, column: int, cell: str, complaint: str) -> InputError:
        line = self.lines[self.columns[column].index(cell)]
        cause = f"; {WRONG_ENCODING}" if has_raw_bytes(cell) else ""
        return self.error(line, f"{cell[:80]!r} in the column {self.header[column]!r} {complaint}{cause}")

    def either(self, columns: Sequence[int]) -> str:
        """The first few headings, for a message."""
        more = " or another" if len(columns) > 4 else ""
        return " or ".join(repr(self.header[column]) for column in columns[:4]) + more

    def only_column(self, candidates: Sequence[int], role: str, advice: str) -> int:
        if len(candidates) > 1:
            doubt = f"the {role} may be {self.either(candidates)}"
            raise self.error(self.header_line, f"ambiguous columns: {doubt}; {advice}")
        if not candidates:
            raise self.error(self.header_line, f"no column holds the {role}; {advice}")
        return candidates[0]

    def holds(self, column: int, is_of_kind: Callable[[str], bool]) -> bool:
        """Whether at least half of the column's answers are of a kind, so that a slip does not change its kind."""
        answers = (cell for cell in dict.fromkeys(self.columns[column]) if not is_no_answer(cell))
        fits = list(map(is_of_kind, islice(answers, _SAMPLE)))
        return bool(fits) and 2 * sum(fits) >= len(fits)

    def is_empty(self, column: int) -> bool:
        return all(map(is_no_answer, self.columns[column]))

    def filled(self, column: int) -> list[str]:
        cells = self.columns[column]
        if "" in cells:
            raise self.error(self.lines[cells.index("")], f"the column {self.header[column]!r} is empty")
        for cell in dict.fromkeys(cells):
            if "\n" in cell and self.separator in cell:
                raise self.bad_cell(column, cell, "spans several rows; a quote is not closed")
        return cells

    def words(self, column: int) -> list[str]:
        """Filled cells that name no files, and so must be proper text."""
        for cell in dict.fromkeys(self.filled(column)):
            if has_raw_bytes(cell):
                raise self.bad_cell(column, cell, "cannot be read")
        return self.columns[column]

    def numbers(self, column: int) -> list[float]:
        cells = self.filled(column)
        values = self._values(dict.fromkeys(cells, column))
        return list(map(values.__getitem__, cells))

    def answers(self, columns: Sequence[int]) -> list[list[float]]:
        """Columns of numbers on one scale, with NaN where there is no answer."""
        places = {cell: column for column in reversed(columns) for cell in dict.fromkeys(self.columns[column])}
        given = {cell: column for cell, column in places.items() if not is_no_answer(cell)}
        values = dict.fromkeys(places, math.nan) | self._values(given)
        return [list(map(values.__getitem__, self.columns[column])) for column in columns]

    def _values(self, places: dict[str, int]) -> dict[str, float]:
        """The cells have one decimal mark: the one that fits them all, else the separator's usual one."""

        def refusal(cell: str, complaint: str) -> InputError:
            return self.bad_cell(places[cell], cell, complaint)

        usual, other = (",", ".") if self.separator == ";" else (".", ",")
        readings = [{cell: number(cell, mark) for cell in places} for mark in (usual, other)]
        misfits = [[cell for cell, value in each.items() if not math.isfinite(value)] for each in readings]
        if all(misfits):
            cell = min(misfits, key=len)[0]
            raise refusal(cell, "has another decimal mark than the rest" if is_number(cell) else "is not a number")
        if not any(misfits) and (unclear := next((cell for cell in places if other in cell), None)):
            both = " or ".join(f"{reading[unclear]:g}" for reading in readings)
            raise refusal(unclear, f"may be {both}; write it without {other!r}")
        values = readings[bool(misfits[0])]
        if any(cell.endswith("%") for cell in places):
            for cell, value in values.items():
                if value and not cell.endswith("%"):
                    raise refusal(cell, f"may be {value:g}% or {100 * value:g}%; write it with % like the rest")
        return values


def read_bytes(path: str | os.PathLike[str]) -> bytes:
    try:
        with Path(path).open("rb") as file:
            content = file.read(MAX_TABLE_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read {os.fspath(path)}: {error.strerror}") from error
    if len(content) > MAX_TABLE_BYTES:
        raise InputError(f"{os.fspath(path)} is larger than {MAX_TABLE_BYTES // 1024**2} MiB")
    return content


def as_text(source: str, content: bytes) -> str:
    """Bytes that are not UTF-8 are kept, as a file's name may hold them. Anywhere else, readers refuse them."""
    if b"\0" in content:
        raise InputError(f"{source} is no table, or {WRONG_ENCODING}")
    return content.decode("utf-8-sig", "surrogateescape")


def read_text(path: str | os.PathLike[str]) -> str:
    return as_text(os.fspath(path), read_bytes(path))


def header_among(rows: Sequence[Sequence[str]], known_columns: KnownColumns) -> int | None:
    """The row with the most known columns; among equals the fullest, and then the first.

    Failing that, one whose first cell is empty, as R and pandas write it above the names of the rows.
    """
    merits = [(known_columns(row), sum(map(bool, row))) for row in rows]
    if merits and max(merits)[0]:
        return merits.index(max(merits))
    first = next((index for index, row in enumerate(rows) if sum(map(bool, row)) > 1), None)
    return None if first is None or rows[first][0] else first


def no_header(source: str, lines: Iterable[str], example: str) -> InputError:
    line, first = next(((line, text) for line, text in enumerate(lines, 1) if text.strip()), (1, ""))
    cause = f"; {WRONG_ENCODING}" if has_raw_bytes(first) else ""
    return InputError(f"{source}, line {line}: {first.strip()[:80]!r} is not a header such as {example}{cause}")


def parse_table(source: str, text: str, known_columns: KnownColumns, example: str) -> Table:
    """The header and the separator are found together."""
    top = list(islice(io.StringIO(text[:_TOP_CHARACTERS], newline=""), MAX_TITLE_ROWS + 1 + _ROWS_TO_SEE))
    starts = [(index, separator) for index, line in enumerate(top[: MAX_TITLE_ROWS + 1]) for separator in _in(line)]
    headers = [_as_header(top[index:], separator) for index, separator in starts]
    choice = header_among(headers, known_columns)
    if choice is None:
        raise no_header(source, top, example)
    index, separator = starts[choice]
    rows = _rows(source, islice(io.StringIO(text, newline=""), index, None), separator, index + 1)
    header_line, _ = next(rows)
    return Table.of(source, chain([(header_line, headers[choice])], rows), separator)


def _in(line: str) -> list[str]:
    """The separators that a line may have. R's is a space, which counts only between quotes: titles have spaces too."""
    return [separator for separator in _SEPARATORS if separator in line] + ([" "] if '" "' in line else [])


def _as_header(lines: Sequence[str], separator: str) -> list[str]:
    """The first row. R's `write.table` starts each later row with a name, and leaves out that column's heading."""
    with suppress(csv.Error):
        first, *below = islice(csv.reader(lines, delimiter=separator, skipinitialspace=True), 1 + _ROWS_TO_SEE)
        below = [row for row in below if row]
        names = [row[0] for row in below]
        is_longer = all(len(row) == len(first) + 1 for row in below) and any(row[-1] for row in below)
        is_quoted = lines[0].startswith('"') and len(set(names)) == len(names)
        # Between commas, a cell too many is more often half of a number with a decimal comma.
        is_counted = separator != "," and names == [str(row + 1) for row in range(len(names))]
        return ["", *first] if is_longer and (is_quoted or is_counted) else first
    return []


def _rows(source: str, lines: Iterable[str], separator: str, first_line: int) -> Iterator[Row]:
    # An unclosed quote takes in the rest of the file without complaint, and with it this last line.
    reader = csv.reader(chain(lines, ["\0"]), delimiter=separator, skipinitialspace=True)
    line = first_line
    try:
        for cells in reader:
            if cells == ["\0"]:
                return
            if cells and cells[-1].endswith("\0"):
                raise csv.Error("a quote is not closed")
            yield line, cells
            line = reader.line_num + first_line
    except csv.Error as error:
        raise InputError(f"{source}, line {line}: {error}") from error
