"""`minhash`: the Jaccard similarity of sets of visual words, for the images that share a sketch (Chum et al.)."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from lookalike import algorithms
from lookalike.arrays import Array, Arrays
from lookalike.errors import UsageError
from lookalike.features.base import Extractor
from lookalike.features.local import LOCAL
from lookalike.methods.base import Corpus, Features, Layout, Measure, Part, parameter
from lookalike.methods.photos.words import WORDS_HELP, vocabulary, word_counts

_USUAL_SKETCHES, _MAX_SKETCHES, _MAX_SIZE = 512, 4096, 16


def sketches_needed(similarity: float, recall: float, size: int) -> int:
    """The least n with 1 − (1 − Jˢ)ⁿ ≥ recall."""
    return 1 if similarity == 1 else max(1, math.ceil(math.log1p(-recall) / math.log1p(-(similarity**size))))


@dataclass(frozen=True)
class Sketches(Layout):
    """Each image's set of words, and the tables of its sketches. An image with no words is in none."""

    name = "sketches"
    size: int = 1
    count: int = 1

    def sets(self, features: Arrays, model: Arrays) -> Arrays:
        rows, words, _ = word_counts(features, model)
        offsets = algorithms.local.inverted.row_offsets(rows, len(features["offsets"]) - 1)
        hashes = algorithms.local.minhash.signatures(offsets, words, self.size * self.count)
        return {"offsets": offsets, "words": words, "keys": algorithms.local.minhash.sketches(hashes, self.size)}

    def build(self, features: Arrays, model: Arrays) -> Arrays:
        sets = dict(self.sets(features, model))
        rows = np.flatnonzero(np.diff(sets["offsets"]))
        return {**algorithms.local.minhash.tables(sets.pop("keys")[rows], rows), **sets}


@dataclass(frozen=True, kw_only=True)
class MinHash(Measure):
    """Copies, by the Jaccard similarity of their visual words, found through min-Hash sketches."""

    name = "minhash"
    words: int | None = parameter(None, WORDS_HELP, 1, 65536)
    similarity: float = parameter(0.1, "the Jaccard similarity that must be found", 0.001, 1)
    recall: float = parameter(0.95, "the chance of finding a pair of that similarity", 0, 0.999999)
    sketch_size: int | None = parameter(None, "min-Hashes a sketch (default: from those two)", 1, _MAX_SIZE)
    sketches: int | None = parameter(None, "the number of sketches (default: from those two)", 1, _MAX_SKETCHES)
    threshold: float = parameter(0.02, "keep the candidates whose similarity is over this", 0, 1)
    scores_all: bool = False

    @property
    def extractors(self) -> tuple[Extractor, ...]:
        return (LOCAL,)

    @property
    def layouts(self) -> tuple[Sketches]:
        """The longest sketches that reach the recall with the tables at hand: they let fewest others in."""
        needed = {size: sketches_needed(self.similarity, self.recall, size) for size in range(1, _MAX_SIZE + 1)}
        fitting = [size for size, count in needed.items() if count <= (self.sketches or _USUAL_SKETCHES)]
        size = self.sketch_size or max(fitting, default=1)
        count = self.sketches or needed[size]
        if count > _MAX_SKETCHES:
            raise UsageError(f"that recall needs {count:,} sketches, over the limit of {_MAX_SKETCHES:,}")
        return (Sketches(LOCAL, vocabulary(self.words), size, count),)

    def encode(self, corpus: Corpus, queries: Features) -> Arrays:
        return self.layouts[0].sets(queries[LOCAL], corpus.model(vocabulary(self.words)))

    def score(self, part: Part, queries: Arrays) -> Array:
        stored, width = part[self.layouts[0]], len(part.live)
        candidates = algorithms.local.minhash.collisions(queries["keys"], stored["entries"], stored["buckets"], width)
        scores = np.full((len(candidates), width), np.nan)
        for line, met, (start, stop) in zip(scores, candidates, pairwise(queries["offsets"]), strict=True):
            rows = np.arange(width, dtype=np.int32) if self.scores_all and stop > start else met
            line[rows] = algorithms.local.minhash.jaccard(
                queries["words"][start:stop], stored["offsets"], stored["words"], rows
            )
        scores[scores <= self.threshold] = np.nan
        return scores
