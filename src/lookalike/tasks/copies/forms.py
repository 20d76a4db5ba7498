"""Candidates among the many pages or screens of one form, which neither features nor thumbnails can tell apart.

Comparing each with all its look-alikes at full size would take quadratic time, on one thread. Instead each is
sketched once, on every core, and stays a candidate only of the few nearest whose sketches show no other writing.
"""

import zlib
from functools import partial

import cv2
import numpy as np

from lookalike.algorithms.copies import joins, pages
from lookalike.arrays import Array, chunked
from lookalike.errors import InputError
from lookalike.features.summary import SUMMARY
from lookalike.features.thumbnails import THUMBNAILS
from lookalike.sources.picture import to_grey
from lookalike.tasks.copies.grouping import components
from lookalike.tasks.copies.pool import SIDE, Member, Pool

_LEAST_PAGES = 5
"""Fewer pages of one size are compared in full."""
_SAME_FORM = 0.97
"""The likeness of two thumbnails on one form."""
_SAME_SHAPE = 0.01
"""The logarithm of the change in aspect ratio that resizing leaves."""
_SKETCH_PIXELS = 400 * 400
"""Enough to show one digit of small print on a page."""
_TELLING_PIXELS = 2048
"""How many of the pixels that vary most between the sketches find the nearest ones."""
_NEAREST = 3
_CHUNK, _ROWS = 8, 1024

Shape = tuple[int, int]


def without_forms(pool: Pool, pairs: Array) -> Array:
    """The `pair_keys`, with those inside each form replaced by the few that may be copies."""
    sizes, cells = pool.column(SUMMARY, "size"), pool.column(THUMBNAILS, "cells").reshape(len(pool), -1)
    alike = _look_alikes(np.union1d(*joins.pairs_of(pairs)), components(pool, pairs), sizes, cells)
    are_pages = pool.executor.map(partial(_is_page, pool), [int(numbers[0]) for numbers in alike])
    forms = [numbers for numbers, is_page in zip(alike, are_pages, strict=True) if is_page]
    form_of = np.full(len(pool), -1)
    for form, numbers in enumerate(forms):
        form_of[numbers] = form
    first, second = (form_of[end] for end in joins.pairs_of(pairs))
    shapes = [_sketch_shape(sizes[numbers[0]]) for numbers in forms]
    tasks = [(shape, chunk) for shape, numbers in zip(shapes, forms, strict=True) for chunk in chunked(numbers, _CHUNK)]
    sketches = (sketch for found in pool.executor.map(partial(_sketches, pool), tasks) for sketch in found)
    found = [
        _near_pairs(numbers, [next(sketches) for _ in numbers], shape, pool.first_own)
        for numbers, shape in zip(forms, shapes, strict=True)
    ]
    return np.concatenate([pairs[(first < 0) | (first != second)], *found])


def _look_alikes(numbers: Array, component_of: Array, sizes: Array, cells: Array) -> list[Array]:
    """Sets of linked images that have one shape and nearly one thumbnail, several of them at one size."""
    found = []
    numbers = numbers[np.argsort(component_of[numbers], kind="stable")]
    for rest in np.split(numbers, np.flatnonzero(np.diff(component_of[numbers])) + 1):
        while len(rest) >= _LEAST_PAGES:
            shapes = np.log(sizes[rest, 0] / sizes[rest, 1])
            is_alike = (np.abs(shapes - shapes[0]) < _SAME_SHAPE) & (
                _likeness(cells[rest], cells[rest[0]]) > _SAME_FORM
            )
            is_alike[0] = True
            alike, rest = rest[is_alike], rest[~is_alike]
            if np.unique(sizes[alike, 0], return_counts=True)[1].max() >= _LEAST_PAGES:
                found.append(alike)
    return found


def _likeness(rows: Array, row: Array) -> Array:
    rows, row = (each - each.mean(axis=-1, keepdims=True, dtype=np.float32) for each in (rows, row))
    correlations: Array = rows @ row / (np.linalg.norm(rows, axis=1) * np.linalg.norm(row) + 1)
    return correlations


def _is_page(pool: Pool, number: int) -> bool:
    try:
        member = Member(pool, number)
        return not member.is_glyph and pages.is_document(member.grey(SIDE))
    except InputError:
        return False


def _sketch_shape(size: Array) -> Shape:
    width, height = size * min(1 / 2, (_SKETCH_PIXELS / size.prod(dtype=np.float64)) ** 0.5)
    return max(1, round(height)), max(1, round(width))


def _sketches(pool: Pool, task: tuple[Shape, Array]) -> list[bytes]:
    """Packed, as thousands may be held at once. An image that cannot be read is blank."""
    (height, width), numbers = task
    sketches = []
    for number in numbers.tolist():
        try:
            grey = to_grey(Member(pool, number).picture.decode(4 * max(height, width))[0])
        except InputError:
            grey = np.zeros((height, width), np.uint8)
        sketches.append(zlib.compress(cv2.resize(grey, (width, height), interpolation=cv2.INTER_AREA).tobytes(), 1))
    return sketches


def _near_pairs(numbers: Array, sketches: list[bytes], shape: Shape, first_own: int) -> Array:
    def sketch(at: int) -> Array:
        return np.frombuffer(zlib.decompress(sketches[at]), np.uint8).reshape(shape)

    least = most = sketch(0)
    for each in map(sketch, range(len(numbers))):
        least, most = np.minimum(least, each), np.maximum(most, each)
    telling = np.argsort((most - least).ravel(), kind="stable")[-_TELLING_PIXELS:]
    points = np.array([sketch(at).ravel()[telling] for at in range(len(numbers))], np.float32)
    points -= points.mean(axis=0)
    squares, pairs = np.einsum("ij,ij->i", points, points), set()
    for rows in chunked(np.arange(len(numbers)), _ROWS):
        distances = squares - 2 * points[rows] @ points.T
        distances[np.arange(len(rows)), rows] = np.inf
        # Against another collection, only its images can be kept.
        distances[:, numbers >= (first_own or np.inf)] = np.inf
        for at, line in zip(rows.tolist(), distances, strict=True):
            nearest = np.argpartition(line, _NEAREST)[:_NEAREST]
            pairs |= {(min(at, near), max(at, near)) for near in nearest[np.isfinite(line[nearest])].tolist()}
    kept = [pair for pair in sorted(pairs) if not pages.has_other_marks(*map(sketch, pair))]
    return joins.pair_keys(*numbers[np.array(kept, np.intp).reshape(-1, 2).T])
