"""Search: queries in any form, and results with ids."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from lookalike.engine import searching
from lookalike.engine.index import Prepared, report_skipped
from lookalike.engine.searching import Queries
from lookalike.errors import InputError, UsageError
from lookalike.sources.picture import ImageId, Region
from lookalike.sources.source import Folder, Given, OneImage, holds_many, open_source, read_picture
from lookalike.sources.walk import list_folder

Images = OneImage | Iterable[OneImage]


class Hit(NamedTuple):
    """A verified hit has `inliers`, and the `outline` of the query in the image: four (x, y) at full size."""

    id: ImageId
    score: float
    inliers: int | None = None
    outline: list[list[float]] | None = None
    mirrored: bool | None = None

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in self._asdict().items() if value is not None}


class Results(list[Hit]):
    """The hits of one `query`, best first. `method` is the one that ran: what `auto` picked, say."""

    def __init__(self, hits: Iterable[Hit], query: ImageId, method: str) -> None:
        super().__init__(hits)
        self.query, self.method = query, method

    def to_json(self) -> dict[str, Any]:
        return {"query": self.query, "method": self.method, "hits": [hit.to_json() for hit in self]}


@dataclass(frozen=True)
class NamedQueries:
    """`names` are the ids that results give the queries, in the order of `queries.keys`."""

    queries: Queries
    names: Sequence[Any]

    def name_of(self) -> dict[Any, Any]:
        return dict(zip(self.queries.keys, self.names, strict=True))


def one_query(image: OneImage, region: Region | None = None) -> NamedQueries:
    is_path = isinstance(image, str | os.PathLike)
    picture = read_picture(image)
    if region is not None:
        if np.shape(region) != (4,) or not all(isinstance(value, Integral) for value in region):
            raise UsageError(f"a region is four whole numbers, x, y, width and height, not {region!r}")
        picture = picture.cropped(region)
    return NamedQueries(Queries(Given([picture]), [0]), [os.fspath(image) if is_path else 0])  # type: ignore[arg-type]


def _is_stack(images: object) -> bool:
    """An array like (480, 640, 3) is one colour image, not 480 matrices of 640×3."""
    shape: tuple[int, ...] = images.shape if isinstance(images, np.ndarray) else ()
    return len(shape) > 2 and not (len(shape) == 3 and shape[2] in (3, 4) and min(shape[:2]) > 16)


def open_queries(images: Images, region: Region | None = None) -> NamedQueries:
    """From a folder, a stack, a list of images, or one image."""
    is_source = holds_many(images) if isinstance(images, str | os.PathLike) else _is_stack(images)
    if not is_source and not isinstance(images, list | tuple | Iterator):
        return one_query(images, region)  # type: ignore[arg-type]
    if region is not None:
        raise UsageError("a region needs one query image, not a folder or a stack")
    if not is_source:
        given: list[Any] = list(images)  # type: ignore[arg-type]
        names = [os.fspath(each) if isinstance(each, str | os.PathLike) else at for at, each in enumerate(given)]
        return NamedQueries(Queries(Given([read_picture(each) for each in given]), range(len(given))), names)
    source = open_source(images)  # type: ignore[arg-type]
    if not isinstance(source, Folder):
        return NamedQueries(Queries(source, range(len(source.array))), range(len(source.array)))
    listing = list_folder(source.path)
    report_skipped(listing.unreadable)
    if not listing.ids:
        raise InputError(f"there are no images in {source.path}")
    ids = sorted(listing.ids, key=os.fsencode)
    return NamedQueries(Queries(source, ids), ids)


def check_count(name: str, value: Any) -> None:
    if not isinstance(value, Integral) or value < 1:
        raise UsageError(f"{name} must be a whole number of at least 1, not {value!r}")


def search(ready: Prepared, queries: NamedQueries, k: int) -> Iterator[Results]:
    check_count("k", k)
    snapshot, names = ready.snapshot, queries.name_of()
    for key, hits in searching.search(snapshot, ready.method, queries.queries, k):
        rows = zip(snapshot.ids(hits.positions), hits.scores.tolist(), hits.positions.tolist(), strict=True)
        found = (Hit(id, score, **hits.details.get(position, {})) for id, score, position in rows)
        yield Results(found, names[key], ready.method.label)
