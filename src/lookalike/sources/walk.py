"""List the image files below a folder, each once, with a signature that changes when the file does."""

import hashlib
import os
import time
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from lookalike.errors import InputError

IMAGE_SUFFIXES = tuple(
    f".{suffix}"
    for suffix in "jpg jpeg png jpe jfif bmp tif tiff gif webp avif pbm pgm ppm pnm heic heif hif".split()  # noqa: SIM905
)
# Bins and snapshots hold files that the system will remove by itself, so none may pass for the copy to keep.
_BINS = {"$recycle.bin", "recycler", "recycled", "@recycle", "#recycle", "trash", "network trash folder"}
_SYSTEM_FOLDERS = _BINS | {"#snapshot", "@recently-snapshot", "@eadir", "system volume information", "__macosx"}


def is_listed(id: str) -> bool:
    """Whether a scan finds a file of this id by itself."""
    is_hidden = any(not name or name[0] == "." or name.lower() in _SYSTEM_FOLDERS for name in id.split("/"))
    return not is_hidden and id.lower().endswith(IMAGE_SUFFIXES)


def signature(status: os.stat_result) -> int:
    return hash((status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino))


def settle(changed_ns: int) -> None:
    """Wait out the clock tick of the latest change: a second edit in that tick would keep the signature."""
    tick = 0.02 if changed_ns % 10**7 else 2.0
    age = time.time() - changed_ns / 1e9
    if -tick < age < tick:
        time.sleep(tick - age)


@dataclass
class Listing:
    """Parallel lists, in the order of the walk."""

    ids: list[str] = field(default_factory=list)
    signatures: list[int] = field(default_factory=list)
    sizes: list[int] = field(default_factory=list)
    unreadable: dict[str, str] = field(default_factory=dict)
    latest_change_ns: int = 0
    link_targets: set[str] = field(default_factory=set)

    @property
    def fingerprint(self) -> str:
        """Equal fingerprints spare a rescan any look-up in the catalogue."""
        digest = hashlib.sha256(os.fsencode("\0".join([*self.ids, *self.unreadable])))
        digest.update(np.array(self.signatures, np.int64).data)
        return digest.hexdigest()


class _Walk:
    def __init__(self, root: Path, excluded: set[str]) -> None:
        self.root = root
        self.excluded = excluded
        self.listing = Listing()
        # Ancestors count as seen, so that a link to `..` brings in nothing from outside.
        self.seen = {(status.st_dev, status.st_ino) for status in map(os.stat, root.parents)}
        self.inodes: dict[int, set[int]] = {}
        self.hard_links: list[tuple[str, os.stat_result]] = []
        self.file_links: list[str] = []
        self.folder_links: list[str] = []

    def folder(self, prefix: str) -> None:
        """Walk real folders. Whatever may be a second name for something waits for `follow_links`."""
        pending = deque([prefix])
        while pending:
            prefix = pending.popleft()
            try:
                status = os.stat(self.root / prefix)
                if (status.st_dev, status.st_ino) not in self.seen or not status.st_ino:
                    self.seen.add((status.st_dev, status.st_ino))
                    with os.scandir(self.root / prefix) as entries:
                        pending += self._entries(prefix, entries, self.inodes.setdefault(status.st_dev, set()))
            except OSError as error:
                if not prefix:
                    raise
                self.listing.unreadable[prefix] = str(error.strerror)

    def _entries(self, prefix: str, entries: Iterable[os.DirEntry[str]], inodes: set[int]) -> list[str]:
        subfolders = []
        for entry in entries:
            name = entry.name
            if name[0] == "." or name.lower() in _SYSTEM_FOLDERS:
                continue
            if entry.is_file(follow_symlinks=False):
                if not name.lower().endswith(IMAGE_SUFFIXES):
                    continue
                try:
                    status = entry.stat()
                except OSError as error:
                    self.listing.unreadable[prefix + name] = str(error.strerror)
                    continue
                if status.st_nlink > 1:
                    self.hard_links.append((prefix + name, status))
                else:
                    inodes.add(status.st_ino)
                    self._add(prefix + name, status)
            elif entry.is_dir(follow_symlinks=False):
                subfolders.append(f"{prefix}{name}/")
            elif entry.is_symlink():
                self.listing.link_targets.add(os.path.realpath(entry))
                if os.path.isdir(entry):
                    self.folder_links.append(f"{prefix}{name}/")
                elif name.lower().endswith(IMAGE_SUFFIXES):
                    self.file_links.append(prefix + name)
        return subfolders

    def _add(self, id: str, status: os.stat_result) -> None:
        if id not in self.excluded:
            listing = self.listing
            listing.ids.append(id)
            listing.signatures.append(signature(status))
            listing.sizes.append(status.st_size)
            if status.st_ctime_ns > listing.latest_change_ns:
                listing.latest_change_ns = status.st_ctime_ns

    def _add_once(self, id: str, status: os.stat_result) -> None:
        inodes = self.inodes.setdefault(status.st_dev, set())
        if status.st_ino not in inodes or not status.st_ino:
            inodes.add(status.st_ino)
            self._add(id, status)

    def follow_links(self, added: Iterable[str]) -> None:
        """Of several names for one file, a real one wins, and then the first by id."""
        in_real_folders = len(self.hard_links)
        while self.folder_links:
            prefixes, self.folder_links = sorted(self.folder_links), []
            for prefix in prefixes:
                self.folder(prefix)
        for id, status in sorted(self.hard_links[:in_real_folders]) + sorted(self.hard_links[in_real_folders:]):
            self._add_once(id, status)
        for id in [*sorted(self.file_links), *added]:
            try:
                self._add_once(id, os.stat(os.path.join(self.root, id)))
            except OSError as error:
                self.listing.unreadable[id] = str(error.strerror)


def list_folder(root: Path, added: Iterable[str] = (), removed: Iterable[str] = ()) -> Listing:
    """`added` and `removed` are ids that the user brought in or left out by hand."""
    try:
        walk = _Walk(root, set(removed))
        walk.folder("")
    except OSError as error:
        raise InputError(f"cannot read the folder {root}: {error.strerror}") from error
    walk.follow_links(added)
    return walk.listing
