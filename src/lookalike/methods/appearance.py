"""`appearance`: the cosine between global descriptors, whitened over the collection."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from lookalike import algorithms
from lookalike.arrays import Array, Arrays
from lookalike.features.appearance import APPEARANCE
from lookalike.features.base import Extractor
from lookalike.methods.base import Corpus, Features, Measure, Part

if TYPE_CHECKING:
    from lookalike.algorithms.whitening import Whitening
    from lookalike.formats.picture import Picture

# Fewer images say too little of how a collection varies, so their descriptors are compared as they are.
MIN_SAMPLE = 8
MAX_SAMPLE = 4096


@dataclass(frozen=True, kw_only=True)
class Appearance(Measure):
    """Pictures with a similar overall look: colour, layout and texture, whatever they show."""

    name = "appearance"

    @property
    def extractors(self) -> tuple[Extractor, ...]:
        return (APPEARANCE,)

    def encode(self, corpus: Corpus, queries: Features) -> tuple["Whitening | None", Arrays]:
        whitening = corpus.remember(self.name, lambda: _fitted(corpus))
        return whitening, _comparable(queries[APPEARANCE], whitening)

    def score(self, part: Part, queries: tuple["Whitening | None", Arrays]) -> Array:
        whitening, encoded = queries
        rows = part.remember(self.name, lambda: _comparable(part[APPEARANCE], whitening))
        return algorithms.cosine.cosines(encoded, rows)

    def compare(self, a: "Picture", b: "Picture") -> float | None:
        first, second = (_comparable(APPEARANCE.extract(picture), None) for picture in (a, b))
        return float(algorithms.cosine.cosines(first, second).item())


def _fitted(corpus: Corpus) -> "Whitening | None":
    """The sample is spread evenly over the ids, so it does not depend on the segments."""
    if len(corpus) < MIN_SAMPLE:
        return None
    count = min(len(corpus), MAX_SAMPLE)
    sample = corpus.take(APPEARANCE, np.arange(count) * len(corpus) // count)
    return algorithms.whitening.fit(sample["vectors"], algorithms.appearance.BLOCKS.values())


def _comparable(features: Arrays, whitening: "Whitening | None") -> Arrays:
    vectors = features["vectors"]
    return algorithms.cosine.with_energies(vectors if whitening is None else whitening.apply(vectors))
