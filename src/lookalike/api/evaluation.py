"""`evaluate`: how well methods retrieve labelled images."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from lookalike.api.collection import Collection
from lookalike.api.pairs import CollectionLike, as_collection, as_queries
from lookalike.engine.executors.base import Executor
from lookalike.engine.index import Index
from lookalike.engine.searching import Queries
from lookalike.engine.snapshot import Snapshot
from lookalike.errors import InputError
from lookalike.methods.registry import MethodLike, methods_named
from lookalike.sources.source import Given, Stack
from lookalike.tasks import evaluate as evaluating
from lookalike.tasks.labels import Labels, labels_of, spelled_as
from lookalike.tasks.search import Images, check_count


def evaluate(
    collection: CollectionLike,
    queries: Collection | Images | None = None,
    method: MethodLike | Sequence[MethodLike] = "auto",
    k: int = 10,
    *,
    labels: Labels | None = None,
    query_labels: Labels | None = None,
    classes: Sequence[Any] | None = None,
    per_class: int | None = None,
    max_queries: int | None = None,
    **parameters: Any,
) -> list[evaluating.Evaluation]:
    """Precision at 1..k, mAP and time per query of each method. Relevant images have the query's label.

    Without `queries`, each image is a query against the others. `classes` and `per_class` draw a seeded
    sample of the collection, and `max_queries` one of the queries.
    """
    check_count("k", k)
    for name, count in {"per_class": per_class, "max_queries": max_queries}.items():
        check_count(name, 1 if count is None else count)
    methods, images = methods_named(method, **parameters), as_collection(collection)
    outside = None if queries is None else as_queries(queries)
    is_sampled = classes is not None or per_class is not None
    index = images.engine
    ids = index.ready(*([] if is_sampled else methods)).snapshot.ids()
    if not ids:
        raise InputError("the collection has no images")
    known = labels_of(images.source, ids, labels, "--labels")
    if labels is None and len(set(known)) == 1 and queries is None:
        raise InputError(f"every image has the label {known[0]}; sort them into folders, or give --labels")
    if is_sampled:
        places = evaluating.draw(known, classes, per_class)
        source, ids, known = images.source, [ids[place] for place in places], known[places]
        sample = Stack(source.array[ids]) if isinstance(source, Stack) else Given(list(map(source.picture, ids)))
        index = Index(sample, None, Executor())
    snapshot, adapted = index.ready(*methods)
    if outside is None:
        asked, wanted = Queries(snapshot, range(len(snapshot))), known
    else:
        asked = outside.queries
        assert not isinstance(asked.images, Snapshot)
        wanted = spelled_as(labels_of(asked.images, asked.keys, query_labels, "--query-labels"), known)
    places = evaluating.at_most(np.flatnonzero(np.isin(wanted, known) | (classes is None)), max_queries)
    asked = Queries(asked.images, [asked.keys[place] for place in places])
    return [
        evaluating.evaluate(each.label, snapshot, picked, known, asked, wanted[places], k)
        for each, picked in zip(methods, adapted, strict=True)
    ]
