"""How unlike two skeletons are as they stand, and once each has been bent onto the other.

Every anchor point is described by the directions of the strokes around it. Anchors with like descriptions are paired,
a smooth warp follows the pairs, and the bent skeleton is drawn and described again. Distances are in standard
deviations of the ink. The idea is that of S. Belongie, J. Malik and J. Puzicha's shape contexts (PAMI 24(4), 2002).
"""

import math
from typing import NamedTuple

import numpy as np

from lookalike.algorithms.glyphs.skeleton import POINTS
from lookalike.algorithms.kernels.jit import fast_kernel
from lookalike.algorithms.kernels.simd import (
    convert,
    float_sum,
    full,
    integer_min,
    load,
    maximum,
    minimum,
    pair_products,
    repeated_pair,
    root,
    store,
)
from lookalike.arrays import Array

ANCHORS = 48
"""The first points of a skeleton. They are three vectors of 16."""
# The canvas that a skeleton is drawn on: its side, and a standard deviation and the pen's radius in its pixels.
_CANVAS = 40
_SCALE = 6.0
_PEN = 1.8
# Points are kept this far inside the canvas, so that their windows stay on it.
_MARGIN = 4
# A description has 4×4 samples of 8 directions, two pixels apart, under a window.
_LENGTH = 128
_WINDOW = np.exp(-np.add.outer(*[np.array([9, 1, 1, 9], np.float32)] * 2).ravel() / 16)
_UNIT = 16_000
# A direction's share of a gradient (x, y) is the lesser of two linear forms, where that is positive.
_ANGLES = np.arange(8) * np.pi / 4 + np.array([[np.pi / 4], [-np.pi / 4]])
_FORMS = np.concatenate([np.cos(_ANGLES), np.sin(_ANGLES)]).astype(np.float32)
_COLUMNS = np.arange(4, dtype=np.float32)

# What a pair of anchors pays for a squared distance of 1, beside the cosine distance of their descriptions.
_TRAVEL = 0.2
# Costs below these hardly differ: when anchors are paired for the warp, and for the final cost.
_SHARP, _SOFT = 0.013, 0.3
_BALANCING_ROUNDS = 2
# The warp: the distance over which anchors move together, and the weight, in anchors, of staying in place.
_REACH = 0.7
_STIFFNESS = 2.0
_PASSES = 2


class _Scratch(NamedTuple):
    canvas: Array
    planes: Array
    descriptions: Array
    """Of the first glyph, the other, and a bent one."""
    turned: Array
    """The first two again, as 16 anchors side by side for each pair of values."""
    unlikeness: Array
    costs: Array
    weights: Array
    vectors: Array
    bent: Array


def mismatches(first: Array, others: Array) -> Array:
    """(n, 2) for points (2, POINTS) and (n, 2, POINTS): the cost as they stand, and the cost after bending."""
    scratch = _Scratch(
        np.zeros((3, _CANVAS**2), np.float32),
        np.zeros((2, _CANVAS**2 * 8), np.float32),
        np.empty((3, ANCHORS * _LENGTH), np.int16),
        np.empty((2, ANCHORS * _LENGTH), np.int16),
        np.empty((3, ANCHORS, ANCHORS), np.float32),
        np.empty((ANCHORS, ANCHORS), np.float32),
        np.empty((ANCHORS, ANCHORS), np.float32),
        np.empty((4, ANCHORS), np.float32),
        np.empty((2, POINTS), np.float32),
    )
    found = np.empty((len(others), 2))
    _match_all(first, others, scratch, found)
    return found


@fast_kernel
def _match_all(first: Array, others: Array, scratch: _Scratch, found: Array) -> None:
    descriptions, turned, unlikeness = scratch.descriptions, scratch.turned, scratch.unlikeness
    _describe(first, scratch.canvas, scratch.planes, descriptions[0])
    _turn(descriptions[0].view(np.int32), turned[0].view(np.int32))
    for index in range(len(others)):
        other = others[index]
        _describe(other, scratch.canvas, scratch.planes, descriptions[1])
        _turn(descriptions[1].view(np.int32), turned[1].view(np.int32))
        _compare(descriptions[0], turned[1], unlikeness[0])
        _compare(descriptions[1], turned[0], unlikeness[1])
        there = _bend_and_match(first, other, unlikeness[0], turned[1], scratch)
        back = _bend_and_match(other, first, unlikeness[1], turned[0], scratch)
        found[index, 0], found[index, 1] = math.sqrt(there[0] + back[0]), math.sqrt(there[1] * back[1])


