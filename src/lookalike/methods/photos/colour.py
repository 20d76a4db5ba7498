"""`colour`: the Hellinger kernel, Σ √(ab), between HSV histograms."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from lookalike import algorithms
from lookalike.arrays import Array, Arrays
from lookalike.features.base import Extractor
from lookalike.methods.base import Measure, Part

if TYPE_CHECKING:
    from lookalike.sources.picture import Picture


@dataclass(frozen=True)
class ColourRoots(Extractor):
    name = "colour"

    def extract(self, picture: "Picture") -> Arrays:
        roots = np.sqrt(algorithms.vectors.colours.histogram(picture.rgb))
        return algorithms.vectors.cosine.with_energies(np.rint(roots * (255 / roots.max())).astype(np.uint8)[None])


COLOURS = ColourRoots()


@dataclass(frozen=True, kw_only=True)
class Colour(Measure):
    """Pictures with the same colours, wherever they are; the centre counts most."""

    name = "colour"

    @property
    def extractors(self) -> tuple[Extractor, ...]:
        return (COLOURS,)

    def score(self, part: Part, queries: Arrays) -> Array:
        scores = algorithms.vectors.cosine.cosines(queries, part[COLOURS])
        scores[scores == 0] = np.nan
        return scores
