"""Spotting by the shape of the ink."""

from dataclasses import dataclass

import numpy as np

from lookalike.arrays import Array
from lookalike.features.base import Extractor
from lookalike.features.writing import REDUCTION, WRITING, ink_of, stored_ink
from lookalike.methods.base import Corpus, Part, Selection
from lookalike.methods.spotting.base import NO_PLACES, Means, Places, Sought, joined


@dataclass(frozen=True, kw_only=True)
class Ink(Means):
    """The shape of the ink, for handwriting and type."""

    name = "ink"

    @property
    def extractors(self) -> tuple[Extractor, ...]:
        return (WRITING,)

    def spot(self, corpus: Corpus, sought: Sought, selection: Selection) -> Places:
        template = ink_of(sought.cut_out)
        return joined(corpus.map(_scan, template, selection)) if template.std() else NO_PLACES


def _scan(part: Part, template: Array, selection: Selection) -> Places:
    import cv2

    pieces = []
    for row in np.flatnonzero(selection.masks(part)[-1]).tolist():
        page = stored_ink(part[WRITING], row)
        if np.greater(template.shape, page.shape).any():
            continue
        scores = cv2.matchTemplate(page, template, cv2.TM_CCOEFF_NORMED)
        ys, xs = np.nonzero((scores == cv2.dilate(scores, np.ones(template.shape, np.uint8))) & (scores > 0))
        boxes = np.stack(np.broadcast_arrays(xs, ys, *template.shape[::-1]), axis=1) * REDUCTION
        pieces.append(Places(np.full(len(xs), part.positions[row]), scores[ys, xs], boxes))
    return joined(pieces).in_order().at(slice(selection.k))
