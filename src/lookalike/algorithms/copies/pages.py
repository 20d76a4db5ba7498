"""Pages and screens in grey: whether an image is one, and whether two have other writing."""

import cv2
import numpy as np

from lookalike.algorithms.copies.overlay import steps
from lookalike.arrays import Array

_GROUND_LEVELS, _INK_CONTRAST = 17, 32
"""Half of a page lies within a run of this many levels, and its ink is this far from them."""
_STROKES_A_SIDE, _LEAST_STROKE, _MOST_SOLID = 64, 5, 0.3
"""Writing has under this share of its ink in patches wider than that part of the page, or than so many pixels."""
_MOST_UNEVEN = 0.7
"""In a photo, more of the pixels than this differ from a neighbour."""
_EVEN_STEP, _MOSTLY_EVEN = 3, 0.7
"""On a screen, this share of the pixels is within a few levels of its neighbours."""
_LEAST_GROUND, _MARK_CONTRAST = 0.4, 60
"""A block of writing: this share of it is ground, and its marks stand out this far."""
_OTHER_MARK, _BEYOND_USUAL = 30, 6
"""Other writing differs by this many levels more than so many times the usual difference, and a copy does not."""


def ink(grey: Array) -> Array | None:
    """What differs from the ground, for an image that is mostly ground: a page, a screenshot, a drawing."""
    runs = np.convolve(cv2.calcHist([grey], [0], None, [256], [0, 256]).ravel(), np.ones(_GROUND_LEVELS), "same")
    return (
        (np.abs(grey.astype(np.int16) - runs.argmax()) > _INK_CONTRAST).view(np.uint8)
        if runs.max() > grey.size / 2
        else None
    )


def is_writing(grey: Array) -> bool:
    """Whether the image is thin marks on a ground."""
    if (marks := ink(grey)) is None:
        return False
    width = max(_LEAST_STROKE, max(grey.shape) // _STROKES_A_SIDE)
    solid = cv2.morphologyEx(marks, cv2.MORPH_OPEN, np.ones((width, width), np.uint8))
    return cv2.countNonZero(solid) < _MOST_SOLID * cv2.countNonZero(marks)


def is_drawn(grey: Array) -> bool:
    """Whether much of the image is perfectly even, as on a screen and in no photo."""
    return cv2.countNonZero(steps(grey)) < _MOST_UNEVEN * grey.size


def is_page(grey: Array) -> bool:
    return ink(grey) is not None or is_drawn(grey)


def is_document(grey: Array) -> bool:
    """Whether the image is writing or a screen. A product on white is a page too, but no document."""
    return is_writing(grey) or bool(np.mean(steps(grey) < _EVEN_STEP) > _MOSTLY_EVEN)


def has_other_marks(first: Array, second: Array) -> bool:
    """Whether two aligned pages differ, where both have marks, by far more than most of their marks do."""
    difference = cv2.absdiff(first, second)
    if difference.max() <= _OTHER_MARK:
        return False
    at_marks = difference[np.minimum(steps(first), steps(second)) > _OTHER_MARK]
    return bool(at_marks.size and at_marks.max() > _OTHER_MARK + _BEYOND_USUAL * np.median(at_marks))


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
