"""Two grey images laid over each other: where their detail agrees.

Maps are 3×3, on coordinates whose origin is an image's top left corner.
"""

from typing import NamedTuple

import cv2
import numpy as np

from lookalike.algorithms.kernels.jit import fast_kernel
from lookalike.arrays import Array, frozen

RIM = 2
"""Pixels along an edge that resampling mixes with what lies beyond."""
_BLOCKS_A_SIDE, _BLOCK_SIDES = 16, (6, 16)
_SMOOTHING = 0.8
"""The σ, in pixels, that hides a misalignment of under a pixel."""
_RELATIVE_NOISE = 0.02
"""The share of a block's gradients that resampling changes."""
_AGREEING = 0.75
"""The correlation of a block's gradients. Copies are far above it, and other content far below."""
_LIKE_DETAIL, _SAME_TONE = 0.25, 25
"""A block was replaced, and not covered, if both have this share of the other's detail, within this many levels."""
_BLACK, _WHITE, _NEARLY_WHITE = 6, 249, 243
"""Levels beyond which a pixel has lost its detail, and beyond which resampling may have mixed in one that has."""
_UNLIFTED_TONE, _PLAINLY_MORE = 2, 1.5
"""Black counts as burnt only under this change of tone, and one image must have this many times the other's."""
_LEAST_CHROMA, _SAME_HUE = 20, 0.7
"""Levels from grey at which a hue is plain to see, and the cosine between two hues that are alike."""
_RETONED_CONTRAST, _SOLID_CONTRAST = 40, 30
"""Only images with the first contrast, in levels, may differ in tone. A solid colour is taken to have the second."""


class Agreement(NamedTuple):
    """Maps of blocks. One that `differs` is also `replaced` if both have like detail there, of the same tone."""

    detailed: Array
    differs: Array
    replaced: Array
    correlation: float
    tone_change: float
    side: int
    burnt_lead: float
    """The first's share of pure white and black less the second's, where one has plainly more."""


def scaling(x: float, y: float) -> Array:
    return np.diag([x, y, 1.0])


def frame_map(size: Array, other_size: Array, turn: int) -> Array:
    """From one whole frame onto another. It transposes if turn & 4, then flips across if turn & 1, down if turn & 2."""
    across, down = turn & 1, turn >> 1 & 1
    flip = np.array([[1 - 2 * across, 0, across], [0, 1 - 2 * down, down], [0, 0, 1]])
    matrix: Array = scaling(*other_size) @ (flip[:, [1, 0, 2]] if turn & 4 else flip) @ scaling(*1 / size)
    return matrix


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


def grown(mask: Array, pixels: int) -> Array:
    return cv2.dilate(mask, np.ones((2 * pixels + 1,) * 2, np.uint8))


def steps(grey: Array) -> Array:
    return cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))


