"""The Collection: some folders, some files or a stack of images, with their index."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lookalike.engine.executors.base import Executor
from lookalike.engine.index import Index
from lookalike.engine.opening import Prepared
from lookalike.errors import UsageError
from lookalike.methods.registry import MethodLike, method_named, methods_named
from lookalike.sources.base import PathLike, Source
from lookalike.sources.globs import as_globs
from lookalike.sources.ids import ImageId
from lookalike.sources.picture import Picture, Region
from lookalike.sources.source import SourceLike, open_source
from lookalike.store.directory import folder_name
from lookalike.tasks import dismissing, info, membership, search
from lookalike.tasks.queries import (
    Images,
    NamedQueries,
    OneQuery,
    Target,
    one_picture,
    one_query,
    open_queries,
    own_picture,
)
from lookalike.tasks.search import Results
from lookalike.tasks.tidying import keeping

if TYPE_CHECKING:
    from lookalike.tasks.copies.results import Duplicates
    from lookalike.tasks.spot import Spots
    from lookalike.tasks.tidying.results import MovedFile, Run, Tidied
    from lookalike.tasks.tidying.unsaved import NewFile

Globs = str | Sequence[str] | None


class Collection:
    """Images to search: a folder, a list of folders and files, an IDX or .npy file, or an array (n, height, width).

    `exclude` are globs for the paths below each folder. `index` is the folder of the stored index; by default it is in
    the user's data folder. An array is held in memory. The first use looks for changed files, unless `update` is
    false; after that only `update()` does. `scheduler` is the address of a Dask scheduler, or a Dask client. One
    object serves many threads.
    """

    def __init__(
        self,
        images: SourceLike,
        index: PathLike | None = None,
        *,
        exclude: Globs = None,
        update: bool = True,
        scheduler: Any = None,
    ) -> None:
        self._exclude = as_globs(exclude)
        self.source: Source = open_source(images, self._exclude)
        if not self.source.roots and (index is not None or scheduler is not None):
            raise UsageError("an array is held in memory; save it as a .npy file to store or share its index")
        executor = Executor()
        if scheduler is not None:
            from lookalike.engine.executors.cluster import ClusterExecutor

            executor = ClusterExecutor(scheduler)
        self._has_chosen_index = index is not None
        self.engine = Index(self.source, None if index is None else Path(index), executor, scan=update)

    def __repr__(self) -> str:
        roots = str(self.path) if self.path else [str(root) for root in self.source.roots]
        return f"Collection({roots!r})" if roots else "Collection(array)"

    def __len__(self) -> int:
        return len(self.engine.ready().snapshot)

    @property
    def name(self) -> str:
        """What to call the collection on a page."""
        return ", ".join(place.name for place in self.source.places) or "images"

    @property
    def path(self) -> Path | None:
        """The folder or the stack's file, where there is just one."""
        return self.source.roots[0] if len(self.source.roots) == 1 else None

    @property
    def index_path(self) -> Path | None:
        return self.engine.directory

    @property
    def ids(self) -> list[ImageId]:
        """In order: paths below the folder, absolute paths where there are several, or row numbers."""
        return self.engine.ready().snapshot.ids()

    def ids_between(self, start: int, stop: int) -> list[ImageId]:
        """`ids[start:stop]`, without making the whole list."""
        return self.engine.ready().snapshot.ids(slice(start, stop))

    def id_of(self, name: ImageId | PathLike) -> ImageId:
        """From an id as text, or a path. A file outside the folder has its absolute path as its id."""
        return self.source.id_of(name)

    def picture(self, id: ImageId) -> Picture:
        """One of the collection's images, which also serves as a query. Any other id is an error."""
        return own_picture(self.engine, id)

    def ready(self, method: MethodLike = "auto", **parameters: Any) -> Prepared:
        """The index as it stands, with all that the method needs. Tasks run on this."""
        return self.engine.ready(method_named(method, **parameters))

    def search(
        self,
        query: OneQuery,
        k: int = 10,
        method: MethodLike = "auto",
        *,
        region: Region | None = None,
        within: Globs = None,
        **parameters: Any,
    ) -> Results:
        """The k images most like `query` (a file, its bytes, an array, a PIL image or an id), best first.

        `region` is (x, y, width, height) of the part of the query to look for. `within` are globs for the hits.
        """
        search.check_count("k", k)
        chosen = method_named(method, **parameters)
        queries = one_query(query, region, Target(self.engine, [chosen]))
        (results,) = search.search(self.source, self.engine.ready(chosen), queries, k, as_globs(within))
        return results

    def search_each(
        self,
        queries: "Collection | Images",
        k: int = 10,
        method: MethodLike = "auto",
        *,
        region: Region | None = None,
        within: Globs = None,
        **parameters: Any,
    ) -> Iterator[Results]:
        """As `search_many`, yielding results as they come."""
        search.check_count("k", k)
        chosen = method_named(method, **parameters)
        opened = as_queries(queries, region, Target(self.engine, [chosen]))
        return search.search(self.source, self.engine.ready(chosen), opened, k, as_globs(within))

    def search_many(
        self, queries: "Collection | Images", k: int = 10, method: MethodLike = "auto", **parameters: Any
    ) -> list[Results]:
        """`search` for each image of a collection, a folder, a stack or a list. Each result names its `query`."""
        return list(self.search_each(queries, k, method, **parameters))

    def spot(self, query: OneQuery, k: int = 10, region: Region | None = None, within: Globs = None) -> "Spots":
        """The k places where `query` (a word, a character or a stamp) most likely appears, best first.

        A page may have several. The query, `region` and `within` are as in `search`.
        """
        from lookalike.tasks.spot import spot

        search.check_count("k", k)
        picture, name = one_picture(query, Target(self.engine))
        return spot(self.engine, picture, name, k, region, as_globs(within))

    def spot_many(self, queries: "Collection | Images", k: int = 10, within: Globs = None) -> "list[Spots]":
        """`spot` for each image of a collection, a folder, a stack or a list. Each result names its `query`."""
        from lookalike.tasks.spot import spot_each

        search.check_count("k", k)
        return list(spot_each(self.engine, as_queries(queries, target=Target(self.engine)), k, as_globs(within)))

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
        prepared = self.engine.update(methods, rebuild=rebuild or not self.source.roots)
        return info.info(self.engine, prepared.snapshot, verify=False)

    def info(self, *, verify: bool = False) -> info.Info:
        """`verify` reads the whole index against its checksums, and raises `StoreError` if it is damaged."""
        return info.info(self.engine, self.engine.ready().snapshot, verify)

    def add(self, images: Any) -> list[ImageId]:
        """Bring images in, and give their ids. No file is copied or changed.

        A folder takes paths, inside it or anywhere else; an array takes more matrices; and any collection
        takes back ids that were removed. A link to an image that is there already adds nothing.
        """
        return membership.add(self.engine, images)

    def remove(self, ids: Any) -> None:
        """Leave images out of this and all later results, until `add` brings them back. Files stay untouched."""
        membership.remove(self.engine, ids)

    def open_other(self, images: "Collection | SourceLike") -> "Collection":
        """A second collection for a task on this one. It shares `exclude`, the cluster, and a chosen index's folder."""
        if isinstance(images, Collection):
            return images
        source, index = open_source(images), None
        places = source.places
        if self._has_chosen_index and self.index_path and places:
            index = self.index_path / "others" / folder_name(places)
        other = Collection(images, index, exclude=self._exclude if source.has_files else None)
        if places:
            other.engine.executor = self.engine.executor
        return other

    def duplicates(
        self,
        against: "Collection | SourceLike | None" = None,
        *,
        similar: bool = False,
        prefer: PathLike | Iterable[PathLike] = (),
    ) -> "Duplicates":
        """Groups of copies, each with the image to keep. No file is changed.

        With `against`, only this collection's copies of images in that one, which are the ones to keep.
        `similar` adds other shots of the same scene. Among equal files, one in a `prefer` folder is kept.
        """
        from lookalike.tasks.copies.find import find_duplicates

        other = None if against is None else self.open_other(against).engine
        folders = [prefer] if isinstance(prefer, str | os.PathLike) else prefer
        return find_duplicates(self.engine, other, similar, folders, keeping.chosen_paths(self.engine, other))

    def dismiss(self, first: ImageId, second: ImageId, *, against: Any = None, undo: bool = False) -> None:
        """Record that two images are not duplicates. With `against`, the first is an image of that collection.

        The decision follows the pictures through renames, moves and edits of their metadata.
        """
        other = None if against is None else self.open_other(against).engine
        (dismissing.restore if undo else dismissing.dismiss)(self.engine, first, second, other)

    def dismissed(self, *, against: Any = None) -> list[tuple[ImageId, ImageId]]:
        """The dismissed pairs by today's ids, the oldest first, as `dismiss(first, second, undo=True)` takes them."""
        return dismissing.dismissed_ids(self.engine, self._engine_of(against))

    def choose_keeper(self, id: ImageId, undo: bool = False) -> None:
        """Record that an image is to be kept: it leads its group, is never spare, and is never set aside.

        The choice follows the file through renames, moves and edits of its metadata. A group may have several.
        """
        keeping.choose(self.engine, id, undo=undo)

    def chosen_keepers(self) -> list[ImageId]:
        """By today's ids, the oldest choice first."""
        return keeping.chosen_ids(self.engine)

    def tidy(
        self,
        apply: bool = False,
        *,
        prefer: PathLike | Iterable[PathLike] = (),
        against: Any = None,
        found: "Duplicates | None" = None,
    ) -> "Tidied":
        """The spare files and what they free. With `apply`, they are moved to a holding folder on their own drive.

        `found` are groups that `duplicates` gave for the same `against`, or some of them; by default they are found
        now. Each file and its keeper are checked again before the move, and one that fails is in `refused`.
        After a move, as after an undo, the next use of this collection looks for changed files.
        """
        from lookalike.tasks.tidying import task

        other = None if against is None else self.open_other(against)
        task.check_has_files(self.engine, self._engine_of(other))
        groups = self.duplicates(other, prefer=prefer) if found is None else found
        return task.tidy(self.engine, groups, None, self._engine_of(other), apply=apply)

    def set_aside(self, ids: Any, *, against: Any = None, found: "Duplicates | None" = None) -> "Tidied":
        """Move these members of groups to the holding folder on purpose, as one run, even if they are not spare.

        Any member may be named, also the one to keep, but a group always keeps one file. A chosen keeper, and a file
        with a sidecar, a link to it or other pages, is in `refused`. `found` is as for `tidy`; by default it has
        similar shots too.
        """
        from lookalike.tasks.tidying import task

        other = None if against is None else self.open_other(against)
        groups = self.duplicates(other, similar=True) if found is None else found
        return task.tidy(self.engine, groups, map(self.id_of, _as_list(ids)), self._engine_of(other), apply=True)

    def undo_tidy(self, run: int | None = None, files: Any = None) -> "Tidied":
        """Bring back the files of the last run, of the run with this number, or only these `files` (ids or paths).

        A file whose name has been taken stays in the holding folder, and is in `refused`.
        """
        from lookalike.tasks.tidying import task

        return task.bring_back(self.engine, run, None if files is None else _as_list(files))

    def tidy_runs(self) -> "list[Run]":
        """The runs that have not been undone, the latest first, each with the files that it still holds."""
        from lookalike.tasks.tidying import history

        return history.runs_of(self.source)

    def files_set_aside(self) -> "list[MovedFile]":
        """Those of all runs, the latest run first. Each can be read at its path `held`."""
        return [file for run in self.tidy_runs() for file in run.files]

    def new_files(self, against: "Collection | SourceLike") -> "list[NewFile]":
        """Every file in these folders, image or not, that the library `against` does not hold whole."""
        from lookalike.tasks.tidying import task, unsaved

        library = self.open_other(against).engine
        task.check_has_files(self.engine, library)
        return unsaved.new_files(self.engine, library)

    def _engine_of(self, other: "Collection | SourceLike | None") -> Index | None:
        return None if other is None else self.open_other(other).engine


CollectionLike = Collection | SourceLike


def _as_list(one_or_many: Any) -> list[Any]:
    return [one_or_many] if isinstance(one_or_many, str | int | os.PathLike) else list(one_or_many)


def as_collection(images: CollectionLike) -> Collection:
    return images if isinstance(images, Collection) else Collection(images)


def as_queries(images: Collection | Images, region: Region | None = None, target: Target | None = None) -> NamedQueries:
    return open_queries(images.engine if isinstance(images, Collection) else images, region, target)
