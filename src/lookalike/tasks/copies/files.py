"""Whether a file can go, whatever its pixels: the rules on links, sidecars, partners and applications' folders."""

import os
import re
import stat
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from lookalike.errors import InputError
from lookalike.sources.picture import Picture
from lookalike.sources.readers.registry import RAW
from lookalike.sources.source import Source
from lookalike.sources.walk import is_doomed, signature
from lookalike.tasks.copies.results import Compared, Copy, Duplicates, Group


def _suffixes(names: str) -> tuple[str, ...]:
    return tuple(f".{name}" for name in names.split())


_PLAIN_IMAGES = _suffixes("jpg jpeg jpe jfif png bmp tif tiff gif webp avif pbm pgm ppm pnm heic heif hif jxl jp2 j2k")
"""A file of any other type that shares an image's name belongs with that image."""
_BUNDLES = _suffixes(
    "photoslibrary photolibrary migratedphotolibrary aplibrary migratedaplibrary apvault lrdata lrlibrary lrcat-data "
    "cocatalog eip luminar imovielibrary fcpbundle theater musiclibrary tvlibrary app appex framework bundle plugin "
    "xcassets imageset appiconset iconset key pages numbers rtfd scriv textbundle epub band logicx pxd graffle"
)
_OWNED_NAMES = {"iphoto library", "photo booth library", "captureone", "node_modules", "site-packages"}
_CATALOGUES = _suffixes("cosessiondb cocatalogdb")
"""Capture One keeps one of these at the top of the folders that it manages."""
_NOTE_FILES = {".picasa.ini", "picasa.ini", "descript.ion"}
"""Each holds captions or stars for the images of its folder, by name."""
_MOST_NOTE_BYTES = 1 << 24
_NOTE_ATTRIBUTES = {"user.xdg.tags", "user.xdg.comment", "user.baloo.rating"}
_TAKEOUT_NAME = 46
"""Google Takeout cuts the name of a sidecar to this many characters before `.json`."""


def folded(name: str) -> str:
    """Some file systems ignore case, and how an accent is encoded."""
    return unicodedata.normalize("NFC", name).casefold()


def is_below(path: str, folder: str) -> bool:
    return path == folder or path.startswith(os.path.join(folder, ""))


class _Place(NamedTuple):
    """Where a folder lies. `prefix` is its real path with a final slash, and each other field holds for all its files.

    `doomed` is the name of the bin or holding folder that it lies in.
    """

    prefix: str
    is_own: bool
    is_others: bool
    doomed: str | None


class _Listing(NamedTuple):
    """`names` maps a folded name, or its start up to a dot, to the files that have it."""

    names: dict[str, list[str]]
    notes: dict[str, str]


def _list_folder(path: str) -> _Listing:
    listing = _Listing({}, {})
    with os.scandir(path) as entries:
        files = sorted(entry.name for entry in entries if not entry.is_dir())
    for name in files:
        key = folded(name)
        if key in _NOTE_FILES:
            with open(os.path.join(path, name), encoding="utf-8", errors="replace") as file:
                listing.notes[name] = folded(file.read(_MOST_NOTE_BYTES))
        if key.endswith((".json", ".aae")):
            # Takeout names the sidecar of `a(1).jpg` `a.jpg(1).json`, and an iPhone that of `IMG_1.jpg` `IMG_O1.aae`.
            key = re.sub(r"^([^.]*)(\..*)(\(\d+\))\.json$", r"\1\3\2.json", key)
            key = re.sub(r"^img_o(?=\d+\.aae$)", "img_", key)
        while key := key.rpartition(".")[0]:
            listing.names.setdefault(key, []).append(name)
    return listing


