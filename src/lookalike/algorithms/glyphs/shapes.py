"""The distance between glyphs: a weighted geometric mean of several measures of how they differ."""

import numpy as np

from lookalike.algorithms.glyphs.skeleton import Skeletons
from lookalike.algorithms.glyphs.warping import mismatches
from lookalike.arrays import Array

UPRIGHT = np.eye(2, dtype=np.float32)[None]
"""Linear maps for a glyph to start from: (poses, 2, 2), the first being none."""
# A warp that starts far from its goal can pair the wrong strokes.
TURNED_AND_SLANTED = np.array(
    [np.eye(2), [[0.97, -0.25], [0.25, 0.97]], [[0.97, 0.25], [-0.25, 0.97]], [[1, 0.3], [0, 1]], [[1, -0.3], [0, 1]]],
    np.float32,
)

# A skeleton says nearly all about a line drawing, but little about bold type or a solid symbol. So the weight of the
# stroke directions, against the skeletons, rises between these widths of the pen.
_PENS, _DIRECTION_WEIGHTS = (0.085, 0.11), (0.1, 0.6)
# Below this cosine distance two glyphs are prints of one shape, and their skeletons differ only by chance.
_SAME_SHAPE = 0.015
# The powers of the skeletons' costs before and after bending.
_UNBENT, _BENT = 1 / 3, 2 / 3
# Logs of the factors for another number of pieces, another number of loops, and strokes e times as long.
_PIECES, _LOOPS, _LENGTH = 0.12, 0.1, 0.33
# The share of the other glyphs, the nearest ones, by which a glyph's crowding is judged; and the power of that.
_CROWD, _CROWDING = 0.6, 0.55


def direction_weight(pens: Array) -> float:
    """One weight for all the glyphs that are ranked together."""
    return float(np.interp(np.sort(pens)[len(pens) // 2], _PENS, _DIRECTION_WEIGHTS))


def distances(glyph: Skeletons, others: Skeletons, cosines: Array, weight: float, poses: Array = UPRIGHT) -> Array:
    """(n,) from one glyph, given the cosines of its stroke directions with the others'. A cosine of 1 gives 0."""
    costs = np.array([mismatches(points, others.points) for points in poses @ glyph.points[0]])
    build = _PIECES * (glyph.pieces != others.pieces) + _LOOPS * (glyph.loops != others.loops)
    build += _LENGTH * np.log(glyph.lengths / others.lengths) ** 2
    by_skeleton = costs[0, :, 0] ** _UNBENT * costs[:, :, 1].min(axis=0) ** _BENT * np.exp(build)
    by_direction = np.maximum(1 - cosines, 0)
    found: Array = by_direction**weight * by_skeleton ** (1 - weight) * -np.expm1(-by_direction / _SAME_SHAPE)
    return found


def crowding(glyphs: Skeletons, cosines: Array, weight: float) -> Array:
    """(n,) factors around 1 for the distances to these glyphs, given their (n, n) cosines.

    A glyph that is near many others is near many queries too, so that says less.
    """
    count = len(cosines)
    between = np.zeros((count, count))
    for row in range(1, count):
        glyph, earlier = glyphs.at(slice(row, row + 1)), glyphs.at(slice(row))
        between[row, :row] = distances(glyph, earlier, cosines[row, :row], weight)
    between += between.T
    # Copies are no crowd.
    others = (np.sort(row[row > 0]) for row in between)
    room = np.array([row[: int(_CROWD * len(row)) + 1].mean() if len(row) else 1.0 for row in others])
    factors: Array = (room.mean() / room) ** _CROWDING
    return factors
