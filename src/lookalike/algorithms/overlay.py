"""Two grey images laid over each other: where their detail agrees, and what each has beyond the other.

Maps are 3×3, on coordinates whose origin is an image's top left corner.
"""

from enum import IntEnum
from typing import NamedTuple

import cv2
import numpy as np

from lookalike.algorithms.jit import fast_kernel
from lookalike.arrays import Array, frozen

_NOISE = 3.0
"""In grey levels across two pixels: what compression and resampling leave."""
_AGREEING = 0.75
_SAME_TONE = 25
_RIM = 2


class Surplus(IntEnum):
    """What lies beyond the other image, from the least to the most worth keeping."""

    FRAME = -1
    NOTHING = 0
    MARGIN = 1
    CONTENT = 2


class Agreement(NamedTuple):
    """Counts of blocks. One that `differs` is also `replaced` if both have detail there, of the same tone."""

    detailed: int
    differs: int
    replaced: int
    correlation: float
    tone_change: float


def scaling(x: float, y: float) -> Array:
    return np.diag([x, y, 1.0])


def local_map(matrix: Array, point: Array) -> Array:
    """The 2×2 derivative of the map at a point."""
    *image, depth = matrix @ [*point, 1]
    derivative: Array = (matrix[:2, :2] - np.outer(image, matrix[2, :2]) / depth) / depth
    return derivative


def warped(image: Array, matrix: Array, shape: tuple[int, ...], *, blank_outside: bool = False) -> Array:
    """The image as it lies in another of `shape`. `matrix` maps that one onto it."""
    half = np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]])
    border = cv2.BORDER_CONSTANT if blank_outside else cv2.BORDER_REPLICATE
    flags = (cv2.INTER_NEAREST if blank_outside else cv2.INTER_LINEAR) | cv2.WARP_INVERSE_MAP
    return cv2.warpPerspective(image, np.linalg.inv(half) @ matrix @ half, shape[1::-1], flags=flags, borderMode=border)


def resized(image: Array, x: float, y: float) -> tuple[Array, Array]:
    """The image shrunk by these factors, if they are below 1, and the map onto the result."""
    height, width = image.shape[:2]
    size = max(1, round(width * min(1, x))), max(1, round(height * min(1, y)))
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA), scaling(size[0] / width, size[1] / height)


def covered(shape: tuple[int, ...], other_shape: tuple[int, ...], matrix: Array) -> Array:
    """Which pixels of an image the map takes into the other, as 0 or 1."""
    return warped(np.ones(other_shape[:2], np.uint8), matrix, shape, blank_outside=True)


def _grown(mask: Array, pixels: int) -> Array:
    return cv2.dilate(mask, np.ones((2 * pixels + 1,) * 2, np.uint8))


def surplus(grey: Array, inside: Array) -> Surplus:
    if inside.all():
        return Surplus.NOTHING
    near = _grown(inside, _RIM)
    outside = 1 - near
    area = cv2.countNonZero(outside)
    if area < 0.003 * grey.size:
        return Surplus.NOTHING
    tones = cv2.calcHist([grey], [0], outside, [256], [0, 256]).ravel()
    runs = np.convolve(tones, np.ones(9), "same")
    ground = int(runs.argmax())
    is_ground = cv2.inRange(grey, np.array(ground - 12), np.array(ground + 12))
    outer_ring, inner_ring = _grown(near, _RIM) - near, _grown(1 - inside, _RIM + 1) - _grown(1 - inside, 1)
    outer, inner = (cv2.mean(is_ground, ring)[0] / 255 for ring in (outer_ring, inner_ring))
    # A frame, a fill or the band of a caption is plain all along the picture's edge, and ends there.
    if runs[ground] > 0.6 * area and outer > 0.9 and inner < outer - 0.25:
        return Surplus.FRAME
    return Surplus.MARGIN if runs[ground] > 0.95 * area else Surplus.CONTENT


