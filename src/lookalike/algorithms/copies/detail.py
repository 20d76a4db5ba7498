"""Measures of the fine detail in grey images, and of the places where two differ."""

import cv2
import numpy as np
from PIL import Image

from lookalike.algorithms.copies.overlay import grown, steps
from lookalike.arrays import Array

_FOCUS_BLOCK, _IN_FOCUS = 24, 1.8
"""A place of this many pixels a side is in focus in one image if it has this many times the other's fine detail."""
_LEAST_CHANGE = 4
"""Levels. Compression alone changes less."""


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
    boxes = cv2.connectedComponentsWithStats(grown(places.view(np.uint8), 1))[2][1:, :4]
    return [box for box in boxes.tolist() if max(box[2:]) < 2 * min(box[2:])]


def seam_ratio(first: Array, second: Array) -> float:
    """How much sharper the second of two aligned images is than the first, along the outline of where they differ.

    What was laid over a picture ends in an edge there, whereas the picture itself runs on.
    """
    difference = cv2.blur(cv2.absdiff(first, second), (2, 2))
    differs = (difference > max(_LEAST_CHANGE, difference.max() / 4)).view(np.uint8)
    filled = cv2.morphologyEx(differs, cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8))
    outline = steps(filled)
    own, other = (cv2.mean(steps(image), outline)[0] for image in (first, second))
    return (other + 1) / (own + 1)
