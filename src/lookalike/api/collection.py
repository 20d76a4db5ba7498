"""The Collection: a folder or a stack of images, with its index."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from lookalike.arrays import Array
from lookalike.engine.executors.base import Executor
from lookalike.engine.index import Index, Prepared
from lookalike.errors import InputError, UsageError
from lookalike.methods.registry import MethodLike, method_named, methods_named
from lookalike.sources.picture import ImageId, Picture, Region
from lookalike.sources.source import (
    Folder,
    OneImage,
    PathLike,
    Source,
    Stack,
    StackFile,
    as_array,
    open_source,
    read_picture,
)
from lookalike.sources.walk import is_listed
from lookalike.store import directory
from lookalike.tasks import info, search
from lookalike.tasks.search import Images, Results

if TYPE_CHECKING:
    from lookalike.tasks.copies.results import Duplicates


class Collection:
    """Images to search: a folder (recursive), an IDX or .npy file, or an array of shape (n, height, width).

    `index` is the folder of the stored index; by default it is in the user's data folder. An array is held in
    memory. The first use looks for changed files, unless `update` is false; after that only `update()` does.
    `scheduler` is the address of a Dask scheduler, or a Dask client. One object serves many threads.
    """

    def __init__(
        self,
        images: PathLike | Array,
        index: PathLike | None = None,
        *,
        update: bool = True,
        scheduler: Any = None,
    ) -> None:
        source = open_source(images)
        self.path = source.path if isinstance(source, Folder | StackFile) else None
        self.index_path: Path | None = None
        executor = Executor()
        if self.path:
            if scheduler is not None:
                from lookalike.engine.executors.cluster import ClusterExecutor

                executor = ClusterExecutor(scheduler)
            self.index_path = directory.default_place(self.path) if index is None else directory.claim(Path(index))
        elif index is not None or scheduler is not None:
            raise UsageError("an array is held in memory; save it as a .npy file to store or share its index")
        self._has_own_place = index is not None
        self.engine = Index(source, self.index_path, executor, scan=update)

    def __repr__(self) -> str:
        return f"Collection({str(self.path)!r})" if self.path else "Collection(array)"

    def __len__(self) -> int:
        return len(self.engine.ready().snapshot)

    @property
    def source(self) -> Source:
        return self.engine.source

    @property
    def ids(self) -> list[ImageId]:
        """In order: paths below the folder, or row numbers."""
        return self.engine.ready().snapshot.ids()

    def ids_between(self, start: int, stop: int) -> list[ImageId]:
        """`ids[start:stop]`, without making the whole list."""
        return self.engine.ready().snapshot.ids(slice(start, stop))

    def picture(self, id: ImageId) -> Picture:
        """One of the collection's images, which also serves as a query. Any other id is an error."""
        self.engine.ready().snapshot.position(id)
        try:
            picture = self.source.picture(id)
        except InputError as error:
            raise InputError(f"cannot read {id}: {error}") from error
        return picture

    def ready(self, method: MethodLike = "auto", **parameters: Any) -> Prepared:
        """The index as it stands, with all that the method needs. Tasks run on this."""
        return self.engine.ready(method_named(method, **parameters))

    def search(
        self,
        query: OneImage,
        k: int = 10,
        method: MethodLike = "auto",
        *,
        region: Region | None = None,
        **parameters: Any,
    ) -> Results:
        """The k images most like `query` (a file, its bytes, an array or a PIL image), best first.

        `region` is (x, y, width, height) of the part of the query to look for.
        """
        search.check_count("k", k)
        queries = search.one_query(query, region)
        (results,) = search.search(self.ready(method, **parameters), queries, k)
        return results

    def search_each(
        self,
        queries: Images,
        k: int = 10,
        method: MethodLike = "auto",
        *,
        region: Region | None = None,
        **parameters: Any,
    ) -> Iterator[Results]:
        """As `search_many`, yielding results as they come."""
        search.check_count("k", k)
        opened = search.open_queries(queries, region)
        return search.search(self.ready(method, **parameters), opened, k)

    def search_many(
        self, queries: Images, k: int = 10, method: MethodLike = "auto", **parameters: Any
    ) -> list[Results]:
        """`search` for each image of a folder, a stack or a list, in batches. Each result names its `query`."""
        return list(self.search_each(queries, k, method, **parameters))

    def update(
        self,
        method: MethodLike | Sequence[MethodLike] | None = None,
        *,
        rebuild: bool = False,
        **parameters: Any,
    ) -> info.Info:
        """Look for changes now, and index for the given methods and for those used so far."""
        given = [] if method is None else methods_named(method, **parameters)
        methods = list(dict.fromkeys(given + self.engine.methods_in_use()))
        # An array does not show that it was edited in place, so it is read again.
        ready = self.engine.update(methods, rebuild=rebuild or self.path is None)
        return info.info(self.engine, ready.snapshot, verify=False)

    def info(self, *, verify: bool = False) -> info.Info:
        """`verify` reads the whole index against its checksums, and raises `StoreError` if it is damaged."""
        return info.info(self.engine, self.engine.ready().snapshot, verify)

    def add(self, images: Any) -> list[ImageId]:
        """Bring images in, and give their ids. No file is copied or changed.

        A folder takes paths, inside it or anywhere else; an array takes more matrices; and any collection
        takes back ids that were removed. A link to an image that is there already adds nothing.
        """
        source, decisions = self.source, self.engine.decisions
        if isinstance(source, Stack) and (more := as_array(images)).ndim >= 2:
            ids = self._append(source, more)
        else:
            ids = self._as_ids(images)
            names, returning = list(map(str, ids)), set(decisions.members(included=False))
            for name in names:
                if isinstance(source, Folder):
                    read_picture(source.path / name)
                elif name not in returning:
                    raise UsageError(f"row {name} was not removed, so it cannot come back")
            decisions.set_members(names, included=None)
            if isinstance(source, Folder):
                decisions.set_members((name for name in names if not is_listed(name)), included=True)
        snapshot = self.engine.update(self.engine.methods_in_use()).snapshot
        return [id for id in ids if id in snapshot]

    def _append(self, stack: Stack, more: Array) -> list[ImageId]:
        if isinstance(stack, StackFile):
            raise UsageError("a stack file grows by saving it again; then call update()")
        more = more[None] if more.ndim < stack.array.ndim else more
        if more.shape[1:] != stack.array.shape[1:] or (more.dtype.kind in "ui") != (stack.array.dtype.kind in "ui"):
            raise InputError(f"the collection holds {stack.array.dtype} matrices of shape {stack.array.shape[1:]}")
        count = len(stack.array)
        stack.array = Stack(np.concatenate([stack.array, more])).array
        return list(range(count, len(stack.array)))

    def remove(self, ids: Any) -> None:
        """Leave images out of this and all later results, until `add` brings them back. Files stay untouched."""
        ids = self._as_ids(ids)
        decisions, snapshot = self.engine.decisions, self.engine.ready().snapshot
        known = {*self.engine.skipped(), *decisions.members(included=False)}
        for id in ids:
            if id not in snapshot and str(id) not in known:
                raise UsageError(f"the collection has no image {id!r}")
        decisions.set_members(map(str, ids), included=False)
        self.engine.update(self.engine.methods_in_use())

    def _as_ids(self, items: Any) -> list[ImageId]:
        is_many = isinstance(items, Iterable) and not isinstance(items, str)
        return [self.id_of(item) for item in (items if is_many else [items])]

    def id_of(self, name: ImageId | PathLike) -> ImageId:
        """From an id as text, or a path. A file outside the folder has its absolute path as its id."""
        if not isinstance(self.source, Folder):
            if not str(name).isdecimal():
                raise UsageError(f"the ids of a stack are row numbers, not {name!r}")
            return int(str(name))
        root = self.source.path
        if not isinstance(name, str | os.PathLike):
            raise UsageError(f"the ids of a folder are paths, not {type(name).__name__}; save the image as a file")
        path = root / name
        if not os.path.lexists(path) and os.path.lexists(elsewhere := os.path.expanduser(name)):
            path = Path(elsewhere)
        if ".." in path.parts or not path.is_relative_to(root):
            path = path.parent.resolve() / path.name
        return (path.relative_to(root) if path.is_relative_to(root) else path).as_posix()

    def open_other(self, images: "Collection | PathLike | Array") -> "Collection":
        """A second collection for a task on this one. Where `index` was chosen, its index goes in there too."""
        if isinstance(images, Collection):
            return images
        source = open_source(images)
        if not isinstance(source, Folder | StackFile):
            return Collection(images)
        index = None
        if self._has_own_place and self.index_path:
            index = self.index_path / "others" / directory.folder_name(source.path)
        other = Collection(images, index)
        other.engine.executor = self.engine.executor
        return other

    def duplicates(
        self, against: "Collection | PathLike | Array | None" = None, *, similar: bool = False
    ) -> "Duplicates":
        """Groups of copies, each with the image to keep. No file is changed.

        With `against`, only this collection's copies of images in that one, which are the ones to keep.
        `similar` adds other shots of the same scene.
        """
        from lookalike.tasks.copies.find import find_duplicates

        return find_duplicates(self.engine, None if against is None else self.open_other(against).engine, similar)

    def dismiss(self, first: ImageId, second: ImageId, *, against: Any = None, undo: bool = False) -> None:
        """Record that two images are not duplicates. With `against`, the first is an image of that collection.

        The decision follows their content through renames and rebuilds.
        """
        owner = self if against is None else self.open_other(against)
        digests = owner.picture(first).digest, self.picture(second).digest
        self.engine.decisions.set_dismissed(*digests, dismissed=not undo)
