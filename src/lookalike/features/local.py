"""Local features: keypoints with RootSIFT descriptors, shared by every method that matches parts of photos."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from lookalike import algorithms
from lookalike.arrays import Array, Arrays, offsets_of
from lookalike.features.base import Extractor

if TYPE_CHECKING:
    from lookalike.sources.picture import Picture

MOST_FEATURES = 800
NORM = 56
"""The length of a descriptor."""
_ENLARGED_SIDE = 512
_UNITS = np.array([0xFFFF, 0xFFFF, 0xFFFF, 0x10000 / (2 * np.pi)], np.float32)
_MIRRORED = np.arange(128).reshape(8, 4, 4)[-np.arange(8), ::-1].ravel()


@dataclass(frozen=True)
class LocalFeatures(Extractor):
    """`points` (4 × uint16) and `descriptors` (128 × 4 bits), strongest first. Read both with this module."""

    name = "local"

    def extract(self, picture: "Picture") -> Arrays:
        from PIL import Image

        grey = picture.grey
        # A small image has too few features at its own size.
        if (factor := min(2, _ENLARGED_SIDE / max(grey.shape))) > 1.1:
            size = round(grey.shape[1] * factor), round(grey.shape[0] * factor)
            grey = np.asarray(Image.fromarray(grey).resize(size, Image.Resampling.BILINEAR))
        points, values = algorithms.local.sift.describe(grey, MOST_FEATURES, NORM)
        points[:, :2] += 0.5
        points[:, :3] /= max(grey.shape)
        return {
            "offsets": offsets_of([len(points)]),
            "points": np.rint(points * _UNITS).astype(np.int64).astype(np.uint16),
            "descriptors": values[:, :64] | (values[:, 64:] << 4),
        }


def places(points: Array) -> Array:
    """(x, y, σ, angle in radians). Lengths are shares of the image's longer side, from its top left corner."""
    return points / _UNITS


def values(descriptors: Array, *, mirrored: bool = False) -> Array:
    """(n, 128) uint8. `mirrored` gives the descriptors that the mirror image would have."""
    unpacked = np.concatenate([descriptors & 15, descriptors >> 4], axis=1)
    return unpacked.take(_MIRRORED, axis=1) if mirrored else unpacked


LOCAL = LocalFeatures()
