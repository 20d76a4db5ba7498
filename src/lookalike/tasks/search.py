"""Search: results with ids and paths, within a filter if there is one."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from lookalike.arrays import Array
from lookalike.engine import searching
from lookalike.engine.opening import Prepared
from lookalike.engine.snapshot import Snapshot
from lookalike.errors import UsageError
from lookalike.sources.base import Source
from lookalike.sources.ids import ImageId
from lookalike.tasks.queries import NamedQueries


class Hit(NamedTuple):
    """A verified hit has `inliers`, and the `outline` of the query in the image: four (x, y) at full size.

    `path` is the absolute path of the image's file, and `page` counts from 1 in a file that has pages.
    """

    id: ImageId
    score: float
    inliers: int | None = None
    outline: list[list[float]] | None = None
    mirrored: bool | None = None
    path: str | None = None
    page: int | None = None

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in self._asdict().items() if value is not None}


class Results(list[Hit]):
    """The hits of one `query`, best first. `method` is the one that ran: what `auto` picked, say."""

    def __init__(self, hits: Iterable[Hit], query: ImageId, method: str) -> None:
        super().__init__(hits)
        self.query, self.method = query, method

    def to_json(self) -> dict[str, Any]:
        return {"query": self.query, "method": self.method, "hits": [hit.to_json() for hit in self]}


def check_count(name: str, value: Any) -> None:
    if not isinstance(value, Integral) or value < 1:
        raise UsageError(f"{name} must be a whole number of at least 1, not {value!r}")


def search(
    source: Source, prepared: Prepared, queries: NamedQueries, k: int, within: Sequence[str] = ()
) -> Iterator[Results]:
    """`within` are globs. The hits are then those of the whole collection that match one, with the same scores."""
    snapshot, names = prepared.snapshot, queries.name_of()
    mask = mask_within(source, snapshot, within)

    def hit(id: ImageId, score: float, details: Any) -> Hit:
        file = source.file_of(id)
        return Hit(id, score, **details, path=str(file) if file else None, page=source.page_of(id, snapshot))

    for key, hits in searching.search(snapshot, prepared.method, queries.queries, k, mask):
        details = (hits.details.get(position, {}) for position in hits.positions.tolist())
        found = map(hit, snapshot.ids(hits.positions), hits.scores.tolist(), details)
        yield Results(found, names[key], prepared.method.label)


def mask_within(source: Source, snapshot: Snapshot, globs: Sequence[str]) -> Array | None:
    """For each position, whether it matches one of the globs; None without any."""
    return snapshot.remember(("within", *globs), lambda: _mask(source, snapshot, globs)) if globs else None


def _mask(source: Source, snapshot: Snapshot, globs: Sequence[str]) -> Array:
    mask = np.fromiter(map(source.matching(globs), snapshot.ids()), np.bool_, len(snapshot))
    if len(mask) and not mask.any():
        message = "No image lies within %s; a glob is matched against the path below the folder"
        logging.getLogger("lookalike").warning(message, " or ".join(globs))
    return mask
