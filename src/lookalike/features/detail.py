"""Local features at full detail: many small ones, all over a page, in which a stamp or a print can be found."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from lookalike import algorithms
from lookalike.arrays import Array, Arrays, offsets_of
from lookalike.features.base import Extractor
from lookalike.features.local import NORM
from lookalike.features.pages import is_page
from lookalike.limits import MAX_DETAIL_PIXELS

if TYPE_CHECKING:
    from lookalike.sources.picture import Picture

_FEWEST_PIXELS, _MOST_ENLARGEMENT = 2_000_000, 2
"""A small image has too few features at its own size."""
_STEPS_AN_OCTAVE = 12
_STEPS_A_RADIAN = 256 / (2 * np.pi)


@dataclass(frozen=True)
class Detail(Extractor):
    """`points` (2 × uint16), `shapes` (2 × uint8) and `codes` (16 bytes). Read the first two with `places`.

    One extractor serves the pages, and another all the other images. Each has no features for those of the other.
    """

    name = "detail"
    of_pages: bool = True

    def extract(self, picture: "Picture") -> Arrays:
        if is_page(picture) != self.of_pages:
            return without_features(1)
        grey = _working_grey(picture)
        points, values = algorithms.local.tiles.describe(grey, NORM)
        points[:, :3] /= max(grey.shape)
        shapes = np.c_[-np.log2(points[:, 2]) * _STEPS_AN_OCTAVE, points[:, 3] * _STEPS_A_RADIAN]
        return {
            "offsets": offsets_of([len(points)]),
            "points": np.rint(points[:, :2] * 0xFFFF).astype(np.uint16),
            "shapes": np.rint(shapes).astype(np.int64).astype(np.uint8),
            "codes": algorithms.local.codes.encode(values),
        }


def without_features(rows: int) -> Arrays:
    return {
        "offsets": np.zeros(rows + 1, np.int64),
        "points": np.empty((0, 2), np.uint16),
        "shapes": np.empty((0, 2), np.uint8),
        "codes": np.empty((0, 16), np.uint8),
    }


def _working_grey(picture: "Picture") -> Array:
    from PIL import Image

    from lookalike.sources.picture import to_grey

    area = math.prod(picture.size)
    # By halves, as JPEG and JPEG 2000 decode at those sizes for a fraction of the memory.
    halvings = max(0, math.ceil(math.log(area / MAX_DETAIL_PIXELS, 4)))
    grey = to_grey(picture.decode(max(picture.size) >> halvings)[0])
    if halvings or area >= _FEWEST_PIXELS:
        return grey
    factor = min(math.sqrt(_FEWEST_PIXELS / area), _MOST_ENLARGEMENT)
    size = round(grey.shape[1] * factor), round(grey.shape[0] * factor)
    return np.asarray(Image.fromarray(grey).resize(size, Image.Resampling.BILINEAR))


def places(features: Arrays, rows: Array | slice) -> Array:
    """(x, y, σ, angle in radians). Lengths are shares of the image's longer side, from its top left corner."""
    sizes, angles = features["shapes"][rows].T
    return np.column_stack(
        [features["points"][rows] / 0xFFFF, 0.5 ** (sizes / _STEPS_AN_OCTAVE), angles / _STEPS_A_RADIAN]
    )


PAGE_DETAIL, OTHER_DETAIL = Detail(), Detail(of_pages=False)
