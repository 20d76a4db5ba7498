"""`strokes`: the cosine between two glyphs' stroke directions."""

from dataclasses import dataclass

from lookalike import algorithms
from lookalike.arrays import Array, Arrays
from lookalike.features.base import Extractor
from lookalike.features.strokes import STROKES
from lookalike.methods.base import Measure, Part


@dataclass(frozen=True, kw_only=True)
class Strokes(Measure):
    """Characters and symbols by the directions of their strokes, whatever their place, size and slant."""

    name = "strokes"

    @property
    def extractors(self) -> tuple[Extractor, ...]:
        return (STROKES,)

    def score(self, part: Part, queries: Arrays) -> Array:
        return algorithms.vectors.cosine.cosines(queries, part[STROKES])
