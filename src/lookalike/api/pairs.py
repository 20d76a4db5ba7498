"""`compare` for two images, and `match` for two sets."""

from collections.abc import Callable
from typing import Any

from lookalike.api.collection import Collection
from lookalike.arrays import Array
from lookalike.engine.searching import Queries
from lookalike.engine.snapshot import Snapshot
from lookalike.methods.registry import MethodLike, method_named
from lookalike.sources.picture import ImageId, Picture, Region
from lookalike.sources.source import OneImage, PathLike, read_picture
from lookalike.tasks import compare as comparing
from lookalike.tasks import match as matching
from lookalike.tasks.search import Images, NamedQueries, open_queries

CollectionLike = Collection | PathLike | Array


def as_collection(images: CollectionLike) -> Collection:
    return images if isinstance(images, Collection) else Collection(images)


def as_queries(images: Collection | Images) -> NamedQueries:
    if not isinstance(images, Collection):
        return open_queries(images)
    ids = images.ids
    return NamedQueries(Queries(images.source, ids), ids)


def compare(a: OneImage, b: OneImage, method: MethodLike = "eacsm", **parameters: Any) -> comparing.Comparison:
    """The `score` of b for the query a, and on request its `evidence()`."""
    chosen = method_named(method, **parameters)
    return comparing.compare(read_picture(a), read_picture(b), chosen)


def match(
    queries: Collection | Images,
    collection: CollectionLike,
    method: MethodLike = "auto",
    *,
    candidates: int | None = None,
    **parameters: Any,
) -> matching.Matching:
    """Give each query its own image of the collection, with the best total score.

    All pairs are weighed up to 4,096 × 4,096; beyond that, or if it is given, each query's best `candidates`.
    """
    opened = as_queries(queries)
    return matching.match(as_collection(collection).ready(method, **parameters), opened, candidates)


def picture_finder(images: Collection | Images, region: Region | None = None) -> Callable[[ImageId], Picture]:
    """From the name that results give one of these images, to its picture."""
    if isinstance(images, Collection):
        return images.picture
    opened = open_queries(images, region)
    source, keys = opened.queries.images, dict(zip(opened.names, opened.queries.keys, strict=True))
    assert not isinstance(source, Snapshot)
    return lambda name: source.picture(keys[name])
