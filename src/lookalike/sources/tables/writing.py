"""What the command, the page and the reports all write: JSON, CSV, readable names, and the mark on pictures."""

import csv
import io
import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from lookalike.errors import UsageError
from lookalike.sources.tables.table import spreadsheet_safe

MAKER = "made by lookalike"
"""In the first 4,096 bytes of every picture file that we write, which tells it from a user's own."""

_PICTURE_FORMATS = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".svg": "svg", ".pdf": "pdf"}


def picture_format(path: Path) -> str:
    if path.suffix.lower() not in _PICTURE_FORMATS:
        raise UsageError(f"cannot draw {path.name}: the name must end in one of {', '.join(_PICTURE_FORMATS)}")
    return _PICTURE_FORMATS[path.suffix.lower()]


def printable(text: str) -> str:
    """A file's name may hold line breaks, terminal escapes or bytes that are not text."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def readable(value: Any) -> str:
    """A name or a number, for people."""
    if isinstance(value, float):
        return f"{value:,.0f}" if 1e4 <= abs(value) < 1e15 else f"{value:.4g}"
    return "" if value is None else printable(str(value))


def json_text(value: Any) -> str:
    """ASCII, so that a name with any bytes survives. JSON has no infinity or NaN: they become null."""
    text = json.dumps(value)
    if "Infinity" in text or "NaN" in text:
        text = json.dumps(json.loads(text, parse_constant=lambda name: None))
    return text


def csv_text(rows: Iterable[Sequence[Any]]) -> str:
    table = io.StringIO()
    csv.writer(table).writerows(
        [spreadsheet_safe(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
    )
    return table.getvalue()
