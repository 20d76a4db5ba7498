"""The ink of a page."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from lookalike.arrays import Array, Arrays, offsets_of
from lookalike.features.base import Extractor

if TYPE_CHECKING:
    from lookalike.sources.picture import Picture

REDUCTION = 6


@dataclass(frozen=True)
class Writing(Extractor):
    """`bytes`: the height and width as two int32, and then the reduced pixels."""

    name = "writing"

    def extract(self, picture: "Picture") -> Arrays:
        ink = ink_of(picture)
        content = np.concatenate([np.array(ink.shape, np.int32).view(np.uint8), ink.ravel()])
        return {"offsets": offsets_of([len(content)]), "bytes": content}


def ink_of(picture: "Picture") -> Array:
    from PIL import Image

    return np.asarray(Image.fromarray(picture.decode()[0]).convert("L").reduce(REDUCTION))


def stored_ink(features: Arrays, row: int) -> Array:
    content = features["bytes"][features["offsets"][row] : features["offsets"][row + 1]]
    return content[8:].reshape(content[:8].view(np.int32))


WRITING = Writing()
