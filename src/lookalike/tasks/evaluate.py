"""Precision at K, mean average precision and time per query, for several methods side by side."""

import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from lookalike import algorithms
from lookalike.arrays import Array, take
from lookalike.engine import searching
from lookalike.engine.index import Index
from lookalike.engine.queries import Queries, StoredQueries
from lookalike.engine.snapshot import Snapshot
from lookalike.errors import InputError, UsageError
from lookalike.methods.base import Hits, Method, Selection
from lookalike.sources.rows import in_memory
from lookalike.tasks.labels import Labels, labels_of, spelled_as
from lookalike.tasks.queries import NamedQueries

_TIMED_QUERIES = 64
_SEED = 0


@dataclass(frozen=True)
class Evaluation:
    """`method` is as it was asked for, and `picked` what ran."""

    method: str
    picked: str
    precision_at: dict[int, float]
    map: float
    seconds_per_query: float
    queries: int
    images: int

    def to_json(self) -> dict[str, Any]:
        return {**vars(self), "precision_at": {str(k): value for k, value in self.precision_at.items()}}


class Sample(NamedTuple):
    """Limits on the collection's labels, on its images of each label, and on the queries."""

    classes: Sequence[Any] | None = None
    per_class: int | None = None
    max_queries: int | None = None

    @property
    def draws_images(self) -> bool:
        return self.classes is not None or self.per_class is not None


def evaluate(
    index: Index,
    methods: Sequence[Method],
    outside: NamedQueries | None,
    k: int,
    sample: Sample,
    labels: Labels | None,
    query_labels: Labels | None,
) -> list[Evaluation]:
    """Without `outside` queries, each image is a query against the others."""
    source, is_sampled = index.source, sample.draws_images
    ids = index.ready(*([] if is_sampled else methods)).snapshot.ids()
    if not ids:
        raise InputError("the collection has no images")
    known = labels_of(source, ids, labels, "--labels")
    if labels is None and len(set(known)) == 1 and outside is None:
        raise InputError(f"every image has the label {known[0]}; sort them into folders, or give --labels")
    classes = None if sample.classes is None else spelled_as(sample.classes, known).tolist()
    if is_sampled:
        places = _draw(known, classes, sample.per_class)
        index, known = Index(in_memory(source, [ids[place] for place in places])), known[places]
    snapshot, adapted = index.ready(*methods)
    asked: Queries = StoredQueries(snapshot, range(len(snapshot)))
    wanted = known
    if outside:
        asked = outside.queries
        wanted = spelled_as(labels_of(outside.source, outside.ids, query_labels, "--query-labels"), known)
    places = at_most(np.flatnonzero(np.isin(wanted, known) | (classes is None)), sample.max_queries)
    asked = asked.only([asked.keys[place] for place in places])
    return [
        _evaluation(each.label, snapshot, picked, known, asked, wanted[places], k, outside is None)
        for each, picked in zip(methods, adapted, strict=True)
    ]


def _draw(labels: Array, classes: Sequence[Any] | None, per_class: int | None) -> Array:
    """The places of a seeded sample of each class, in order."""
    names = np.unique(labels).tolist()
    wanted = names if classes is None else [str(name) for name in classes]
    if unknown := sorted(set(wanted) - set(names)):
        raise UsageError(f"no image has the label {unknown[0]!r}; there are {', '.join(names[:20])}")
    shuffled = np.random.default_rng(_SEED).permutation(len(labels))
    return np.unique(np.concatenate([shuffled[labels[shuffled] == name][:per_class] for name in wanted]))


def at_most(places: Array, count: int | None) -> Array:
    return np.sort(np.random.default_rng(_SEED).permutation(places)[:count])


def _quality(classes: Array, query_classes: dict[Any, int], k: int, is_own: bool, key: Any, hits: Hits) -> Array:
    """Precision at 1..k, and then the average precision."""
    others = hits.positions != key if is_own else slice(None)
    is_relevant = classes == query_classes[key]
    wanted = int(is_relevant.sum()) - is_own
    at_k, average = algorithms.metrics.precisions(hits.scores[others], is_relevant[hits.positions[others]], wanted, k)
    return np.append(at_k, average)


def _evaluation(
    name: str,
    snapshot: Snapshot,
    method: Method,
    labels: Array,
    queries: Queries,
    query_labels: Array,
    k: int,
    is_own: bool,
) -> Evaluation:
    """Queries that are the snapshot's own images are scored against the others."""
    names, classes = np.unique(np.concatenate([labels, query_labels]), return_inverse=True)
    classes, query_classes = classes[: len(labels)], classes[len(labels) :]
    lonely = np.bincount(classes, minlength=len(names))[query_classes] <= is_own
    if lonely.all():
        raise InputError("no query has the label of another image of the collection")
    if lonely.any():
        logging.getLogger("lookalike").warning("%d queries have no relevant image, and score 0", lonely.sum())
    quality = partial(_quality, classes, dict(zip(queries.keys, query_classes.tolist(), strict=True)), k, is_own)
    rows = [row for _, row in searching.search_reduced(snapshot, method, queries, len(snapshot), quality)]
    if not rows:
        raise InputError("no query could be read")
    *at_k, average = np.mean(rows, axis=0).tolist()
    seconds = _seconds_per_query(snapshot, method, queries, k)
    return Evaluation(name, method.label, dict(enumerate(at_k, 1)), average, seconds, len(rows), len(snapshot))


def _seconds_per_query(snapshot: Snapshot, method: Method, queries: Queries, k: int) -> float:
    """Scoring alone: the features are extracted first, and a first run compiles and maps what it needs."""
    sample = queries.only(queries.keys[:_TIMED_QUERIES]).extracted(method.extractors)
    if not sample.ids:
        return float("nan")
    selection = Selection(min(k, len(snapshot)))
    method.search(snapshot, {each: take(rows, np.arange(1)) for each, rows in sample.features.items()}, selection)
    start = time.perf_counter()
    method.search(snapshot, sample.features, selection)
    return (time.perf_counter() - start) / len(sample.ids)