@fast_kernel
def _bend_and_match(
    moving: Array, fixed: Array, unlikeness: Array, turned: Array, scratch: _Scratch
) -> tuple[float, float]:
    """Before bending, the mean square of the anchors' least costs; after it, the mean cost of pairing them off."""
    costs, weights, vectors, bent = scratch.costs, scratch.weights, scratch.vectors, scratch.bent
    _add_travel(unlikeness, moving, fixed, costs)
    before = 0.0
    for anchor in range(ANCHORS):
        least = minimum(load(costs, anchor * ANCHORS, 16), load(costs, anchor * ANCHORS + 16, 16))
        least = minimum(least, load(costs, anchor * ANCHORS + 32, 16))
        before += (integer_min(convert(least * _UNIT, np.int32)) / _UNIT) ** 2
    _pair(costs, _SHARP, 1, weights, vectors)
    _bend(moving, fixed, weights, vectors, bent)
    _describe(bent, scratch.canvas, scratch.planes, scratch.descriptions[2])
    _compare(scratch.descriptions[2], turned, scratch.unlikeness[2])
    _add_travel(scratch.unlikeness[2], bent, fixed, costs)
    _pair(costs, _SOFT, _BALANCING_ROUNDS, weights, vectors)
    after, shares, prices = np.float32(0), weights.ravel(), costs.ravel()
    for place in range(ANCHORS * ANCHORS):
        after += shares[place] * prices[place]
    return before / ANCHORS, max(float(after), 0.0) / ANCHORS


