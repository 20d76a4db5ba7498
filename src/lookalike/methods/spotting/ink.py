"""Spotting by the shape of the ink. docs/spotting.md describes the steps."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from lookalike import algorithms
from lookalike.arrays import Array, take
from lookalike.features.base import Extractor
from lookalike.features.summary import SUMMARY
from lookalike.features.writing import (
    MOST_ENLARGED,
    WRITING,
    InkMap,
    dark_on_light,
    ink_map_at,
    natural_scale,
    scales_of,
)
from lookalike.methods.base import Corpus, Layout, Part, Selection
from lookalike.methods.spotting import shortlist
from lookalike.methods.spotting.base import NO_PLACES, Means, Places, Sought, before

if TYPE_CHECKING:
    from lookalike.algorithms.writing.word import Word

_STEP = 1.25
"""The factor between the sizes that are tried. The elastic alignment covers what lies between them."""
_CORE = {1.0: 136, 1 / _STEP: 28, _STEP: 28}
"""How many places of each size are on the short list for a small k."""
_PLACES_A_HIT = 3
"""For a large k, the short list grows to this many places of the word's own size for each hit."""
_CORE_GROWTH = 3
"""Up to this many times as many places have a say in the scores. Any further ones are only scored."""
_MOST_PIXELS = 40_000_000
"""Of the word, times its places on the short list. It bounds the memory, whatever k is."""
_WORD_BIAS = 1.1
"""A word by itself measures smaller by this factor than the page that it is from."""
_SURELY_SAME, _MAYBE_SAME = 1.25, 2.6
"""Within these factors of the usual page's, a word's measured size says that it is, or may be, scanned like it."""
_SMALL_LUCK = 0.1
"""What a word gains in fit by chance when it is made e times smaller."""
_OTHER_SIZE = 1.2
"""If the best hits are larger or smaller than the word by this factor, it is asked again at their size."""


class _Answer(NamedTuple):
    """`fit` and `size` are those of the ranking."""

    places: Places
    fit: float = -np.inf
    size: float = 1


@dataclass(frozen=True, kw_only=True)
class Ink(Means):
    """The shape of the ink, for handwriting and type."""

    name = "ink"

    @property
    def extractors(self) -> tuple[Extractor, ...]:
        return WRITING, SUMMARY

    @property
    def layouts(self) -> tuple[Layout, ...]:
        return (shortlist.CELLS,)

    def spot(self, corpus: Corpus, sought: Sought, selection: Selection) -> Places:
        own = _on_own_page(corpus, sought, selection)
        return _from_outside(corpus, sought, selection) if own is None else own


def _from_outside(corpus: Corpus, sought: Sought, selection: Selection) -> Places:
    grey = dark_on_light(sought.cut_out)

    def answer_at(scale: float) -> _Answer:
        ink = algorithms.writing.ink.ink_map(grey, min(scale, MOST_ENLARGED))
        word = algorithms.writing.word.word_in(ink)
        return _answer(corpus, word, selection) if word else _Answer(NO_PLACES)

    if not (answers := {scale: answer_at(scale) for scale in _likely_scales(corpus, grey)}):
        return NO_PLACES
    scale = max(answers, key=lambda scale: answers[scale].fit + _SMALL_LUCK * np.log(scale))
    best = answers[scale]
    return (answer_at(scale * best.size) if _factor(best.size, 1) > _OTHER_SIZE else best).places


def _on_own_page(corpus: Corpus, sought: Sought, selection: Selection) -> Places | None:
    """A region of one of the collection's pages is cut from the stored ink, whose size is known, and is a hit itself.

    None for any other query, and where the stored map has no ink in the region.
    """
    if sought.region is None:
        return None
    found = [each for each in corpus.map(_stored_ink, np.frombuffer(sought.picture.digest, np.uint64)) if each]
    if not found:
        return None
    positions, ink = np.concatenate([positions for positions, _ in found]), found[0][1]
    x, y, width, height = np.rint(np.multiply(sought.region, np.tile(ink.size / ink.full_size, 2))).astype(int).tolist()
    word = algorithms.writing.word.word_in(ink.cut(x, y, width, height))
    if word is None:
        return None
    own = Places(positions, np.ones(len(positions)), np.tile(sought.region, (len(positions), 1)))
    return before(own, _answer(corpus, word, selection).places)


def _stored_ink(part: Part, digest: Array) -> tuple[Array, InkMap] | None:
    """The positions of the images with this content, and their ink."""
    rows = np.flatnonzero(part.live & (part[SUMMARY]["digest"] == digest).all(axis=1))
    return (part.positions[rows], ink_map_at(take(part[WRITING], rows[:1]), 0)) if len(rows) else None


def _likely_scales(corpus: Corpus, grey: Array) -> list[float]:
    """The size of one word or character is a rough measure, so the scale of the usual page is a rival to it."""
    measured, usual = natural_scale(grey), corpus.remember("writing-scale", lambda: _usual_scale(corpus))
    if measured is None or usual is None:
        return []
    measured /= _WORD_BIAS
    if _factor(measured, usual) < _SURELY_SAME:
        return [usual]
    return [usual, measured] if _factor(measured, usual) < _MAYBE_SAME else [measured]


def _factor(first: float, second: float) -> float:
    return max(first / second, second / first)


def _usual_scale(corpus: Corpus) -> float | None:
    """The median scale of the pages' ink maps, by their amounts of ink."""
    scales, amounts = map(np.concatenate, zip(*corpus.map(_scales), strict=True))
    return float(np.quantile(scales, 0.5, weights=amounts, method="inverted_cdf")) if amounts.any() else None


def _scales(part: Part) -> tuple[Array, Array]:
    scales, amounts = scales_of(part[WRITING])
    return scales[part.live], amounts[part.live]


def _answer(corpus: Corpus, word: "Word", selection: Selection) -> _Answer:
    growth = max(1, min(_PLACES_A_HIT * selection.k, _MOST_PIXELS / word.ink.size) / _CORE[1])
    wanted = {scale: Selection(round(count * growth), selection.within) for scale, count in _CORE.items()}
    counts = [round(count * min(growth, _CORE_GROWTH)) for count in _CORE.values()]
    lists = list(zip(shortlist.candidates(corpus, word, wanted), counts, strict=True))
    core = [found.at(slice(count)) for found, count in lists]
    places = shortlist.joined(core + [found.at(slice(count, None)) for found, count in lists])
    if not len(places.positions):
        return _Answer(NO_PLACES)
    patches, sizes = shortlist.patches_at(corpus, word, places)
    ranking = algorithms.writing.ranking
    rows, scores, boxes, fit, size = ranking.ranked(
        word, ranking.ShortList(patches, places.positions, places.frames), sum(len(each.scores) for each in core)
    )
    return _Answer(Places(places.positions[rows], scores, _on_pages(boxes, sizes[rows, 0], sizes[rows, 1])), fit, size)


def _on_pages(boxes: Array, map_sizes: Array, page_sizes: Array) -> Array:
    """Boxes in ink maps, as whole pixels inside the pages."""
    factors = page_sizes / map_sizes
    starts = np.rint(boxes[:, :2] * factors).clip(0, page_sizes - 1)
    stops = np.rint((boxes[:, :2] + boxes[:, 2:]) * factors).clip(starts + 1, page_sizes)
    return np.hstack([starts, stops - starts]).astype(np.int64)
