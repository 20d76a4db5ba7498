"""A descriptor for every cell of 2×2 pixels: the edge directions in a window around it, whitened and normalised.

Images are uint8 ink with even sides. A border of `BORDER` cells on each side serves only as context.
"""

from typing import NamedTuple

import numpy as np

from lookalike.algorithms.kernels.jit import fast_kernel
from lookalike.algorithms.kernels.simd import (
    convert,
    full,
    load,
    magnitude,
    maximum,
    pair_products,
    repeated_pair,
    root,
    store,
)
from lookalike.arrays import Array, frozen

CELL = 2
BORDER = 3
LENGTH = 127
"""The length of a descriptor with strong edges."""

_DIRECTIONS = 12
_PAIRS = _DIRECTIONS // 2
_SPARE = 64
"""Elements past the end of a buffer, so that the last vector may overrun."""
_POOL_UNIT = 10
"""Gradients that are pooled down a column fit an int16 in this unit."""
_WEAK = 0.6
"""A window with this share of the usual length is normalised half-way, so that faint specks stay short."""
_LEAST_VARIANCE = 1e-3
"""As a share of the largest variance: whitening does not enlarge what varies less."""
_SAMPLE = 2400


class Basis(NamedTuple):
    """`matrix` (values, 108) int16 whitens a window of 3×3 cells that are `step` cells apart."""

    matrix: Array
    centre: Array
    weak: float
    step: int


