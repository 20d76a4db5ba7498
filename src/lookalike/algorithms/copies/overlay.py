"""Two grey images laid over each other: where their detail agrees, and what each has beyond the other.

Maps are 3×3, on coordinates whose origin is an image's top left corner.
"""

from enum import IntEnum
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from lookalike.algorithms.kernels.jit import fast_kernel
from lookalike.arrays import Array, frozen

_AGREEING = 0.75
_SAME_TONE = 25
_RIM = 2
_LEAST_GROUND, _MARK_CONTRAST = 0.4, 60
"""A block of writing: this share of it is ground, and its marks stand out this far."""
_OTHER_MARK, _BEYOND_USUAL = 30, 6
"""Other writing differs by this many levels more than so many times the usual difference, and a copy does not."""
_EVEN_STEP, _MOSTLY_EVEN = 3, 0.7
"""On a screen, this share of the pixels is within a few levels of its neighbours."""
_FOCUS_BLOCK, _IN_FOCUS = 24, 1.8
"""A place of this many pixels a side is in focus in one image if it has this many times the other's fine detail."""
_LEAST_CHANGE = 4
"""Levels. Compression alone changes less."""


class Surplus(IntEnum):
    """What lies beyond the other image, from the least to the most worth keeping."""

    COLLAGE = -2
    FRAME = -1
    NOTHING = 0
    MARGIN = 1
    CONTENT = 2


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


def _steps(grey: Array) -> Array:
    return cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))


