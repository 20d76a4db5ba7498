"""The global descriptor of colour, layout and texture."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from lookalike import algorithms
from lookalike.arrays import Arrays
from lookalike.features.base import Extractor

if TYPE_CHECKING:
    from lookalike.sources.picture import Picture


@dataclass(frozen=True)
class AppearanceDescriptor(Extractor):
    """`vectors` (n, d) uint8, in the blocks of `algorithms.vectors.appearance.BLOCKS`."""

    name = "appearance"

    def extract(self, picture: "Picture") -> Arrays:
        return {"vectors": algorithms.vectors.appearance.describe(picture.rgb)[None]}


APPEARANCE = AppearanceDescriptor()
