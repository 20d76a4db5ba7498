"""Groups of copies in one collection, or of one collection's images in another."""

import os
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from lookalike.arrays import Array
from lookalike.engine.index import Index
from lookalike.errors import InputError
from lookalike.features.base import Extractor
from lookalike.features.summary import SUMMARY
from lookalike.features.thumbnails import THUMBNAILS
from lookalike.methods.base import Layout, Method, Traits
from lookalike.methods.combine.auto import holds_glyphs
from lookalike.methods.photos.photos import Photos
from lookalike.sources.ids import ImageId, split_page
from lookalike.sources.source import PathLike
from lookalike.tasks.copies import candidates, spare
from lookalike.tasks.copies.files import FileRules
from lookalike.tasks.copies.forms import without_forms
from lookalike.tasks.copies.grouping import Finding, Stars, confirmed, find_stars
from lookalike.tasks.copies.pool import Pool, Side
from lookalike.tasks.copies.results import Copy, Duplicates, Group
from lookalike.tasks.copies.similar import add_similar
from lookalike.tasks.copies.standing import Dismissals, Standing, Wishes, standing_of
from lookalike.tasks.copies.twins import distinct, with_twins
from lookalike.tasks.dismissing import dismissed_digests

_CHOSEN = "You chose to keep it."
_CHANGING = "Its folder changed while it was being compared."


@dataclass(frozen=True, kw_only=True)
class _Needs(Method):
    """What this task needs of an index. For photos that is `auto`'s, so one pass over the files serves both."""

    name = "duplicates"
    photos: bool | None = None

    def adapted(self, traits: Traits) -> Method:
        return replace(self, photos=not holds_glyphs(traits)) if self.photos is None else self

    @property
    def extractors(self) -> tuple[Extractor, ...]:
        return Photos().extractors if self.photos else (SUMMARY, THUMBNAILS)

    @property
    def layouts(self) -> tuple[Layout, ...]:
        return Photos().layouts if self.photos else ()


def find_duplicates(
    index: Index,
    against: Index | None,
    similar: bool,
    prefer: Iterable[PathLike] = (),
    keepers: Collection[bytes | str] = (),
    *,
    by_content: bool = False,
    among: Sequence[Sequence[ImageId]] | None = None,
) -> Duplicates:
    """`keepers` are the content digests or absolute paths that a person chose. They lead, and are never spare.

    With `by_content`, a copy is spare if its content is covered, even if the file itself cannot go.
    With `among`, images are compared only within each of these clusters.
    """
    wishes = Wishes(keepers, tuple(map(real_folder, prefer)))
    dismissals = Dismissals(dismissed_digests(index, against))
    indexes = [index] if against is None else [against, index]
    has_features = any(each.ready(_Needs()).method.layouts for each in indexes)
    pool = Pool(
        tuple(Side(each.ready(_Needs(photos=has_features)).snapshot, each.source) for each in indexes), has_features
    )
    if not all(len(side.snapshot) for side in pool.sides):
        return Duplicates()
    ids = [id for side in pool.sides for id in side.snapshot.ids()]
    digests, pixels = pool.column(SUMMARY, "digest"), pool.column(SUMMARY, "size").prod(axis=1, dtype=np.int64)
    rules = FileRules(index.source, None if against is None else against.source)

    @cache
    def standing(number: int) -> Standing:
        return standing_of(pool.locate(number)[0].source, ids[number], digests[number].tobytes(), rules, wishes)

    clusters = [[pool.sides[0].snapshot.position(id) for id in cluster] for cluster in among or ()]
    wanted = _first_pages(ids) if among is None else np.unique(np.concatenate(clusters))
    numbers, twins = distinct(pool, wanted, digests, standing)
    # Larger images first, as they hold the features of their crops and reduced copies.
    numbers = numbers[np.lexsort((numbers, -pixels[numbers], numbers >= pool.first_own))]
    pairs = candidates.by_thumbnails(pool, numbers)
    if has_features:
        sure, doubtful = candidates.in_clusters(clusters, twins) if among else candidates.by_features(pool, numbers)
        pairs = without_forms(pool, confirmed(pool, np.r_[pairs, sure], doubtful))
    stars = with_twins(pool, find_stars(pool, pairs, pixels, standing, dismissals), twins, digests, dismissals)
    if similar and has_features:
        add_similar(pool, stars, numbers, digests, dismissals, standing)
    rules.look_again()
    groups = _groups(pool, stars, standing, rules)
    return Duplicates(groups) if by_content else rules.rechecked(groups)


def real_folder(folder: PathLike) -> str:
    path = os.path.realpath(os.path.expanduser(folder))
    if not os.path.isdir(path):
        raise InputError(f"no such folder to prefer: {os.fspath(folder)}")
    return path


def _first_pages(ids: list[ImageId]) -> Array:
    """The first page stands for a file of pages, which can only go as a whole."""
    return np.flatnonzero([isinstance(id, int) or split_page(id)[1] == 1 for id in ids])


def _groups(pool: Pool, stars: Stars, standing: Callable[[int], Standing], rules: FileRules) -> Iterable[Group]:
    """A copy is spare here if its content is covered. The rules on files have the last word."""
    sizes, lengths = pool.column(SUMMARY, "size"), pool.column(SUMMARY, "bytes")

    def facts(number: int) -> tuple[int, int, int]:
        return int(sizes[number, 0]), int(sizes[number, 1]), int(lengths[number])

    def copy(number: int, found: Finding, keeper: int) -> Copy:
        own, (verdict, cover) = standing(number), found
        is_chosen = own.is_chosen_by_name or (own.is_chosen and cover is None)
        match = standing(keeper if cover is None else cover).file
        is_spare = cover is not None and not is_chosen
        reason = _CHOSEN if is_chosen else spare.named(verdict.reason, match.id)
        if verdict.is_covered and not (is_spare or is_chosen):
            reason = rules.objection(own.file, match) or _CHANGING
        is_better = pool.is_against and verdict.lead > 0
        described = own.file.id, verdict.kind, verdict.score, *facts(number)
        return Copy(*described, is_better, is_spare, reason, *own.file[1:], match if is_spare else None)

    for keeper, copies in sorted(stars.items()):
        if copies:
            file, order = standing(keeper).file, sorted(copies, key=lambda at: (-copies[at].verdict.score, at))
            yield Group(file.id, [copy(at, copies[at], keeper) for at in order], *facts(keeper), *file[1:])
