"""One image laid over another, through crops, turns, mirrors and sizes, and the places where they then differ."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import cv2
import numpy as np

from lookalike.algorithms.copies import overlay
from lookalike.algorithms.copies.differences import differences
from lookalike.algorithms.local import geometry
from lookalike.arrays import Array
from lookalike.methods.photos.verification import correspondences
from lookalike.sources.picture import WORKING_SIDE, Picture, to_grey, to_rgb

MOST_PLACES = 50
_MOST_PIXELS = 50_000_000
"""Larger images are compared at this size."""
_REFINING_SIDE = 1280
_REFINING_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 20, 1e-5)
_PLAIN_BONUS = 0.001
"""Correlation by which a map must beat a plainer one. So a symmetrical picture is not turned."""
_LEAST_LIKENESS = 0.5
"""Under a map that gives less correlation, the images do not show the same thing."""
_MOST_SHARE = 0.4
"""Where more than this differs, as between two shots, marks would cover the picture and single out nothing."""
_CORNERS = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])


class Alignment(NamedTuple):
    """`matrix` maps the second image onto the first, and `places` are boxes in the first, all at full size.

    Images that do not align are centred on each other.
    """

    matrix: Array
    is_aligned: bool
    places: list[list[int]]
    place_count: int = 0
    differs_widely: bool = False
    has_other_tones: bool = False

    def to_json(self) -> dict[str, Any]:
        return self._asdict() | {"matrix": self.matrix.tolist()}


def align(first: Array, second: Array) -> Alignment:
    """Of two images' upright pixels at full size."""
    matrix = _best_map(to_grey(first), to_grey(second))
    if matrix is None:
        own, other = _size(first), _size(second)
        centred = overlay.scaling(*[min(own / other)] * 2)
        centred[:2, 2] = (own - min(own / other) * other) / 2
        return Alignment(centred, False, [])
    *laid, frame = _laid_over(first, second, matrix, _MOST_PIXELS)
    found = differences(to_rgb(laid[0]), to_rgb(laid[1]), laid[2])
    if found.share > _MOST_SHARE:
        return Alignment(matrix, True, [], 0, True, found.has_other_tones)
    outlines = (geometry.mapped(frame, box[:2] + _CORNERS * box[2:]) for box in found.boxes[:MOST_PLACES])
    places = [np.r_[each.min(axis=0), np.ptp(each, axis=0)].round().astype(int).tolist() for each in outlines]
    return Alignment(matrix, True, places, len(found.boxes), False, found.has_other_tones)


def _size(image: Array) -> Array:
    return np.array(image.shape[1::-1])


def _reduced(image: Array, side: int) -> tuple[Array, Array]:
    return overlay.resized(image, *[side / max(image.shape[:2])] * 2)


def _laid_over(first: Array, second: Array, matrix: Array, most_pixels: float) -> tuple[Array, Array, Array, Array]:
    """Both images in one frame with the coarser one's detail, where both have pixels, and the map onto the first."""
    local = overlay.local_map(matrix, _size(second) / 2)
    scale = min(1, (most_pixels / _size(second).prod()) ** 0.5, abs(np.linalg.det(local)) ** 0.5)
    second, into_second = overlay.resized(second, scale, scale)
    first, into_first = overlay.resized(first, *scale * np.linalg.norm(np.linalg.inv(local), axis=0))
    frame = matrix @ np.linalg.inv(into_second)
    back = into_first @ frame
    return overlay.warped(first, back, second.shape), second, overlay.covered(second.shape, first.shape, back), frame


def _best_map(first: Array, second: Array) -> Array | None:
    """Frame onto frame is exact where it holds, so a map from features has to do better."""
    (first, into_first), (second, into_second) = _reduced(first, _REFINING_SIDE), _reduced(second, _REFINING_SIDE)
    best, least = None, _LEAST_LIKENESS
    for matrix in _maps(first, second):
        if (likeness := _likeness(first, second, matrix)) > least:
            best, least = matrix, likeness + _PLAIN_BONUS
        if least >= 1:
            break
    return None if best is None else np.linalg.inv(into_first) @ best @ into_second


def _maps(first: Array, second: Array) -> Iterator[Array]:
    """From the second onto the first, the plainest first."""
    for turn in range(8):
        yield overlay.frame_map(_size(second), _size(first), turn)
    found = correspondences(Picture.of_array(second), Picture.of_array(first))
    if len(found.in_a):
        yield _refined(first, second, geometry.simplest_map(found.matrix, found.in_a, found.in_b)[0])


def _likeness(first: Array, second: Array, matrix: Array) -> float:
    """The correlation of the overlap. Two even grounds are alike."""
    first, second, inside, _ = _laid_over(first, second, matrix, WORKING_SIDE**2)
    if not inside.any():
        return 0.0
    own, other = (image[inside > 0].astype(np.float32) for image in (first, second))
    return float(((own * other).mean() - own.mean() * other.mean() + 1) / (own.std() * other.std() + 1))


def _refined(first: Array, second: Array, matrix: Array) -> Array:
    """Features give a map to about a pixel, and a changed digit shows only under a much closer one."""
    first, second, inside, frame = _laid_over(first, second, matrix, _REFINING_SIDE**2)
    nudge = np.eye(3, dtype=np.float32)
    try:
        nudge[:2] = cv2.findTransformECC(second, first, nudge[:2].copy(), cv2.MOTION_AFFINE, _REFINING_STOP, inside, 3)[
            1
        ]
    except cv2.error:  # It did not converge.
        return matrix
    # OpenCV counts from the centre of the first pixel.
    nudge[:2, 2] += 0.5 - nudge[:2, :2].sum(axis=1) / 2
    refined: Array = frame @ nudge @ np.linalg.inv(frame) @ matrix
    return refined
