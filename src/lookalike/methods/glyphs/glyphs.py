"""`glyphs`: the short list of `strokes`, re-ranked by how its images resemble each other."""

from dataclasses import dataclass

from lookalike import algorithms
from lookalike.features.base import Extractor
from lookalike.features.strokes import STROKES
from lookalike.methods.base import Corpus, Features, Hits, Method, Selection
from lookalike.methods.glyphs.strokes import Strokes

# Fixed, so that the first results do not depend on how many are asked for.
SHORT_LIST = 100
# Full support divides a distance by 1 + PULL.
PULL = 20.0


@dataclass(frozen=True, kw_only=True)
class Glyphs(Method):
    """Characters and symbols: `strokes`, favouring the matches that belong with the other best matches."""

    name = "glyphs"

    @property
    def extractors(self) -> tuple[Extractor, ...]:
        return (STROKES,)

    def search(self, corpus: Corpus, queries: Features, selection: Selection) -> list[Hits]:
        found = Strokes().search(corpus, queries, selection.at_least(SHORT_LIST))
        return [selection.best(_reranked(corpus, hits)) for hits in found]


def _reranked(corpus: Corpus, hits: Hits) -> Hits:
    """Distances only shrink, so the short list stays ahead of the rest, and an identical image first."""
    if not len(hits.positions):
        return hits
    candidates = corpus.take(STROKES, hits.positions[:SHORT_LIST])
    scores = hits.scores.copy()
    head = scores[:SHORT_LIST]
    support = algorithms.glyphs.diffusion.support(head, algorithms.vectors.cosine.cosines(candidates, candidates))
    pull = PULL * support**2
    head += (1 - head) * (pull / (1 + pull))
    return Hits(hits.positions, scores)
