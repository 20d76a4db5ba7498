"""`evaluate`: how well methods retrieve labelled images."""

from collections.abc import Sequence
from typing import Any

from lookalike.api.collection import Collection, CollectionLike, as_collection, as_queries
from lookalike.errors import UsageError
from lookalike.methods.registry import MethodLike, methods_named
from lookalike.sources.base import PathLike
from lookalike.tasks import evaluate as evaluating
from lookalike.tasks.evaluate_spotting import evaluate_spotting
from lookalike.tasks.labels import Labels
from lookalike.tasks.queries import Images, Target
from lookalike.tasks.search import check_count


def evaluate(
    collection: CollectionLike,
    queries: Collection | Images | None = None,
    method: MethodLike | Sequence[MethodLike] = "auto",
    k: int = 10,
    *,
    labels: Labels | None = None,
    query_labels: Labels | None = None,
    boxes: PathLike | None = None,
    classes: Sequence[Any] | None = None,
    per_class: int | None = None,
    max_queries: int | None = None,
    **parameters: Any,
) -> list[evaluating.Evaluation]:
    """Precision at 1..k, mAP and time per query of each method. Relevant images have the query's label.

    Without `queries`, each image is a query against the others. `classes` and `per_class` draw a seeded
    sample of the collection, and `max_queries` one of the queries.

    With `boxes`, a table of page, x, y, width, height and word, it scores `spot`. Each box is then a query against
    the others, and `classes` chooses among the queries.
    """
    check_count("k", k)
    for name, count in {"per_class": per_class, "max_queries": max_queries}.items():
        check_count(name, 1 if count is None else count)
    methods, index = methods_named(method, **parameters), as_collection(collection).engine
    if boxes is not None:
        if (
            method != "auto"
            or parameters
            or any(each is not None for each in (queries, labels, query_labels, per_class))
        ):
            raise UsageError("boxes hold the queries and their labels; only k, classes and max_queries go with them")
        return [evaluate_spotting(index, boxes, k, classes, max_queries)]
    sample = evaluating.Sample(classes, per_class, max_queries)
    # A sample has an index of its own, whose methods may need other features than the whole collection's.
    target = None if sample.draws_images else Target(index, methods)
    outside = None if queries is None else as_queries(queries, target=target)
    return evaluating.evaluate(index, methods, outside, k, sample, labels, query_labels)
