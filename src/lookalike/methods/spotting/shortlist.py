"""The short list for a word: the best places of a coarse scan over all pages, with their ink."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from lookalike import algorithms, threads
from lookalike.arrays import Array, Arrays, chunked, join, offsets_of
from lookalike.features.base import Extractor
from lookalike.features.writing import WRITING, ink_map_at
from lookalike.methods.base import Corpus, Layout, Part, Selection, Trainer

if TYPE_CHECKING:
    from lookalike.algorithms.writing.descriptors import Basis
    from lookalike.algorithms.writing.scan import Template
    from lookalike.algorithms.writing.word import Word

_TRAINING_PAGES, _TRAINING_SIDE = 12, 512
_SCRIBBLE_SIDE = 96
_SCAN_BATCH = 13


@dataclass(frozen=True)
class CoarseBasis(Trainer):
    """The whitening of the coarse descriptors, from the middles of the pages with the most ink."""

    name = "writing-basis"
    sample_images = 64
    extractor: Extractor = WRITING

    def fit(self, sample: Arrays) -> Arrays:
        rows = np.argsort(-np.diff(sample["offsets"]), kind="stable")[:_TRAINING_PAGES]
        inks = [ink for row in rows.tolist() if len((ink := ink_map_at(sample, row)).keys)]
        side = _TRAINING_SIDE
        middles = [ink.cut(int(ink.size[0] - side) // 2, int(ink.size[1] - side) // 2, side, side) for ink in inks]
        # Rings have strokes in all directions, so that a sample without writing gives a usable basis too.
        radii = np.hypot(*np.mgrid[:_SCRIBBLE_SIDE, :_SCRIBBLE_SIDE] - _SCRIBBLE_SIDE / 2)
        rings = np.where(radii % 7 < 2, 255, 0).astype(np.uint8)
        basis = algorithms.writing.descriptors.fit(
            [*middles, rings], algorithms.writing.scan.VALUES, 1, is_signed=False
        )
        return {"matrix": basis.matrix, "centre": basis.centre, "weak": np.array([basis.weak])}


BASIS = CoarseBasis()


def _basis_of(model: Arrays) -> "Basis":
    return algorithms.writing.descriptors.Basis(model["matrix"], model["centre"], float(model["weak"][0]), 1)


@dataclass(frozen=True)
class CoarseCells(Layout):
    """The blocks of each page's coarse descriptors."""

    name = "writing-cells"
    version = 2
    extractor: Extractor = WRITING
    trainer: Trainer | None = BASIS

    def build(self, features: Arrays, model: Arrays) -> Arrays:
        inks = (ink_map_at(features, row).whole() for row in range(len(features["offsets"]) - 1))
        pages = threads.parallel_map(partial(algorithms.writing.scan.blocks_of, basis=_basis_of(model)), inks, 2)
        return join([{"offsets": offsets_of([len(page["keys"])]), **page} for page in pages])


CELLS = CoarseCells()


class Candidates(NamedTuple):
    """`frames` are (x, y, scale): the word's corner in a page's ink map, and its size there."""

    positions: Array
    scores: Array
    frames: Array

    def at(self, rows: Array | slice) -> "Candidates":
        return Candidates(self.positions[rows], self.scores[rows], self.frames[rows])


def joined(pieces: list[Candidates]) -> Candidates:
    none = Candidates(np.empty(0, np.int64), np.empty(0), np.empty((0, 3)))
    return Candidates(*map(np.concatenate, zip(none, *pieces, strict=True)))


def _selected(found: Candidates, selection: Selection) -> Candidates:
    """Best first, with ties by page and place."""
    if selection.within is None and len(found.scores) > selection.k:
        found = found.at(found.scores >= np.partition(found.scores, -selection.k)[-selection.k])
    found = found.at(np.lexsort((found.frames[:, 0], found.frames[:, 1], found.positions, -found.scores)))
    is_admitted = selection.admits(found.positions)
    return found.at((np.arange(len(is_admitted)) < selection.k) | (is_admitted & (is_admitted.cumsum() <= selection.k)))


def candidates(corpus: Corpus, word: "Word", scales: dict[float, Selection]) -> list[Candidates]:
    """For each scale of the word, its selected places, best first."""
    basis = _basis_of(corpus.model(BASIS))
    templates = [algorithms.writing.scan.template_of(word.scaled(scale), basis) for scale in scales]
    return _merged(list(corpus.map(_scan, templates, scales)), scales)


def _scan(part: Part, templates: list["Template"], scales: dict[float, Selection]) -> list[Candidates]:
    cells, basis = part[CELLS], _basis_of(part[BASIS])

    def of_pages(rows: Array) -> list[Candidates]:
        found, peaks = [], algorithms.writing.scan.peaks(templates, basis, cells, rows)
        for scale, (pages, scores, corners) in zip(scales, peaks, strict=True):
            frames = np.column_stack([corners, np.full(len(scores), scale)])
            found.append(_selected(Candidates(part.positions[pages], scores, frames), scales[scale]))
        return found

    batches = chunked(np.flatnonzero(part.live & (np.diff(cells["offsets"]) > 0)), _SCAN_BATCH)
    return _merged(list(threads.parallel_map(of_pages, batches)), scales)


def _merged(pieces: list[list[Candidates]], scales: dict[float, Selection]) -> list[Candidates]:
    return [_selected(joined([piece[at] for piece in pieces]), each) for at, each in enumerate(scales.values())]


def patches_at(corpus: Corpus, word: "Word", places: Candidates) -> tuple[Array, Array]:
    """The ink around each place, at the word's scale; and (width, height) of its page's map and of the page."""
    shape = tuple(word.ink.shape + 2 * algorithms.writing.alignment.MARGINS[::-1])
    patches, sizes = np.empty((len(places.positions), *shape), np.uint8), np.empty((len(places.positions), 2, 2))
    for rows, own_patches, own_sizes in corpus.map(_cut, places, shape):
        patches[rows], sizes[rows] = own_patches, own_sizes
    return patches, sizes


def _cut(part: Part, places: Candidates, shape: tuple[int, int]) -> tuple[Array, Array, Array]:
    rows = np.flatnonzero(np.isin(places.positions, part.positions))
    patches, sizes = np.empty((len(rows), *shape), np.uint8), np.empty((len(rows), 2, 2))
    scales = places.frames[rows, 2:]
    corners = places.frames[rows, :2] - algorithms.writing.alignment.MARGINS * scales
    boxes = np.rint(np.hstack([corners, shape[::-1] * scales])).astype(int).tolist()
    for row in np.flatnonzero(np.isin(part.positions, places.positions)).tolist():
        ink = ink_map_at(part[WRITING], row)
        own = np.flatnonzero(places.positions[rows] == part.positions[row])
        sizes[own] = ink.size, ink.full_size
        for at in own.tolist():
            patches[at] = algorithms.writing.ink.resized_to(ink.cut(*boxes[at]), shape)
    return rows, patches, sizes
