"""Score spotting against a table of labelled boxes. Each box is a query, and the others with its label are relevant."""

import logging
import time
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from lookalike import algorithms, progress
from lookalike.arrays import Array
from lookalike.engine.index import Index
from lookalike.errors import InputError, UsageError
from lookalike.features.summary import SUMMARY
from lookalike.sources.base import PathLike
from lookalike.sources.tables.boxes import Boxes, read_boxes
from lookalike.sources.tables.cells import with_one_spelling
from lookalike.sources.tables.mappings import label_key
from lookalike.tasks.evaluate import Evaluation, at_most
from lookalike.tasks.judgements.names import Names
from lookalike.tasks.labels import spelled_as
from lookalike.tasks.spot import spot

LEAST_OVERLAP = 0.25
"""The share of their union that a hit and a true box must have in common."""
_LEAST_HITS, _HITS_A_BOX = 200, 2
"""How many hits are scored: at least so many, and so many for each box with the query's label."""


def evaluate_spotting(
    index: Index, table: PathLike, k: int, classes: Sequence[Any] | None = None, max_queries: int | None = None
) -> Evaluation:
    """An empty label, or one with one box, gives no query. Hits on pages that the table does not name are left out."""
    truth, snapshot = read_boxes(table), index.ready(extractors=[SUMMARY]).snapshot
    ids = snapshot.ids()
    pages = _pages(truth, ids, snapshot.column(SUMMARY, "size") if ids else np.empty((0, 2)))
    labels = _labels(truth)
    queries = at_most(_queries(labels, classes), max_queries)
    positions = {ids[page]: page for page in pages.tolist()}
    advance, rows, seconds, means = progress.stage("Spotting", len(queries)), [], [], Counter[str]()
    for query in queries.tolist():
        relevant, id = np.flatnonzero(labels == labels[query]), ids[pages[query]]
        count, start = max(k + 1, _LEAST_HITS, _HITS_A_BOX * len(relevant)), time.perf_counter()
        found = spot(index, index.source.picture(id), id, count, tuple(truth.boxes[query].tolist()))
        seconds.append(time.perf_counter() - start)
        means[found.method] += 1
        hits = [hit for hit in found if hit.id in positions]
        shares = overlaps(np.reshape([hit.box for hit in hits], (-1, 4)), truth.boxes[relevant])
        shares *= np.reshape([positions[hit.id] for hit in hits], (-1, 1)) == pages[relevant]
        rows.append(_quality(np.array([hit.score for hit in hits]), shares, relevant == query, k))
        advance(1)
    *at_k, average = np.mean(rows, axis=0).tolist()
    picked = ", ".join(name for name, _ in means.most_common())
    # The median leaves out the first query, which may have to build the index.
    return Evaluation(
        "spot", picked, dict(enumerate(at_k, 1)), average, float(np.median(seconds)), len(rows), len(positions)
    )


def overlaps(first: Array, second: Array) -> Array:
    """Intersection over union of each box (x, y, width, height) of the first with each of the second."""
    starts = np.maximum(first[:, None, :2], second[:, :2])
    stops = np.minimum(first[:, None, :2] + first[:, None, 2:], second[:, :2] + second[:, 2:])
    shared = (stops - starts).clip(0).prod(axis=2)
    shares: Array = shared / (first[:, None, 2:].prod(axis=2) + second[:, 2:].prod(axis=1) - shared)
    return shares


def _quality(scores: Array, shares: Array, is_own: Array, k: int) -> Array:
    """Precision at 1..k, and then the average precision. Only the first hit on each true box is relevant."""
    others = shares[:, is_own].max(axis=1) < LEAST_OVERLAP
    scores, shares = scores[others], shares[others]
    on_a_box = np.flatnonzero(shares.max(axis=1) >= LEAST_OVERLAP)
    is_relevant = np.zeros(len(scores), np.bool_)
    is_relevant[on_a_box[np.unique(shares[on_a_box].argmax(axis=1), return_index=True)[1]]] = True
    return np.append(*algorithms.metrics.precisions(scores, is_relevant, len(is_own) - 1, k))


def _pages(truth: Boxes, ids: Sequence[Any], sizes: Array) -> Array:
    """The position of each row's image."""
    first_lines: dict[Any, int] = dict(zip(truth.images[::-1], truth.lines[::-1], strict=True))
    numbers = dict(zip(first_lines, Names(ids, []).numbers(first_lines, truth.source, first_lines), strict=True))
    pages = np.array([numbers[name] for name in truth.images])
    seen: dict[tuple[int, ...], int] = {}
    for line, page, box in zip(truth.lines, pages.tolist(), truth.boxes.tolist(), strict=True):
        (x, y, width, height), (page_width, page_height) = box, sizes[page]
        where = f"{truth.source}, line {line}: the box {x},{y},{width},{height}"
        if x + width > page_width or y + height > page_height:
            raise InputError(f"{where} is not inside the {page_width}×{page_height} image {ids[page]}")
        if (earlier := seen.setdefault((page, *box), line)) != line:
            raise InputError(f"{where} is also on line {earlier}")
    return pages


def _labels(truth: Boxes) -> Array:
    notes: list[str] = []
    labels = with_one_spelling(truth.labels, "Labels", notes, label_key)
    for note in notes:
        logging.getLogger("lookalike").info(note)
    return np.array(labels)


def _queries(labels: Array, classes: Sequence[Any] | None) -> Array:
    names, counts = np.unique(labels, return_counts=True)
    wanted = names if classes is None else spelled_as(classes, names)
    if unknown := np.setdiff1d(wanted, names).tolist():
        raise UsageError(f"no box has the label {unknown[0]!r}")
    queries = np.flatnonzero(np.isin(labels, np.intersect1d(wanted, names[(counts > 1) & (names != "")])))
    if not len(queries):
        raise InputError("no box has the label of another box")
    return queries
