"""List the image files below some folders, each once, with a signature that changes when the file does."""

import hashlib
import os
import re
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from lookalike.errors import InputError
from lookalike.sources.holding import HOLDING_NAME
from lookalike.sources.readers.registry import IMAGE_SUFFIXES, OTHER_MEDIA

# Bins and snapshots hold files that the system will remove by itself, so none may pass for the copy to keep.
_BINS = {"$recycle.bin", "recycler", "recycled", "@recycle", "#recycle", "trash", "network trash folder"}
_DOOMED = _BINS | {"#snapshot", "@recently-snapshot", HOLDING_NAME.lower()}
_HIDDEN_DOOMED = re.compile(r"\.(trash(es|-\d+)?|recycle|snapshots?|zfs|stversions)")
_SYSTEM_FOLDERS = _DOOMED | {"@eadir", "system volume information", "__macosx"}


def is_passed_over(name: str) -> bool:
    """Whether a scan ignores a file or folder of this name."""
    return name.startswith(".") or name.lower() in _SYSTEM_FOLDERS


def is_doomed(name: str) -> bool:
    """Whether a folder of this name is a bin, a store of snapshots or a holding folder, whose files are due to go."""
    return name.lower() in _DOOMED or _HIDDEN_DOOMED.fullmatch(name.lower()) is not None


def has_image_suffix(name: str) -> bool:
    return name.lower().endswith(IMAGE_SUFFIXES)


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
    """Parallel lists, in the order of the walk. `other_media` counts the files that no reader takes, by suffix."""

    ids: list[str] = field(default_factory=list)
    signatures: list[int] = field(default_factory=list)
    sizes: list[int] = field(default_factory=list)
    unreadable: dict[str, str] = field(default_factory=dict)
    other_media: Counter[str] = field(default_factory=Counter)
    latest_change_ns: int = 0
    link_targets: set[str] = field(default_factory=set)

    @property
    def fingerprint(self) -> str:
        digest = hashlib.sha256(os.fsencode("\0".join([*self.ids, *self.unreadable])))
        digest.update(np.array(self.signatures, np.int64).data)
        return digest.hexdigest()


class _Walk:
    def __init__(self, base: str, tops: Sequence[str], is_left_out: Callable[[str], bool]) -> None:
        self.base, self.tops, self.is_left_out = base, tops, is_left_out
        self.listing = Listing()
        # Folders above the collection count as seen, so that a link to `..` brings in nothing from outside.
        paths = {Path(base, top) for top in tops}
        above = {each for path in paths for each in path.parents if paths.isdisjoint([each, *each.parents])}
        self.seen = {(status.st_dev, status.st_ino) for status in map(os.stat, above)}
        self.inodes: dict[int, set[int]] = {}
        self.hard_links: list[tuple[str, os.stat_result]] = []
        self.file_links: list[str] = []
        self.folder_links: list[str] = []

    def folder(self, prefix: str) -> None:
        """Walk real folders. Whatever may be a second name for something waits for `follow_links`."""
        pending = deque([prefix])
        while pending:
            prefix = pending.popleft()
            path = Path(self.base, prefix)
            try:
                status = os.stat(path)
                if (status.st_dev, status.st_ino) not in self.seen or not status.st_ino:
                    self.seen.add((status.st_dev, status.st_ino))
                    if prefix in self.tops or not self.is_left_out(prefix):
                        with os.scandir(path) as entries:
                            pending += self._entries(prefix, entries, self.inodes.setdefault(status.st_dev, set()))
            except OSError as error:
                if prefix in self.tops:
                    raise InputError(f"cannot read the folder {path}: {error.strerror}") from error
                self.listing.unreadable[prefix] = str(error.strerror)

    def _entries(self, prefix: str, entries: Iterable[os.DirEntry[str]], inodes: set[int]) -> list[str]:
        subfolders = []
        for entry in entries:
            name = entry.name
            if is_passed_over(name):
                continue
            if entry.is_file(follow_symlinks=False):
                if has_image_suffix(name):
                    self._file(prefix + name, entry.path, inodes)
                else:
                    self._count_other(prefix + name)
            elif entry.is_dir(follow_symlinks=False):
                subfolders.append(f"{prefix}{name}/")
            elif entry.is_symlink():
                self.listing.link_targets.add(os.path.realpath(entry.path))
                if os.path.isdir(entry.path):
                    self.folder_links.append(f"{prefix}{name}/")
                elif has_image_suffix(name):
                    self.file_links.append(prefix + name)
                else:
                    self._count_other(prefix + name)
        return subfolders

    def _file(self, id: str, path: str, inodes: set[int]) -> None:
        try:
            status = os.stat(path)  # On Windows, the entry's own `stat` has neither the inode nor the count of links.
        except OSError as error:
            self._name_unreadable(id, error)
            return
        if status.st_nlink > 1:
            self.hard_links.append((id, status))
        else:
            inodes.add(status.st_ino)
            self._add(id, status)

    def _count_other(self, id: str) -> None:
        suffix = os.path.splitext(id)[1].lower()
        if suffix in OTHER_MEDIA and not self.is_left_out(id):
            self.listing.other_media[suffix] += 1

    def _name_unreadable(self, id: str, error: OSError) -> None:
        if not self.is_left_out(id):
            self.listing.unreadable[id] = str(error.strerror)

    def _add(self, id: str, status: os.stat_result) -> None:
        if not self.is_left_out(id):
            listing = self.listing
            listing.ids.append(id)
            listing.signatures.append(signature(status))
            listing.sizes.append(status.st_size)
            if status.st_ctime_ns > listing.latest_change_ns:
                listing.latest_change_ns = status.st_ctime_ns

    def _add_once(self, id: str, status: os.stat_result) -> None:
        inodes = self.inodes.setdefault(status.st_dev, set())
        if (status.st_ino not in inodes or not status.st_ino) and not self.is_left_out(id):
            inodes.add(status.st_ino)
            self._add(id, status)

    def follow_links(self, files: Iterable[str]) -> None:
        """Of several names for one file, a real one wins, and then the first by id."""
        in_real_folders = len(self.hard_links)
        while self.folder_links:
            prefixes, self.folder_links = sorted(self.folder_links), []
            for prefix in prefixes:
                self.folder(prefix)
        for id, status in sorted(self.hard_links[:in_real_folders]) + sorted(self.hard_links[in_real_folders:]):
            self._add_once(id, status)
        single = sorted([*self.file_links, *files], key=lambda id: (os.path.islink(os.path.join(self.base, id)), id))
        for id in single:
            try:
                self._add_once(id, os.stat(os.path.join(self.base, id)))
            except OSError as error:
                self._name_unreadable(id, error)


class _LinkWalk(_Walk):
    def _file(self, id: str, path: str, inodes: set[int]) -> None:
        """Real files are not looked at, which is most of a walk's work."""


def link_targets(folders: Sequence[str]) -> set[str]:
    """The real paths that the symbolic links below these folders point to. Each folder ends with a slash."""
    walker = _LinkWalk("", folders, lambda id: False)
    for folder in folders:
        walker.folder(folder)
    walker.follow_links(())
    return walker.listing.link_targets


def walk(base: str, folders: Sequence[str], files: Iterable[str], is_left_out: Callable[[str], bool]) -> Listing:
    """An id is a path from `base`. Those of folders end with a slash, and the base itself has the empty one."""
    walker = _Walk(base, folders, is_left_out)
    for folder in sorted(folders):
        walker.folder(folder)
    walker.follow_links(files)
    return walker.listing
