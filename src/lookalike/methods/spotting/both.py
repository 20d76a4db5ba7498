"""Spotting a query that may be writing or a stamp."""

from dataclasses import dataclass

from lookalike.features.base import Extractor
from lookalike.methods.base import Corpus, Layout, Selection
from lookalike.methods.spotting.base import Means, Places, Sought, before
from lookalike.methods.spotting.geometry import SURE, Geometry
from lookalike.methods.spotting.ink import Ink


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
        return before(sure, alike)
