"""Writing: the ink of a page, at a scale that gives all writing the same size."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from lookalike import algorithms
from lookalike.arrays import Array, Arrays, frozen, offsets_of
from lookalike.features.base import Extractor
from lookalike.features.pages import is_page

if TYPE_CHECKING:
    from lookalike.sources.picture import Picture

_MOST_DECODED = 24_000_000
"""A larger image is reduced to this many pixels before its ink is looked for."""
_MOST_MEASURED = 2_000_000
"""The size of writing is first measured on this many pixels."""
_SMALLEST_MEASURED = 7
"""Writing that is smaller than this there, in pixels, is measured again on all of them."""
_MOST_STORED, _LONGEST_STORED = 12_000_000, 200_000
"""The pixels of an ink map in all, and along one side."""
MOST_ENLARGED = 2.0
_EVEN, _EVEN_IF_COLOURFUL = 0.3, 0.6
"""An image with a smaller share of its marks on an even ground is a photo."""
_PAPER_TINTS = 30
"""How far the differences between its colour channels range. It separates stained paper from a colourful image."""


class InkMap(NamedTuple):
    """One image's ink. `size` is (width, height) of the map, and `full_size` of the image."""

    size: Array
    full_size: Array
    keys: Array
    tiles: Array

    def cut(self, left: int, top: int, width: int, height: int) -> Array:
        """uint8, with 255 for full ink, and blank beyond the map."""
        patch = np.empty((height, width), np.uint8)
        algorithms.writing.tiles.cut(self.keys, self.tiles, left, top, patch)
        return patch

    def whole(self) -> Array:
        return self.cut(0, 0, *self.size.tolist())


@dataclass(frozen=True)
class Writing(Extractor):
    """The `keys` and `tiles` of an ink map. An image's first tile holds the two sizes instead; use `ink_map_at`."""

    name = "writing"
    version = 2

    def extract(self, picture: "Picture") -> Arrays:
        ink = _ink_of(picture)
        keys, tiles = algorithms.writing.tiles.packed(ink)
        sizes = np.array([*ink.shape[::-1], *picture.size], np.uint32).view(np.uint16)
        return {
            "offsets": offsets_of([1 + len(keys)]),
            "keys": np.insert(keys, 0, 0),
            "tiles": np.vstack([sizes, tiles]),
        }


def ink_map_at(features: Arrays, row: int) -> InkMap:
    start, stop = features["offsets"][row : row + 2]
    keys, tiles = (frozen(features[name][start:stop]) for name in ("keys", "tiles"))
    sizes = tiles[0].view(np.uint32).astype(np.int64)
    return InkMap(sizes[:2], sizes[2:], keys[1:], tiles[1:])


def scales_of(features: Arrays) -> tuple[Array, Array]:
    """For each image, the scale of its ink map and its number of inked tiles."""
    sizes = np.asarray(features["tiles"][features["offsets"][:-1]]).view(np.uint32)
    return sizes[:, :2].max(axis=1) / sizes[:, 2:].max(axis=1), np.diff(features["offsets"]) - 1


def _ink_of(picture: "Picture") -> Array:
    if not _is_photo(picture):
        grey = dark_on_light(picture)
        if scale := natural_scale(grey):
            largest = min(MOST_ENLARGED, np.sqrt(_MOST_STORED / grey.size), _LONGEST_STORED / max(grey.shape))
            return algorithms.writing.ink.ink_map(grey, min(scale, largest))
    return np.zeros((1, 1), np.uint8)


def _is_photo(picture: "Picture") -> bool:
    """A photo has no ink map, and is never decoded at full size for one."""
    if is_page(picture):
        return False
    tints = np.diff(picture.rgb[::8, ::8].reshape(-1, 3).astype(np.int16))
    is_colourful = np.ptp(np.percentile(tints, [10, 90], axis=0), axis=0).max() > _PAPER_TINTS
    share = algorithms.writing.ink.share_on_even_ground(_with_dark_ink(picture, picture.grey))
    return share < (_EVEN_IF_COLOURFUL if is_colourful else _EVEN)


def _with_dark_ink(picture: "Picture", grey: Array) -> Array:
    return 255 - grey if algorithms.writing.ink.is_light_on_dark(picture.grey) else grey


def dark_on_light(picture: "Picture") -> Array:
    from lookalike.sources.picture import WORKING_SIDE, to_grey

    width, height = picture.size
    side = round(max(width, height) * min(1, np.sqrt(_MOST_DECODED / (width * height))))
    grey = picture.grey if side <= WORKING_SIDE else to_grey(picture.decode(side)[0])
    return _with_dark_ink(picture, grey)


def natural_scale(grey: Array) -> float | None:
    """The scale that brings an image's writing to the usual size; None without ink."""
    ink = algorithms.writing.ink
    if (factor := np.sqrt(_MOST_MEASURED / grey.size)) < 1:
        size = ink.size_of_writing(ink.resized(grey, factor))
        if size and size >= _SMALLEST_MEASURED:
            return float(ink.SIZE * factor / size)
    size = ink.size_of_writing(grey)
    return ink.SIZE / size if size else None


WRITING = Writing()
