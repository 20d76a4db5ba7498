"""An image's id is a path or a row number. A file's first page has the file's id, and a later one adds `#page=N`."""

import os
import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from lookalike.arrays import Array

ImageId = str | int

_PAGE = re.compile(r"(.+)#page=([1-9][0-9]{0,5})", re.DOTALL)
# No path holds this byte, and it sorts a file's pages right after the file.
_STORED_PAGE_MARK = b"\0"


def page_id(file: str, page: int) -> str:
    return file if page == 1 else f"{file}#page={page}"


def split_page(id: str) -> tuple[str, int]:
    """The id of the file, and the page."""
    parts = _PAGE.fullmatch(id) if "#page=" in id else None
    return (parts[1], int(parts[2])) if parts else (id, 1)


def encode_ids(ids: Iterable[ImageId]) -> Array:
    """Paths as bytes, row numbers as integers; either sorts in the order of ids."""
    return np.array([_encoded(id) if isinstance(id, str) else id for id in ids])


def decode_ids(ids: Array) -> list[Any]:
    return list(map(_decoded, ids.tolist())) if ids.dtype.kind == "S" else list(ids.tolist())


def _encoded(id: str) -> bytes:
    file, page = split_page(id)
    return os.fsencode(file) + (b"" if page == 1 else _STORED_PAGE_MARK + b"%06d" % page)


def _decoded(stored: bytes) -> str:
    file, _, page = stored.partition(_STORED_PAGE_MARK)
    return page_id(os.fsdecode(file), int(page or 1))
