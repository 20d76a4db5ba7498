"""Find the index and the people's data of a source, also after its folder was moved or joined with others."""

import logging
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from lookalike.engine import migration
from lookalike.errors import InputError, StoreError
from lookalike.features.summary import SUMMARY
from lookalike.library import members
from lookalike.library.database import Library, open_library
from lookalike.sources.base import Source
from lookalike.sources.folders import SOME_FILES, Folders
from lookalike.sources.ids import decode_ids
from lookalike.sources.walk import is_passed_over, signature
from lookalike.store import directory as directories
from lookalike.store.bundles import BundleStore
from lookalike.store.catalog import StoredCatalog
from lookalike.store.manifest import IDS, LIVE, OFFLINE, Manifest

Item = TypeVar("Item")

_LANDMARKS = 16
"""Files of an index to look for in a folder. If most are there, it is the same folder."""


def locate(source: Source, chosen: Path | None) -> tuple[Path, Library]:
    """The folder of the index, claimed, and the library."""
    places = source.places
    directory = directories.claim(chosen) if chosen else None
    _check_absent_roots_are_known(source, directory)
    library = open_library(directory)
    if directory:
        if moved := _one_difference(directories.recorded_roots(directory), places):
            _follow_move(library, *moved)
    else:
        if source.has_files and not directories.default_directory(places).exists():
            _take_over_moved_index(source, library)
        directory = directories.claim_default(places)
    directories.record_roots(directory, places)
    # Format version 1 had an index for one root only.
    if len(source.roots) == 1 and migration.has_peoples_data(directory):
        migration.copy_peoples_data(directory, source, library)
    if len(places) > 1:
        for root in places:
            if migration.has_peoples_data(own := directories.default_directory([root])):
                migration.copy_peoples_data(own, Folders([root]), library)
    return directory, library


def is_offline(place: Path) -> bool:
    """Whether a root is absent, or empty like the mount point of an unplugged drive."""
    try:
        with os.scandir(place.parent if place.name == SOME_FILES else place) as entries:
            return all(is_passed_over(entry.name) for entry in entries)
    except OSError:
        return not os.path.isfile(place)


def related_indexes(source: Source, directory: Path) -> list[tuple[BundleStore, Manifest]]:
    """The other default indexes that may hold some of the source's images. A chosen index stands alone."""
    if not source.has_files or directory != directories.default_directory(source.places):
        return []
    around = {each for place in source.places for each in (place, *place.parents)}
    named_after = {directories.default_directory([place]) for place in around}
    related = []
    for other in directories.default_directories():
        roots = directories.recorded_roots(other)
        overlaps = any(root in around or not set(source.places).isdisjoint(root.parents) for root in roots)
        if other != directory and (overlaps or other in named_after or any(map(is_offline, roots))):
            with suppress(StoreError):
                catalog = StoredCatalog(BundleStore(other))
                related.append((catalog.store, migration.upgraded(catalog.manifest())))
    return related


def _check_absent_roots_are_known(source: Source, chosen: Path | None) -> None:
    """A folder that no index has ever seen is a slip of the keyboard, and not an unplugged drive."""
    absent = [root for root in source.roots if not os.path.exists(root)]
    if not absent:
        return
    indexes = [*directories.default_directories(), *([chosen] if chosen else [])]
    known = {root for directory in indexes for root in directories.recorded_roots(directory)}
    for root in absent:
        if root not in known and not directories.default_directory([root]).exists():
            raise InputError(f"no such folder or file: {root}")


def _one_difference(old: Sequence[Path], new: Sequence[Path]) -> tuple[Path, Path] | None:
    """The root that left and the one that came, if that is all."""
    left, came = set(old) - set(new), set(new) - set(old)
    return (left.pop(), came.pop()) if len(left) == len(came) == 1 else None


def _follow_move(library: Library, old: Path, new: Path) -> None:
    with library.transaction(write=True) as database:
        members.follow_move(database, old, new)
        migration.follow_move(database, old, new)


def _take_over_moved_index(source: Source, library: Library) -> None:
    for other in directories.default_directories():
        catalog, roots = StoredCatalog(BundleStore(other)), directories.recorded_roots(other)
        moved = _one_difference(roots, source.places)
        with suppress(StoreError, OSError):  # A new index serves as well, only at more cost.
            if moved and _has_moved(_landmarks(catalog, Folders(roots), moved[0]), *moved):
                _follow_move(library, *moved)
            elif roots or not _has_same_inodes(catalog, source):
                continue
            other.rename(directories.default_directory(source.places))
            logging.getLogger("lookalike").info("The folder has moved, and its index has followed it")
            return


def _landmarks(catalog: StoredCatalog, indexed: Folders, root: Path) -> dict[str, bytes]:
    """The digests of a few of the root's images, by their paths below it."""
    landmarks = {}
    for segment in _spread(migration.upgraded(catalog.manifest()).segments):
        if SUMMARY.key in segment.components:
            rows = _spread(segment.rows_in(LIVE, OFFLINE).tolist())
            ids = decode_ids(catalog.store.read(segment.components[IDS])[IDS][rows])
            digests = catalog.store.read(segment.components[SUMMARY.key])["digest"][rows]
            for id, digest in zip(ids, digests, strict=True):
                if (path := Path(indexed.address(id))).is_relative_to(root):
                    landmarks[path.relative_to(root).as_posix()] = digest.tobytes()
    return dict(_spread(list(landmarks.items())))


def _has_moved(landmarks: dict[str, bytes], old: Path, new: Path) -> bool:
    def holds_most(folder: Path) -> bool:
        source, found = Folders([folder]), 0
        for name, digest in landmarks.items():
            with suppress(InputError):
                found += source.picture(name).digest == digest
        return 2 * found > len(landmarks)

    return holds_most(new) and not holds_most(old)


def _has_same_inodes(catalog: StoredCatalog, source: Source) -> bool:
    """Format version 1 did not record its folder, so only the very same files show that it is this one, and no copy."""
    records = catalog.files()
    sample, found = _spread([name for name in records if not os.path.isabs(name)]), 0
    for name in sample:
        with suppress(OSError):
            found += signature(os.lstat(source.address(name))) == records[name].signature
    return len(source.roots) == 1 and 2 * found > len(sample)


def _spread(items: Sequence[Item]) -> list[Item]:
    return list(items[:: 1 + len(items) // _LANDMARKS])
