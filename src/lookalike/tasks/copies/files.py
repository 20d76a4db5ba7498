"""Whether a file can go, whatever its pixels: the rules on links, sidecars, partners and applications' folders."""

import os
import re
import stat
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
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
_NOTE_ATTRIBUTES = ("user.xdg.tags", "user.xdg.comment", "user.baloo.rating")
_TAKEOUT_NAME = 46
"""Google Takeout cuts the name of a sidecar to this many characters before `.json`."""


def folded(name: str) -> str:
    """Some file systems ignore case, and how an accent is encoded."""
    return unicodedata.normalize("NFC", name).casefold()


def is_below(path: str, folder: str) -> bool:
    return path == folder or path.startswith(os.path.join(folder, ""))


class _Folder(NamedTuple):
    """`names` maps a folded name, or its start up to a dot, to the files that have it.

    `doomed` is the name of the bin or holding folder that it lies in.
    """

    real_path: str
    names: dict[str, list[str]]
    notes: dict[str, str]
    doomed: str | None


def _read_folder(path: str) -> _Folder:
    real_path = os.path.realpath(path)
    folder = _Folder(real_path, {}, {}, next(filter(is_doomed, real_path.split(os.sep)), None))
    with os.scandir(path) as entries:
        files = sorted(entry.name for entry in entries if not entry.is_dir())
    for name in files:
        key = folded(name)
        if key in _NOTE_FILES:
            with open(os.path.join(path, name), encoding="utf-8", errors="replace") as file:
                folder.notes[name] = folded(file.read(_MOST_NOTE_BYTES))
        # Takeout names the sidecar of `a(1).jpg` `a.jpg(1).json`, and an iPhone that of `IMG_1.jpg` `IMG_O1.aae`.
        key = re.sub(r"^([^.]*)(\..*)(\(\d+\))\.json$", r"\1\3\2.json", key)
        key = re.sub(r"^img_o(?=\d+\.aae$)", "img_", key)
        for dot in re.finditer(r"(?<=.)\.", key):
            folder.names.setdefault(key[: dot.start()], []).append(name)
    return folder


class FileRules:
    """The files of a collection as they are now. Each folder is listed once, so make a new object to look again.

    With `against`, the files to keep are that collection's, and none of its files can go.
    """

    def __init__(self, source: Source, against: Source | None = None) -> None:
        self._sources = [source] if against is None else [source, against]
        self._roots = [os.path.realpath(root) for root in source.roots]
        self._other_roots = [] if against is None else [os.path.realpath(root) for root in against.roots]
        self._folders: dict[str, _Folder] = {}
        self._owners: dict[str, str | None] = {}

    @cached_property
    def _link_targets(self) -> set[str]:
        return {target for source in self._sources for target in source.link_targets()}

    def look_again(self) -> None:
        """Forget the listings of folders. The links are not looked for again, as that walks the whole collection."""
        self._folders.clear()
        self._owners.clear()

    def _folder(self, path: str) -> _Folder:
        if path not in self._folders:
            self._folders[path] = _read_folder(path)
        return self._folders[path]

    def _real_path(self, path: str) -> str:
        folder, name = os.path.split(path)
        return os.path.join(self._folder(folder).real_path, name)

    def _is_other(self, real_path: str) -> bool:
        return any(is_below(real_path, root) for root in self._other_roots)

    def _owner(self, folder: str) -> str | None:
        """The name of the application's folder that this one is, or lies in."""
        if folder not in self._owners:
            parent, name = os.path.split(folder)
            self._owners[folder] = name if _is_owned(folder) else self._owner(parent) if name else None
        return self._owners[folder]

    def _partner(self, path: str) -> str | None:
        """The name of a sidecar, a video or a RAW file that goes with this file, or of a RAW file's JPEG."""
        folder, name = self._folder(os.path.dirname(path)), os.path.basename(path)
        key = folded(name)
        for start in (os.path.splitext(key)[0], key[:_TAKEOUT_NAME]):
            for other in folder.names.get(start, ()):
                if other != name and (key.endswith(RAW.suffixes) or not other.lower().endswith(_PLAIN_IMAGES)):
                    return other
        return next((other for other, text in folder.notes.items() if key in text), None)

    def why_unreliable(self, path: str) -> str | None:
        """Why the file cannot be the one that stays in place of a copy, as the end of a sentence about it."""
        try:
            if not stat.S_ISREG(os.lstat(path).st_mode):
                return "is only a link"
            real_path = self._real_path(path)
        except OSError:
            return "can no longer be read"
        if doomed := self._folder(os.path.dirname(path)).doomed:
            return f"lies in {doomed}, where files wait to be deleted"
        if self._is_other(real_path):
            return None
        if not any(is_below(real_path, root) for root in self._roots):
            return "lies outside the collection, behind a link"
        owner = self._owner(os.path.dirname(real_path))
        return owner and f"lies in {owner}, which an application manages"

    def why_pinned(self, path: str) -> str | None:
        """Why the file must stay even beside a perfect copy, as the end of a sentence about it."""
        if fault := self.why_unreliable(path):
            return fault
        real_path = self._real_path(path)
        if self._is_other(real_path):
            return "is part of the other collection"
        if real_path in self._link_targets:
            return "is the target of a link"
        if partner := self._partner(path):
            return f"belongs with {partner}"
        with suppress(OSError):
            if os.stat(path).st_nlink > 1:
                return "has a second name (a hard link), so removing it frees nothing"
            if hasattr(os, "listxattr") and any(name in _NOTE_ATTRIBUTES for name in os.listxattr(path)):
                return "has tags, a rating or a comment from a file manager"
        return None

    def objection(self, copy: Compared, cover: Compared) -> str | None:
        """Why the copy cannot go now, with `cover` staying in its place, as a sentence. None if it can."""
        if copy.path and (fault := self.why_pinned(copy.path) or _why_changed(copy)):
            return f"It {fault}."
        if cover.path and (fault := self.why_unreliable(cover.path) or _why_changed(cover)):
            return f"Its match, {cover.id}, {fault}."
        if cover.path and self._other_roots and not self._is_other(self._real_path(cover.path)):
            return f"Its match, {cover.id}, lies outside the other collection, behind a link."
        if copy.path and cover.path and os.path.samefile(copy.path, cover.path):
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


def _why_changed(file: Compared) -> str | None:
    assert file.path
    try:
        is_same = signature(os.stat(file.path)) == file.signature or Picture.of_file(file.path).digest == file.digest
    except (OSError, InputError):
        return "can no longer be read"
    return None if is_same else "has changed since it was compared"
