"""The ink of a page, from 0 to 255, at a scale that gives all writing the same size."""

from collections.abc import Sequence

import cv2
import numpy as np

from lookalike.algorithms.kernels.jit import kernel
from lookalike.arrays import Array

SIZE = 7.0
"""The size of writing in an ink map, in pixels. In a running hand it is about the height of a small letter."""

_FAINTEST_INK = 0.15
"""The least contrast with the paper that is stretched to full ink."""
_LOUDEST_GRAIN = 0.1
"""The most contrast that the grain of blank paper is taken to have."""
_DARKEST_PAPER = 128
"""Contrast is a share of the paper's grey, or of this grey where the paper is darker, as in a scan's black border."""
_PAPER, _FULL_INK = 0.1, 0.36
"""Shares of the usual stroke's contrast. The upper one is low, so that a hairline counts as much as a broad stroke."""
_NOISE_SPREADS = 4
"""Ink starts this many quartile distances above the paper's median contrast."""
_PAPER_REACH = 2.5
"""In sizes of the writing: a dark area that is wider than this is ground, not a stroke."""
_STRIP_SIZES = 12
"""In sizes of the writing: the width over which a line of writing is taken to be level."""
_WIDEST_SPACING = 1.5
"""In heights of the line's band: the farthest apart that two strokes of a word are taken to be."""
_LEAST_MARK, _STRONG_MARK = 12, 60
"""In grey levels: less contrast is the grain of the ground, and more is no surer a sign of ink."""


def is_light_on_dark(grey: Array) -> bool:
    """A median filter removes strokes but keeps a page's edges, so the strokes are what differs from it."""
    if (factor := 320 / max(grey.shape)) < 1:
        grey = resized(grey, factor)
    differences = grey.astype(np.int16) - cv2.medianBlur(grey, 41)
    return bool(differences[np.abs(differences) > _LEAST_MARK].clip(-_STRONG_MARK, _STRONG_MARK).sum() > 0)


def share_on_even_ground(grey: Array) -> float:
    """Of a dark-on-light image's fine marks: nearly all on a page, and about a quarter in a photo."""
    grey, window = resized(grey, min(1, 400 / np.sqrt(grey.size))), np.ones((9, 9), np.uint8)
    ground = cv2.morphologyEx(grey, cv2.MORPH_CLOSE, window)
    marks = cv2.dilate(cv2.subtract(ground, grey), window)
    is_marked = marks >= max(_LEAST_MARK, np.percentile(marks, 99) / 4)
    is_even = cv2.morphologyEx(ground, cv2.MORPH_GRADIENT, window) < marks / 4
    return float(is_even[is_marked].mean()) if is_marked.any() else 1.0


def resized(image: Array, factor: float) -> Array:
    return resized_to(image, [max(1, round(side * factor)) for side in image.shape])


def resized_to(image: Array, shape: Sequence[int]) -> Array:
    # Averaging areas is slow, and only needed where pixels would otherwise be passed over.
    is_reduced = image.size > 2 * shape[0] * shape[1]
    return cv2.resize(image, (shape[1], shape[0]), interpolation=cv2.INTER_AREA if is_reduced else cv2.INTER_LINEAR)


def ink_map(grey: Array, scale: float) -> Array:
    """The ink of a dark-on-light image, resized by `scale`. It is found at twice that scale, where hairlines show."""
    ink = _ink(resized(grey, 2 * scale), round(2 * SIZE * _PAPER_REACH))
    return resized(ink, 0.5)


