"""`glyphs`: the short list of `strokes`, re-ranked by bending each glyph onto the query."""

from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from lookalike import algorithms
from lookalike.arrays import Array, take
from lookalike.features.base import Extractor
from lookalike.features.strokes import BITMAPS, SMALL_BITMAPS, STROKES, InkBitmaps
from lookalike.methods.base import Corpus, Features, Hits, Method, Selection, Traits
from lookalike.methods.glyphs.strokes import Strokes

if TYPE_CHECKING:
    from lookalike.algorithms.glyphs.skeleton import Skeletons

# These are fixed, so that the first results do not depend on how many are asked for.
SHORT_LIST = 100
BENT = 12
"""How many of the short list are bent onto the query."""
FEW = 64
"""Up to this many glyphs are all compared with the query, and with each other."""
# Full support divides a distance by 1 + PULL.
PULL = 6.0


@dataclass(frozen=True, kw_only=True)
class Glyphs(Method):
    """Characters and symbols: the best matches of `strokes`, each bent onto the query and compared again."""

    name = "glyphs"
    bitmaps: InkBitmaps = BITMAPS

    def adapted(self, traits: Traits) -> Method:
        """A stack of tiny matrices has little detail to store."""
        is_tiny = traits.shape is not None and max(traits.shape) <= SMALL_BITMAPS.side
        return replace(self, bitmaps=SMALL_BITMAPS) if is_tiny else self

    @property
    def extractors(self) -> tuple[Extractor, ...]:
        return (STROKES, self.bitmaps)

    def search(self, corpus: Corpus, queries: Features, selection: Selection) -> list[Hits]:
        found = Strokes().search(corpus, queries, selection.at_least(SHORT_LIST))
        skeletons = algorithms.glyphs.skeleton.skeletons(queries[self.bitmaps]["bitmaps"])
        measure = self._among_few if len(corpus) <= FEW else self._among_many
        for row, hits in enumerate(found):
            if len(hits.positions):
                distances = measure(corpus, skeletons.at(slice(row, row + 1)), hits)
                found[row] = selection.best(Hits(hits.positions, 1 / (1 + distances)))
        return found

    def _skeletons(self, corpus: Corpus, positions: Array) -> "Skeletons":
        return algorithms.glyphs.skeleton.skeletons(corpus.take(self.bitmaps, positions)["bitmaps"])

    def _among_few(self, corpus: Corpus, query: "Skeletons", hits: Hits) -> Array:
        """A few glyphs are often one of each kind, so they lend each other no support."""
        shapes = algorithms.glyphs.shapes
        skeletons, weight, crowding = corpus.remember(self, partial(self._survey, corpus))
        distances = shapes.distances(
            query, skeletons.at(hits.positions), hits.scores, weight, shapes.TURNED_AND_SLANTED
        )
        weighed: Array = distances * crowding[hits.positions]
        return weighed

    def _survey(self, corpus: Corpus) -> tuple["Skeletons", float, Array]:
        """Every glyph's skeleton, the weight of their stroke directions, and every glyph's crowding."""
        positions = np.arange(len(corpus))
        skeletons, strokes = self._skeletons(corpus, positions), corpus.take(STROKES, positions)
        inked = np.flatnonzero(strokes["energies"])
        cosines = algorithms.vectors.cosine.cosines(take(strokes, inked), take(strokes, inked))
        weight, crowding = algorithms.glyphs.shapes.direction_weight(skeletons.pens[inked]), np.ones(len(corpus))
        crowding[inked] = algorithms.glyphs.shapes.crowding(skeletons.at(inked), cosines, weight)
        return skeletons, weight, crowding

    def _among_many(self, corpus: Corpus, query: "Skeletons", hits: Hits) -> Array:
        """No hit beyond the short list passes another, and an identical image stays at the distance 0."""
        distances: Array = np.maximum(1 - hits.scores, 0)
        # Copies are bent alike, so a tie extends the list.
        count = np.count_nonzero(distances[:SHORT_LIST] <= distances[:BENT].max())
        shapes, skeletons = algorithms.glyphs.shapes, self._skeletons(corpus, hits.positions[:count])
        bent = shapes.distances(query, skeletons, hits.scores[:count], shapes.direction_weight(skeletons.pens))
        if bent.any():
            distances *= bent.max() / distances[count - 1]
        distances[:count] = bent
        candidates, head = corpus.take(STROKES, hits.positions[:SHORT_LIST]), distances[:SHORT_LIST]
        support = algorithms.glyphs.diffusion.support(-head, algorithms.vectors.cosine.cosines(candidates, candidates))
        head /= 1 + PULL * support**2
        return distances
