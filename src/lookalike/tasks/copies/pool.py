"""The images of one or two collections, numbered end to end: first those to compare against, if any."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from lookalike.arrays import Array, Arrays
from lookalike.caching import cached
from lookalike.engine.executors.base import Executor
from lookalike.engine.snapshot import Snapshot
from lookalike.errors import InputError
from lookalike.features.base import Extractor
from lookalike.features.local import LOCAL
from lookalike.features.summary import SUMMARY
from lookalike.features.thumbnails import THUMBNAILS
from lookalike.sources.contents.record import Contents, contents_of, raster_of
from lookalike.sources.picture import ImageId, Picture, to_grey
from lookalike.sources.readers import jpeg
from lookalike.sources.source import Source

if TYPE_CHECKING:
    from lookalike.tasks.copies.derivation import Fit

SIDE = 320
"""The size at which two images are first compared."""
_GREY_SPREAD = 8
"""Levels by which compression lets the channels of a grey picture differ."""
_HELD_BYTES = 64 << 20
_MEMBER_BYTES = 1 << 20
"""What an image counts for beside its pixels: its features, and its file if that is no larger."""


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

    def may_keep(self, number: int) -> bool:
        return not self.is_against or number < self.first_own

    def locate(self, number: int) -> tuple[Side, int]:
        """An image's collection, and its position there."""
        return (self.sides[0], number) if number < self.first_own else (self.sides[-1], number - self.first_own)

    def column(self, extractor: Extractor, name: str) -> Array:
        return np.concatenate([side.snapshot.column(extractor, name) for side in self.sides if len(side.snapshot)])

    def id(self, number: int) -> ImageId:
        side, position = self.locate(number)
        id: ImageId = side.snapshot.ids(slice(position, position + 1))[0]
        return id

    def picture(self, number: int, digest: bytes) -> Picture:
        picture = self.locate(number)[0].source.picture(self.id(number))
        if picture.digest != digest:
            raise InputError("the file has changed since it was indexed")
        return picture


class Member:
    """One image of a pool. Its features and pixels are read when first needed."""

    def __init__(self, pool: Pool, number: int) -> None:
        self.number, self._pool = number, pool
        self._side, self._position = pool.locate(number)
        summary = self._stored(SUMMARY)
        self.size: Array = summary["size"][0].astype(np.float64)
        self.digest: bytes = summary["digest"][0].tobytes()
        self.is_glyph = bool(summary["is_glyph"][0])
        self.fits: dict[int, Fit] = {}
        """How other images explain this one, by their number."""
        self._picture: Picture | None = None
        self._decoded: dict[tuple[str, int], Array] = {}

    def _stored(self, extractor: Extractor) -> Arrays:
        return self._side.snapshot.take(extractor, np.array([self._position]))

    def _kept(self, name: str, side: int, decode: Callable[[], Array]) -> Array:
        if (name, side) not in self._decoded:
            self._decoded[name, side] = decode()
        return self._decoded[name, side]

    @property
    def held_bytes(self) -> int:
        return _MEMBER_BYTES + sum(pixels.nbytes for pixels in self._decoded.values())

    @cached
    def thumbnail(self) -> Array:
        cells: Array = self._stored(THUMBNAILS)["cells"][0]
        return cells

    @cached
    def features(self) -> Arrays | None:
        return self._stored(LOCAL) if self._pool.has_features else None

    @property
    def picture(self) -> Picture:
        """A large file is read anew each time, so that its bytes are not held beside its pixels."""
        picture = self._picture or self._pool.picture(self.number, self.digest)
        if picture.length <= _MEMBER_BYTES:
            self._picture = picture
        return picture

    @cached
    def contents(self) -> Contents:
        return contents_of(self.picture)

    @cached
    def has_colour(self) -> bool:
        samples = self.pixels(SIDE)[::4, ::4].astype(np.int16)
        return samples.ndim == 3 and bool(np.abs(np.diff(samples, axis=2)).max() > _GREY_SPREAD)

    @cached
    def lost_share(self) -> float:
        return jpeg.lost_share(self.pixels(SIDE), self.contents.orientation) if self.contents.tables else 0.0

    def pixels(self, side: int) -> Array:
        """As a viewer shows them."""
        return self._kept("pixels", side, lambda: self.picture.decode(side)[0])

    def grey(self, side: int) -> Array:
        return self._kept("grey", side, lambda: to_grey(self.pixels(side)))

    @property
    def raster(self) -> Array:
        """At full size, with the file's own numbers and transparency."""
        return self._kept("raster", 0, lambda: raster_of(self.picture, self.contents))

    @property
    def planes(self) -> Array:
        """Of a JPEG, as it stores them."""
        return self._kept("planes", 0, lambda: jpeg.planes_of(self.data))

    @property
    def data(self) -> bytes:
        content = self.picture.content
        assert isinstance(content, bytes)
        return content


class Members:
    """The images that one task has read. The least recently used are let go once they hold too many bytes."""

    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._held: dict[int, Member] = {}

    def __getitem__(self, number: int) -> Member:
        member = self._held.pop(number, None) or Member(self._pool, number)
        excess = sum(each.held_bytes for each in self._held.values()) - _HELD_BYTES
        while excess > 0:
            excess -= self._held.pop(next(iter(self._held))).held_bytes
        self._held[number] = member
        return member
