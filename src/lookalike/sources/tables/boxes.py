"""A table of labelled boxes on pages: the truth that spotting is scored against."""

import os
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lookalike.arrays import Array
from lookalike.sources.tables.files import Workbook, read_file
from lookalike.sources.tables.headings import IMAGE_NAMES, columns_named, is_file_name
from lookalike.sources.tables.table import Table, parse_table
from lookalike.sources.tables.totals import is_total

_EXAMPLE = "page,x,y,width,height,word"
_HEADINGS = {
    "image": ("page", "scan", *IMAGE_NAMES),
    "label": ("word", "label", "text", "transcription", "class", "category"),
    "x": ("x", "left"),
    "y": ("y", "top"),
    "width": ("width", "w"),
    "height": ("height", "h"),
}
_SIDES = ("x", "y", "width", "height")


class Boxes(NamedTuple):
    """One entry for each row of the `source`. `boxes` are (x, y, width, height), and a label may be empty."""

    source: str
    images: list[str]
    labels: list[str]
    boxes: Array
    lines: list[int]


def read_boxes(path: str | os.PathLike[str]) -> Boxes:
    def known(header: Sequence[str]) -> int:
        return sum(bool(columns_named(header, names)) for names in _HEADINGS.values())

    source = os.fspath(path)
    content = read_file(source)
    if isinstance(content, Workbook):
        table = content.table(known, _EXAMPLE, lambda table: known(table.header) == len(_HEADINGS))
    else:
        table = parse_table(source, content, known, _EXAMPLE)
    columns = {
        role: table.only_column(columns_named(table.header, names), role, f"use the header {_EXAMPLE}")
        for role, names in _HEADINGS.items()
    }
    if table.holds(columns["image"], is_file_name):
        table = table.only([not is_total(name) for name in table.columns[columns["image"]]])
    boxes = np.array([_pixels(table, columns[side], least=1 if side in _SIDES[2:] else 0) for side in _SIDES]).T
    labels = table.columns[columns["label"]]
    table.only(list(map(bool, labels))).words(columns["label"])
    return Boxes(source, table.filled(columns["image"]), labels, boxes, table.lines)


def _pixels(table: Table, column: int, least: int) -> list[int]:
    values = table.numbers(column)
    for cell, value in zip(table.columns[column], values, strict=True):
        if not least <= value < 2**31 or cell.endswith("%"):
            raise table.bad_cell(column, cell, f"is not a number of pixels from {least} up")
    return list(map(round, values))
