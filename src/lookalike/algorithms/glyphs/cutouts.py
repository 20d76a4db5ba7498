"""A word that was cut out of a page: telling it from other pictures, cleaning it, and describing it in cells.

Lengths are shares of the cut-out's height, or of the word's own size, so the scan's resolution does not matter.
"""

from typing import NamedTuple

import cv2
import numpy as np

from lookalike.algorithms.glyphs.strokes import DIRECTIONS, directions
from lookalike.arrays import Array

ROWS, COLUMNS = 10, 32
CELLS = (COLUMNS, ROWS * DIRECTIONS)
_CELL_PIXELS = 4
_POOLING = 0.6
"""The standard deviation of a cell's Gaussian window, in cells."""

# A taller image is reduced to this height, which is ample for one line of writing.
_WORKING_HEIGHT = 128
# What is darker than the paper around it is ink if it is narrower than this, and a stain otherwise.
_WIDEST_STROKE = 1 / 3
# Shares of the ink's contrast: below the first lies the paper's grain, and from the second on a stroke is solid.
_GRAIN, _SOLID = 0.12, 0.7
_STROKE_LEVEL = 0.25

# Where the middle line usually lies, how far it strays from there, and the blur that joins its rows.
_USUAL_LINE, _LINE_DOUBT, _LINE_BLUR = 0.55, 0.35, 1 / 16

# Ink that the left or the right edge cuts belongs to a neighbour if it is narrower than this.
_LEFT_SCRAP = 0.4
_RIGHT_SCRAP = 0.7
# A gap this wide in the line may part two words, if the ink beyond it comes this near to the edge.
_SPACE, _EDGE = 0.12, 0.13
# A piece this near to the middle line lies on it.
_LINE = 0.05
# The widest margin of a word that was cut out closely, and so has no neighbours.
_CLOSE = 0.08
# If less of the ink would remain, the word itself was taken for a neighbour.
_LEAST_OWN = 0.2
# Half the height of the small letters, and of the band in which the word's ends are sought.
_CORE, _BODY = 0.13, 0.3
# The frame's height follows both the ink's mean distance from the line and its width, as either alone is unsteady.
_WIDTH_POWER = 0.4
_FRAME_HEIGHT = 2.3
_MOST_SLANT = 1.5

# Writing, unlike a picture, covers at most this share of the image, on paper that is at most this uneven.
_MOST_INK, _MOST_STAIN = 0.5, 0.12
# A word, unlike most single characters, is this much wider than high, and its line crosses this many strokes.
_LEAST_ASPECT, _LEAST_STROKES = 1.9, 5


class _Sheet(NamedTuple):
    ink: Array
    """From 0 to 1."""
    stain: float
    """How much the paper's tone varies, as a share of the ink's contrast."""


def judge(grey: Array) -> tuple[bool, bool]:
    """Whether the image is ink on paper, and whether that is plainly a word and no single character."""
    ink, stain = _lifted(grey)
    marks = ink > _STROKE_LEVEL
    if stain > _MOST_STAIN or marks.mean() > _MOST_INK:
        return False, False
    if not marks.any():
        return True, False
    line = _middle_line(ink)
    ink = _without_neighbours(ink, line)
    (left, right), (top, bottom) = _ends(ink.sum(axis=0)), _ends(ink.sum(axis=1))
    strokes = np.count_nonzero(np.diff(ink[round(line)] > _STROKE_LEVEL, prepend=False, append=False)) // 2
    return True, bool(right - left >= _LEAST_ASPECT * (bottom - top) and strokes >= _LEAST_STROKES)


