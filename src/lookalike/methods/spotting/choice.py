"""Which means suits a query: ink for a line of writing, geometry for a picture, and both for other marks on a ground.

The choice goes by the query's look alone. A word has local features too, and always verifies at its own place.
"""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from lookalike.arrays import Array
from lookalike.methods.spotting.base import Means, Sought
from lookalike.methods.spotting.both import Both
from lookalike.methods.spotting.geometry import Geometry
from lookalike.methods.spotting.ink import Ink

if TYPE_CHECKING:
    from lookalike.sources.picture import Picture

_SMALLEST_PRINT = 48
"""In pixels along the longer side. Less has too few local features."""
_WIDEST_PEN = 10
"""In pixels; more in a large query."""
_PICTURE_SHADING = 0.3
"""It separates marks on a ground from a picture."""


class _Look(NamedTuple):
    shading: float
    """The share of the pixels that are neither ground nor next to ink. Pictures and soft stamps have more."""
    crossings: float
    """How many strokes a column of the ink crosses. Rings, drawings and several lines have more."""
    blockiness: float
    """The share of the ink's box between each column's first and last ink. Frames and capitals have more."""
    bulk: float
    """The share of the ink that fills whole squares wider than a pen. Silhouettes have more."""
    chroma: float
    """Of the ink. A stamp's red, blue or violet has more."""


_MOST_OF_WRITING = _Look(shading=0.1, crossings=2.9, blockiness=0.62, bulk=0.15, chroma=80)


def means_for(sought: Sought) -> Means:
    if max(sought.cut_out.size) < _SMALLEST_PRINT:
        return Ink()
    look = _look_of(sought.cut_out)
    if look.shading > _PICTURE_SHADING:
        return Geometry()
    return Ink() if np.less_equal(look, _MOST_OF_WRITING).all() else Both()


def _look_of(picture: "Picture") -> _Look:
    """The ground is the median tone, and ink is what lies over half the way to the farthest tones."""
    darkest, ground, lightest = np.percentile(picture.grey, [0.5, 50, 99.5])
    contrast = darkest - ground if ground - darkest >= lightest - ground else lightest - ground
    if not contrast:
        return _Look(0, 0, 0, 0, 0)
    depth = (picture.grey - ground) / contrast
    ink = np.pad(depth > 0.5, 1)
    columns = ink[:, ink.any(axis=0)]
    return _Look(
        shading=np.mean((abs(depth) > 0.15) & ~_widened(ink)),
        crossings=np.sum(columns[1:] & ~columns[:-1]) / columns.shape[1],
        blockiness=_blockiness(columns),
        bulk=_bulk(ink),
        chroma=np.median(np.ptp(picture.rgb[ink[1:-1, 1:-1]], axis=1)),
    )


def _blockiness(columns: Array) -> float:
    """Level or along the ink's slope, whichever is more, as a stamp is seldom straight."""
    tops, bottoms = columns.argmax(axis=0), len(columns) - columns[::-1].argmax(axis=0)
    along = np.arange(len(tops)) - (len(tops) - 1) / 2
    slope = along @ (tops + bottoms) / 2 / max(1, along @ along)
    height = min((bottoms - rise).max() - (tops - rise).min() for rise in (0, slope * along))
    return float(np.mean(bottoms - tops) / height)


def _bulk(ink: Array) -> float:
    side = max(_WIDEST_PEN, max(ink.shape) // 32)
    rows, columns = ink.shape[0] // side, ink.shape[1] // side
    squares = ink[: rows * side, : columns * side].reshape(rows, side, columns, side)
    return float(squares.all(axis=(1, 3)).sum() * side**2 / ink.sum())


def _widened(padded: Array) -> Array:
    """By a pixel, and without the padding."""
    tall = padded[:-2] | padded[1:-1] | padded[2:]
    wide: Array = tall[:, :-2] | tall[:, 1:-1] | tall[:, 2:]
    return wide
