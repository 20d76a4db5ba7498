"""`appearance`: the cosine between global descriptors, whitened over the collection."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from lookalike import algorithms
from lookalike.arrays import Array
from lookalike.features.appearance import APPEARANCE
from lookalike.features.base import Extractor
from lookalike.methods.vectors.whitened import Whitened

if TYPE_CHECKING:
    from lookalike.algorithms.vectors.whitening import Whitening


@dataclass(frozen=True, kw_only=True)
class Appearance(Whitened):
    """Pictures with a similar overall look: colour, layout and texture, whatever they show."""

    name = "appearance"

    @property
    def extractors(self) -> tuple[Extractor, ...]:
        return (APPEARANCE,)

    def fit(self, sample: Array) -> "Whitening":
        return algorithms.vectors.whitening.fit(sample, algorithms.vectors.appearance.BLOCKS.values())