def agreement(first: Array, second: Array, inside: Array, noise: float) -> Agreement:
    """Compares the gradients of aligned images block by block, so that a change of tone does not count.

    `noise` is the gradient, in grey levels across two pixels, that compression and resampling may leave.
    """
    usable = 1 - grown(1 - inside, RIM + 1)
    if min(usable.shape) > _BLOCKS_A_SIDE * RIM:  # A frame just beyond the edge bleeds in.
        usable[: RIM + 1] = usable[-RIM - 1 :] = usable[:, : RIM + 1] = usable[:, -RIM - 1 :] = 0
    side = int(np.clip(cv2.countNonZero(usable) ** 0.5 / _BLOCKS_A_SIDE, *_BLOCK_SIDES))
    sums = np.zeros((len(first) // side + 1, first.shape[1] // side + 1, 9))
    smooth = (frozen(cv2.GaussianBlur(image, (0, 0), _SMOOTHING)) for image in (first, second))
    _block_sums(next(smooth), next(smooth), frozen(usable), side, sums)
    is_whole = sums[..., 0] >= side**2 / 2
    means = sums[..., 1:] / sums[..., :1].clip(1)
    tones, (own, other, shared) = np.abs(means[..., 0] - means[..., 1]), np.split(means[..., 2:], 3, axis=2)
    # Across and down are judged apart: lines of text agree down the page, whatever their words.
    floor = noise**2 + _RELATIVE_NOISE * np.sqrt(own * other).sum(axis=2, keepdims=True)
    correlations = ((shared + floor) / np.sqrt((own + floor) * (other + floor))).min(axis=2)
    own, other = own.sum(axis=2), other.sum(axis=2)
    detailed = is_whole & (np.maximum(own, other) > 2 * noise**2)
    differs = detailed & (correlations < _AGREEING)
    replaced = differs & (np.minimum(own, other) > _LIKE_DETAIL * np.maximum(own, other)) & (tones < _SAME_TONE)
    correlation = float(correlations[detailed].mean()) if detailed.any() else 1.0
    tone_change = float(np.median(tones[detailed])) if detailed.any() else 0.0
    # A change of tone can lift shadows out of black, which restores nothing.
    black = _BLACK if tone_change < _UNLIFTED_TONE else 0
    burnt = [np.count_nonzero(((image < black) | (image > _WHITE)) & usable) for image in (first, second)]
    burnt_lead = float(burnt[0] - burnt[1]) / first.size if max(burnt) > _PLAINLY_MORE * min(burnt) else 0.0
    return Agreement(detailed, differs, replaced, correlation, tone_change, side, burnt_lead)


def clipped_alike(first: Array, second: Array, inside: Array) -> tuple[Array, Array]:
    """Brightening burns out the highlights, so burn out as much of the other image."""
    counts = [np.cumsum(cv2.calcHist([image], [0], inside, [256], [0, 256]).ravel()) for image in (first, second)]
    unburnt = min(count[_NEARLY_WHITE] for count in counts)
    first, second = (
        np.minimum(image, np.uint8(np.searchsorted(count, unburnt)))
        for image, count in zip((first, second), counts, strict=True)
    )
    return first, second


def recoloured(first: Array, second: Array) -> float:
    """The share of two aligned RGB images where the hue is plainly another."""
    a, b = (cv2.transform(cv2.blur(image, (3, 3)).astype(np.float32), np.eye(3) - 1 / 3) for image in (first, second))
    own, other, shared = (np.einsum("ijk,ijk->ij", x, y) for x, y in ((a, a), (b, b), (a, b)))
    return float(np.mean((np.minimum(own, other) > _LEAST_CHROMA**2) & (shared < _SAME_HUE * np.sqrt(own * other))))


def worst_difference(first: Array, second: Array) -> float:
    """Of two aligned RGB images, as a share of their contrast, after a change of tone that keeps it."""
    a, b = (cv2.GaussianBlur(image.astype(np.float32), (3, 3), 0.6) for image in (first, second))
    low, high = sorted(float(np.ptp(image.mean(axis=2))) for image in (a, b))
    if low > _RETONED_CONTRAST and high < 2 * low:
        b = (b - b.mean()) * (a.std() / b.std()) + a.mean()
        high = float(np.ptp(a.mean(axis=2)))
    # Solid colours have no contrast, and compression moves them by a level or two.
    return float(np.abs(a - b).max()) / (high if high > 0.01 else _SOLID_CONTRAST)


@fast_kernel
def _block_sums(first: Array, second: Array, usable: Array, side: int, sums: Array) -> None:
    """The count, both tones, and each sum of products for the gradients across and down."""
    for y in range(1, first.shape[0] - 1):
        for block in range(sums.shape[1]):
            count = tone = other_tone = xx = yy = uu = vv = xu = yv = np.int64(0)
            for at in range(np.uint64(max(1, block * side)), np.uint64(min(first.shape[1] - 1, (block + 1) * side))):
                if usable[y, at]:
                    left, right = at - np.uint64(1), at + np.uint64(1)
                    x, down = (
                        np.int64(first[y, right]) - np.int64(first[y, left]),
                        np.int64(first[y + 1, at]) - np.int64(first[y - 1, at]),
                    )
                    u, v = (
                        np.int64(second[y, right]) - np.int64(second[y, left]),
                        np.int64(second[y + 1, at]) - np.int64(second[y - 1, at]),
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