def _is_ruled(edges: Array) -> bool:
    """Whether nearly all edges lie on long straight lines, as a mat's and a moulding's do."""
    across, down = (np.ones(shape, np.uint8) for shape in ((1, edges.shape[1] // 3), (len(edges) // 3, 1)))
    lines = np.maximum(cv2.morphologyEx(edges, cv2.MORPH_OPEN, across), cv2.morphologyEx(edges, cv2.MORPH_OPEN, down))
    return bool(np.count_nonzero(edges & _grown(lines, 1)) > 0.9 * cv2.countNonZero(edges))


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
    surrounds = outside[[0, -1]].all() and outside[:, [0, -1]].all()
    if runs[ground] > (0.6 if surrounds else 0.9) * area and outer > 0.9 and inner < outer - 0.4:
        return Surplus.FRAME
    if runs[ground] > 0.95 * area:
        return Surplus.MARGIN
    steps = _steps(grey)
    is_matted = surrounds and np.std(grey[outer_ring > 0]) < 6 and np.mean(steps[outside > 0] < 6) > 0.5
    if is_matted and min(grey.shape) > 3 and _is_ruled((steps > 24) & outside):
        return Surplus.FRAME
    # A crop is cut through the picture, while a pasted picture leaves a seam all round.
    seam = _grown(inside, 1) & _grown(1 - inside, 1)
    on_seam, *beside = (np.median(steps[ring > 0]) if ring.any() else 255 for ring in (seam, inner_ring, outer_ring))
    if on_seam < 2 * max(beside) + 8:
        return Surplus.CONTENT
    return Surplus.FRAME if area < grey.size / 2 else Surplus.COLLAGE


def agreement(first: Array, second: Array, inside: Array, noise: float) -> Agreement:
    """Compares the gradients of aligned images block by block, so that a change of tone does not count.

    `noise` is the gradient, in grey levels across two pixels, that compression and resampling may leave.
    """
    usable = 1 - _grown(1 - inside, _RIM + 1)
    if min(usable.shape) > 16 * _RIM:  # A frame just beyond the edge bleeds in.
        usable[: _RIM + 1] = usable[-_RIM - 1 :] = usable[:, : _RIM + 1] = usable[:, -_RIM - 1 :] = 0
    side = int(np.clip(cv2.countNonZero(usable) ** 0.5 / 16, 6, 16))
    sums = np.zeros((len(first) // side + 1, first.shape[1] // side + 1, 9))
    smooth = (frozen(cv2.GaussianBlur(image, (0, 0), 0.8)) for image in (first, second))
    _block_sums(next(smooth), next(smooth), frozen(usable), side, sums)
    is_whole = sums[..., 0] >= side**2 / 2
    means = sums[..., 1:] / sums[..., :1].clip(1)
    tones, (own, other, shared) = np.abs(means[..., 0] - means[..., 1]), np.split(means[..., 2:], 3, axis=2)
    # Across and down are judged apart: lines of text agree down the page, whatever their words.
    floor = noise**2 + 0.02 * np.sqrt(own * other).sum(axis=2, keepdims=True)
    correlations = ((shared + floor) / np.sqrt((own + floor) * (other + floor))).min(axis=2)
    own, other = own.sum(axis=2), other.sum(axis=2)
    detailed = is_whole & (np.maximum(own, other) > 2 * noise**2)
    differs = detailed & (correlations < _AGREEING)
    replaced = differs & (np.minimum(own, other) > 0.25 * np.maximum(own, other)) & (tones < _SAME_TONE)
    correlation = float(correlations[detailed].mean()) if detailed.any() else 1.0
    tone_change = float(np.median(tones[detailed])) if detailed.any() else 0.0
    # A change of tone can lift shadows out of black, which restores nothing.
    burnt = [np.count_nonzero(((image < 6 * (tone_change < 2)) | (image > 249)) & usable) for image in (first, second)]
    burnt_lead = float(burnt[0] - burnt[1]) / first.size if max(burnt) > 1.5 * min(burnt) else 0.0
    return Agreement(detailed, differs, replaced, correlation, tone_change, side, burnt_lead)


def clipped_alike(first: Array, second: Array, inside: Array) -> tuple[Array, Array]:
    """Brightening burns out the highlights, so burn out as much of the other image."""
    counts = [np.cumsum(cv2.calcHist([image], [0], inside, [256], [0, 256]).ravel()) for image in (first, second)]
    unburnt = min(count[243] for count in counts)
    first, second = (
        np.minimum(image, np.uint8(np.searchsorted(count, unburnt)))
        for image, count in zip((first, second), counts, strict=True)
    )
    return first, second


def ink(grey: Array) -> Array | None:
    """What differs from the ground, for an image that is mostly ground: a page, a screenshot, a drawing."""
    runs = np.convolve(cv2.calcHist([grey], [0], None, [256], [0, 256]).ravel(), np.ones(17), "same")
    return (np.abs(grey.astype(np.int16) - runs.argmax()) > 32).view(np.uint8) if runs.max() > grey.size / 2 else None


def is_writing(grey: Array) -> bool:
    """Whether the image is thin marks on a ground."""
    if (marks := ink(grey)) is None:
        return False
    width = max(5, max(grey.shape) // 64)
    solid = cv2.morphologyEx(marks, cv2.MORPH_OPEN, np.ones((width, width), np.uint8))
    return cv2.countNonZero(solid) < 0.3 * cv2.countNonZero(marks)


def is_drawn(grey: Array) -> bool:
    """Whether much of the image is perfectly even, as on a screen and in no photo."""
    return cv2.countNonZero(_steps(grey)) < 0.7 * grey.size


def is_page(grey: Array) -> bool:
    return ink(grey) is not None or is_drawn(grey)


def is_document(grey: Array) -> bool:
    """Whether the image is writing or a screen. A product on white is a page too, but no document."""
    return is_writing(grey) or bool(np.mean(_steps(grey) < _EVEN_STEP) > _MOSTLY_EVEN)


def has_other_marks(first: Array, second: Array) -> bool:
    """Whether two aligned pages differ, where both have marks, by far more than most of their marks do."""
    difference = cv2.absdiff(first, second)
    if difference.max() <= _OTHER_MARK:
        return False
    at_marks = difference[np.minimum(_steps(first), _steps(second)) > _OTHER_MARK]
    return bool(at_marks.size and at_marks.max() > _OTHER_MARK + _BEYOND_USUAL * np.median(at_marks))


def sharply_resized(grey: Array, size: tuple[int, ...]) -> Array:
    return np.asarray(Image.fromarray(grey).resize((size[0], size[1]), Image.Resampling.LANCZOS))


def distance(first: Array, second: Array) -> float:
    """The root mean square of the difference, once the first is enlarged to the second's size, if it must be."""
    ways = (cv2.INTER_NEAREST,) if first.shape == second.shape else (cv2.INTER_NEAREST, cv2.INTER_CUBIC)
    enlarged = (cv2.resize(first, second.shape[::-1], interpolation=way) for way in ways)
    return min(cv2.norm(each, second) for each in enlarged) / float(second.size**0.5)


def fine_detail(grey: Array) -> float:
    """The mean square of the second derivative, which is never 0."""
    return cv2.norm(cv2.Laplacian(grey, cv2.CV_16S), cv2.NORM_L2SQR) / grey.size + 0.1


def sharpness(grey: Array) -> float:
    """Fine detail as a share of the contrast, so that exposure does not count, and smoothed so that noise does not."""
    return fine_detail(cv2.GaussianBlur(grey, (0, 0), 1)) / (float(grey.var()) + 1)


def focus_shares(first: Array, second: Array) -> tuple[float, float]:
    """Of two aligned images, the share of places where the first is far sharper, and where the second is."""
    size = max(1, first.shape[1] // _FOCUS_BLOCK), max(1, len(first) // _FOCUS_BLOCK)
    own, other = (
        cv2.resize(cv2.convertScaleAbs(cv2.Laplacian(grey, cv2.CV_16S)), size, interpolation=cv2.INTER_AREA) + 2.0
        for grey in (first, second)
    )
    return float(np.mean(own > _IN_FOCUS * other)), float(np.mean(other > _IN_FOCUS * own))


def blobs(places: Array) -> list[list[int]]:
    """The (x, y, width, height) of each patch of a mask that is about as wide as high, unlike a line of writing."""
    boxes = cv2.connectedComponentsWithStats(_grown(places.view(np.uint8), 1))[2][1:, :4]
    return [box for box in boxes.tolist() if max(box[2:]) < 2 * min(box[2:])]


def count_rewritten(first: Array, second: Array, places: Array, side: int, noise: int) -> int:
    """How many of these blocks hold sharp marks on the same ground, even but for `noise`, in both aligned images."""
    count = 0
    for row, column in np.argwhere(places):
        blocks = [
            image[row * side : (row + 1) * side, column * side : (column + 1) * side].astype(np.int16)
            for image in (first, second)
        ]
        ground = np.bincount(blocks[0].ravel()).argmax()
        count += all(
            np.mean(np.abs(each - ground) < noise) > _LEAST_GROUND and np.ptp(each) > _MARK_CONTRAST for each in blocks
        )
    return count


def seam_ratio(first: Array, second: Array) -> float:
    """How much sharper the second of two aligned images is than the first, along the outline of where they differ.

    What was laid over a picture ends in an edge there, whereas the picture itself runs on.
    """
    difference = cv2.blur(cv2.absdiff(first, second), (2, 2))
    differs = (difference > max(_LEAST_CHANGE, difference.max() / 4)).view(np.uint8)
    filled = cv2.morphologyEx(differs, cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8))
    outline = _steps(filled)
    own, other = (cv2.mean(_steps(image), outline)[0] for image in (first, second))
    return (other + 1) / (own + 1)


def recoloured(first: Array, second: Array) -> float:
    """The share of two aligned RGB images where the hue is plainly another."""
    a, b = (cv2.transform(cv2.blur(image, (3, 3)).astype(np.float32), np.eye(3) - 1 / 3) for image in (first, second))
    own, other, shared = (np.einsum("ijk,ijk->ij", x, y) for x, y in ((a, a), (b, b), (a, b)))
    return float(np.mean((np.minimum(own, other) > 20**2) & (shared < 0.7 * np.sqrt(own * other))))


def worst_difference(first: Array, second: Array) -> float:
    """Of two aligned RGB images, as a share of their contrast, after a change of tone that keeps it."""
    a, b = (cv2.GaussianBlur(image.astype(np.float32), (3, 3), 0.6) for image in (first, second))
    low, high = sorted(float(np.ptp(image.mean(axis=2))) for image in (a, b))
    if low > 40 and high < 2 * low:
        b = (b - b.mean()) * (a.std() / b.std()) + a.mean()
        high = float(np.ptp(a.mean(axis=2)))
    # Solid colours have no contrast, and compression moves them by a level or two.
    return float(np.abs(a - b).max()) / (high if high > 0.01 else 30)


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
