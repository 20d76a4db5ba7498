"""`compare` for two images, and `match` for two sets."""

from typing import Any

from lookalike.api.collection import Collection, CollectionLike, as_collection, as_queries
from lookalike.methods.registry import MethodLike, method_named
from lookalike.sources.source import OneImage, read_picture
from lookalike.tasks import compare as comparing
from lookalike.tasks import match as matching
from lookalike.tasks.queries import Images, Target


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
    index, chosen = as_collection(collection).engine, method_named(method, **parameters)
    opened = as_queries(queries, target=Target(index, [chosen]))
    return matching.match(index.ready(chosen), opened, candidates)
