"""Tables as spreadsheets save them: any separator, a title above the header, numbers in either style."""

import csv
import io
import math
import os
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain, islice
from pathlib import Path

from lookalike.errors import InputError

MAX_TABLE_BYTES = 128 * 1024**2
MAX_ROWS = 5_000_000
MAX_COLUMNS = 1000
MAX_TITLE_ROWS = 50

IMAGE_NAMES = (
    *("image", "file", "filename", "path", "filepath", "photo", "picture", "img", "item", "stimulus"),
    *("alternative", "candidate", "name", "id"),
)

_SEPARATORS = ",;\t|"
_RISKY_STARTS = tuple("=+-@\t\r'")
_NUMBER = r"[-+]?(?:(?:[1-9]\d{{0,2}}(?:[{group} '’]\d{{3}})+|\d+)(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?"  # noqa: RUF001
_NUMBER_STYLES = {mark: re.compile(_NUMBER.format(mark=mark, group=group)) for mark, group in (".,", ",.")}

Row = tuple[int, Sequence[str]]  # the line, the cells


def spreadsheet_safe(text: str) -> str:
    """Text that no spreadsheet runs as a formula. Reading a table undoes the change."""
    return "'" + text if text.startswith(_RISKY_STARTS) else text


def _cleaned(cell: str) -> str:
    cell = cell.strip()
    return cell[1:] if cell.startswith("'") and cell.startswith(_RISKY_STARTS, 1) else cell


def loosely(text: str) -> str:
    """The text without what typing varies: capitals, kinds of space, the ways to write one letter."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def with_one_spelling(cells: Sequence[str], kind: str, notes: list[str]) -> list[str]:
    """Cells that are loosely equal become equal, with a note."""
    distinct = sorted(set(cells))
    spellings = {loosely(cell): cell for cell in reversed(distinct)}
    chosen = {cell: spellings[loosely(cell)] for cell in distinct}
    if len(spellings) < len(distinct):
        example = next(cell for cell in distinct if chosen[cell] != cell)
        notes.append(f"{kind} spelled alike, as {example!r} and {chosen[example]!r}, are taken as one.")
    return list(map(chosen.__getitem__, cells))


def _heading_key(heading: str) -> str:
    """`Image name`, `image_id` and `Score (1-7)` are headings for an image and a score."""
    letters = re.sub(r"\([^()]*\)|[\W_]+", "", loosely(heading))
    return re.sub(r"(?<=...)(?:id|name|file|path|number)$", "", letters)


def columns_named(header: Sequence[str], names: Sequence[str]) -> list[int]:
    """The columns that have one of the names. `name` and `id` count only where nothing better does."""
    wanted = {_heading_key(name) for name in names}
    found = {column: key for column, heading in enumerate(header) if (key := _heading_key(heading)) in wanted}
    return [column for column, key in found.items() if key not in ("name", "id")] or list(found)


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
        header = [heading.strip() for heading in header]
        while header and not header[-1]:
            header.pop()
        table = cls(source, header, header_line, [], [[] for _ in header], separator)
        # The cache also makes equal cells share one string.
        clean, width = cache(_cleaned), len(header)
        for line, raw_cells in rows:
            cells = list(map(clean, raw_cells))
            if not any(cells):
                continue
            if cells == header:
                raise table.error(line, "the header is repeated; remove this line")
            if len(cells) != width:
                if any(cells[width:]):
                    raise table.error(
                        line,
                        f"more cells than the header has; put quotes round a cell that holds {separator!r}",
                    )
                cells = (cells + [""] * width)[:width]
            if len(table.lines) >= MAX_ROWS or len(table.lines) * width > 10 * MAX_ROWS:
                raise table.error(line, f"a table may have {MAX_ROWS:,} rows and {10 * MAX_ROWS:,} cells")
            table.lines.append(line)
            for column, cell in zip(table.columns, cells, strict=True):
                column.append(cell)
        if not table.lines:
            raise table.error(header_line, "there are no rows below the header")
        return table

    def error(self, line: int, message: str) -> InputError:
        return InputError(f"{self.source}, line {line}: {message}")

    def bad_cell(self, column: int, cell: str, complaint: str) -> InputError:
        line = self.lines[self.columns[column].index(cell)]
        return self.error(line, f"{cell[:80]!r} in the column {self.header[column]!r} {complaint}")

    def only_column(self, candidates: Sequence[int], role: str, advice: str) -> int:
        if len(candidates) > 1:
            headings = " or ".join(repr(self.header[column]) for column in candidates)
            raise self.error(self.header_line, f"ambiguous columns: the {role} may be {headings}; {advice}")
        if not candidates:
            raise self.error(self.header_line, f"no column holds the {role}; {advice}")
        return candidates[0]

    def filled(self, column: int) -> list[str]:
        cells = self.columns[column]
        if "" in cells:
            raise self.error(self.lines[cells.index("")], f"the column {self.header[column]!r} is empty")
        for cell in dict.fromkeys(cells):
            if "\n" in cell and self.separator in cell:
                raise self.bad_cell(column, cell, "spans several rows; a quote is not closed")
        return cells

    def numbers(self, column: int) -> list[float]:
        """A column has one decimal mark: the one that fits all its cells, else its separator's usual one."""
        cells = self.filled(column)
        distinct = dict.fromkeys(cells)
        usual, other = (",", ".") if self.separator == ";" else (".", ",")
        readings = [{cell: _number(cell, mark) for cell in distinct} for mark in (usual, other)]
        misfits = [[cell for cell, value in each.items() if not math.isfinite(value)] for each in readings]
        if all(misfits):
            cell = min(misfits, key=len)[0]
            is_mixed = any(math.isfinite(reading[cell]) for reading in readings)
            complaint = "has another decimal mark than the rest" if is_mixed else "is not a number"
            raise self.bad_cell(column, cell, complaint)
        if not any(misfits) and (unclear := next((cell for cell in distinct if other in cell), None)):
            values = " or ".join(f"{reading[unclear]:g}" for reading in readings)
            raise self.bad_cell(column, unclear, f"may be {values}; write it without {other!r}")
        return list(map(readings[bool(misfits[0])].__getitem__, cells))


