"""Groups of copies in one collection, or of one collection's images in another."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from lookalike.algorithms.copies.joins import pairs_of
from lookalike.arrays import Array
from lookalike.engine import searching
from lookalike.engine.index import Index
from lookalike.engine.queries import StoredQueries
from lookalike.features.base import Extractor
from lookalike.features.summary import SUMMARY
from lookalike.features.thumbnails import THUMBNAILS
from lookalike.methods.base import Layout, Method, Traits
from lookalike.methods.combine.auto import Auto
from lookalike.methods.photos.hamming import Hamming
from lookalike.methods.photos.photos import Photos
from lookalike.methods.photos.verification import Verified
from lookalike.sources.walk import signature
from lookalike.tasks.copies import candidates
from lookalike.tasks.copies.files import FileRules
from lookalike.tasks.copies.grouping import Stars, confirmed, find_stars
from lookalike.tasks.copies.pool import Pool, Side
from lookalike.tasks.copies.results import IDENTICAL_BYTES, SIMILAR, Compared, Copy, Duplicates, Group
from lookalike.tasks.copies.twins import distinct, with_twins
from lookalike.tasks.copies.verdict import Verdict
from lookalike.tasks.dismissing import dismissed_digests

_SIMILAR_HITS = 24
_SIMILAR_INLIERS = 12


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


def find_duplicates(index: Index, against: Index | None, similar: bool) -> Duplicates:
    indexes = [index] if against is None else [against, index]
    has_features = any(each.ready(_Needs()).method.layouts for each in indexes)
    pool = Pool(
        tuple(Side(each.ready(_Needs(photos=has_features)).snapshot, each.source) for each in indexes), has_features
    )
    if not all(len(side.snapshot) for side in pool.sides):
        return Duplicates()
    dismissed = dismissed_digests(index, against)
    digests, sizes = pool.column(SUMMARY, "digest"), pool.column(SUMMARY, "size")
    numbers, twins = distinct(pool, digests)

    # Larger images first, as they hold the features of their crops and reduced copies.
    numbers = numbers[np.lexsort((numbers, -sizes[numbers].prod(axis=1, dtype=np.int64), numbers >= pool.first_own))]
    pairs = candidates.by_thumbnails(pool, numbers)
    if has_features:
        sure, doubtful = candidates.by_features(pool, numbers)
        pairs = confirmed(pool, np.r_[pairs, sure], doubtful)
    # The oldest is usually the one to keep, so starting with it spares most second judgements.
    order = sorted(np.union1d(*pairs_of(pairs)).tolist(), key=lambda at: (at >= pool.first_own, pool.modified(at)))
    stars = with_twins(pool, find_stars(pool, order, pairs, dismissed), twins, digests, dismissed)
    if similar and has_features:
        _add_similar(pool, stars, numbers, digests, dismissed)
    lengths = pool.column(SUMMARY, "bytes")
    ids = [id for side in pool.sides for id in side.snapshot.ids()]

    def facts(number: int) -> tuple[int, int, int]:
        return int(sizes[number, 0]), int(sizes[number, 1]), int(lengths[number])

    def compared(number: int) -> Compared:
        path, status = pool.locate(number)[0].source.file_of(ids[number]), pool.status(number)
        return Compared(
            ids[number], str(path) if path else None, digests[number].tobytes(), signature(status) if status else 0
        )

    def copy(number: int, verdict: Verdict, keeper: int) -> Copy:
        is_better = pool.is_against and verdict.leads[:2] > (0, 0)
        cover = compared(keeper) if verdict.kind == IDENTICAL_BYTES else None
        reason = f"It has the same bytes as {cover.id}." if cover else "It differs from the image to keep."
        described = ids[number], verdict.kind, verdict.score, *facts(number)
        return Copy(*described, is_better, cover is not None, reason, *compared(number)[1:], cover)

    return FileRules(index.source, against.source if against else None).rechecked(
        Group(
            ids[keeper],
            [copy(*item, keeper) for item in sorted(copies.items(), key=lambda item: (-item[1].score, item[0]))],
            *facts(keeper),
            *compared(keeper)[1:],
        )
        for keeper, copies in sorted(stars.items())
        if copies
    )


def _add_similar(
    pool: Pool, stars: Stars, numbers: Array, digests: Array, dismissed: Collection[frozenset[bytes]]
) -> None:
    """Other shots: each image that is no copy joins the first such image that it is verified to overlap."""
    place = {number: at for at, number in enumerate(numbers.tolist())}
    for copies in stars.values():
        for number in copies:
            place.pop(number, None)
    own = sorted(number - pool.first_own for number in place if number >= pool.first_own)
    queries = StoredQueries(pool.sides[-1].snapshot, own)
    shots = {}
    for position, hits in searching.search(pool.sides[0].snapshot, Verified(inner=Hamming()), queries, _SIMILAR_HITS):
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
