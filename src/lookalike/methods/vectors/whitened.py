"""The cosine between vectors that are first whitened over the collection."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from lookalike import algorithms
from lookalike.arrays import Array, Arrays
from lookalike.methods.base import Corpus, Features, Measure, Part

if TYPE_CHECKING:
    from lookalike.algorithms.vectors.whitening import Whitening

# Fewer images say too little of how a collection varies, so their vectors are compared as they are.
MIN_SAMPLE = 8
MAX_SAMPLE = 4096


@dataclass(frozen=True, kw_only=True)
class Whitened(Measure):
    """On the `vectors` of the first extractor."""

    def fit(self, sample: Array) -> "Whitening":
        raise NotImplementedError

    def encode(self, corpus: Corpus, queries: Features) -> tuple["Whitening | None", Arrays]:
        whitening = corpus.remember(self, lambda: self._fitted(corpus))
        return whitening, comparable(queries[self.extractors[0]], whitening)

    def score(self, part: Part, queries: tuple["Whitening | None", Arrays]) -> Array:
        whitening, encoded = queries
        rows = part.remember(self, lambda: comparable(part[self.extractors[0]], whitening))
        return algorithms.vectors.cosine.cosines(encoded, rows)

    def _fitted(self, corpus: Corpus) -> "Whitening | None":
        """The sample is spread evenly over the ids, so it does not depend on the segments."""
        if len(corpus) < MIN_SAMPLE:
            return None
        count = min(len(corpus), MAX_SAMPLE)
        return self.fit(corpus.take(self.extractors[0], np.arange(count) * len(corpus) // count)["vectors"])


def comparable(features: Arrays, whitening: "Whitening | None") -> Arrays:
    vectors = features["vectors"]
    return algorithms.vectors.cosine.with_energies(vectors if whitening is None else whitening.apply(vectors))