def _number(cell: str, decimal_mark: str) -> float:
    """NaN where the cell is no number with that mark."""
    cell = re.sub(r"\s", " ", cell).replace("−", "-")
    if not _NUMBER_STYLES[decimal_mark].fullmatch(cell):
        return math.nan
    return float(re.sub(rf"[^-+\deE{decimal_mark}]", "", cell).replace(",", "."))


def read_text(path: str | os.PathLike[str]) -> str:
    """Bytes that are not UTF-8 are kept as they are in file names."""
    try:
        with Path(path).open("rb") as file:
            content = file.read(MAX_TABLE_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read {os.fspath(path)}: {error.strerror}") from error
    if len(content) > MAX_TABLE_BYTES:
        raise InputError(f"{os.fspath(path)} is larger than {MAX_TABLE_BYTES // 1024**2} MiB")
    if b"\0" in content:
        raise InputError(f'{os.fspath(path)} is not UTF-8 text; save it as "CSV UTF-8"')
    return content.decode("utf-8-sig", "surrogateescape")


def _rows(source: str, lines: Iterable[str], separator: str) -> Iterator[Row]:
    # An unclosed quote takes in the rest of the file without complaint, and with it this last line.
    reader = csv.reader(chain(lines, ["\0"]), delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            if cells == ["\0"]:
                return
            if cells and cells[-1].endswith("\0"):
                raise csv.Error("a quote is not closed")
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{source}, line {line}: {error}") from error


def parse_table(source: str, text: str, known_columns: Callable[[Sequence[str]], int], example: str) -> Table:
    """The header and the separator are those with the most `known_columns`; the first among equals."""
    top = list(islice(io.StringIO(text[:1_000_000], newline=""), MAX_TITLE_ROWS + 1))
    most_known, header_index, separator = 0, 0, ","
    for index, line in enumerate(top):
        for candidate in _SEPARATORS:
            if 0 < line.count(candidate) < MAX_COLUMNS and len(line) < csv.field_size_limit():
                known = known_columns(next(csv.reader([line], delimiter=candidate, skipinitialspace=True)))
                if known > most_known:
                    most_known, header_index, separator = known, index, candidate
    if not most_known:
        number, first = next(((n, line) for n, line in enumerate(top, 1) if line.strip()), (1, ""))
        raise InputError(f"{source}, line {number}: {first.strip()[:80]!r} is not a header such as {example}")
    lines = io.StringIO(text, newline="")
    below_title = ("\n" if index < header_index else line for index, line in enumerate(lines))
    return Table.of(source, islice(_rows(source, below_title, separator), header_index, None), separator)


def read_mapping_with_lines(
    path: str | os.PathLike[str], value_names: Sequence[str]
) -> tuple[dict[str, str], Mapping[str, int]]:
    """As `read_mapping`, and the line of each image."""

    def candidates(header: Sequence[str]) -> tuple[list[int], list[int]]:
        values = columns_named(header, value_names)
        return [column for column in columns_named(header, IMAGE_NAMES) if column not in values], values

    example = f"image,{value_names[0]}"
    table = parse_table(os.fspath(path), read_text(path), lambda row: sum(map(bool, candidates(row))), example)
    images, values = candidates(table.header)
    rest = [column for column, heading in enumerate(table.header) if heading and column not in images + values]
    advice = f"use the header {example}"
    names = table.filled(table.only_column(images or rest, "image", advice))
    cells = table.filled(table.only_column(values or rest, value_names[0], advice))
    mapping: dict[str, str] = {}
    lines: dict[str, int] = {}
    for line, name, value in zip(table.lines, names, cells, strict=True):
        lines.setdefault(name, line)
        if mapping.setdefault(name, value) != value:
            raise table.error(line, f"{name!r} is {value!r} here but {mapping[name]!r} on line {lines[name]}")
    return mapping, lines


def read_mapping(path: str | os.PathLike[str], value_names: Sequence[str]) -> dict[str, str]:
    """Image name to value, from a table whose column of values has one of `value_names`."""
    return read_mapping_with_lines(path, value_names)[0]
