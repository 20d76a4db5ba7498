"""List the indexes in the data folder, and remove one. People's data is never touched."""

import os
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lookalike.engine import locating
from lookalike.errors import StoreError, UsageError
from lookalike.sources.base import PathLike
from lookalike.store import directory as directories
from lookalike.store.bundles import BundleStore
from lookalike.store.catalog import FILE_NAME, LOCK_FILE, StoredCatalog
from lookalike.store.manifest import Manifest


@dataclass(frozen=True)
class StoredIndex:
    """`images` is None if the index cannot be read. `offline` are those of its `folders` that are absent or empty."""

    index: Path
    folders: list[Path]
    offline: list[Path]
    images: int | None
    bytes: int

    def to_json(self) -> dict[str, Any]:
        paths = {"index": str(self.index), "folders": [*map(str, self.folders)], "offline": [*map(str, self.offline)]}
        return vars(self) | paths


def indexes() -> list[StoredIndex]:
    """The indexes in the data folder, the largest first. One that was placed with `index=` is not among them."""
    found = [_described(each) for each in directories.default_directories() if (each / FILE_NAME).exists()]
    return sorted(found, key=lambda index: -index.bytes)


def remove_index(which: PathLike) -> list[StoredIndex]:
    """Remove the index at this path, or every default index of this folder, and give what was removed."""
    path = Path(which).expanduser().resolve()
    if (path / directories.MARKER).exists():
        chosen = [_described(path)]
    else:
        own = directories.default_directory([path])
        chosen = [each for each in indexes() if path in each.folders or each.index == own or each.index.name == which]
    if not chosen:
        raise UsageError(f"{os.fspath(which)} is no index and has none; `lookalike indexes` lists them")
    for each in chosen:
        _remove(each.index)
    return chosen


def _described(directory: Path) -> StoredIndex:
    images, size = None, 0
    with suppress(StoreError):
        images = sum(segment.live_count for segment in StoredCatalog(BundleStore(directory)).manifest().segments)
    for folder, _, names in os.walk(directory):
        for name in names:
            with suppress(OSError):  # A writer may be at work.
                size += os.path.getsize(os.path.join(folder, name))
    roots = directories.recorded_roots(directory)
    return StoredIndex(directory, roots, [root for root in roots if locating.is_offline(root)], images, size)


def _remove(directory: Path) -> None:
    """Only what an index wrote. The folder stays if it holds anything else, such as the votes of version 0.1.0."""
    catalog = StoredCatalog(BundleStore(directory))
    try:
        for other in directory.glob(f"others/*/{directories.MARKER}"):
            _remove(other.parent)
        with catalog.lock():
            catalog.discard()
            catalog.store.sweep(Manifest())
        for scratch in directory.glob("scratch-*"):
            shutil.rmtree(scratch)
        for name in ("segments", "models", "others"):
            with suppress(OSError):
                (directory / name).rmdir()
        if set(os.listdir(directory)) <= {directories.MARKER, directories.ROOTS_FILE, LOCK_FILE}:
            shutil.rmtree(directory)
    except OSError as error:
        raise StoreError(f"cannot remove the index in {directory}: {error.strerror}") from error
