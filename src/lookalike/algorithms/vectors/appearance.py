"""One descriptor of a picture's colour, layout and texture, in blocks of like values from 0 to 1.

Histograms are stored as the square roots of their shares, so that rare bins count (Hellinger's kernel).
Left and right are folded together: a picture and its mirror image look much the same.
"""

from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np

from lookalike.arrays import Array

BLOCKS = {
    "colours": 51,
    "palette": 10,
    "colour edges": 7,
    "tone by detail": 30,
    "tone layout": 8,
    "colour layout": 24,
    "detail layout": 8,
    "edge strengths": 32,
    "edge angles": 36,
    "straightness": 21,
    "patterns": 40,
    "strong patterns": 80,
}
"""The length of each block, in the order of the descriptor."""

_SIDE = 384
_OCTAVES = 4
_COLOUR_SIDE = 96
_STRONG_CONTRAST = 4
_RING = ((0, 0), (0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0))


def describe(rgb: Array) -> Array:
    """(sum of BLOCKS,) uint8 from (height, width, 3) uint8 of any size."""
    # Area averaging is slow at odd ratios, and bilinear sampling misses nothing down to half size.
    is_large = max(rgb.shape[:2]) > 2 * _SIDE
    rgb = cv2.resize(rgb, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA if is_large else cv2.INTER_LINEAR)
    octaves: list[Array] = [cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)]
    while len(octaves) < _OCTAVES:
        octaves.append(cv2.pyrDown(octaves[-1]))
    gradients = [_gradient(grey) for grey in octaves]
    strengths, angles = zip(*(cv2.cartToPolar(*gradient) for gradient in gradients), strict=True)

    small = _shrunk(rgb, _COLOUR_SIDE)
    tone, red, yellow = cv2.split(cv2.cvtColor(small, cv2.COLOR_RGB2Lab).astype(np.float32))
    red, yellow = red - 128, yellow - 128
    chroma, hue = cv2.cartToPolar(red, yellow)
    detail = _shrunk(strengths[0], _COLOUR_SIDE)
    colour_edges = cv2.magnitude(cv2.magnitude(*_gradient(red)), cv2.magnitude(*_gradient(yellow)))
    tone_by_detail = _binned(detail, (0.7, 3, 8, 18)) * 6 + _binned(tone, (30, 80, 130, 180, 230))

    blocks = {
        "colours": [_colours(tone, chroma, hue)],
        "palette": [_palette(small)],
        "colour edges": [_soft_histogram(colour_edges, (0, 0.3, 0.7, 1.5, 3, 6, 12))],
        "tone by detail": [_root_shares(_counts(tone_by_detail)[:30])],
        "tone layout": [_layout(tone) / 255],
        "colour layout": [_layout(red) / 160 + 0.5, _layout(yellow) / 160 + 0.5, _layout(chroma) / 160],
        "detail layout": [np.sqrt(_layout(detail) / 64)],
        "edge strengths": [_soft_histogram(each, (0, 0.5, 1.5, 3, 6, 12, 24, 48)) for each in strengths],
        "edge angles": list(map(_edge_angles, strengths, angles)),
        "straightness": [_straightness(*gradient) for gradient in gradients[1:]],
        "patterns": [_patterns(grey, 0) for grey in octaves],
        "strong patterns": [_patterns(each, _STRONG_CONTRAST) for grey in octaves for each in (grey, ~grey)],
    }
    values = np.concatenate([piece for name in BLOCKS for piece in blocks[name]])
    descriptor: Array = np.rint(255 * values.clip(0, 1)).astype(np.uint8)
    return descriptor


def _shrunk(plane: Array, side: int) -> Array:
    return cv2.resize(plane, (side, side), interpolation=cv2.INTER_AREA)


def _gradient(plane: Array) -> tuple[Array, Array]:
    """In levels a pixel."""
    return cv2.Sobel(plane, cv2.CV_32F, 1, 0, scale=1 / 8), cv2.Sobel(plane, cv2.CV_32F, 0, 1, scale=1 / 8)


