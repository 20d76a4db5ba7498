"""The second pass: align the short list with the word, ask again with its best hits, and let hits vouch for others.

Only the `core` of the short list, which is the same with any filter, has a say in the scores of the rest.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from lookalike import threads
from lookalike.algorithms.kernels.dot import dots
from lookalike.algorithms.kernels.jit import kernel
from lookalike.algorithms.kernels.simd import convert, integer_sum, load
from lookalike.algorithms.writing import descriptors
from lookalike.algorithms.writing.alignment import Aligner
from lookalike.algorithms.writing.word import Word
from lookalike.arrays import Array, chunked

_VALUES, _WINDOW_STEP = 32, 2
_FITTED_PATCHES = 24
_BATCH = 48
_TWIN_LEAD = 0.02
"""A place that is so much more like the word than any other is probably its own place, and stays the first hit."""
_JUDGES = 3
"""The best hits that tell the word's size, where it has no such twin."""
_SAME_PLACE = 0.35
"""Of two boxes that share more than this of the smaller one, only the better is a hit."""
_EXAMPLES = 5
"""The best hits that are averaged with the query."""
_MISS = 0.8
"""A place with less than this share of the second best score is a near miss."""
_COMMON = 0.5
"""How much of the near misses' mean is taken off the query, so that what sets it apart from them counts."""
_OWN_VOICE = 1e-3
"""A place that is less like the vouchers than this keeps its own score."""
_VOUCHERS, _NEIGHBOURS, _ROUNDS, _TRUST = 96, 6, 4, 0.5
"""The best hits that vouch, how many of them each place listens to, how often, and their share of its score."""


class ShortList(NamedTuple):
    """`patches` are uint8 ink, `MARGINS` larger than the word on each side and at the word's scale.

    `frames` (x, y, scale) say where the word's corner lies in the ink map of each of the `pages`, and how large it is.
    """

    patches: Array
    pages: Array
    frames: Array


class Ranked(NamedTuple):
    """Rows of the short list, with scores up to 1 and boxes (x, y, width, height) in the ink maps.

    `fit` is how like the word itself the core's best few hits are, and `size` how large they are beside it.
    """

    rows: Array
    scores: Array
    boxes: Array
    fit: float
    size: float


