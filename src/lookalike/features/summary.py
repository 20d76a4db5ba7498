"""What the index knows of every image, whatever the method."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from lookalike import algorithms
from lookalike.arrays import Array, Arrays
from lookalike.features.base import Extractor

if TYPE_CHECKING:
    from lookalike.sources.picture import Picture


@dataclass(frozen=True)
class Summary(Extractor):
    """`digest` (n, 2) of the content, its `bytes`, the upright `size` (width, height), and `is_glyph`."""

    name = "summary"

    def extract(self, picture: "Picture") -> Arrays:
        return _rows(picture.digest, picture.length, picture.size, picture.grey[None])

    def extract_stack(self, stack: Array, first_id: int) -> Arrays:
        from lookalike.sources.picture import WORKING_SIDE, content_digest

        if stack.dtype != np.uint8 or stack.ndim != 3 or max(stack.shape[1:]) > WORKING_SIDE:
            return super().extract_stack(stack, first_id)
        return _rows(b"".join(content_digest(matrix.data) for matrix in stack), 0, stack.shape[:0:-1], stack)


def _rows(digests: bytes, length: int, size: tuple[int, ...], greys: Array) -> Arrays:
    return {
        "digest": np.frombuffer(digests, np.uint64).reshape(-1, 2),
        "bytes": np.full(len(greys), length, np.uint32),
        "size": np.full((len(greys), 2), size, np.uint32),
        "is_glyph": algorithms.glyphs.ink.are_glyphs(greys),
    }


SUMMARY = Summary()


@dataclass(frozen=True)
class Fingerprint(Extractor):
    """`digest` (n, 2) of the pixels alone, by which people's data finds a picture whose metadata was edited."""

    name = "fingerprint"

    def extract(self, picture: "Picture") -> Arrays:
        return {"digest": np.frombuffer(picture.fingerprint, np.uint64)[None]}


FINGERPRINT = Fingerprint()
