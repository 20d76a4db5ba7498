"""For a person who looks at a collection: why a hit was found, what to draw on, and `judging`."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from lookalike.api.collection import Collection
from lookalike.api.pairs import CollectionLike, as_collection
from lookalike.errors import InputError, StoreError
from lookalike.features.summary import SUMMARY
from lookalike.library import votes
from lookalike.methods.matrices.submatrix import Submatrix
from lookalike.methods.photos.verification import Correspondences, correspondences
from lookalike.methods.registry import MethodLike
from lookalike.sources.picture import ImageId, Picture
from lookalike.sources.source import OneImage, PathLike, read_picture
from lookalike.store import directory
from lookalike.tasks.compare import CommonSquares
from lookalike.tasks.judgements.asking import Judging

_PAPER_SAMPLE = 16


def explain(
    query: OneImage, collection: CollectionLike, id: ImageId, method: MethodLike = "auto", **parameters: Any
) -> CommonSquares | Correspondences:
    """The evidence for the hit `id`. Unlike `compare`, a submatrix measure sees the images at the search's size."""
    images = as_collection(collection)
    pictures = read_picture(query), images.picture(id)
    picked = images.ready(method, **parameters).method
    if not isinstance(picked, Submatrix):
        return correspondences(*pictures)
    a, b = (Picture.of_array(picked.extractors[0].extract(each)["cells"][0]) for each in pictures)
    return CommonSquares(*replace(picked, size=None, levels=256, align=False).common_squares(a, b))


def glyph_paper(collection: Collection) -> str | None:
    """The ground of a collection of glyphs, "dark" or "light", for a drawn query to match. None for photos."""
    step = max(1, len(collection) // _PAPER_SAMPLE)
    places, grounds = range(0, len(collection), step), []
    for start in places:
        for id in collection.ids_between(start, start + 1):
            with suppress(InputError):
                picture = collection.picture(id)
                if SUMMARY.extract(picture)["is_glyph"][0]:
                    grounds.append(np.median(picture.grey))
    if 2 * len(grounds) <= len(places):
        return None
    return "dark" if np.median(grounds) < 128 else "light"


def judging(collection: CollectionLike, file: PathLike | None = None) -> Judging:
    """Collect votes on pairs of images, in `file`: by default votes.csv in the folder of the index."""
    images = as_collection(collection)
    if file is None:
        if images.index_path is None or directory.is_temporary(images.index_path):
            raise StoreError("this index is not kept, so votes would be lost; name a file for them (--votes FILE)")
        file = images.index_path / votes.FILE_NAME
    return Judging(images.engine, Path(file))
