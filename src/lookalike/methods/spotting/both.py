"""Spotting a query that may be writing or a stamp."""

from dataclasses import dataclass

import numpy as np

from lookalike.arrays import Array
from lookalike.features.base import Extractor
from lookalike.methods.base import Corpus, Layout, Selection
from lookalike.methods.spotting.base import Means, Places, Sought, joined
from lookalike.methods.spotting.geometry import SURE, Geometry
from lookalike.methods.spotting.ink import Ink

_SAME_PLACE = 0.5
"""The share of the smaller of two boxes that lies in the other."""


@dataclass(frozen=True, kw_only=True)
class Both(Means):
    """The places that geometry is sure of, which score over 1, and then those that the ink finds elsewhere."""

    name = "geometry+ink"

    @property
    def extractors(self) -> tuple[Extractor, ...]:
        return *Geometry().extractors, *Ink().extractors

    @property
    def layouts(self) -> tuple[Layout, ...]:
        return *Geometry().layouts, *Ink().layouts

    def spot(self, corpus: Corpus, sought: Sought, selection: Selection) -> Places:
        sure = Geometry().spot(corpus, sought, selection)
        sure = sure.at(sure.scores >= SURE)
        sure = sure._replace(scores=1 + sure.scores)
        if len(sure.scores) >= selection.k:
            return sure
        alike = Ink().spot(corpus, sought, selection.at_least(selection.k + len(sure.scores)))
        return joined([sure, alike.at(~_are_among(alike, sure))])


def _are_among(places: Places, others: Places) -> Array:
    own, other = np.nonzero(places.positions[:, None] == others.positions)
    first, second = places.boxes[own], others.boxes[other]
    ends = np.minimum(first[:, :2] + first[:, 2:], second[:, :2] + second[:, 2:])
    shared = (ends - np.maximum(first[:, :2], second[:, :2])).clip(0).prod(axis=1)
    smaller = np.minimum(first[:, 2:].prod(axis=1), second[:, 2:].prod(axis=1))
    return np.isin(np.arange(len(places.scores)), own[shared >= _SAME_PLACE * smaller])
