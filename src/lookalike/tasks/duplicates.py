"""Groups of copies in one collection, or of one collection's images in another."""

import logging
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from lookalike.arrays import Array
from lookalike.engine import searcher
from lookalike.engine.index import Index
from lookalike.engine.searcher import Queries
from lookalike.features.base import Extractor
from lookalike.features.summary import SUMMARY
from lookalike.features.thumbnails import THUMBNAILS
from lookalike.formats.picture import ImageId
from lookalike.methods.auto import Auto
from lookalike.methods.base import Layout, Method, Traits
from lookalike.methods.hamming import Hamming
from lookalike.methods.photos import Photos
from lookalike.methods.verification import Verified
from lookalike.tasks.copies import candidates
from lookalike.tasks.copies.grouping import Stars, find_stars
from lookalike.tasks.copies.pool import Pool, Side
from lookalike.tasks.copies.verdict import IDENTICAL_BYTES, SIMILAR, Verdict

_SIMILAR_HITS = 24
_SIMILAR_INLIERS = 12


class Copy(NamedTuple):
    """`is_better` marks an image with more content or pixels than the one it matches in another collection."""

    id: ImageId
    kind: str
    score: float
    width: int
    height: int
    bytes: int
    is_better: bool = False

    @property
    def is_copy(self) -> bool:
        """Whether the image to keep makes this one needless."""
        return self.kind != SIMILAR and not self.is_better


class Group(NamedTuple):
    keep: ImageId
    copies: list[Copy]
    width: int
    height: int
    bytes: int

    def to_json(self) -> dict[str, Any]:
        return {**self._asdict(), "copies": [copy._asdict() for copy in self.copies]}


@dataclass(frozen=True, kw_only=True)
class _Needs(Method):
    """What this task needs of an index. For photos that is `auto`'s, so one pass over the files serves both."""

    name = "duplicates"
    photos: bool | None = None

    def adapted(self, traits: Traits) -> Method:
        return replace(self, photos=isinstance(Auto().adapted(traits), Photos)) if self.photos is None else self

    @property
    def extractors(self) -> tuple[Extractor, ...]:
        return Photos().extractors if self.photos else (SUMMARY, THUMBNAILS)

    @property
    def layouts(self) -> tuple[Layout, ...]:
        return Photos().layouts if self.photos else ()


def find_duplicates(index: Index, against: Index | None, similar: bool) -> list[Group]:
    indexes = [index] if against is None else [against, index]
    has_features = any(each.ready(_Needs()).method.layouts for each in indexes)
    pool = Pool(
        tuple(Side(each.ready(_Needs(photos=has_features)).snapshot, each.source) for each in indexes), has_features
    )
    if not all(len(side.snapshot) for side in pool.sides):
        return []
    dismissed = index.decisions.dismissed()
    digests, sizes = pool.column(SUMMARY, "digest"), pool.column(SUMMARY, "size")
    numbers, twins = _distinct(pool, digests)

    def by_preference(some: Array, ages: Array | None = None) -> Array:
        ties = some if ages is None else ages
        ordered: Array = some[
            np.lexsort((some, ties, -sizes[some].prod(axis=1, dtype=np.int64), some >= pool.first_own))
        ]
        return ordered

    numbers = by_preference(numbers)
    pairs = [
        candidates.by_thumbnails(pool, numbers),
        *([candidates.by_features(pool, numbers)] if has_features else []),
    ]
    first, second = map(np.concatenate, zip(*pairs, strict=True))
    involved = np.union1d(first, second)
    order = by_preference(involved, np.array([pool.age(number)[0] for number in involved.tolist()]))
    stars = _with_twins(pool, find_stars(pool, order, first, second, dismissed), twins, digests, dismissed)
    if similar and has_features:
        _add_similar(pool, stars, numbers, digests, dismissed)
    lengths = pool.column(SUMMARY, "bytes")
    ids = [id for side in pool.sides for id in side.snapshot.ids()]

    def facts(number: int) -> tuple[int, int, int]:
        return int(sizes[number, 0]), int(sizes[number, 1]), int(lengths[number])

    def copy(number: int, verdict: Verdict) -> Copy:
        is_better = pool.is_against and verdict.leads[:2] > (0, 0)
        return Copy(ids[number], verdict.kind, verdict.score, *facts(number), is_better)

    return [
        Group(
            ids[keeper],
            [copy(*item) for item in sorted(copies.items(), key=lambda item: (-item[1].score, item[0]))],
            *facts(keeper),
        )
        for keeper, copies in sorted(stars.items())
        if copies
    ]


