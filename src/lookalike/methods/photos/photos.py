"""What `auto` picks for photos: `hamming` and `colour` fused, verified, and expanded by the verified hits."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from lookalike import algorithms
from lookalike.arrays import Array, Arrays
from lookalike.features.base import Extractor
from lookalike.features.strokes import STROKES
from lookalike.features.thumbnails import THUMBNAILS
from lookalike.methods.base import NO_HITS, Corpus, Features, Hits, Layout, Measure, Method, Part, Selection
from lookalike.methods.combine.fusion import SHORT_LIST, Fusion, summed
from lookalike.methods.photos.colour import Colour
from lookalike.methods.photos.hamming import Hamming
from lookalike.methods.photos.verification import ENOUGH, Verified

if TYPE_CHECKING:
    from lookalike.sources.picture import Picture

_EXPANSIONS = 2
_MOST_SUPPORT = 6.0
_SURE_INLIERS = 20
_HALF_SURE = 10.0


@dataclass(frozen=True)
class GlyphStrokes(Extractor):
    """The strokes of a glyph, and zeros, which match nothing, for any other image."""

    name = "glyph-strokes"

    def extract(self, picture: "Picture") -> Arrays:
        if algorithms.glyphs.ink.are_glyphs(picture.grey[None])[0]:
            return STROKES.extract(picture)
        return algorithms.vectors.cosine.with_energies(np.zeros((1, algorithms.glyphs.strokes.LENGTH), np.uint8))


@dataclass(frozen=True, kw_only=True)
class StrayGlyphs(Measure):
    """Glyphs among photos have too few local features, so they find each other by their strokes."""

    name = "strokes"

    @property
    def extractors(self) -> tuple[Extractor, ...]:
        return (GlyphStrokes(),)

    def score(self, part: Part, queries: Arrays) -> Array:
        return algorithms.vectors.cosine.cosines(queries, part[self.extractors[0]])

    def search(self, corpus: Corpus, queries: Features, selection: Selection) -> list[Hits]:
        energies = queries[self.extractors[0]]["energies"]
        if not energies.any():
            return [NO_HITS] * len(energies)
        return super().search(corpus, queries, selection)


_EXPANSION = Fusion(members=(Hamming(mirrors=False), Colour()))


@dataclass(frozen=True, kw_only=True)
class Photos(Method):
    """Scores run from 0 to 1, and a verified hit is usually over 0.5."""

    name = "photos"
    first: Verified = Verified(inner=Fusion(members=(Hamming(), Colour(), StrayGlyphs()), weights=(1, 1, 8)))  # noqa: RUF009
    expands: bool = True

    @property
    def label(self) -> str:
        return "hamming+colour/verified"

    @property
    def extractors(self) -> tuple[Extractor, ...]:
        # With thumbnails, a search for duplicates needs no second pass over the files.
        return (*self.first.extractors, THUMBNAILS)

    @property
    def layouts(self) -> tuple[Layout, ...]:
        return self.first.layouts

    def search(self, corpus: Corpus, queries: Features, selection: Selection) -> list[Hits]:
        found = self.evidence(corpus, queries, selection)
        return [selection.best(hits._replace(scores=hits.scores / (hits.scores + _HALF_SURE))) for hits in found]

    def evidence(self, corpus: Corpus, queries: Features, selection: Selection) -> list[Hits]:
        """For each query, in no order and on the scale of a fusion: the selected hits, and others."""
        found = self.first.lists(corpus, queries, selection)
        return [_expanded(corpus, hits) for hits in found] if self.expands else found


def _expanded(corpus: Corpus, hits: Hits) -> Hits:
    """A view too far from the query may be near a verified one. Sure hits get full support, and keep their order."""
    verified = [position for position in hits.in_order().positions[:SHORT_LIST].tolist() if position in hits.details]
    if not verified:
        return hits
    has_enough = len(verified) >= ENOUGH
    sure = np.unique(
        [at for at in verified if has_enough or hits.details[at]["inliers"] >= _SURE_INLIERS] + verified[:1]
    )
    pieces = [hits, Hits(sure, np.full(len(sure), _MOST_SUPPORT))]
    if not has_enough:
        # The best hit is often the query itself, which has nothing to add.
        seeds = np.array(verified[1 : 1 + _EXPANSIONS] or verified)
        features = {extractor: corpus.take(extractor, seeds) for extractor in _EXPANSION.extractors}
        for found in _EXPANSION.search(corpus, features, Selection(SHORT_LIST)):
            others = ~np.isin(found.positions, sure)
            pieces.append(Hits(found.positions[others], found.scores[others].clip(0, _MOST_SUPPORT) / len(seeds)))
    return summed(pieces)
