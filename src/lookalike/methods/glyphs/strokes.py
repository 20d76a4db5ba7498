"""`strokes`: the cosine between two glyphs' stroke directions."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from lookalike import algorithms
from lookalike.arrays import Array, Arrays
from lookalike.features.base import Extractor
from lookalike.features.strokes import STROKES
from lookalike.methods.base import Measure, Part

if TYPE_CHECKING:
    from lookalike.sources.picture import Picture


@dataclass(frozen=True, kw_only=True)
class Strokes(Measure):
    """Characters and symbols by the directions of their strokes, whatever their place, size and slant."""

    name = "strokes"

    @property
    def extractors(self) -> tuple[Extractor, ...]:
        return (STROKES,)

    def score(self, part: Part, queries: Arrays) -> Array:
        return algorithms.vectors.cosine.cosines(queries, part[STROKES])

    def compare(self, a: "Picture", b: "Picture") -> float | None:
        score = algorithms.vectors.cosine.cosines(STROKES.extract(a), STROKES.extract(b)).item()
        return None if np.isnan(score) else float(score)
