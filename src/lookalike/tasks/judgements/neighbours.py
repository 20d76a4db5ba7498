"""The judged images that stand in for each new one. A new image that cannot be read has no entry."""

from dataclasses import replace
from typing import Any

import numpy as np

from lookalike.arrays import Array
from lookalike.engine import searching
from lookalike.engine.index import Prepared
from lookalike.errors import InputError
from lookalike.methods.base import Method
from lookalike.methods.combine.fusion import Fusion
from lookalike.methods.vectors.embedding import Nearest, WhitenedNearest
from lookalike.tasks.judgements.rank import Neighbour
from lookalike.tasks.match import match
from lookalike.tasks.queries import NamedQueries

_MOST_NEIGHBOURS = 200


def matches_of(
    ready: Prepared, queries: NamedQueries, is_judged: Array, count: int | None, one_to_one: bool
) -> dict[Any, list[Neighbour]]:
    matches = _assigned(ready, queries, is_judged) if one_to_one else _nearest(ready, queries, is_judged, count)
    if not matches:
        raise InputError("no new image could be read")
    return matches


def _assigned(ready: Prepared, queries: NamedQueries, is_judged: Array) -> dict[Any, list[Neighbour]]:
    matches = match(ready, queries, allowed=is_judged)
    return {query: [] if id is None else [Neighbour(id, score or 0.0, 1.0)] for query, id, score in matches}


def _nearest(ready: Prepared, queries: NamedQueries, is_judged: Array, count: int | None) -> dict[Any, list[Neighbour]]:
    """A neighbour's weight is its squared margin over the first image left out, so any scores serve."""
    snapshot, names = ready.snapshot, queries.name_of()
    judged = int(np.count_nonzero(is_judged))
    # Who asks for a number of neighbours gets those that a search finds.
    method = ready.method if count else _for_prediction(ready.method)
    count = count or max(1, min(judged - 1, int(4 * judged**0.5), _MOST_NEIGHBOURS))
    matches: dict[Any, list[Neighbour]] = {}
    for key, hits in searching.search(snapshot, method, queries.queries, count + 1 + len(snapshot) - judged):
        kept = is_judged[hits.positions] & np.isfinite(hits.scores)
        positions, scores = hits.positions[kept][:count], hits.scores[kept][: count + 1]
        matches[names[key]] = []
        if len(scores):
            # A similarity gives 0 to images without evidence.
            edge = scores[-1] if len(scores) > count or method.lower_is_better else min(0, scores[-1])
            margins = (scores[:count] - edge) ** 2
            weights = margins / margins.sum() if margins.any() else np.full(len(margins), 1 / len(margins))
            rows = zip(snapshot.ids(positions), scores.tolist(), weights.tolist(), strict=False)
            matches[names[key]] = [Neighbour(*row) for row in rows]
    return matches


def _for_prediction(method: Method) -> Method:
    """The variant for many weighted neighbours. It needs no other features than the method itself."""
    match method:
        case Nearest():
            return WhitenedNearest(plain=method)
        case Fusion():
            return replace(method, members=tuple(map(_for_prediction, method.members)))
    return method
