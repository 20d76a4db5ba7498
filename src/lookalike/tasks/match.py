"""The optimal one-to-one assignment of queries to a collection's images."""

from collections.abc import Iterable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from lookalike import algorithms
from lookalike.arrays import Array, offsets_of
from lookalike.engine import searching
from lookalike.engine.index import Prepared
from lookalike.methods.base import Hits
from lookalike.sources.picture import ImageId
from lookalike.tasks.queries import NamedQueries
from lookalike.tasks.search import check_count

CANDIDATES = 64


class Match(NamedTuple):
    """`match` and `score` are None for a query that stays unmatched."""

    query: ImageId
    match: ImageId | None
    score: float | None


class Matching(list[Match]):
    """One entry a query. `unmatched` lists the collection's images that no query got."""

    def __init__(self, matches: Iterable[Match], unmatched: list[ImageId], method: str) -> None:
        super().__init__(matches)
        self.unmatched, self.method = unmatched, method

    def to_json(self) -> list[dict[str, Any]]:
        return [match._asdict() for match in self]


def _entries(allowed: Array | None, key: Any, hits: Hits) -> tuple[Array, Array]:
    kept = slice(None) if allowed is None else allowed[hits.positions]
    return hits.positions[kept].astype(np.int32), hits.scores[kept]


def match(
    ready: Prepared, queries: NamedQueries, candidates: int | None = None, allowed: Array | None = None
) -> Matching:
    """Over all pairs while they fit a dense matrix; beyond that, over each query's best `candidates`."""
    snapshot, method = ready.snapshot, ready.method
    if candidates is None:
        is_dense = len(queries.names) * len(snapshot) <= algorithms.assignment.DENSE_CELLS
        candidates = max(1, len(snapshot)) if is_dense else CANDIDATES
    check_count("candidates", candidates)
    k = candidates + (0 if allowed is None else int(np.count_nonzero(~allowed)))
    found = dict(searching.search_reduced(snapshot, method, queries.queries, k, partial(_entries, allowed)))
    if not found:
        return Matching([], snapshot.ids(), method.label)
    keys, offsets = list(found), offsets_of([len(positions) for positions, _ in found.values()])
    positions, scores = map(np.concatenate, zip(*found.values(), strict=True))
    found.clear()
    chosen = algorithms.assignment.assign(offsets, positions, scores, len(snapshot), method.lower_is_better)
    names, ids = queries.name_of(), snapshot.ids()
    matches = [
        Match(names[key], ids[positions[entry]], float(scores[entry])) if entry >= 0 else Match(names[key], None, None)
        for key, entry in zip(keys, chosen.tolist(), strict=True)
    ]
    free = np.setdiff1d(np.arange(len(snapshot)), positions[chosen[chosen >= 0]])
    return Matching(matches, snapshot.ids(free), method.label)