def agreement(first: Array, second: Array, inside: Array) -> Agreement:
    """Compares gradients block by block, so that a change of tone does not count. Images are aligned."""
    usable = 1 - _grown(1 - inside, _RIM + 1)
    side = int(np.clip(cv2.countNonZero(usable) ** 0.5 / 16, 6, 16))
    sums = np.zeros((len(first) // side + 1, first.shape[1] // side + 1, 9))
    smooth = (frozen(cv2.GaussianBlur(image, (0, 0), 0.8)) for image in (first, second))
    _block_sums(next(smooth), next(smooth), frozen(usable), side, sums)
    sums = sums[sums[..., 0] >= side**2 / 2]
    means = sums[:, 1:] / sums[:, :1]
    tones, (own, other, shared) = means[:, 0] - means[:, 1], np.split(means[:, 2:], 3, axis=1)
    # Across and down are judged apart: lines of text agree down the page, whatever their words.
    floor = _NOISE**2 + 0.02 * np.sqrt(own * other).sum(axis=1, keepdims=True)
    correlations = ((shared + floor) / np.sqrt((own + floor) * (other + floor))).min(axis=1)
    own, other = own.sum(axis=1), other.sum(axis=1)
    is_detailed = np.maximum(own, other) > 2 * _NOISE**2
    differs = is_detailed & (correlations < _AGREEING)
    is_replaced = differs & (np.minimum(own, other) > 0.25 * np.maximum(own, other)) & (np.abs(tones) < _SAME_TONE)
    return Agreement(
        int(is_detailed.sum()),
        int(differs.sum()),
        int(is_replaced.sum()),
        float(correlations[is_detailed].mean()) if is_detailed.any() else 1.0,
        float(np.abs(tones).mean()) if len(tones) else 0.0,
    )


def clipped_alike(first: Array, second: Array, inside: Array) -> tuple[Array, Array]:
    """Brightening burns out the highlights, so burn out as much of the other image."""
    counts = [np.cumsum(cv2.calcHist([image], [0], inside, [256], [0, 256]).ravel()) for image in (first, second)]
    unburnt = min(count[243] for count in counts)
    first, second = (
        np.minimum(image, np.uint8(np.searchsorted(count, unburnt)))
        for image, count in zip((first, second), counts, strict=True)
    )
    return first, second


def is_mostly_ground(grey: Array) -> bool:
    """As a page, a screenshot or a drawing is."""
    tones = cv2.calcHist([grey], [0], None, [256], [0, 256]).ravel()
    return bool(np.convolve(tones, np.ones(17), "same").max() > 0.5 * grey.size)


def worst_difference(first: Array, second: Array) -> float:
    """Of two aligned RGB images, as a share of their contrast, after a change of tone that keeps it."""
    a, b = (cv2.GaussianBlur(image, (3, 3), 0.6).astype(np.float32) for image in (first, second))
    contrasts = [float(np.ptp(image.mean(axis=2))) for image in (a, b)]
    if min(contrasts) > 40 and max(contrasts) < 2 * min(contrasts):
        b = (b - b.mean()) * (a.std() / b.std()) + a.mean()
    return float(np.abs(a - b).max()) / max(contrasts[0], 60)


@fast_kernel
def _block_sums(first: Array, second: Array, usable: Array, side: int, sums: Array) -> None:
    """The count, both tones, and each sum of products for the gradients across and down."""
    for y in range(1, first.shape[0] - 1):
        for block in range(sums.shape[1]):
            count = tone = other_tone = xx = yy = uu = vv = xu = yv = 0
            for at in range(np.uint64(max(1, block * side)), np.uint64(min(first.shape[1] - 1, (block + 1) * side))):
                if usable[y, at]:
                    left, right = at - np.uint64(1), at + np.uint64(1)
                    x, down = (
                        np.int32(first[y, right]) - np.int32(first[y, left]),
                        np.int32(first[y + 1, at]) - np.int32(first[y - 1, at]),
                    )
                    u, v = (
                        np.int32(second[y, right]) - np.int32(second[y, left]),
                        np.int32(second[y + 1, at]) - np.int32(second[y - 1, at]),
                    )
                    count, tone, other_tone = count + 1, tone + first[y, at], other_tone + second[y, at]
                    xx, yy, uu, vv, xu, yv = (
                        xx + x * x,
                        yy + down * down,
                        uu + u * u,
                        vv + v * v,
                        xu + x * u,
                        yv + down * v,
                    )
            for place, value in enumerate((count, tone, other_tone, xx, yy, uu, vv, xu, yv)):
                sums[y // side, block, place] += value
