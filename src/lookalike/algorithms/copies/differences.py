"""The places where two aligned images differ by more than resizing, compression or a change of tone explains."""

from typing import NamedTuple

import cv2
import numpy as np

from lookalike.arrays import Array

_SMOOTHINGS = ((0.8, 0.8), (0.8, 0.9), (0.9, 0.8), (0.8, 1.1), (1.1, 0.8))
"""Pixels, for each image. They hide resampling and leave a stroke one pixel wide. The sharper image gets more."""
_TRIED_SIDE = 768
_REACH = 15
"""Compression spreads the error of an edge over a block, so contrast is measured over this many pixels."""
_BAND = 16
"""Pixels whose contrast is within this many levels are expected to have the same noise."""
_NOISY, _BEYOND_NOISE = 0.95, 3.0
"""A difference is this many times the noise, which is this quantile of the differences at like contrast."""
_LEAST_LEVELS = 10
"""Nobody sees less."""
_MOST_NOISE, _MOST_NOISE_SHARE = 24, 0.25
"""Noise is never more than these levels and this share of the contrast, however many pixels differ."""
_TONE_STEP, _LEAST_TONE_PIXELS = 8, 64
"""A curve of tones has a point for each run of this many levels that this many pixels have."""
_SAME_TONE = 4
"""Levels by which compression may move such a curve."""
_COLOUR_SCALE = 4
"""Formats store colour more coarsely than brightness, so it is compared at a size reduced by this."""
_GREY = 1
"""The mean spread of the channels, in levels, below which an image is black and white."""
_CELL = 4
"""Places are made of squares with this side."""
_GAP = 0.012
"""Differences within this share of the longer side are one place, as the letters of a caption are."""
_LEAST_STRENGTH = 6
"""Levels beyond the noise, summed over a place's cells. Among millions of pixels, a few pass it by chance."""
_SAMPLE = 250_000


class Differences(NamedTuple):
    """`boxes` are rows of (x, y, width, height), the plainest first. `share` is how much of the overlap they take."""

    boxes: Array
    share: float
    has_other_tones: bool


def differences(first: Array, second: Array, inside: Array) -> Differences:
    """Of two RGB images of one shape. `inside` is 1 where both have pixels."""
    greys = [cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) for image in (first, second)]
    excess, tone_change = _excess(greys[0], greys[1], inside)
    fainter, stronger = sorted(_colourfulness(image) for image in (first, second))
    is_made_grey = fainter < _GREY and stronger > _SAME_TONE
    if not is_made_grey and min(inside.shape) >= _COLOUR_SCALE * _REACH:
        size = inside.shape[1] // _COLOUR_SCALE, len(inside) // _COLOUR_SCALE
        small = [cv2.resize(image, size, interpolation=cv2.INTER_AREA) for image in (first, second, inside)]
        for own, other in zip(cv2.split(small[0]), cv2.split(small[1]), strict=True):
            in_colour, change = _excess(own, other, small[2])
            excess = cv2.max(excess, cv2.resize(in_colour, inside.shape[::-1], interpolation=cv2.INTER_NEAREST))
            tone_change = max(tone_change, change)
    boxes, area = _places(excess)
    share = min(1.0, area / max(1, cv2.countNonZero(inside)))
    return Differences(boxes, share, is_made_grey or tone_change > _SAME_TONE)


def _colourfulness(image: Array) -> float:
    return float(np.ptp(image[::_COLOUR_SCALE, ::_COLOUR_SCALE], axis=2).mean())


