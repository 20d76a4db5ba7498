"""Spotting by local features and geometry."""

from dataclasses import dataclass

import numpy as np

from lookalike.arrays import Array
from lookalike.features.base import Extractor
from lookalike.features.local import LOCAL
from lookalike.features.summary import SUMMARY
from lookalike.methods.base import Corpus, Layout, Part, Selection
from lookalike.methods.photos.hamming import VOCABULARY
from lookalike.methods.photos.locating import OTHER_WORDS, PAGE_WORDS, Locator
from lookalike.methods.spotting.base import Means, Places, Sought, joined

_MOST_A_PAGE = 1000
_SURE_INLIERS = 5
"""It separates a print from chance."""
SURE = 0.5
"""The score of that many inliers."""


@dataclass(frozen=True, kw_only=True)
class Geometry(Means):
    """Local features and geometry, for stamps, ornaments, prints and logos, at any size and angle."""

    name = "geometry"

    @property
    def extractors(self) -> tuple[Extractor, ...]:
        return (SUMMARY,)

    @property
    def layouts(self) -> tuple[Layout, ...]:
        return PAGE_WORDS, OTHER_WORDS

    def spot(self, corpus: Corpus, sought: Sought, selection: Selection) -> Places:
        locator = Locator(LOCAL.extract(sought.cut_out), sought.cut_out.size, corpus.model(VOCABULARY))
        return joined(corpus.map(self._scan, locator, selection))

    def _scan(self, part: Part, locator: Locator, selection: Selection) -> Places:
        pieces = []
        for row, found in locator.in_part(part, self.layouts, selection.masks(part)[-1], _MOST_A_PAGE):
            inliers = np.array([len(place.in_a) for place in found])
            boxes = _boxes(np.array([place.outline for place in found]), part[SUMMARY]["size"][row])
            pieces.append(Places(np.full(len(found), part.positions[row]), inliers / (inliers + _SURE_INLIERS), boxes))
        return joined(pieces).in_order().at(slice(selection.k))


def _boxes(outlines: Array, size: Array) -> Array:
    """Around the part of each outline that lies in an image of this (width, height)."""
    corners = np.rint(outlines).clip(0, size).astype(np.int64)
    return np.concatenate([corners.min(axis=1), np.ptp(corners, axis=1)], axis=1)