def describe(grey: Array) -> tuple[Array, float]:
    """`CELLS` uint8, the roots of the gradient's directions in the upright word; and the log of its aspect ratio.

    A blank image gives zeros.
    """
    ink = _lifted(grey).ink
    if not (ink > _STROKE_LEVEL).any():
        return np.zeros(CELLS, np.uint8), 0.0
    line = _middle_line(ink)
    ink = _without_neighbours(ink, line)
    offsets, rows = np.abs(np.arange(len(ink)) - line), ink.sum(axis=1)
    left, right = _ends(np.where(offsets < _BODY * len(ink), 1, 1e-3) @ ink)
    spread = offsets @ rows / rows.sum() + 0.5
    height = _FRAME_HEIGHT * spread ** (1 - _WIDTH_POWER) * (right - left) ** _WIDTH_POWER
    # The root brings faint hairlines nearer to the heavy strokes.
    frame = _framed(np.sqrt(ink), left, right, line, height)
    pooled = cv2.GaussianBlur(directions(frame), (0, 0), _POOLING * _CELL_PIXELS)
    cells = np.sqrt(pooled[_CELL_PIXELS // 2 :: _CELL_PIXELS, _CELL_PIXELS // 2 :: _CELL_PIXELS].swapaxes(0, 1))
    scaled = np.rint(cells * (255 / max(cells.max(), 1e-9))).astype(np.uint8)
    return scaled.reshape(CELLS), float(np.log((right - left) / height))


def _square(side: float) -> Array:
    return np.ones((int(side) | 1,) * 2, np.uint8)


def _lifted(grey: Array) -> _Sheet:
    """Ink of either polarity, apart from the paper."""
    if len(grey) > _WORKING_HEIGHT:
        width = max(1, round(grey.shape[1] * _WORKING_HEIGHT / len(grey)))
        grey = cv2.resize(grey, (width, _WORKING_HEIGHT), interpolation=cv2.INTER_AREA)
    tones = grey.astype(np.float32)
    if tones.mean() > np.median(tones):
        tones = 255 - tones
    window = _square(max(_WIDEST_STROKE * len(tones), 3))
    paper = cv2.blur(cv2.morphologyEx(tones, cv2.MORPH_CLOSE, window), window.shape)
    depth = paper - tones
    contrast = max(float(np.percentile(depth, 99)), float(depth.max()) / 2, 1)
    return _Sheet(((depth / contrast - _GRAIN) / (_SOLID - _GRAIN)).clip(0, 1), float(paper.std()) / contrast)


def _middle_line(ink: Array) -> float:
    """The middle of the band of small letters: the run of rows that cross the most strokes."""
    height = len(ink)
    rows = np.arange(height)
    likelihood = np.exp(-0.5 * ((rows / height - _USUAL_LINE) / _LINE_DOUBT) ** 2)
    edges = np.abs(np.diff(ink, axis=1, prepend=0)).sum(axis=1) * likelihood
    smooth = np.exp(-0.5 * ((rows[:, None] - rows) / (_LINE_BLUR * height)) ** 2) @ edges
    excess = smooth - smooth.max() / 2
    runs = np.cumsum(excess < 0)
    weights = excess.clip(0) * (runs == runs[smooth.argmax()])
    return float(weights @ rows / weights.sum())


def _without_neighbours(ink: Array, line: float) -> Array:
    """Drops what reaches in from the lines above and below, and from the words before and after."""
    height, width = ink.shape
    _, pieces, boxes, _ = cv2.connectedComponentsWithStats((ink > _STROKE_LEVEL).view(np.uint8))
    left, top, wide, high, _ = boxes[1:].T
    right, bottom = left + wide, top + high
    is_on_line = (top <= line + _LINE * height) & (bottom >= line - _LINE * height)
    # A word that was cut out closely reaches all four edges with its own letters.
    margins = np.array([left, width - right, top, height - bottom])
    if margins.min(axis=1, initial=width + height, where=is_on_line).max() <= _CLOSE * height:
        return ink
    is_foreign = ~is_on_line & ((top == 0) | (bottom == height))
    is_foreign |= (left == 0) & (wide < min(_LEFT_SCRAP * height, width / 2))
    is_foreign |= (right == width) & (wide < min(_RIGHT_SCRAP * height, width / 2))
    is_own = np.append(False, ~is_foreign)[np.asarray(pieces, np.intp)]
    own: Array = ink * cv2.dilate(is_own.view(np.uint8), _square(3)) * _between_spaces(pieces > 0, line)
    return own if own.sum() > _LEAST_OWN * ink.sum() else ink


def _between_spaces(marks: Array, line: float) -> Array:
    """Which columns remain without the scraps at either edge that a space parts from the word."""
    (height, width), near = marks.shape, _CORE * len(marks)
    columns = np.flatnonzero(marks[max(0, int(line - near)) : int(line + near) + 1].any(axis=0))
    remains = np.ones(width, np.bool_)
    for gap in np.flatnonzero(np.diff(columns) > _SPACE * height):
        before, after = columns[gap], columns[gap + 1]
        if before < min(_LEFT_SCRAP * height, width / 2) and columns[0] < _EDGE * height:
            remains[: (before + after) // 2] = False
        if width - after < min(_RIGHT_SCRAP * height, width / 2) and width - columns[-1] < _EDGE * height:
            remains[(before + after) // 2 :] = False
    return remains


def _ends(profile: Array) -> tuple[int, int]:
    """The range that holds all but a hundredth of the ink."""
    first, last = np.searchsorted(profile.cumsum(), np.array([0.005, 0.995]) * profile.sum())
    return int(first), int(last) + 1


def _framed(ink: Array, left: int, right: int, line: float, height: float) -> Array:
    """The word upright, and stretched over the frame but for a cell at each end."""
    across, down = cv2.Sobel(ink, -1, 1, 0), cv2.Sobel(ink, -1, 0, 1)
    # The shear that leaves the least vertical gradient.
    slant = float(np.clip(-np.sum(across * down) / (np.sum(across * across) + 1e-9), -_MOST_SLANT, _MOST_SLANT))
    samples = 2 * _CELL_PIXELS  # Twice over, so that no hairline falls between them.
    cell_width, step_y = (right - left) / (COLUMNS - 2), height / (ROWS * samples)
    to_ink = [
        [cell_width / samples, slant * step_y, left - cell_width - slant * height / 2],
        [0, step_y, line - height / 2],
    ]
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    frame = cv2.warpAffine(ink, np.array(to_ink), (COLUMNS * samples, ROWS * samples), flags=flags)
    return cv2.resize(frame, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
