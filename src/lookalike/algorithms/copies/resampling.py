"""The ways in which programs resize an image, and which of them made a given copy."""

from collections.abc import Callable
from functools import cache, partial

import cv2
import numpy as np
from PIL import Image

from lookalike.algorithms.copies.residual import BLOCK, measured
from lookalike.arrays import Array

Size = tuple[int, int]
Box = tuple[float, float, float, float]
Filter = Callable[[Array, Size], Array]

_TRIED_ROWS = 16
_MOST_SUPPORT = 3
"""How far Lanczos's filter reaches, in pixels of the smaller image."""
_LEVELS = np.arange(256) / 255
_LIGHT = np.where(_LEVELS <= 0.04045, _LEVELS / 12.92, ((_LEVELS + 0.055) / 1.055) ** 2.4).astype(np.float32)
"""The light that each level of sRGB stands for. Some editors average that, and not the levels."""

_PILLOW = [Image.Resampling[name] for name in ("LANCZOS", "BICUBIC", "BILINEAR", "BOX", "HAMMING", "NEAREST")]
_IN_LINEAR_LIGHT = [Image.Resampling.BICUBIC, Image.Resampling.BOX]
_OPENCV = [cv2.INTER_LINEAR, cv2.INTER_CUBIC, cv2.INTER_NEAREST]


def _by_pillow(resample: Image.Resampling, pixels: Array, size: Size, box: Box | None = None) -> Array:
    return np.asarray(Image.fromarray(pixels).resize(size, resample, box))


def _by_opencv(interpolation: int, pixels: Array, size: Size) -> Array:
    return cv2.resize(pixels, size, interpolation=interpolation)


def _in_linear_light(resample: Image.Resampling, pixels: Array, size: Size, box: Box | None = None) -> Array:
    if pixels.ndim == 3:
        return cv2.merge([_in_linear_light(resample, plane, size) for plane in cv2.split(pixels)])
    light = np.asarray(Image.fromarray(cv2.LUT(pixels, _LIGHT)).resize(size, resample, box))
    return np.searchsorted((_LIGHT[1:] + _LIGHT[:-1]) / 2, light).astype(np.uint8)


def _by_whole_blocks(factor: int, pixels: Array, size: Size) -> Array:
    return np.asarray(Image.fromarray(pixels).reduce(factor))[: size[1], : size[0]]


def _busiest_rows(plane: Array, count: int) -> slice:
    detail = cv2.reduce(cv2.absdiff(plane, np.roll(plane, 1, axis=1)), 1, cv2.REDUCE_SUM, dtype=cv2.CV_32S).ravel()
    top = int(np.convolve(detail, np.ones(min(count, len(plane))), "valid").argmax()) // BLOCK * BLOCK
    return slice(top, min(len(plane), top + count))


def likeliest_filter(source: Array, copy: Array, steps: Array) -> Filter:
    """The filter that best turns one grey plane into a copy with these steps, judged on its most detailed rows."""
    rows, size, scale = _busiest_rows(copy, _TRIED_ROWS), (copy.shape[1], len(copy)), len(source) / len(copy)
    strip, margin = copy[rows], _MOST_SUPPORT * max(1, scale)
    first, stop = max(0, int(rows.start * scale - margin)), int(rows.stop * scale + margin) + 1
    part = source[first:stop]
    box = (0, rows.start * scale - first, source.shape[1], min(len(part), rows.stop * scale - first))
    tried: dict[Filter, Array] = {}
    for resize, resamples in ((_by_pillow, _PILLOW), (_in_linear_light, _IN_LINEAR_LIGHT)):
        tried |= {partial(resize, each): resize(each, part, (size[0], len(strip)), box) for each in resamples}
    whole: list[Filter] = [partial(_by_opencv, each) for each in _OPENCV]
    factor = round(scale)
    if factor > 1 and all(abs(long / factor - short) < 1 for long, short in zip(source.shape, copy.shape, strict=True)):
        whole.append(partial(_by_whole_blocks, factor))
    tried |= {resize: resize(source, size)[rows] for resize in whole}

    @cache
    def error(resize: Filter) -> tuple[float, float]:
        """Quantisation blurs, so the plain distance alone would favour a filter that blurs too."""
        excess = float(measured(strip, tried[resize], steps).energy.sum()) if steps.any() else 0.0
        return excess, cv2.norm(tried[resize], strip, cv2.NORM_L2SQR)

    # Averaging over areas is slow, and need not be tried where Lanczos's filter, the most usual, is the best.
    if min(tried, key=error) is not next(iter(tried)):
        by_area = partial(_by_opencv, cv2.INTER_AREA)
        tried[by_area] = by_area(source, size)[rows]
    return min(tried, key=error)


def shrunk(plane: Array, across: int, down: int) -> Array:
    """The mean of each `across`×`down` pixels. As in a JPEG, the last row and column fill up a part."""
    if across == down == 1:
        return plane
    whole = cv2.copyMakeBorder(plane, 0, -len(plane) % down, 0, -plane.shape[1] % across, cv2.BORDER_REPLICATE)
    return cv2.resize(whole, (whole.shape[1] // across, len(whole) // down), interpolation=cv2.INTER_AREA)


def as_decoded(plane: Array, across: int, down: int) -> Array:
    """A shrunk colour plane, as it is after libjpeg has enlarged it by interpolation and we have shrunk it again."""
    taps = [np.array([1, 6, 1] if factor == 2 else [8], np.float32) / 8 for factor in (across, down)]
    return cv2.sepFilter2D(plane, -1, taps[0], taps[1], borderType=cv2.BORDER_REPLICATE)
