"""Precision at K, mean average precision and time per query, for several methods side by side."""

import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from lookalike import algorithms
from lookalike.arrays import Array, take
from lookalike.engine import searching
from lookalike.engine.searching import Queries
from lookalike.engine.snapshot import Snapshot
from lookalike.errors import InputError, UsageError
from lookalike.methods.base import Hits, Method, Selection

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


def draw(labels: Array, classes: Sequence[Any] | None, per_class: int | None) -> Array:
    """The places of a seeded sample of each class, in order."""
    names = np.unique(labels).tolist()
    wanted = names if classes is None else [str(name) for name in classes]
    for name in sorted(set(wanted) - set(names)):
        raise UsageError(f"no image has the label {name!r}; there are {', '.join(names[:20])}")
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


def evaluate(
    name: str,
    snapshot: Snapshot,
    method: Method,
    labels: Array,
    queries: Queries,
    query_labels: Array,
    k: int,
) -> Evaluation:
    """Queries that are images of the snapshot itself are scored against the others."""
    is_own = queries.images is snapshot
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
    sample = Queries(queries.images, queries.keys[:_TIMED_QUERIES]).extracted(method.extractors)
    if not sample.ids:
        return float("nan")
    selection = Selection(min(k, len(snapshot)))
    method.search(snapshot, {each: take(rows, np.arange(1)) for each, rows in sample.features.items()}, selection)
    start = time.perf_counter()
    method.search(snapshot, sample.features, selection)
    return (time.perf_counter() - start) / len(sample.ids)