def fit(images: list[Array], values: int, step: int, is_signed: bool) -> Basis:
    """The principal components of the images' inked windows. Without a sign, a stroke's two edges count alike."""
    windows = np.concatenate([_inked_windows(image, step, _SAMPLE // len(images)) for image in images])
    fold = np.eye(9 * _DIRECTIONS) if is_signed else np.repeat(np.eye(9 * _PAIRS), 2, axis=0)
    centred = windows - windows.mean(axis=0)
    variances, axes = np.linalg.eigh(fold.T @ (centred.T @ centred / len(centred)) @ fold)
    variances = np.maximum(variances[::-1][:values], _LEAST_VARIANCE * variances[-1] + 1)
    matrix = (fold @ axes[:, ::-1][:, :values] / np.sqrt(variances)).T
    gain = 4096 / np.abs(matrix).max()
    whole = np.rint(matrix * gain).astype(np.int16)
    centre = (whole @ windows.mean(axis=0)).astype(np.float32)
    return Basis(np.ascontiguousarray(whole), centre, float(_WEAK * gain * np.sqrt(values)), step)


def _inked_windows(image: Array, step: int, most: int) -> Array:
    height, width = (side // CELL for side in image.shape)
    pairs = _directions(frozen(image))[:, : height * width].view(np.int16).reshape(_PAIRS, -1, 2)
    is_inked = image[::CELL, ::CELL] > 0
    is_inked[height // 2, width // 2] = True
    ys, xs = np.nonzero(is_inked[BORDER:-BORDER, BORDER:-BORDER])
    chosen = np.arange(0, len(ys), -(-len(ys) // most))
    # Moved by up to a window's reach, so that the paper beside the strokes is in the sample too.
    ys = (ys[chosen] + BORDER + chosen % 5 - 2).clip(BORDER, height - BORDER - 1)
    cells = (ys * width + xs[chosen] + BORDER)[:, None] + _offsets(width, step)
    windows: Array = pairs[:, cells].transpose(1, 2, 0, 3).reshape(len(cells), -1)
    return windows


def _offsets(width: int, step: int) -> Array:
    return np.array([step * (y * width + x) for y in (-1, 0, 1) for x in (-1, 0, 1)])


def described(images: Array, basis: Basis) -> Array:
    """(n, values / 2, rows, columns, 2) int8 for images (n, height, width), without the border's rows.

    The border's columns are there, and mean nothing. Each pair of values is side by side, for `pair_products`.
    """
    count, height, width = len(images), images.shape[1] // CELL - 2 * BORDER, images.shape[2] // CELL
    shape = count, len(basis.matrix) // 2, height, width
    pairs = np.empty(np.prod(shape) + _SPARE, np.int16)
    offsets = _offsets(width, basis.step) + BORDER * width
    _describe(frozen(images), frozen(basis.matrix), frozen(basis.centre), basis.weak, offsets, height * width, pairs)
    return pairs[:-_SPARE].view(np.int8).reshape(*shape, 2)


@fast_kernel
def _directions(image: Array) -> Array:
    """(6, cells) int32, each two int16: the square roots of the pooled gradient in a direction and its opposite.

    The image is treated as one long row, so the left and right borders take in some of each other.
    """
    height, width = image.shape
    size, start, cells = height * width, 4 * width + _SPARE, height * width // 4
    ink, smooth = np.zeros(size + 2 * start, np.float32), np.zeros(size + 2 * start, np.float32)
    inner, flat = ink[start:], image.ravel()
    for at in range(size):
        inner[at] = flat[at]
    for at in range(start, start + size, 16):
        store(smooth, at, load(ink, at, 16) * 3 + load(ink, at - 1, 16) + load(ink, at + 1, 16))
    for at in range(start, start + size, 16):
        store(ink, at, load(smooth, at, 16) * 3 + load(smooth, at - width, 16) + load(smooth, at + width, 16))
    planes, pooled = np.zeros((2, size + 2 * start), np.float32), np.zeros((2, size // 2 + _SPARE), np.int16)
    result, taps = np.zeros((_PAIRS, cells + _SPARE), np.int32), np.array([1, 5, 10, 10, 5, 1], np.int16)
    steepness = 1 / np.tan(2 * np.pi / _DIRECTIONS)
    for direction in range(_PAIRS):
        cosine, sine = np.cos(np.pi * direction / _PAIRS), np.sin(np.pi * direction / _PAIRS)
        for at in range(start, start + size, 16):
            dx = load(ink, at + 1, 16) - load(ink, at - 1, 16)
            dy = load(ink, at + width, 16) - load(ink, at - width, 16)
            # The gradient's share of this direction falls to nothing at the next direction.
            along, across = dx * cosine + dy * sine, magnitude(dy * cosine - dx * sine) * steepness
            store(planes, at, maximum(along - across, 0))
            store(planes, at + planes.shape[1], maximum(0 - along - across, 0))
        for sign in range(2):
            for y in range(height // 2):
                for x in range(0, width, 16):
                    at = sign * planes.shape[1] + start + 2 * y * width + x
                    total = (load(planes, at, 16) + load(planes, at + width, 16)) * 10
                    total += (load(planes, at - width, 16) + load(planes, at + 2 * width, 16)) * 5
                    total += load(planes, at - 2 * width, 16) + load(planes, at + 3 * width, 16)
                    whole = convert(convert(total * (1 / _POOL_UNIT), np.int32), np.int16)
                    store(pooled, sign * pooled.shape[1] + 2 + y * width + x, whole)
        for at in range(0, cells, 16):
            both = full(0, np.int32, 16)
            for sign in range(2):
                sums = full(0, np.int32, 16)
                for tap in range(0, 6, 2):
                    sums += pair_products(
                        load(pooled, sign * pooled.shape[1] + 2 * at + tap, 32), repeated_pair(taps, tap)
                    )
                both = both * 65536 + convert(root(convert(sums, np.float32) * _POOL_UNIT), np.int32)
            store(result, direction * result.shape[1] + at, both)
    return result


@fast_kernel
def _describe(images: Array, matrix: Array, centre: Array, weak: float, offsets: Array, cells: int, out: Array) -> None:
    count, length = matrix.shape
    values = np.empty((count, 16), np.float32)
    for image in range(len(images)):
        pairs = _directions(images[image]).view(np.int16)
        for start in range(0, cells, 16):
            start = max(0, min(start, cells - 16))
            for first in range(0, count, 8):
                a = b = c = d = e = f = g = h = full(0, np.int32, 16)
                at = first * length
                for offset in offsets:
                    for pair in range(_PAIRS):
                        edges = load(pairs, pair * pairs.shape[1] + 2 * (start + offset), 32)
                        a += pair_products(edges, repeated_pair(matrix, at))
                        b += pair_products(edges, repeated_pair(matrix, at + length))
                        c += pair_products(edges, repeated_pair(matrix, at + 2 * length))
                        d += pair_products(edges, repeated_pair(matrix, at + 3 * length))
                        e += pair_products(edges, repeated_pair(matrix, at + 4 * length))
                        f += pair_products(edges, repeated_pair(matrix, at + 5 * length))
                        g += pair_products(edges, repeated_pair(matrix, at + 6 * length))
                        h += pair_products(edges, repeated_pair(matrix, at + 7 * length))
                        at += 2
                for value, sums in enumerate((a, b, c, d, e, f, g, h)):
                    store(values, 16 * (first + value), convert(sums, np.float32) - centre[first + value])
            energy = full(weak * weak, np.float32, 16)
            for value in range(count):
                energy += load(values, 16 * value, 16) * load(values, 16 * value, 16)
            gain = LENGTH / root(energy)
            for pair in range(count // 2):
                low = convert(load(values, 32 * pair, 16) * gain, np.int16)
                high = convert(load(values, 32 * pair + 16, 16) * gain, np.int16)
                store(out, (image * (count // 2) + pair) * cells + start, (low & 255) | high * 256)