def _binned(values: Array, edges: Sequence[float]) -> Array:
    bins: Array = np.add.reduce([values >= edge for edge in edges], dtype=np.uint8)
    return bins


def _nearest_step(angles: Array, steps: int, period: float) -> Array:
    """uint8, where `steps` is a power of two."""
    nearest: Array = cv2.convertScaleAbs(angles, alpha=steps / period)
    return nearest & (steps - 1)


def _counts(codes: Array) -> Array:
    """(256,) from uint8."""
    return cv2.calcHist([codes], [0], None, [256], [0, 256]).ravel()


def _root_shares(counts: Array) -> Array:
    roots: Array = np.sqrt(counts / (counts.sum() or 1))
    return roots


def _soft_histogram(values: Array, knots: tuple[float, ...]) -> Array:
    """Each value is shared between its two nearest knots, so a small change has a small effect."""
    return _root_shares(_knot_weights(knots) @ _counts(cv2.convertScaleAbs(values, alpha=255 / knots[-1])))


@cache
def _knot_weights(knots: tuple[float, ...]) -> Array:
    return np.array([np.interp(np.linspace(0, knots[-1], 256), knots, unit) for unit in np.eye(len(knots))])


def _layout(plane: Array) -> Array:
    """The means of 4 rows, at the sides and in the middle."""
    cells = _shrunk(plane, 4)
    folded: Array = (cells[:, :2] + cells[:, :1:-1]).ravel() / 2
    return folded


def _colours(tone: Array, chroma: Array, hue: Array) -> Array:
    """Dark, middle and light, by grey, 8 dull hues and 8 vivid ones."""
    hues = _nearest_step(hue, 8, 2 * np.pi)
    colours = (1 + hues + 8 * _binned(chroma, (22,))) * (chroma >= 6)
    return _root_shares(_counts(17 * _binned(tone, (85, 170)) + colours)[:51])


def _palette(rgb: Array) -> Array:
    """How much the commonest colour covers, then the next 1, 2, 4... Flat designs use few colours."""
    counts = np.sort(cv2.calcHist([rgb], [0, 1, 2], None, [16] * 3, [0, 256] * 3).ravel())[::-1]
    return _root_shares(np.add.reduceat(counts, [0, *(2 ** np.arange(9))]))


def _edge_angles(strengths: Array, angles: Array) -> Array:
    """The strength of the edges in 9 steps from upright to level."""
    steps = _nearest_step(angles, 16, np.pi)
    totals = np.bincount(steps.ravel(), strengths.ravel(), 16)
    return _root_shares(np.bincount(8 - abs(np.arange(16) - 8), totals))


def _straightness(across: Array, down: Array) -> Array:
    """The coherence of the structure tensor: 1 along a line, 0 in foliage or on a plain ground."""
    xx, yy, xy = (cv2.blur(product, (5, 5)) for product in (across * across, down * down, across * down))
    return _soft_histogram(cv2.magnitude(xx - yy, 2 * xy) / (xx + yy + 1), (0, 0.25, 0.5, 0.7, 0.85, 0.95, 1))


def _patterns(grey: Array, contrast: int) -> Array:
    """Uniform local binary patterns (Ojala et al., 2002): which neighbours exceed a pixel by `contrast`."""
    height, width = grey.shape
    level = np.minimum(grey[1:-1, 1:-1], np.full((1, width - 2), 255 - contrast, np.uint8)) + contrast
    codes = np.zeros_like(level)
    for y, x in _RING:
        codes += codes
        codes += (grey[y : y + height - 2, x : x + width - 2] > level).view(np.uint8)
    return _root_shares(np.bincount(_pattern_kinds(), _counts(codes)))


@cache
def _pattern_kinds() -> Array:
    """For each ring of 8 bits, the length of its one run of ones; 9 where it has several."""
    bits = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1)
    return np.where((bits != np.roll(bits, 1, axis=1)).sum(axis=1) <= 2, bits.sum(axis=1, dtype=np.intp), 9)