class FileRules:
    """The files of a collection as they are now. Each folder is listed once, so make a new object to look again.

    With `against`, the files to keep are that collection's, and none of its files can go.
    """

    def __init__(self, source: Source, against: Source | None = None) -> None:
        self._sources = [source] if against is None else [source, against]
        self._roots = set(map(os.path.realpath, source.roots))
        self._other_roots = set(map(os.path.realpath, against.roots if against else ()))
        self._places: dict[str, _Place] = {}
        self._listings: dict[str, _Listing] = {}
        self._owners: dict[str, str | None] = {}

    @cached_property
    def _link_targets(self) -> set[str]:
        return {target for source in self._sources for target in source.link_targets()}

    def look_again(self) -> None:
        """Forget the listings of folders. The links are not looked for again, as that walks the whole collection."""
        self._places.clear()
        self._listings.clear()
        self._owners.clear()

    def _place(self, folder: str) -> _Place:
        if folder not in self._places:
            real = Path(os.path.realpath(folder + os.sep))
            above = set(map(str, (real, *real.parents)))
            is_own, is_others = (not roots.isdisjoint(above) for roots in (self._roots, self._other_roots))
            doomed = next(filter(is_doomed, real.parts), None)
            self._places[folder] = _Place(os.path.join(real, ""), is_own, is_others, doomed)
        return self._places[folder]

    def _is_others(self, path: str) -> bool:
        folder, _, name = path.rpartition(os.sep)
        place = self._place(folder)
        return place.is_others or place.prefix + name in self._other_roots

    def _owner(self, folder: str) -> str | None:
        """The name of the application's folder that this one is, or lies in."""
        if folder not in self._owners:
            parent, name = os.path.split(folder)
            self._owners[folder] = name if _is_owned(folder) else self._owner(parent) if name else None
        return self._owners[folder]

    def _partner(self, folder: str, name: str) -> str | None:
        """The name of a sidecar, a video or a RAW file that goes with this file, or of a RAW file's JPEG."""
        if folder not in self._listings:
            self._listings[folder] = _list_folder(folder + os.sep)
        (names, notes), key = self._listings[folder], folded(name)
        for start in (key.rpartition(".")[0] or key, key[:_TAKEOUT_NAME]):
            for other in names.get(start, ()):
                if other != name and (key.endswith(RAW.suffixes) or not other.lower().endswith(_PLAIN_IMAGES)):
                    return other
        return next((other for other, text in notes.items() if key in text), None) if notes else None

    def why_unreliable(self, path: str) -> str | None:
        """Why the file cannot be the one that stays in place of a copy, as the end of a sentence about it."""
        return self._look(path, must_go=False)[0]

    def why_pinned(self, path: str) -> str | None:
        """Why the file must stay even beside a perfect copy, as the end of a sentence about it."""
        return self._look(path, must_go=True)[0]

    def _look(self, path: str, *, must_go: bool) -> tuple[str | None, os.stat_result | None]:
        """The fault, and the file's status, which is asked for only once."""
        try:
            status = os.lstat(path)
            return self._fault(path, status, must_go), status
        except OSError:
            return "can no longer be read", None

    def _fault(self, path: str, status: os.stat_result, must_go: bool) -> str | None:
        folder, _, name = path.rpartition(os.sep)
        place = self._place(folder)
        real_path = place.prefix + name
        if not stat.S_ISREG(status.st_mode):
            return "is only a link"
        if place.doomed:
            return f"lies in {place.doomed}, where files wait to be deleted"
        if self._other_roots and self._is_others(path):
            return "is part of the other collection" if must_go else None
        if not (place.is_own or real_path in self._roots):
            return "lies outside the collection, behind a link"
        if owner := self._owner(place.prefix[:-1]):
            return f"lies in {owner}, which an application manages"
        if not must_go:
            return None
        if real_path in self._link_targets:
            return "is the target of a link"
        if partner := self._partner(folder, name):
            return f"belongs with {partner}"
        if status.st_nlink > 1:
            return "has a second name (a hard link), so removing it frees nothing"
        with suppress(OSError):
            if hasattr(os, "listxattr") and not _NOTE_ATTRIBUTES.isdisjoint(os.listxattr(path)):
                return "has tags, a rating or a comment from a file manager"
        return None

    def objection(self, copy: Compared, cover: Compared) -> str | None:
        """Why the copy cannot go now, with `cover` staying in its place, as a sentence. None if it can."""
        fault, own = self._look(copy.path, must_go=True) if copy.path else (None, None)
        if fault := fault or (_why_changed(copy, own) if own else None):
            return f"It {fault}."
        fault, other = self._look(cover.path, must_go=False) if cover.path else (None, None)
        if fault := fault or (_why_changed(cover, other) if other else None):
            return f"Its match, {cover.id}, {fault}."
        if cover.path and self._other_roots and not self._is_others(cover.path):
            return f"Its match, {cover.id}, lies outside the other collection, behind a link."
        if own and other and os.path.samestat(own, other):
            return f"It is the same file as {cover.id}, under another name."
        return None

    def rechecked(self, groups: Iterable[Group]) -> Duplicates:
        """The same groups, where a copy is still spare only if no rule objects now."""

        def checked(copy: Copy) -> Copy:
            objection = copy.cover and self.objection(copy.compared, copy.cover)
            return copy._replace(is_spare=False, reason=objection, cover=None) if objection else copy

        return Duplicates(group._replace(copies=[checked(copy) for copy in group.copies]) for group in groups)


def _is_owned(folder: str) -> bool:
    name = folded(os.path.basename(folder))
    if name.endswith(_BUNDLES) or name in _OWNED_NAMES:
        return True
    # A browser saves the pictures of `page.html` in `page_files`.
    page = folder.removesuffix("_files")
    if page != folder and any(os.path.exists(page + suffix) for suffix in (".html", ".htm")):
        return True
    try:
        return any(other.lower().endswith(_CATALOGUES) for other in os.listdir(folder))
    except OSError:
        return False


def _why_changed(file: Compared, status: os.stat_result) -> str | None:
    assert file.path
    try:
        is_same = signature(status) == file.signature or Picture.of_file(file.path).digest == file.digest
    except (OSError, InputError):
        return "can no longer be read"
    return None if is_same else "has changed since it was compared"
