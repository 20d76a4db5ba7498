"""Queries in any form that a user may give them, with the names that results call them by."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np

from lookalike.engine import notes
from lookalike.engine.index import Index
from lookalike.engine.queries import PictureQueries, Queries, StoredQueries
from lookalike.errors import InputError, UsageError
from lookalike.methods.base import Method
from lookalike.sources.base import Source
from lookalike.sources.ids import ImageId, decode_ids, encode_ids, page_id
from lookalike.sources.picture import Picture, Region
from lookalike.sources.rows import Given
from lookalike.sources.source import OneImage, has_pages, holds_many, is_path, open_source, read_picture

OneQuery = OneImage | int
Images = OneQuery | Iterable[OneQuery]


@dataclass(frozen=True)
class NamedQueries:
    """In the order of `queries.keys`: the `names` that results give them, and their `ids` in the `source`."""

    queries: Queries
    names: Sequence[Any]
    source: Source
    ids: Sequence[Any]

    @classmethod
    def of_source(cls, source: Source, ids: Sequence[Any], names: Sequence[Any] | None = None) -> "NamedQueries":
        return cls(PictureQueries(source, ids), ids if names is None else names, source, ids)

    @cached_property
    def _id_of_name(self) -> dict[Any, Any]:
        return dict(zip(self.names, self.ids, strict=True))

    def picture(self, name: ImageId) -> Picture:
        return self.source.picture(self._id_of_name[name])

    def name_of(self) -> dict[Any, Any]:
        return dict(zip(self.queries.keys, self.names, strict=True))


@dataclass(frozen=True)
class Target:
    """The collection to be searched, and with what. Its own images may serve as queries."""

    index: Index
    methods: Sequence[Method] = ()

    def id_of(self, query: Any) -> ImageId | None:
        """The id that a query is, if it is one. A file in the working directory wins over an id of the same name."""
        source = self.index.source
        if isinstance(query, Integral) and not source.has_files:
            return int(query)
        if not is_path(query) or os.path.lexists(os.path.expanduser(query)):
            return None
        if not source.has_files:
            return int(query) if str(query).isdecimal() else None
        id = source.id_of(query)
        file = source.file_of(id)
        is_inside = file is not None and source.root_of(str(file)) is not None and file.is_file()
        return id if is_inside or self.index.has_committed(id) else None

    def holds(self, query: Any) -> bool:
        return is_path(query) and self.index.source.root_of(os.path.realpath(query)) is not None

    def stored(self, owner: Index, ids: Sequence[ImageId] | None = None) -> NamedQueries:
        """Images of this or another collection, by default all. The features are stored in their own index."""
        methods = self.index.ready(*self.methods).methods
        extractors = list(dict.fromkeys(each for method in methods for each in method.extractors))
        # Vectors that are given by id belong to the target, and queries have their own.
        are_usable = all(extractor.follows_content for extractor in extractors)
        if owner is self.index:
            snapshot = owner.ready(*self.methods).snapshot
        else:
            snapshot = owner.ready(extractors=extractors if are_usable else ()).snapshot
        positions = range(len(snapshot)) if ids is None else [snapshot.position(id) for id in ids]
        ids = snapshot.ids() if ids is None else ids
        if not are_usable:
            return NamedQueries.of_source(owner.source, ids)
        return NamedQueries(StoredQueries(snapshot, positions), ids, owner.source, ids)


def check_region(region: Any) -> None:
    if region is not None and (np.shape(region) != (4,) or not all(isinstance(value, Integral) for value in region)):
        raise UsageError(f"a region is four whole numbers, x, y, width and height, not {region!r}")


def one_query(image: OneQuery, region: Region | None = None, target: Target | None = None) -> NamedQueries:
    if target and region is None and (id := target.id_of(image)) is not None:
        return target.stored(target.index, [id])
    picture = _picture(image, target)
    if region is not None:
        check_region(region)
        picture = picture.cropped(region)
    return NamedQueries.of_source(Given([picture]), [0], [_name(image, 0)])


def open_queries(images: Images | Index, region: Region | None = None, target: Target | None = None) -> NamedQueries:
    """From a collection's index, a folder, a stack, a file of pages, a list of images, or one image."""
    given: Any = images
    is_source = holds_many(given) or (has_pages(given) and region is None) if is_path(given) else _is_stack(given)
    if not is_source and not isinstance(images, Index | list | tuple | range | Iterator):
        return one_query(given, region, target)
    if region is not None:
        raise UsageError("a region needs one query image, not a folder or a stack")
    if isinstance(images, Index):
        return target.stored(images) if target else NamedQueries.of_source(images.source, images.ready().snapshot.ids())
    if is_source:
        return _of_pages(given) if is_path(given) and has_pages(given) else all_images(open_source(given))
    items = list(given)
    if any(is_path(item) and os.path.isdir(os.path.expanduser(item)) for item in items):
        return all_images(open_source(items))
    ids = [id for item in items if target and (id := target.id_of(item)) is not None]
    if target and ids and len(set(ids)) == len(items):
        return target.stored(target.index, ids)
    names = [_name(item, place) for place, item in enumerate(items)]
    return NamedQueries.of_source(Given([_picture(item, target) for item in items]), range(len(items)), names)


def one_picture(image: OneQuery, target: Target) -> tuple[Picture, ImageId]:
    """The whole picture of a query, not yet decoded, and the name that results give it."""
    return _picture(image, target, decode=False), _name(image, 0)


def _name(image: Any, place: int) -> ImageId:
    return os.fspath(image) if is_path(image) else int(image) if isinstance(image, Integral) else place


def _picture(image: Any, target: Target | None, *, decode: bool = True) -> Picture:
    if target and (id := target.id_of(image)) is not None:
        return own_picture(target.index, id, target.methods)
    # One of the collection's own files has stored features, so decoding it here would only cost time.
    return read_picture(image, decode=decode and not (target and target.holds(image)))


def own_picture(index: Index, id: ImageId, methods: Sequence[Method] = ()) -> Picture:
    """Any other id than the collection's own is an error."""
    index.ready(*methods).snapshot.position(id)
    try:
        return index.source.picture(id)
    except InputError as error:
        raise InputError(f"cannot read {id}: {error}") from error


def _is_stack(images: object) -> bool:
    """An array like (480, 640, 3) is one colour image, not 480 matrices of 640×3."""
    shape: tuple[int, ...] = images.shape if isinstance(images, np.ndarray) else ()
    return len(shape) > 2 and not (len(shape) == 3 and shape[2] in (3, 4) and min(shape[:2]) > 16)


def _of_pages(path: Any) -> NamedQueries:
    pages = range(1, read_picture(path, decode=False).pages + 1)
    if len(pages) == 1:
        return one_query(path)
    source = open_source(path)
    ids = [page_id(source.roots[0].as_posix(), page) for page in pages]
    return NamedQueries.of_source(source, ids, [page_id(os.fspath(path), page) for page in pages])


def all_images(source: Source) -> NamedQueries:
    scan, ids = source.scan(), list[ImageId]()
    for file in scan.files():
        try:
            ids += source.contents(file, with_digests=False).ids
        except InputError:
            ids.append(file)  # The search meets the same fault, and names it.
    notes.report_skipped(scan.unreadable)
    notes.report_other_media(scan.facts())
    if not ids and source.has_files:
        raise InputError(f"there are no images in {source.roots[0]}")
    return NamedQueries.of_source(source, decode_ids(np.sort(encode_ids(ids))))
