"""Every file on a card, and every file that a library can be trusted to hold. A scan sees only the images of each."""

import os
import re
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from lookalike.sources.holding import HOLDING_NAME
from lookalike.sources.walk import has_image_suffix, is_doomed

_LITTER_FILES = {".ds_store", "thumbs.db", "ehthumbs.db", "desktop.ini", ".metadata_never_index", ".nomedia"}
_LITTER_FOLDERS = {".spotlight-v100", ".fseventsd", "system volume information"}
_CACHES = _LITTER_FOLDERS | {".cache", ".thumbnails", "@eadir"}
_BINNED_ON_A_PHONE = re.compile(r"\.trashed-\d+-")
_APPLE_DOUBLE, _BARE_APPLE_DOUBLE_BYTES = b"\0\5\x16\7", 4096
"""macOS writes a `._NAME` file beside each file that it touches on a card. A larger one has a resource fork."""
_FINDER_NOTES = b"com.apple.metadata:"

Identity = tuple[int, int] | str


class File(NamedTuple):
    """One that cannot be looked at, and a folder that cannot be listed, has a `fault` in place of a `status`."""

    path: str
    status: os.stat_result | None
    fault: str = ""


class Inventory:
    """A folder that lies in both belongs to the nearer root, so a card inside the library does not vouch for itself."""

    def __init__(self, card: Iterable[Path], library: Iterable[Path]) -> None:
        self._card, self._library = list(map(str, card)), list(map(str, library))
        self._card_folders: set[Identity] = set()
        self.card = sorted({file.path: file for file in self._on_card()}.values())

    def _on_card(self) -> Iterator[File]:
        """A link is followed only where it leads off the card, as the user may have gathered cards so."""
        library_tops = {_identity(root) for root in self._library if os.path.exists(root)}
        above = {str(folder) for root in self._card for folder in Path(root).parents}
        pending = list(self._card)
        while pending:
            path = pending.pop()
            try:
                status = os.lstat(path)
                if stat.S_ISLNK(status.st_mode):
                    target = os.path.realpath(path, strict=True)
                    if target in above or _is_in(target, self._card) or _is_in(target, self._library):
                        continue
                    status = os.stat(path)
                identity = _identity(path, status)
                if stat.S_ISDIR(status.st_mode):
                    if identity not in library_tops and identity not in self._card_folders:
                        self._card_folders.add(identity)
                        pending += (os.path.join(path, name) for name in os.listdir(path))
                elif stat.S_ISREG(status.st_mode) and path not in self._library and not _is_litter(path, status):
                    yield File(path, status)
            except OSError as error:
                yield File(path, None, str(error.strerror))

    def library(self) -> Iterator[File]:
        """Real files only, outside bins, holding folders and caches. What cannot be read holds nothing."""
        on_card, seen = {file.path for file in self.card}, set(self._card_folders)
        pending = [root for root in self._library if not any(map(is_doomed, Path(root).parts))]
        while pending:
            path = pending.pop()
            with suppress(OSError):
                status = os.lstat(path)
                if stat.S_ISREG(status.st_mode) and path not in on_card:
                    yield File(path, status)
                elif stat.S_ISDIR(status.st_mode) and (identity := _identity(path, status)) not in seen:
                    seen.add(identity)
                    pending += (os.path.join(path, name) for name in os.listdir(path) if _lasts(name))


def _identity(path: str, status: os.stat_result | None = None) -> Identity:
    status = status or os.stat(path)
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.realpath(path)


def _is_in(path: str, roots: Iterable[str]) -> bool:
    return any(Path(path).is_relative_to(root) for root in roots)


def _lasts(name: str) -> bool:
    return not (is_doomed(name) or name.lower() in _CACHES or _BINNED_ON_A_PHONE.match(name))


def _is_litter(path: str, status: os.stat_result) -> bool:
    """What a system writes by itself and would write again, and our own journals. Any other hidden file counts."""
    *folders, name = path.lower().split(os.sep)
    if name.startswith("._") and status.st_size <= _BARE_APPLE_DOUBLE_BYTES:
        content = Path(path).read_bytes()
        return content.startswith(_APPLE_DOUBLE) and _FINDER_NOTES not in content
    if folders[-1] == HOLDING_NAME.lower() and name.endswith(".jsonl"):
        return True
    return name in _LITTER_FILES or (not _LITTER_FOLDERS.isdisjoint(folders) and not has_image_suffix(name))