def _excess(first: Array, second: Array, inside: Array) -> tuple[Array, float]:
    """By how many levels each pixel's difference passes the noise, and how far the tones moved on average."""
    # What lies beyond the overlap bleeds into its rim.
    usable = cv2.erode(inside, np.ones((5, 5), np.uint8))
    step = max(1, round((inside.size / _SAMPLE) ** 0.5))
    is_sampled = usable[::step, ::step] > 0
    if not is_sampled.any():
        return np.zeros_like(first), 0.0

    def sample(plane: Array) -> Array:
        values: Array = plane[::step, ::step][is_sampled]
        return values

    # An edit may burn out tones. The image that lost them can be made from the other, but not the reverse.
    curves = [_tone_curve(sample(a), sample(b)) for a, b in ((first, second), (second, first))]
    errors = [
        cv2.absdiff(curves[0][sample(first)], sample(second)),
        cv2.absdiff(curves[1][sample(second)], sample(first)),
    ]
    if errors[0].mean() > errors[1].mean():
        first, second, curves = second, first, curves[::-1]
    tone_change = float(cv2.absdiff(curves[0][sample(first)], sample(first)).mean())
    if tone_change > _SAME_TONE / 4:
        first = cv2.LUT(first, curves[0])
    window = np.ones((_REACH, _REACH), np.uint8)
    contrast = cv2.min(*(cv2.morphologyEx(plane, cv2.MORPH_GRADIENT, window) for plane in (first, second)))
    middle = tuple(slice(max(0, side - _TRIED_SIDE) // 2, (side + _TRIED_SIDE) // 2) for side in inside.shape)
    smoothing = min(_SMOOTHINGS, key=lambda each: cv2.mean(_apart(first[middle], second[middle], each), usable[middle]))
    difference = _apart(first, second, smoothing)
    # No curve follows an edit exactly, so a larger change of tone allows more.
    noise = _noise_by_contrast(sample(contrast), sample(difference)) + tone_change / 2
    allowed = cv2.LUT(contrast, noise.astype(np.uint8))
    return cv2.subtract(difference, allowed) * usable, tone_change


def _apart(first: Array, second: Array, smoothing: tuple[float, float]) -> Array:
    return cv2.absdiff(cv2.GaussianBlur(first, (0, 0), smoothing[0]), cv2.GaussianBlur(second, (0, 0), smoothing[1]))


def _tone_curve(source: Array, target: Array) -> Array:
    """A table from each level of one image to the level that the other mostly has there."""
    runs = source // _TONE_STEP
    points = [runs == run for run in np.flatnonzero(np.bincount(runs) >= _LEAST_TONE_PIXELS)]
    levels = np.arange(256)
    if not points:
        return levels.astype(np.uint8)
    shifts = target.astype(np.int16) - source
    shift = np.interp(levels, [np.median(source[at]) for at in points], [np.median(shifts[at]) for at in points])
    curve: Array = np.maximum.accumulate(levels + shift).round().clip(0, 255).astype(np.uint8)
    return curve


def _noise_by_contrast(contrast: Array, difference: Array) -> Array:
    """A table from a pixel's contrast to the difference that is allowed there."""
    bands, noise = contrast // _BAND, np.zeros(256 // _BAND)
    for band in np.unique(bands):
        noise[band] = np.quantile(difference[bands == band], _NOISY)
    allowed = _LEAST_LEVELS + _BEYOND_NOISE * np.repeat(np.maximum.accumulate(noise), _BAND)
    table: Array = np.minimum(allowed, _MOST_NOISE + _MOST_NOISE_SHARE * np.arange(256))
    return table


def _places(excess: Array) -> tuple[Array, int]:
    """The boxes round the clusters of pixels that differ, and the area of those clusters."""
    cells = cv2.dilate(excess, np.ones((_CELL, _CELL), np.uint8), anchor=(0, 0))[::_CELL, ::_CELL]
    reach = 1 + 2 * max(1, round(_GAP * max(cells.shape) / 2))
    near = cv2.dilate((cells > 0).view(np.uint8), np.ones((reach, reach), np.uint8))
    count, labels = cv2.connectedComponents(near)
    rows, columns = np.nonzero(cells)
    place, corners = labels[rows, columns].astype(np.intp) - 1, _CELL * np.c_[columns, rows]
    least, most = np.full((count - 1, 2), max(excess.shape)), np.zeros((count - 1, 2), np.int64)
    np.minimum.at(least, place, corners)
    np.maximum.at(most, place, np.minimum(corners + _CELL, excess.shape[::-1]))
    strengths = np.bincount(place, cells[rows, columns], count - 1)
    order = np.argsort(-strengths, kind="stable")[: np.count_nonzero(strengths >= _LEAST_STRENGTH)]
    return np.c_[least, most - least][order], cv2.countNonZero(near) * _CELL**2
