"""Tables that give each image one value: its label, or its group."""

import os
from collections.abc import Mapping, Sequence

from lookalike.sources.tables.cells import word_key
from lookalike.sources.tables.files import Workbook, read_file, split_choice
from lookalike.sources.tables.headings import IMAGE_NAMES, columns_called, columns_named, is_file_name
from lookalike.sources.tables.table import Table, parse_table
from lookalike.sources.tables.totals import is_total


def label_key(label: str) -> str:
    """Labels with one key are one class. A single letter keeps its case, as `A` and `a` are different glyphs."""
    return label if len(label) == 1 else word_key(label)


def read_mapping_with_lines(
    path: str | os.PathLike[str], value_names: Sequence[str]
) -> tuple[dict[str, str], Mapping[str, int]]:
    """Each image's value, and its line. The values are under one of `value_names`, or as `path#column=NAME` says."""
    source, chosen = split_choice(os.fspath(path), "column")

    def candidates(header: Sequence[str]) -> tuple[list[int], list[int]]:
        values = columns_named(header, value_names) if chosen is None else columns_called(header, chosen)
        return [column for column in columns_named(header, IMAGE_NAMES) if column not in values], values

    def known(header: Sequence[str]) -> int:
        return sum(map(bool, candidates(header)))

    example, content = f"image,{chosen or value_names[0]}", read_file(source)
    if isinstance(content, Workbook):
        table = content.table(known, example, lambda table: bool(candidates(table.header)[1]))
    else:
        table = parse_table(source, content, known, example)
    images, values = candidates(table.header)
    if chosen is not None and not values:
        raise table.error(table.header_line, f"there is no column {chosen!r} among {table.header}")
    others = [column for column in range(len(table.header)) if column not in values]
    files = [column for column in images or others if table.holds(column, is_file_name)]
    rest = [column for column in others if table.header[column] and column not in images + files]
    unheaded = [0] if not table.header[0] else []
    image = table.only_column(files or images or rest or unheaded, "image", f"use the header {example}")
    advice = f"choose a column by its heading, as in {table.source + '#column=NAME'!r}"
    value = table.only_column(values or rest, value_names[0], advice)
    if files:
        table = table.only([not is_total(name) for name in table.columns[image]])
    return _by_image(table, table.filled(image), table.words(value))


def _by_image(table: Table, names: list[str], values: list[str]) -> tuple[dict[str, str], Mapping[str, int]]:
    mapping: dict[str, str] = {}
    lines: dict[str, int] = {}
    for line, name, value in zip(table.lines, names, values, strict=True):
        lines.setdefault(name, line)
        if label_key(mapping.setdefault(name, value)) != label_key(value):
            raise table.error(line, f"{name!r} is {value!r} here but {mapping[name]!r} on line {lines[name]}")
    return mapping, lines
