"""What an image has beyond another that lies inside it: more of the picture, a margin, a frame or a collage."""

from enum import IntEnum

import cv2
import numpy as np

from lookalike.algorithms.copies.overlay import RIM, grown, steps
from lookalike.arrays import Array

_LEAST_AREA = 0.003
"""The share of an image that may lie outside only because the map is a little off."""
_GROUND_LEVELS, _GROUND_SPREAD = 9, 12
"""The ground is the commonest run of this many levels, and a pixel is ground within this many of it."""
_FRAME_SHARE, _BAND_SHARE, _MARGIN_SHARE = 0.6, 0.9, 0.95
"""How much of a frame all round, of a band or a fill, and of an empty margin is ground."""
_EDGE_SHARE, _EDGE_DROP = 0.9, 0.4
"""A frame is this much ground just outside the picture, and the picture is this much less so just inside."""
_EVEN, _EDGE, _RULED_SHARE = 6, 24, 0.9
"""In a mat, most steps are under the first level, and this share of those over the second lie on straight lines."""
_SEAM_RATIO, _SEAM_LEVELS = 2, 8
"""A seam is this many times, and this many levels more than, the steps beside it."""


class Surplus(IntEnum):
    """What lies beyond the other image, from the least to the most worth keeping."""

    COLLAGE = -2
    FRAME = -1
    NOTHING = 0
    MARGIN = 1
    CONTENT = 2


def _is_ruled(edges: Array) -> bool:
    """Whether nearly all edges lie on long straight lines, as a mat's and a moulding's do."""
    across, down = (np.ones(shape, np.uint8) for shape in ((1, edges.shape[1] // 3), (len(edges) // 3, 1)))
    lines = np.maximum(cv2.morphologyEx(edges, cv2.MORPH_OPEN, across), cv2.morphologyEx(edges, cv2.MORPH_OPEN, down))
    return bool(np.count_nonzero(edges & grown(lines, 1)) > _RULED_SHARE * cv2.countNonZero(edges))


def surplus(grey: Array, inside: Array) -> Surplus:
    if inside.all():
        return Surplus.NOTHING
    near = grown(inside, RIM)
    outside = 1 - near
    area = cv2.countNonZero(outside)
    if area < _LEAST_AREA * grey.size:
        return Surplus.NOTHING
    tones = cv2.calcHist([grey], [0], outside, [256], [0, 256]).ravel()
    runs = np.convolve(tones, np.ones(_GROUND_LEVELS), "same")
    ground = int(runs.argmax())
    is_ground = cv2.inRange(grey, np.array(ground - _GROUND_SPREAD), np.array(ground + _GROUND_SPREAD))
    outer_ring, inner_ring = grown(near, RIM) - near, grown(1 - inside, RIM + 1) - grown(1 - inside, 1)
    outer, inner = (cv2.mean(is_ground, ring)[0] / 255 for ring in (outer_ring, inner_ring))
    # A frame, a fill or the band of a caption is plain all along the picture's edge, and ends there.
    surrounds = outside[[0, -1]].all() and outside[:, [0, -1]].all()
    ends_at_edge = outer > _EDGE_SHARE and inner < outer - _EDGE_DROP
    if runs[ground] > (_FRAME_SHARE if surrounds else _BAND_SHARE) * area and ends_at_edge:
        return Surplus.FRAME
    if runs[ground] > _MARGIN_SHARE * area:
        return Surplus.MARGIN
    edges = steps(grey)
    is_matted = surrounds and np.std(grey[outer_ring > 0]) < _EVEN and np.mean(edges[outside > 0] < _EVEN) > 1 / 2
    if is_matted and min(grey.shape) > 3 and _is_ruled((edges > _EDGE) & outside):
        return Surplus.FRAME
    # A crop is cut through the picture, while a pasted picture leaves a seam all round.
    seam = grown(inside, 1) & grown(1 - inside, 1)
    on_seam, *beside = (np.median(edges[ring > 0]) if ring.any() else 255 for ring in (seam, inner_ring, outer_ring))
    if on_seam < _SEAM_RATIO * max(beside) + _SEAM_LEVELS:
        return Surplus.CONTENT
    return Surplus.FRAME if area < grey.size / 2 else Surplus.COLLAGE
