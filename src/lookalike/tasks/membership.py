"""Add images to a collection by hand, or leave some out. No file is copied or changed."""

from collections.abc import Iterable
from typing import Any

from lookalike.engine.index import Index
from lookalike.errors import UsageError
from lookalike.library import members
from lookalike.sources.folders import Folders
from lookalike.sources.ids import ImageId
from lookalike.sources.rows import Stack
from lookalike.sources.source import as_array, read_picture


def add(index: Index, images: Any) -> list[ImageId]:
    source = index.source
    if isinstance(source, Stack) and (more := as_array(images)).ndim >= 2:
        ids = source.append(more)
    else:
        ids = _as_ids(index, images)
        _include(index, ids)
    snapshot = index.update(index.methods_in_use()).snapshot
    return [id for id in ids if id in snapshot]


def _include(index: Index, ids: list[ImageId]) -> None:
    source, removed = index.source, set(members.read(index.library, index.source).removed)
    for id in ids:
        if source.has_files:
            read_picture(source.address(id))
        elif id not in removed:
            raise UsageError(f"row {id} was not removed, so it cannot come back")
    outside = [id for id in ids if isinstance(source, Folders) and not source.is_found_by_scan(str(id))]
    if outside or removed.intersection(ids):
        index.library.check_lasts()
        with index.library.transaction(write=True) as database:
            members.decide(database, source, ids, included=None)
            members.decide(database, source, source.files_holding(outside), included=True)


def remove(index: Index, images: Any) -> None:
    ids, snapshot = _as_ids(index, images), index.ready().snapshot
    known = {*index.skipped(), *members.read(index.library, index.source).removed}
    for id in ids:
        if id not in snapshot and id not in known:
            raise UsageError(f"the collection has no image {id!r}")
    index.library.check_lasts()
    with index.library.transaction(write=True) as database:
        members.decide(database, index.source, ids, included=False)
    index.update(index.methods_in_use())


def _as_ids(index: Index, images: Any) -> list[ImageId]:
    is_many = isinstance(images, Iterable) and not isinstance(images, str)
    return [index.source.id_of(image) for image in (images if is_many else [images])]
