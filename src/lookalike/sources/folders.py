"""Image files on disk: those below some folders, and any that are named one by one."""

import json
import os
import posixpath
from collections.abc import Callable, Container, Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from lookalike.errors import InputError, UsageError
from lookalike.sources.base import Block, Contents, FileState, PathLike, Scan, Source
from lookalike.sources.globs import Globs
from lookalike.sources.holding import HeldFiles
from lookalike.sources.ids import ImageId, page_id, split_page
from lookalike.sources.picture import Picture, content_digest, pages_of
from lookalike.sources.readers.registry import PDF, READERS, reader_for
from lookalike.sources.spelling import as_on_disk
from lookalike.sources.walk import Listing, has_image_suffix, is_passed_over, link_targets, settle, walk

SOME_FILES = "*"


class Folders(Source):
    """With one folder, an id is the path below it. Otherwise it is the absolute path."""

    has_files, is_lone = True, False
    images_a_task = 16

    def __init__(self, folders: Iterable[Path], files: Iterable[Path] = (), exclude: Sequence[str] = ()) -> None:
        self.folders, self.files, self.exclude = sorted(set(folders)), sorted(set(files)), tuple(exclude)
        self.roots = (*self.folders, *self.files)
        listed = self.files if len(self.files) == 1 else sorted({file.parent / SOME_FILES for file in self.files})
        self.places = (*self.folders, *listed)
        self._root_set = frozenset(self.roots)
        self._prefixes = [posixpath.join(folder.as_posix(), "") for folder in self.folders]
        self._base = self._prefixes[0] if len(self.roots) == len(self.folders) == 1 else ""
        choices = [*sorted(self.exclude), *([] if self._base else map(str, self.roots))]
        self.scope = content_digest(os.fsencode("\0".join(choices))).hex() if choices else ""

    def scan(self, added: Sequence[ImageId] = (), removed: Sequence[ImageId] = ()) -> Scan:
        listing = self._walk(map(str, added), set(removed))
        facts = {
            "kind": "folder",
            "readers": json.dumps({reader.name: [reader.version, reader.is_installed] for reader in READERS}),
            "other media": json.dumps(listing.other_media, sort_keys=True),
        }

        def files() -> dict[str, FileState]:
            settle(listing.latest_change_ns)
            return dict(zip(listing.ids, map(FileState, listing.signatures, listing.sizes), strict=True))

        return Scan(
            f"{listing.fingerprint} {content_digest(repr(facts).encode()).hex()}",
            files,
            lambda: facts,
            listing.unreadable,
        )

    def _walk(self, added: Iterable[str], removed: Container[ImageId]) -> Listing:
        present = [prefix for prefix in self._prefixes if os.path.isdir(prefix)]
        if not present and not self.files:
            raise InputError(f"cannot read the folder {self.folders[0]}: it is not there")
        is_excluded = self.matching(self.exclude)
        listing = walk(
            self._base,
            [prefix.removeprefix(self._base) for prefix in present],
            [*(file.as_posix() for file in self.files), *added],
            (lambda id: id in removed or is_excluded(id)) if self.exclude else removed.__contains__,
        )
        for prefix in sorted(set(self._prefixes) - set(present)):
            listing.unreadable[prefix] = "the folder is not there; is its drive unplugged?"
        return listing

    def is_found_by_scan(self, id: str) -> bool:
        """Whether a file of this id is part of the collection without being added by hand."""
        path = Path(self.address(split_page(id)[0]))
        if path in self._root_set:
            return True
        below = (path.relative_to(folder).parts for folder in self.folders if path.is_relative_to(folder))
        return has_image_suffix(path.name) and any(not any(map(is_passed_over, names)) for names in below)

    def contents(self, file: str, *, with_digests: bool) -> Contents:
        reader = reader_for(file)
        if not with_digests and reader and not reader.has_pages:
            return Contents([file])
        digests = pages_of(self.address(file))
        return Contents([page_id(file, page) for page in range(1, len(digests) + 1)], digests)

    def files_holding(self, ids: Iterable[ImageId]) -> list[str]:
        return [split_page(str(id))[0] for id in ids]

    def offline(self, files: Iterable[str]) -> set[str]:
        """A file that is left out or set aside still exists. A folder without images may be an unmounted drive."""

        @cache
        def has_images(folder: str) -> bool:
            try:
                return any(has_image_suffix(name) and not is_passed_over(name) for name in os.listdir(folder))
            except OSError:
                return False

        def may_return(path: str) -> bool:
            return not has_images(os.path.dirname(path)) or os.path.lexists(path) or path in held

        held = HeldFiles()
        return {file for file in files if may_return(self.address(file))}

    def picture(self, id: ImageId) -> Picture:
        file, page = split_page(str(id))
        return Picture.of_file(self.address(file), id, page)

    def blocks(self, ids: Sequence[Any]) -> list[Block]:
        return []

    def id_of(self, name: ImageId | PathLike) -> str:
        """A relative name is looked for below the folders, and then from the working directory."""
        if not isinstance(name, str | os.PathLike):
            raise UsageError(f"the ids of a folder are paths, not {type(name).__name__}; save the image as a file")
        file, page = split_page(os.fspath(name))
        below = {folder / file for folder in self.folders if os.path.lexists(folder / file)}
        elsewhere = Path(os.path.expanduser(file)).absolute()
        if len(below) > 1:
            raise UsageError(f"several of the folders hold {file}; give its whole path")
        path = (
            below.pop()
            if below
            else elsewhere
            if os.path.lexists(elsewhere) or not self._base
            else Path(self._base, file)
        )
        if ".." in path.parts or not self.root_of(str(path)):
            path = path.parent.resolve() / path.name
        return page_id(self.id_at((as_on_disk(path) if os.path.lexists(path) else path).as_posix()), page)

    def address(self, id: ImageId) -> str:
        return os.path.join(self._base, str(id))

    def id_at(self, address: str) -> str:
        return address.removeprefix(self._base)

    def root_of(self, address: str) -> Path | None:
        path = Path(split_page(address)[0])
        return next((each for each in (path, *path.parents) if each in self._root_set), None)

    def file_of(self, id: ImageId) -> Path:
        return Path(self.address(split_page(str(id))[0]))

    def page_of(self, id: ImageId, others: Container[ImageId]) -> int | None:
        file, page = split_page(str(id))
        reader = reader_for(file)
        has_pages = page > 1 or reader is PDF or (reader and reader.has_pages and page_id(file, 2) in others)
        return page if has_pages else None

    def matching(self, globs: Sequence[str]) -> Callable[[Any], bool]:
        """A glob is matched against the path below each folder, or if it is absolute, against the whole path."""
        below, whole = (
            Globs(some) if (some := [glob for glob in globs if _is_absolute(glob) == kind]) else None
            for kind in (False, True)
        )

        def matches(id: str) -> bool:
            path = self.address(split_page(id)[0])
            # A file that was named by itself lies below no folder, so any of its own folders may be meant.
            tails = [path.removeprefix(prefix) for prefix in self._prefixes if path.startswith(prefix)] or _tails(path)
            return bool((whole and whole.match(path)) or (below and any(map(below.match, tails))))

        return matches

    def link_targets(self) -> set[str]:
        # Excluded links count too: they would break all the same.
        targets = link_targets([prefix for prefix in self._prefixes if os.path.isdir(prefix)])
        return targets | {os.path.realpath(file) for file in self.files if file.is_symlink()}

    def own_labels(self, ids: Sequence[Any]) -> list[str]:
        return [self.file_of(id).parent.name for id in ids]


def _is_absolute(glob: str) -> bool:
    return os.path.isabs(os.path.expanduser(glob))


def _tails(path: str) -> list[str]:
    names = path.split("/")
    return ["/".join(names[start:]) for start in range(len(names))]


def outdated_suffixes(readers: str | None) -> tuple[str, ...]:
    """Of the files that are now read differently than under the `readers` fact of an earlier scan."""
    earlier = json.loads(readers or "{}")
    outdated = [reader for reader in READERS if earlier.get(reader.name, [1])[0] != reader.version]
    return tuple(suffix for reader in outdated for suffix in reader.suffixes)