@fast_kernel
def _describe(points: Array, canvas: Array, planes: Array, descriptions: Array) -> None:
    """Draws the points, splits the gradient into 8 directions, blurs them, and samples them round each anchor."""
    ink, rights, downs = canvas[0], canvas[1], canvas[2]
    for place in range(_CANVAS**2):
        ink[place] = 0
    for point in range(POINTS):
        x, y = _on_canvas(points[0, point]), _on_canvas(points[1, point])
        left, top = int(x) - 1, int(y) - 1
        across = load(_COLUMNS, 0, 4) + (left - x)
        for row in range(top, top + 4):
            dot = 1 - (across * across + (row - y) ** 2) * (1 / _PEN**2)
            store(ink, row * _CANVAS + left, maximum(load(ink, row * _CANVAS + left, 4), dot))
    for at in range(_CANVAS + 1, _CANVAS**2 - _CANVAS - 16, 16):
        above, below = at - _CANVAS, at + _CANVAS
        falling = load(ink, below + 1, 16) - load(ink, above - 1, 16)
        rising = load(ink, above + 1, 16) - load(ink, below - 1, 16)
        store(rights, at, falling + rising + 2 * (load(ink, at + 1, 16) - load(ink, at - 1, 16)))
        store(downs, at, falling - rising + 2 * (load(ink, below, 16) - load(ink, above, 16)))
    bands, blurred = planes[0], planes[1]
    # The last four pixels' directions stay in registers, so that splitting also blurs along the rows.
    a = b = c = d = full(0, np.float32, 8)
    for at in range(2 * _CANVAS, _CANVAS**2 - _CANVAS):
        first = load(_FORMS, 0, 8) * rights[at] + load(_FORMS, 16, 8) * downs[at]
        second = load(_FORMS, 8, 8) * rights[at] + load(_FORMS, 24, 8) * downs[at]
        e = maximum(minimum(first, second), 0)
        store(bands, (at - 2) * 8, a + e + 4 * (b + d) + 6 * c)
        a, b, c, d = b, c, d, e
    line = _CANVAS * 8
    for at in range(2 * line, (_CANVAS - 2) * line, 16):
        far = load(bands, at - 2 * line, 16) + load(bands, at + 2 * line, 16)
        near = load(bands, at - line, 16) + load(bands, at + line, 16)
        store(blurred, at, far + 4 * near + 6 * load(bands, at, 16))
    for anchor in range(ANCHORS):
        corner = int(_on_canvas(points[1, anchor]) - 2.5) * line + int(_on_canvas(points[0, anchor]) - 2.5) * 8
        total = full(1e-3, np.float32, 8)
        for sample in range(16):
            total += load(blurred, corner + sample // 4 * 2 * line + sample % 4 * 16, 8) * _WINDOW[sample]
        gain = _UNIT**2 / float_sum(total)
        for sample in range(16):
            energies = load(blurred, corner + sample // 4 * 2 * line + sample % 4 * 16, 8) * (_WINDOW[sample] * gain)
            store(descriptions, anchor * _LENGTH + sample * 8, convert(convert(root(energies), np.int32), np.int16))


@fast_kernel
def _on_canvas(coordinate: float) -> float:
    """Nothing checks bounds later, so even NaN lands inside."""
    place = coordinate * _SCALE + _CANVAS / 2
    return min(place, _CANVAS - 1 - _MARGIN) if place > _MARGIN else _MARGIN


@fast_kernel
def _turn(pairs: Array, turned: Array) -> None:
    for anchor in range(ANCHORS):
        for pair in range(_LENGTH // 2):
            turned[pair * ANCHORS + anchor] = pairs[anchor * (_LENGTH // 2) + pair]


@fast_kernel
def _compare(descriptions: Array, turned: Array, unlikeness: Array) -> None:
    """Cosine distances, from each anchor of one glyph (a row) to each of another."""
    for anchor in range(ANCHORS):
        a = b = c = full(0, np.int32, 16)
        for at in range(0, _LENGTH, 2):
            pair = repeated_pair(descriptions, anchor * _LENGTH + at)
            a += pair_products(pair, load(turned, at * ANCHORS, 32))
            b += pair_products(pair, load(turned, at * ANCHORS + 32, 32))
            c += pair_products(pair, load(turned, at * ANCHORS + 64, 32))
        store(unlikeness, anchor * ANCHORS, 1 - convert(a, np.float32) * _UNIT**-2.0)
        store(unlikeness, anchor * ANCHORS + 16, 1 - convert(b, np.float32) * _UNIT**-2.0)
        store(unlikeness, anchor * ANCHORS + 32, 1 - convert(c, np.float32) * _UNIT**-2.0)


@fast_kernel
def _add_travel(unlikeness: Array, moving: Array, fixed: Array, costs: Array) -> None:
    for anchor in range(ANCHORS):
        for other in range(0, ANCHORS, 16):
            across, down = (
                load(fixed, other, 16) - moving[0, anchor],
                load(fixed, POINTS + other, 16) - moving[1, anchor],
            )
            at = anchor * ANCHORS + other
            store(costs, at, load(unlikeness, at, 16) + _TRAVEL * (across * across + down * down))


@fast_kernel
def _pair(costs: Array, softness: float, rounds: int, weights: Array, vectors: Array) -> None:
    """Weights that fall steeply with the cost, balanced by Sinkhorn's rounds so that no anchor serves many.

    Each row sums to 1.
    """
    for at in range(0, ANCHORS * ANCHORS, 16):
        weight = maximum((softness + 0.15) / (load(costs, at, 16) + softness), 0.15)
        weight = weight * weight * weight * weight
        store(weights, at, weight * weight * weight * weight)
    scales = vectors[0]
    for _ in range(rounds):
        for start in range(0, ANCHORS, 16):
            total = full(0, np.float32, 16)
            for anchor in range(ANCHORS):
                total += load(weights, anchor * ANCHORS + start, 16)
            store(scales, start, 1 / total)
        for anchor in range(ANCHORS):
            line = load(weights, anchor * ANCHORS, 48) * load(scales, 0, 48)
            store(weights, anchor * ANCHORS, maximum(line * (1 / float_sum(line)), 1e-25))


@fast_kernel
def _bend(moving: Array, fixed: Array, weights: Array, vectors: Array, bent: Array) -> None:
    """Moves all points towards the anchors' partners: by an affine map, then by local means of what is left."""
    xs, ys = load(moving, 0, 48), load(moving, POINTS, 48)
    xx, xy, yy = float_sum(xs * xs) + _STIFFNESS, float_sum(xs * ys), float_sum(ys * ys) + _STIFFNESS
    all_x, all_y = load(moving, 0, 96), load(moving, POINTS, 96)
    for axis in range(2):
        for anchor in range(ANCHORS):
            vectors[axis, anchor] = float_sum(load(weights, anchor * ANCHORS, 48) * load(fixed, axis * POINTS, 48))
        moves = load(vectors, axis * ANCHORS, 48) - load(moving, axis * POINTS, 48)
        shift = float_sum(moves) / ANCHORS
        by_x, by_y = float_sum((moves - shift) * xs), float_sum((moves - shift) * ys)
        tilt = ((yy * by_x - xy * by_y) * all_x + (xx * by_y - xy * by_x) * all_y) * (1 / (xx * yy - xy * xy))
        store(bent, axis * POINTS, load(moving, axis * POINTS, 96) + shift + tilt)
    for _ in range(_PASSES):
        store(vectors, 2 * ANCHORS, load(vectors, 0, 48) - load(bent, 0, 48))
        store(vectors, 3 * ANCHORS, load(vectors, ANCHORS, 48) - load(bent, POINTS, 48))
        for start in range(0, POINTS, 16):
            move_x = move_y = full(0, np.float32, 16)
            total = full(_STIFFNESS, np.float32, 16)
            for anchor in range(ANCHORS):
                across, down = (
                    load(moving, start, 16) - moving[0, anchor],
                    load(moving, POINTS + start, 16) - moving[1, anchor],
                )
                weight = maximum(1 - (across * across + down * down) * (1 / (8 * _REACH**2)), 0)
                weight = weight * weight * weight * weight
                move_x, move_y = move_x + weight * vectors[2, anchor], move_y + weight * vectors[3, anchor]
                total += weight
            store(bent, start, load(bent, start, 16) + move_x / total)
            store(bent, POINTS + start, load(bent, POINTS + start, 16) + move_y / total)
