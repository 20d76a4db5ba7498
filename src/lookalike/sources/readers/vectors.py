"""Read vectors that a user computed: an array or a .npy file in order, a mapping or a .npz file by id."""

import hashlib
import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from lookalike.arrays import Array
from lookalike.errors import InputError


class Vectors:
    """Equal when their `identity` is. A file is known by its status, so that an indexed one is not read through."""

    def __init__(self, given: Any) -> None:
        self._path = Path(given).expanduser().resolve() if isinstance(given, str | os.PathLike) else None
        self.name = str(self._path or "the given vectors")
        if self._path:
            try:
                status = self._path.stat()
            except OSError as error:
                raise InputError(f"cannot read {self.name}: {error.strerror}") from error
            self.identity = f"{self._path} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
        else:
            self._given = given
            digest = hashlib.sha256(repr((self.ids, self.rows.shape, self.rows.dtype)).encode(errors="replace"))
            digest.update(np.ascontiguousarray(self.rows).data)
            self.identity = digest.hexdigest()

    def __repr__(self) -> str:
        return f"Vectors({self.identity!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Vectors) and self.identity == other.identity

    def __hash__(self) -> int:
        return hash(self.identity)

    def __getstate__(self) -> dict[str, Any]:
        """A worker reads a file by itself."""
        return {name: value for name, value in vars(self).items() if name != ("_table" if self._path else "_given")}

    @property
    def ids(self) -> list[str] | None:
        """Of the rows, as text; None where only their order is known."""
        return self._table[0]

    @property
    def rows(self) -> Array:
        """(n, d) numbers."""
        return self._table[1]

    @cached_property
    def _table(self) -> tuple[list[str] | None, Array]:
        try:
            ids, rows = _split(np.load(self._path, mmap_mode="r", allow_pickle=False) if self._path else self._given)
        except Exception as error:  # A damaged file reaches zipfile and Python's parser, which raise many types.
            reason = "not a .npy or .npz file of numbers" if "pickle" in str(error) else error
            raise InputError(f"cannot read {self.name}: {reason}") from error
        if rows.ndim != 2 or rows.dtype.kind not in "buif" or not rows.size:
            raise InputError(f"{self.name}: expected numbers of shape (images, length), not {rows.dtype} {rows.shape}")
        if ids is not None and not len(set(ids)) == len(ids) == len(rows):
            raise InputError(f"{self.name}: there are {len(rows):,} vectors, but {len(set(ids)):,} different ids")
        return ids, rows


def _split(given: Any) -> tuple[list[str] | None, Array]:
    if not isinstance(given, Mapping):
        return None, np.atleast_2d(np.asarray(given))
    if set(given) == {"ids", "vectors"}:
        return _as_text(np.asarray(given["ids"]).tolist()), np.asarray(given["vectors"])
    rows = [np.ravel(row) for row in given.values()]
    if len(lengths := sorted({len(row) for row in rows})) > 1:
        raise ValueError(f"the vectors have different lengths, {lengths[0]} and {lengths[-1]}")
    return _as_text(list(given)), np.array(rows)


def _as_text(ids: Sequence[Any]) -> list[str]:
    return [os.fsdecode(id) if isinstance(id, bytes) else str(id) for id in ids]
