"""Spot: every place where a query appears, as boxes, several to a page."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from lookalike import progress, threads
from lookalike.engine.index import Index
from lookalike.engine.notes import report_skipped
from lookalike.errors import InputError
from lookalike.methods.base import Selection
from lookalike.methods.spotting.base import NO_PLACES, Sought
from lookalike.methods.spotting.choice import means_for
from lookalike.sources.ids import ImageId
from lookalike.sources.picture import Picture, Region
from lookalike.tasks.queries import NamedQueries, check_region
from lookalike.tasks.search import mask_within


class Spot(NamedTuple):
    """One place. `box` is (x, y, width, height) in pixels of the full upright image.

    `path` is the absolute path of the image's file, and `page` counts from 1 in a file that has pages.
    """

    id: ImageId
    score: float
    box: Region
    path: str | None = None
    page: int | None = None

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in self._asdict().items() if value is not None} | {"box": list(self.box)}


class Spots(list[Spot]):
    """The places of one `query`, best first. `method` names the means that was chosen for it."""

    def __init__(self, hits: Iterable[Spot], query: ImageId, method: str) -> None:
        super().__init__(hits)
        self.query, self.method = query, method

    def to_json(self) -> dict[str, Any]:
        return {"query": self.query, "method": self.method, "hits": [hit.to_json() for hit in self]}


def spot_each(index: Index, queries: NamedQueries, k: int, within: Sequence[str] = ()) -> Iterator[Spots]:
    """A folder's unreadable files are named and passed over, but each image that was handed in gets an answer."""
    advance = progress.stage("Spotting", len(queries.ids) if len(queries.ids) > 1 else 0)
    skipped = {}
    for name, id in zip(queries.names, queries.ids, strict=True):
        try:
            sought = _readable(queries.source.picture(id), None)
        except InputError as error:
            if queries.queries.is_in_memory:
                raise InputError(f"cannot read {name}: {error}") from error
            skipped[name] = str(error)
        else:
            yield _spot(index, sought, name, k, within)
        advance(1)
    report_skipped(skipped)


def spot(
    index: Index, picture: Picture, name: ImageId, k: int, region: Region | None = None, within: Sequence[str] = ()
) -> Spots:
    check_region(region)
    try:
        sought = _readable(picture, region)
    except InputError as error:
        raise InputError(f"cannot read {name}: {error}") from error
    return _spot(index, sought, name, k, within)


def _readable(picture: Picture, region: Region | None) -> Sought:
    """Decoded now, so that a bad query fails before any long work."""
    sought = Sought(picture, region)
    _ = sought.cut_out.pixels
    return sought


def _spot(index: Index, sought: Sought, name: ImageId, k: int, within: Sequence[str]) -> Spots:
    source, means = index.source, means_for(sought)
    snapshot = index.ready(means).snapshot
    selection = Selection(k, mask_within(source, snapshot, within))
    with threads.one_blas_thread:
        places = means.spot(snapshot, sought, selection) if len(snapshot) else NO_PLACES
    places = places.at(selection.admits(places.positions)).in_order().at(slice(k))

    def hit(id: ImageId, score: float, box: Any) -> Spot:
        file = source.file_of(id)
        return Spot(id, score, tuple(box), str(file) if file else None, source.page_of(id, snapshot))

    hits = map(hit, snapshot.ids(places.positions), places.scores.tolist(), places.boxes.tolist())
    return Spots(hits, name, means.label)
