"""Matplotlib figures as files. No pyplot, so no window opens and no global state changes."""

import io
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from lookalike.sources.tables.writing import MAKER, check_replaceable, picture_format

ORANGE, BLUE = "#f26b1d", "#1f6feb"

_MARKS: dict[str, dict[str, Any]] = {
    "png": {"metadata": {"Software": MAKER}},
    "jpeg": {"pil_kwargs": {"comment": MAKER, "quality": 90}},
    "svg": {"metadata": {"Creator": MAKER, "Date": None}},
    "pdf": {"metadata": {"Creator": MAKER, "CreationDate": None}},
}


class _MarkedPdf(io.BytesIO):
    """A PDF's metadata comes last, so the mark also goes in as a comment before the first object."""

    def write(self, data: Any) -> int:
        written = super().write(data)
        if self.tell() < 32 and not bytes(data).startswith(b"%PDF"):
            super().write(f"% {MAKER}\n".encode())
        return written


def encoded(figure: Figure, format: str) -> bytes:
    file = _MarkedPdf() if format == "pdf" else io.BytesIO()
    figure.savefig(file, format=format, **_MARKS[format])
    return file.getvalue()


def save(figure: Figure, path: str | Path) -> None:
    """In the format that the suffix names. Only a file that we made is replaced."""
    path = Path(path)
    content = encoded(figure, picture_format(path))
    check_replaceable(path)
    path.write_bytes(content)