def ranked(word: Word, places: ShortList, core: int) -> Ranked:
    """The first `core` places are the core."""
    sample = list(places.patches[: core : -(-core // _FITTED_PATCHES)])
    basis = descriptors.fit(sample, _VALUES, _WINDOW_STEP, is_signed=True)
    aligner = Aligner(word)
    query = aligner.vector(word.descriptors(basis))

    def aligned(vector: Array, batches: list[Array]) -> tuple[Array, Array, Array]:
        """Vectors, their cosines with the given one, and boxes. A batch is ink, or already descriptors."""

        def align(batch: Array) -> tuple[Array, Array]:
            return aligner.align(vector, descriptors.described(batch, basis) if batch.ndim == 3 else batch)

        vectors, shifts = map(np.concatenate, zip(*threads.parallel_map(align, batches), strict=True))
        whole = np.rint(vector).astype(np.int16)[None]
        scores = dots(whole, vectors)[0] / _lengths(whole) / _lengths(vectors)
        return vectors, scores, _boxes(word, places.frames[: len(shifts)], shifts)

    describe = partial(descriptors.described, basis=basis)
    batches = list(threads.parallel_map(describe, chunked(places.patches[:core], _BATCH)))
    vectors, scores, boxes = aligned(query, batches)
    best = _distinct(scores, places.pages, boxes)
    lead = -np.diff(scores[best[:2]]).sum()
    twins = best[:1] if lead >= _TWIN_LEAD else best[:0]
    judges = twins if len(twins) else best[:_JUDGES]
    fit, size = scores[judges].mean(), np.median(boxes[judges, 2]) / word.box[2]
    expanded = _expanded(query, vectors, scores, best)
    vectors, scores, boxes = aligned(expanded, batches + chunked(places.patches[core:], _BATCH))
    vouchers = _distinct(scores[:core], places.pages, boxes)[:_VOUCHERS]
    scores = _vouched(vectors, scores, vouchers, _sum(vectors[:core]) / core)
    scores[twins] = min(scores[:core].max() + lead, 1)
    # Where the core has a place, its view of it stands, so that the score is the same with any filter.
    rows = _distinct(scores + 2 * (np.arange(len(scores)) < core), places.pages, boxes)
    return Ranked(rows, scores[rows], boxes[rows], float(fit), float(size))


def _sum(vectors: Array) -> Array:
    total: Array = vectors.sum(axis=0, dtype=np.int32)
    return total


@kernel
def _lengths(vectors: Array) -> Array:
    lengths = np.empty(len(vectors))
    for row in range(len(vectors)):
        total = 0
        for at in range(0, vectors.shape[1], _VALUES):
            values = convert(load(vectors[row], at, _VALUES), np.int32)
            total += integer_sum(values * values)
        lengths[row] = np.sqrt(max(1, total))
    return lengths


def _boxes(word: Word, frames: Array, shifts: Array) -> Array:
    left, right, down = shifts.T
    boxes = word.box + np.stack([left, down, np.maximum(right - left, -word.box[2] / 2), np.zeros(len(left))], axis=1)
    boxes *= frames[:, 2:]
    boxes[:, :2] += frames[:, :2]
    return np.asarray(boxes)


def _distinct(scores: Array, pages: Array, boxes: Array) -> Array:
    """The rows, best first, less those at the place of a better one."""
    return _first_at_each_place(np.argsort(-scores, kind="stable"), pages, boxes)


@kernel
def _first_at_each_place(order: Array, pages: Array, boxes: Array) -> Array:
    kept, count = np.empty(len(order), np.int64), 0
    for row in order:
        x, y, width, height = boxes[row]
        for other in kept[:count]:
            if pages[other] == pages[row]:
                across = min(x + width, boxes[other, 0] + boxes[other, 2]) - max(x, boxes[other, 0])
                down = min(y + height, boxes[other, 1] + boxes[other, 3]) - max(y, boxes[other, 1])
                if max(0, across) * down > _SAME_PLACE * min(width * height, boxes[other, 2] * boxes[other, 3]):
                    break
        else:
            kept[count] = row
            count += 1
    return kept[:count]


def _expanded(query: Array, vectors: Array, scores: Array, best: Array) -> Array:
    """The query averaged with its best hits. The very best is often the query itself, so it counts as the second."""
    examples, rest = best[: _EXAMPLES + 1], best[_EXAMPLES + 1 :]
    leads = np.maximum(scores[examples] - scores[best[len(best) // 3]], 0) ** 2
    weights = np.minimum(leads / (leads[:2].min() + 1e-9), 1)
    mean = (query + weights @ vectors[examples]) / (1 + weights.sum())
    # A short list of few places, or of one word over and over, has no near misses to learn from.
    misses = rest[scores[rest] < _MISS * scores[examples[:2]].min()]
    expanded: Array = mean - _COMMON * _sum(vectors[misses]) / (len(misses) + _EXAMPLES)
    return expanded


def _vouched(vectors: Array, scores: Array, vouchers: Array, mean: Array) -> Array:
    """Each score, mixed with those of the vouchers that look most like its place once the `mean` is taken off."""
    mean = np.rint(mean).astype(np.int8)[None]
    products = dots(np.concatenate([mean, vectors[vouchers]]), vectors)
    along, square = products[0], _lengths(mean) ** 2
    lengths = np.sqrt(np.maximum(_lengths(vectors) ** 2 - 2 * along + square, 1))
    cosines = (products[1:].T - along[:, None] - along[vouchers] + square) / lengths[:, None] / lengths[vouchers]
    likeness = np.maximum(cosines, 0) ** 3
    likeness[vouchers, np.arange(len(vouchers))] = 0
    nearest = np.argsort(-likeness, axis=1, kind="stable")[:, :_NEIGHBOURS]
    weights, mixed = np.take_along_axis(likeness, nearest, axis=1), scores
    for _ in range(_ROUNDS):
        heard = ((weights * mixed[vouchers[nearest]]).sum(axis=1) + _OWN_VOICE * scores) / (
            weights.sum(axis=1) + _OWN_VOICE
        )
        mixed = (1 - _TRUST) * scores + _TRUST * heard
    return mixed
