"""The images of one or two collections, numbered end to end: first those to compare against, if any."""

import os
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lookalike.arrays import Array, Arrays
from lookalike.engine.executors.base import Executor
from lookalike.engine.snapshot import Snapshot
from lookalike.errors import InputError
from lookalike.features.base import Extractor
from lookalike.features.local import LOCAL
from lookalike.features.summary import SUMMARY
from lookalike.features.thumbnails import THUMBNAILS
from lookalike.sources.picture import ImageId, Picture, to_grey
from lookalike.sources.readers import jpeg
from lookalike.sources.source import Source

SIDE = 320
"""The size at which pixels are compared."""


class Side(NamedTuple):
    snapshot: Snapshot
    source: Source


@dataclass(frozen=True)
class Pool:
    sides: tuple[Side, ...]
    has_features: bool

    def __len__(self) -> int:
        return sum(len(side.snapshot) for side in self.sides)

    @property
    def is_against(self) -> bool:
        return len(self.sides) > 1

    @property
    def first_own(self) -> int:
        return len(self) - len(self.sides[-1].snapshot)

    @property
    def executor(self) -> Executor:
        is_stored = all(side.snapshot.store.root for side in self.sides)
        return self.sides[-1].snapshot.executor if is_stored else Executor()

    def locate(self, number: int) -> tuple[Side, int]:
        """An image's collection, and its position there."""
        return (self.sides[0], number) if number < self.first_own else (self.sides[-1], number - self.first_own)

    def column(self, extractor: Extractor, name: str) -> Array:
        return np.concatenate([side.snapshot.column(extractor, name) for side in self.sides if len(side.snapshot)])

    def id(self, number: int) -> ImageId:
        side, position = self.locate(number)
        id: ImageId = side.snapshot.ids(slice(position, position + 1))[0]
        return id

    def status(self, number: int) -> os.stat_result | None:
        """Of an image's file, or of its stack's."""
        source = self.locate(number)[0].source
        try:
            return os.stat(source.file_of(self.id(number)) or source.roots[0]) if source.roots else None
        except OSError:
            return None

    def picture(self, number: int, digest: bytes) -> Picture:
        picture = self.locate(number)[0].source.picture(self.id(number))
        if picture.digest != digest:
            raise InputError("the file has changed since it was indexed")
        return picture

    def modified(self, number: int) -> int:
        """Where nothing else tells two copies apart, the older file is more likely the original."""
        is_file = self.locate(number)[0].source.has_files
        status = self.status(number) if is_file else None
        return status.st_mtime_ns if status else 0


class Member:
    """One image of a pool. Its features and pixels are read when first needed."""

    def __init__(self, pool: Pool, number: int) -> None:
        self.number, self._pool = number, pool
        self._side, self._position = pool.locate(number)
        summary = self._stored(SUMMARY)
        self.size: Array = summary["size"][0].astype(np.float64)
        self.digest: bytes = summary["digest"][0].tobytes()
        self.is_glyph = bool(summary["is_glyph"][0])
        self._decoded: dict[int, Array] = {}
        self._greys: dict[int, Array] = {}

    def _stored(self, extractor: Extractor) -> Arrays:
        return self._side.snapshot.take(extractor, np.array([self._position]))

    @cached_property
    def thumbnail(self) -> Array:
        cells: Array = self._stored(THUMBNAILS)["cells"][0]
        return cells

    @cached_property
    def features(self) -> Arrays | None:
        return self._stored(LOCAL) if self._pool.has_features else None

    @cached_property
    def picture(self) -> Picture:
        return self._pool.picture(self.number, self.digest)

    @cached_property
    def has_colour(self) -> bool:
        samples = self.pixels(SIDE)[::4, ::4].astype(np.int16)
        return samples.ndim == 3 and bool(np.abs(np.diff(samples, axis=2)).max() > 8)

    def grey(self, side: int) -> Array:
        if side not in self._greys:
            self._greys[side] = to_grey(self.pixels(side))
        return self._greys[side]

    @cached_property
    def header(self) -> jpeg.Header:
        return jpeg.header(self.picture.content) if isinstance(self.picture.content, bytes) else jpeg.Header()

    @cached_property
    def modified(self) -> int:
        return self._pool.modified(self.number)

    def pixels(self, side: int | None) -> Array:
        if side is None:
            return self.picture.decode()[0] if self.picture.matrix is None else self.picture.matrix
        if side not in self._decoded:
            self._decoded[side] = self.picture.decode(side)[0]
        return self._decoded[side]
