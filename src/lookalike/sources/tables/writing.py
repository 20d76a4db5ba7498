"""What the command, the page and the reports all write: JSON, CSV, readable names, and the mark on pictures."""

import csv
import io
import json
import re
from codecs import BOM_UTF8
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from lookalike.errors import UsageError
from lookalike.sources.tables.cells import spreadsheet_safe

MAKER = "made by lookalike"
_MARKED_BYTES = 4096
_MARKED = re.compile(
    rb"""\x89PNG .* tEXtSoftware\0MAKER
    | \xff\xd8 .{0,64} \xff\xfe\0\x13MAKER
    | %PDF- .{0,32} %\ MAKER\n
    | <\?xml .* <svg .* <dc:title>MAKER</dc:title>
    | <!doctype\ html> .{0,256} <meta\ name="generator"\ content="lookalike">
    """.replace(b"MAKER", re.escape(MAKER.encode())),
    re.VERBOSE | re.DOTALL,
)
"""How each kind of file that we write starts. A user's file that only quotes the mark, or embeds ours, differs."""

_PICTURE_FORMATS = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".svg": "svg", ".pdf": "pdf"}


def picture_format(path: Path) -> str:
    if path.suffix.lower() not in _PICTURE_FORMATS:
        raise UsageError(f"cannot draw {path.name}: the name must end in one of {', '.join(_PICTURE_FORMATS)}")
    return _PICTURE_FORMATS[path.suffix.lower()]


def check_replaceable(path: Path) -> None:
    """Raise unless writing to the path loses nothing: it is new, empty, a device, or a file that we made."""
    if path.is_file() and path.stat().st_size:
        with path.open("rb") as file:
            if not _MARKED.match(file.read(_MARKED_BYTES)):
                raise UsageError(f"{path} exists and was not {MAKER}; choose another name")


def printable(text: str) -> str:
    """A file's name may hold line breaks, terminal escapes or bytes that are not text."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def readable(value: Any) -> str:
    """A name or a number, for people."""
    if isinstance(value, float):
        return f"{value:,.0f}" if 1e4 <= abs(value) < 1e15 else f"{value:.4g}"
    return "" if value is None else printable(str(value))


def readable_bytes(count: int) -> str:
    for unit, size in (("TB", 1e12), ("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if count >= size:
            return f"{count / size:,.1f} {unit}"
    return f"{count} bytes"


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


def marked_for_excel(table: bytes) -> bytes:
    """Excel reads CSV in the system's code page, unless it starts with a byte order mark. ASCII needs none."""
    return table if table.isascii() or table.startswith(BOM_UTF8) else BOM_UTF8 + table
