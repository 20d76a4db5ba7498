"""For a person who looks at a collection: why a hit was found, and `judging`."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from lookalike.api.collection import CollectionLike, as_collection
from lookalike.features.summary import SUMMARY
from lookalike.methods.photos.verification import Correspondences
from lookalike.methods.registry import MethodLike
from lookalike.sources.base import PathLike
from lookalike.sources.ids import ImageId
from lookalike.sources.source import OneImage, read_picture
from lookalike.tasks import compare
from lookalike.tasks.judgements.asking import Judging


def explain(
    query: OneImage, collection: CollectionLike, id: ImageId, method: MethodLike = "auto", **parameters: Any
) -> compare.CommonSquares | Correspondences:
    """The evidence for the hit `id`. Unlike `compare`, a submatrix measure sees the images at the search's size."""
    images, picture = as_collection(collection), read_picture(query)
    picked = images.ready(method, **parameters).method
    return compare.explain(picture, images.picture(id), picked)


def sizes_of(collection: CollectionLike, ids: Iterable[ImageId]) -> list[list[int]]:
    """The upright [width, height] of each image, from the index."""
    snapshot = as_collection(collection).engine.ready().snapshot
    sizes = snapshot.column(SUMMARY, "size") if len(snapshot) else np.empty((0, 2), int)
    return [sizes[snapshot.position(id)].tolist() for id in ids]


def judging(collection: CollectionLike, file: PathLike | None = None) -> Judging:
    """Collect votes on pairs of images. They are kept with the user's other decisions, or else in the CSV `file`."""
    return Judging(as_collection(collection).engine, file)