def _distinct(pool: Pool, digests: Array) -> tuple[Array, dict[int, list[int]]]:
    """One image for each content, and for each of those, the others with the same bytes that may be listed."""
    order = np.lexsort(digests.T)
    starts = np.flatnonzero(np.r_[True, (np.diff(digests[order], axis=0) != 0).any(axis=1), True])
    numbers, twins, shared = order[starts[:-1]], {}, 0
    for run in np.flatnonzero(np.diff(starts) > 1).tolist():
        same = sorted(
            order[starts[run] : starts[run + 1]].tolist(), key=lambda at: (at >= pool.first_own, pool.age(at))
        )
        others = {_identity(pool, number) for number in same if number < pool.first_own}
        own = [number for number in same[1:] if number >= pool.first_own]
        listed = [number for number in own if not others or _identity(pool, number) not in others]
        numbers[run], twins[same[0]], shared = same[0], listed, shared + len(own) - len(listed)
    if shared:
        logging.getLogger("lookalike").info(
            "%d images are part of the other collection, so they are not listed", shared
        )
    return numbers, twins


def _identity(pool: Pool, number: int) -> object:
    """Equal for two names of one file, or of one row."""
    status, id = pool.status(number), pool.id(number)
    holder = (status.st_dev, status.st_ino) if status else pool.locate(number)[0].source
    return holder, id if isinstance(id, int) else None


def _with_twins(
    pool: Pool, stars: Stars, twins: dict[int, list[int]], digests: Array, dismissed: Collection[frozenset[bytes]]
) -> Stars:
    """An image with the same bytes as a copy is the same kind of copy."""
    whole: Stars = defaultdict(dict)
    for keeper, copies in stars.items():
        for number, verdict in copies.items():
            whole[keeper] |= dict.fromkeys([number, *twins.pop(number, [])], verdict)
    for keeper, same in twins.items():
        may_keep = not pool.is_against or keeper < pool.first_own
        if may_keep and frozenset([digests[keeper].tobytes()]) not in dismissed:
            whole[keeper] |= dict.fromkeys(same, Verdict(IDENTICAL_BYTES, 1.0))
    return whole


def _add_similar(
    pool: Pool, stars: Stars, numbers: Array, digests: Array, dismissed: Collection[frozenset[bytes]]
) -> None:
    """Other shots: each image that is no copy joins the first such image that it is verified to overlap."""
    place = {number: at for at, number in enumerate(numbers.tolist())}
    for copies in stars.values():
        for number in copies:
            place.pop(number, None)
    own = sorted(number - pool.first_own for number in place if number >= pool.first_own)
    queries = Queries(pool.sides[-1].snapshot, own)
    shots = {}
    for position, hits in searcher.search(pool.sides[0].snapshot, Verified(inner=Hamming()), queries, _SIMILAR_HITS):
        inliers = {at: detail["inliers"] for at, detail in hits.details.items() if at in place}
        shots[position + pool.first_own] = {at: count for at, count in inliers.items() if count >= _SIMILAR_INLIERS}
    joined = set()
    for number in sorted(shots, key=place.__getitem__):
        for keeper in sorted(shots[number], key=place.__getitem__):
            is_dismissed = frozenset(digests[at].tobytes() for at in (keeper, number)) in dismissed
            if place[keeper] < place[number] and keeper not in joined and not is_dismissed:
                stars[keeper][number] = Verdict(SIMILAR, 0.5 * shots[number][keeper] / (shots[number][keeper] + 50))
                joined.add(number)
                break
