"""Rows that sum up the others, as people add them below a table."""

import math
from collections.abc import Sequence

from lookalike.sources.tables.cells import is_number, number, some
from lookalike.sources.tables.headings import heading_key, is_file_name, words_in
from lookalike.sources.tables.table import Table

TOTALS = frozenset(
    {"total", "totals", "grandtotal", "subtotal", "sum", "mean", "average", "avg", "median", "overall"}
    | {"summe", "gesamt", "gesamtergebnis", "mittelwert", "durchschnitt", "somme", "moyenne", "totale", "totaal"}
)
STATISTICS = frozenset({"sd", "std", "stdev", "se", "sem", "var", "variance", "min", "max", "n", "count", "all"})
"""These sum up as well, but are also people's names and initials."""
_ROUNDING = 0.051  # of a mean that is shown with one decimal


def is_total(text: str) -> bool:
    return heading_key(text) in TOTALS


def is_sum_or_mean(total: float, parts: Sequence[float]) -> bool:
    given = [part for part in parts if not math.isnan(part)]
    return bool(given) and any(abs(total - sum(given) / share) <= _ROUNDING for share in (1, len(given)))


def without_totals(table: Table, images: int, values: Sequence[int], is_sure: bool, notes: list[str]) -> Table:
    """Without the rows that name a total in the column `images`. `is_sure`: the user vouches for that column."""
    names = table.columns[images]
    among_files = table.holds(images, is_file_name) or any(map(is_file_name, names[:1]))
    if among_files:
        plain = {name for name in set(names) if not is_file_name(name)}
        totals = {name for name in plain if words_in(name) & (TOTALS | STATISTICS)}
        suspects = plain.intersection(names[-1:]) - totals
    else:
        totals, suspects = set(), set(filter(is_total, set(names)))
    if "" in names:
        suspects.add("")
    if not totals and not suspects:
        return table
    is_item = [name not in totals and name not in suspects for name in names]
    parts = [[_value(cell) for cell, kept in zip(table.columns[c], is_item, strict=True) if kept] for c in values]

    def adds_up(row: int) -> bool:
        cells = [(table.columns[column][row], each) for column, each in zip(values, parts, strict=True)]
        fits = [is_sum_or_mean(_value(cell), each) for cell, each in cells if is_number(cell)]
        return bool(fits) and all(fits) and sum(is_item) > 1

    def is_kept(row: int, name: str) -> bool:
        if name not in suspects:
            return name not in totals
        if (not name and is_total(_first_cell(table, row))) or (row >= last_item and adds_up(row)):
            return False
        if is_total(name) and not is_sure:
            advice = f"remove the row, or give --image-column {table.header[images]!r} to keep it"
            raise table.error(table.lines[row], f"{name!r} may be an image, or sum up the other rows; {advice}")
        return True

    last_item = max((row for row, kept in enumerate(is_item) if kept), default=0)
    return _only(table, [is_kept(row, name) for row, name in enumerate(names)], notes)


def without_total_judges(table: Table, judges: int | None, notes: list[str]) -> Table:
    """Without the rows that have a total in place of the judge, or as their first cell where no judge is named."""
    names = [""] * len(table.lines) if judges is None else table.columns[judges]
    if "" in names:
        names = [name or _first_cell(table, row) for row, name in enumerate(names)]
    totals = set(filter(is_total, set(names)))
    return _only(table, [name not in totals for name in names], notes)


def _value(cell: str) -> float:
    return number(cell, "," if "," in cell else ".")


def _first_cell(table: Table, row: int) -> str:
    return next(column[row] for column in table.columns if column[row])


def _only(table: Table, is_kept: list[bool], notes: list[str]) -> Table:
    if lines := [line for line, kept in zip(table.lines, is_kept, strict=True) if not kept]:
        notes.append(f"Lines that sum up the others are left out: {some(lines)}.")
    return table.only(is_kept)
