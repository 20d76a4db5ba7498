"""Images that are numbered rows: a stack of equal matrices in memory or in a file, or a few given pictures."""

import os
from collections.abc import Callable, Container, Iterable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from lookalike import threads
from lookalike.arrays import Array
from lookalike.errors import InputError, UsageError
from lookalike.limits import MAX_MATRIX_SIDE
from lookalike.sources.base import Block, Contents, FileState, PathLike, Scan, Source
from lookalike.sources.globs import Globs
from lookalike.sources.ids import ImageId
from lookalike.sources.picture import Picture, content_digest
from lookalike.sources.readers.pixels import to_8_bit
from lookalike.sources.readers.stacks import is_packed, label_file, read_array
from lookalike.sources.walk import settle, signature

BLOCK_ROWS, BLOCK_CELLS = 16384, 64 << 20
"""The most that a block holds. When a stack is saved again, only the blocks that differ are extracted."""
ROW_MARK = "#row="
_TASK_CELLS = 1 << 19


def block_signature(description: str) -> int:
    """From a block's first row, shape, type and digest."""
    return int.from_bytes(content_digest(description.encode())[:7], "little")


class Rows(Source):
    """A block is named by its first row."""

    roots: tuple[Path, ...] = ()
    places: tuple[Path, ...] = ()
    has_files = is_lone = False
    scope = ""

    def __len__(self) -> int:
        raise NotImplementedError

    @property
    def block_rows(self) -> int:
        return BLOCK_ROWS

    def scan(self, added: Sequence[ImageId] = (), removed: Sequence[ImageId] = ()) -> Scan:
        return Scan(self._fingerprint(), self._files, self._facts)

    def _fingerprint(self) -> str:
        """Images in memory can only grow in number."""
        return str(len(self))

    def _facts(self) -> dict[str, str]:
        return {}

    def _files(self) -> dict[str, FileState]:
        starts = range(0, len(self), self.block_rows)
        descriptions = zip(starts, threads.parallel_map(self._describe_block, starts), strict=True)
        return {str(start): FileState(block_signature(description), 0) for start, description in descriptions}

    def _describe_block(self, start: int) -> str:
        return str(self._rows_from(start))

    def _rows_from(self, start: int) -> range:
        return range(start, min(start + self.block_rows, len(self)))

    def contents(self, file: str, *, with_digests: bool) -> Contents:
        return Contents(self._rows_from(int(file)))

    def files_holding(self, ids: Iterable[ImageId]) -> list[str]:
        step = self.block_rows
        return [str(int(id) // step * step) for id in ids]

    def offline(self, files: Iterable[str]) -> set[str]:
        return set()

    def id_of(self, name: ImageId | PathLike) -> int:
        if not str(name).isdecimal():
            raise UsageError(f"the ids of a stack are row numbers, not {name!r}")
        return int(str(name))

    def address(self, id: ImageId) -> str:
        return f"{self.roots[0] if self.roots else ''}{ROW_MARK}{id}"

    def id_at(self, address: str) -> int | None:
        row = address.removeprefix(self.address(""))
        return int(row) if row.isdecimal() else None

    def root_of(self, address: str) -> Path | None:
        return self.roots[0] if self.roots and self.id_at(address) is not None else None

    def file_of(self, id: ImageId) -> None:
        return None

    def page_of(self, id: ImageId, others: Container[ImageId]) -> None:
        return None

    def matching(self, globs: Sequence[str]) -> Callable[[Any], bool]:
        match = Globs(globs).match
        return lambda id: match(str(id))

    def link_targets(self) -> set[str]:
        return set()

    def own_labels(self, ids: Sequence[Any]) -> Path | None:
        return label_file(self.roots[0]) if self.roots else None


class Given(Rows):
    """Pictures in memory, by their place in the list."""

    images_a_task = 16

    def __init__(self, pictures: Sequence[Picture]) -> None:
        self.pictures, self.is_lone = pictures, len(pictures) == 1

    def __len__(self) -> int:
        return len(self.pictures)

    def picture(self, id: ImageId) -> Picture:
        return self.pictures[int(id)]

    def blocks(self, ids: Sequence[Any]) -> list[Block]:
        return []


class Stack(Rows):
    """Equal matrices. Integers are kept as they are; floats and booleans are brightness."""

    def __init__(self, array: Array) -> None:
        self.array = as_stack(array, "the array")

    def __len__(self) -> int:
        return len(self.array)

    @property
    def block_rows(self) -> int:
        return int(np.clip(BLOCK_CELLS // np.prod(self.array.shape[1:]), 1, BLOCK_ROWS))

    @property
    def images_a_task(self) -> int:
        return max(1, _TASK_CELLS // int(np.prod(self.array.shape[1:])))

    def _facts(self) -> dict[str, str]:
        return {"kind": "stack", "shape": "{} {}".format(*self.array.shape[1:3])}

    def picture(self, id: ImageId) -> Picture:
        if not 0 <= int(id) < len(self):
            raise InputError("the stack has no such row")
        return Picture.of_array(self.blocks([int(id)])[0].matrices[0], id)

    def blocks(self, ids: Sequence[Any]) -> list[Block]:
        array, runs = self.array, np.split(ids, np.flatnonzero(np.diff(ids) != 1) + 1)
        return [Block(_as_symbols(array[run[0] : run[-1] + 1]), int(run[0])) for run in runs]

    def append(self, more: Array) -> list[ImageId]:
        """One more matrix or several. Gives their ids."""
        more = more[None] if more.ndim < self.array.ndim else more
        if more.shape[1:] != self.array.shape[1:] or (more.dtype.kind in "ui") != (self.array.dtype.kind in "ui"):
            raise InputError(f"the collection holds {self.array.dtype} matrices of shape {self.array.shape[1:]}")
        count = len(self)
        self.array = as_stack(np.concatenate([self.array, more]), "the array")
        return list(range(count, len(self)))


class StackFile(Stack):
    """Read only when its pixels are needed, as an indexed stack is searched without them."""

    def __init__(self, path: Path) -> None:
        self.roots = self.places = (path,)

    def _status(self) -> os.stat_result:
        try:
            return self.roots[0].stat()
        except OSError as error:
            raise InputError(f"cannot read {self.roots[0]}: {error.strerror}") from error

    @property
    def array(self) -> Array:  # type: ignore[override]
        """Mapped anew for each use: Windows cannot replace a mapped file, and a mapping must not outlive its size."""
        path, status = self.roots[0], self._status()
        return as_stack(_unpacked(path, signature(status)) if is_packed(path) else read_array(path), str(path))

    def _fingerprint(self) -> str:
        status = self._status()
        settle(status.st_ctime_ns)
        return str(signature(status))

    def _describe_block(self, start: int) -> str:
        block = self.array[start : start + self.block_rows]
        return f"{start} {block.shape} {block.dtype} {content_digest(np.ascontiguousarray(block).data).hex()}"

    def append(self, more: Array) -> list[ImageId]:
        raise UsageError("a stack file grows by saving it again; then call update()")


def in_memory(source: Source, ids: Sequence[Any]) -> Source:
    """Some images of a source, numbered from 0."""
    if blocks := source.blocks(ids):
        return Stack(np.concatenate([block.matrices for block in blocks]))
    return Given([source.picture(id) for id in ids])


@lru_cache(4)
def _unpacked(path: Path, signature: int) -> Array:
    """This maps a temporary file, and not the user's."""
    return read_array(path)


def _as_symbols(block: Array) -> Array:
    if block.dtype == np.uint8 or (block.dtype.kind in "ui" and block.ndim == 3):
        return np.ascontiguousarray(block, block.dtype.newbyteorder("="))
    return np.stack([to_8_bit(matrix) for matrix in block])


def as_stack(array: Array, name: str) -> Array:
    if array.ndim == 4 and array.shape[3] == 1:
        array = array[..., 0]
    is_stack = array.ndim == 3 or (array.ndim == 4 and array.shape[3] in (3, 4))
    if not is_stack or array.dtype.kind not in "buif" or 0 in array.shape[1:]:
        raise InputError(
            f"{name} has shape {array.shape} and type {array.dtype}; "
            "a stack is numbers of shape (images, height, width), with an optional last axis for colour"
        )
    if max(array.shape[1:3]) > MAX_MATRIX_SIDE:
        raise InputError(f"{name} has matrices over the limit of {MAX_MATRIX_SIDE} cells a side")
    return array