def _ink(grey: Array, reach: int) -> Array:
    """uint8. The paper is what remains when all that is narrower than `reach` has been closed over."""
    paper = cv2.morphologyEx(grey, cv2.MORPH_CLOSE, np.ones((reach | 1, reach | 1), np.uint8))
    contrast = cv2.divide(cv2.subtract(paper, grey), np.maximum(paper, _DARKEST_PAPER), scale=255)
    if cv2.blur(contrast, (2, 2)).max() <= 255 * _LOUDEST_GRAIN:
        return np.zeros_like(grey)
    sample = np.ascontiguousarray(contrast[:: max(1, len(contrast) // 256)])
    edges = np.square(np.diff(sample.astype(np.float32), axis=1))
    strokes = cv2.dilate(sample, np.ones((1, 5), np.uint8))[:, 1:]
    usual = max(float((edges * strokes).sum() / max(1, edges.sum())), 255 * _FAINTEST_INK)
    shares = np.bincount(sample.ravel()).cumsum() / sample.size
    quartile, median = shares.searchsorted([0.25, 0.5])
    # In a tight box, the median may itself be ink.
    noise = min(median + _NOISE_SPREADS * (median - quartile), max(_FULL_INK * usual, 255 * _LOUDEST_GRAIN))
    start = max(_PAPER * usual, noise)
    table = ((np.arange(256) - start) / ((_FULL_INK - _PAPER) * usual)).clip(0, 1)
    return cv2.LUT(contrast, np.rint(255 * table).astype(np.uint8))


def size_of_writing(grey: Array) -> float | None:
    """In pixels of a dark-on-light image; None if it has no ink.

    It is the geometric mean of the height of a line's dense band and the distance between strokes. The second part
    gives more pixels to a script with many strokes to a line, such as type or Chinese.
    """
    shorter = min(grey.shape)
    is_ink = _ink(grey, max(shorter // 32, min(shorter // 2, 63), 9)) > 127
    starts = is_ink[:, 1:] & ~is_ink[:, :-1]
    if not starts.any():
        return None
    distances = _distances(starts)
    spacing = _middle(np.arange(1, len(distances)), distances[1:], 0.1, 0.6) if distances.any() else shorter / 2
    strips = max(1, round(starts.shape[1] / (_STRIP_SIZES * spacing)))
    profiles = np.add.reduceat(starts, np.arange(strips) * starts.shape[1] // strips, axis=1, dtype=np.float32)
    padded = np.pad(profiles, ((round(spacing) + 1,), (0,)))
    heights, masses = _bands(np.ascontiguousarray(cv2.GaussianBlur(padded, (1, 0), 0, sigmaY=spacing / 6).T))
    height = _middle(heights, masses, 0.2, 0.7)
    # Longer distances are gaps between words, which a page has and a word does not.
    near = distances[1 : int(_WIDEST_SPACING * height) + 2]
    spacing = _middle(np.arange(1, len(near) + 1), near, 0.1, 0.9) if near.any() else height
    return float(np.sqrt(spacing * height))


def _middle(values: Array, weights: Array, low: float, high: float) -> float:
    """The geometric mean of the values between two weighted quantiles."""
    order = np.argsort(values)
    shares = np.append(0, weights[order].cumsum()) / weights.sum()
    return float(np.exp(np.average(np.log(values[order]), weights=np.diff(shares.clip(low, high)))))


@kernel
def _distances(starts: Array) -> Array:
    """How often each distance lies between the starts of two strokes in a row."""
    counts = np.zeros(starts.shape[1])
    for row in starts:
        last = -1
        for x in range(len(row)):
            if row[x]:
                if last >= 0:
                    counts[x - last] += 1
                last = x
    return counts


@kernel
def _bands(profiles: Array) -> tuple[Array, Array]:
    """For each peak that is the highest of its band: the band's width at half that height, and the peak squared."""
    heights, masses = [], []
    for profile in profiles:
        for y in range(1, len(profile) - 1):
            peak = profile[y]
            if not profile[y - 1] < peak >= profile[y + 1]:
                continue
            top = bottom = y
            while top > 0 and peak / 2 < profile[top] <= peak:
                top -= 1
            while bottom < len(profile) - 1 and peak / 2 < profile[bottom] <= peak:
                bottom += 1
            if max(profile[top], profile[bottom]) <= peak:
                heights.append(bottom - top - 1.0)
                masses.append(peak * peak)
    return np.array(heights), np.array(masses)
