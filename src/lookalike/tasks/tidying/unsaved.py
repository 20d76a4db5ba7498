"""What on a card is not saved in a library. Someone will format that card, so every doubt counts as not saved."""

import glob
import logging
import os
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple, TypeVar

from lookalike import progress, threads
from lookalike.arrays import chunked
from lookalike.engine.index import Index
from lookalike.errors import InputError, UsageError
from lookalike.sources.folders import Folders
from lookalike.sources.walk import has_image_suffix
from lookalike.tasks.copies.results import Compared, Copy
from lookalike.tasks.tidying.hashing import Hasher
from lookalike.tasks.tidying.inventory import File, Inventory

Result = TypeVar("Result")

_START_BYTES = 1 << 14
"""A camera's uncompressed files all have one size. Their starts tell them apart, so most are not read whole."""
_FILES_A_TASK = 16
_ABSENT = "The library has no file with its content."


class NewFile(NamedTuple):
    """`path` is absolute. A folder that cannot be listed is named in place of its files."""

    path: str
    bytes: int
    reason: str


def new_files(card: Index, library: Index) -> list[NewFile]:
    _check_roots(card, library)
    inventory = Inventory(card.source.roots, library.source.roots)
    if not inventory.card:
        logging.getLogger("lookalike").warning("There are no files to check; is the card mounted?")
    held = {file.path: file.status.st_size for file in inventory.library() if file.status}
    saved = _with_same_bytes({file.path: file.status.st_size for file in inventory.card if file.status}, held)
    left = [file for file in inventory.card if file.path not in saved]
    # Neither side is indexed unless an image is in doubt.
    copies = _copies(card, library) if held and any(has_image_suffix(file.path) for file in left) else {}

    def judge(file: File) -> NewFile | None:
        if file.status is None:
            return NewFile(file.path, 0, f"It cannot be read: {file.fault}.")
        copy = copies.get(file.path)
        if copy and copy.cover and copy.cover.path in held and _is_unchanged(copy.compared, copy.cover):
            return None
        return NewFile(file.path, file.status.st_size, copy.reason if copy and not copy.cover else _ABSENT)

    return list(filter(None, _each("Checking the rest", judge, left)))


def _check_roots(card: Index, library: Index) -> None:
    for root in card.source.roots:
        if not os.path.exists(root):
            raise InputError(f"cannot read the folder {root}: it is not there")
        for other in library.source.roots:
            if os.path.exists(other) and os.path.samefile(root, other):
                raise UsageError(f"{root} is on both sides, so it cannot show what is saved")
            if other.is_relative_to(root):
                logging.getLogger("lookalike").warning("The library %s lies inside %s: keep that part", other, root)


def _each(stage: str, function: Callable[..., Result], items: Sequence[object]) -> Iterator[Result]:
    advance = progress.stage(stage, len(items))
    for results in threads.parallel_map(lambda some: list(map(function, some)), chunked(items, _FILES_A_TASK)):
        advance(len(results))
        yield from results


def _with_same_bytes(card: dict[str, int], library: dict[str, int]) -> set[str]:
    """Both map paths to sizes. Sizes are compared first, then the files' starts, and then all that they hold now."""
    sizes = set(card.values()) & set(library.values())
    rivals = [path for path, size in library.items() if size in sizes]
    alike = defaultdict(list)
    for path, start in zip(rivals, _each("Looking through the library", _start, rivals), strict=True):
        alike[library[path], start].append(path)
    digests: dict[str, bytes | None] = {}

    def is_saved(path: str) -> bool:
        others, hasher = alike.get((card[path], _start(path)), ()), Hasher()
        if not others or (digest := _digest(path, hasher)) is None:
            return False
        for other in others:
            if other not in digests:
                digests[other] = _digest(other, hasher)
            if digests[other] == digest and _are_two(path, other):
                return True
        return False

    paths = [path for path, size in card.items() if size in sizes]
    return {path for path, saved in zip(paths, _each("Comparing files", is_saved, paths), strict=True) if saved}


def _start(path: str) -> int | None:
    with suppress(OSError), open(path, "rb") as file:
        return zlib.crc32(file.read(_START_BYTES))
    return None


def _digest(path: str, hasher: Hasher) -> bytes | None:
    with suppress(OSError):
        return hasher.read(path)[0]
    return None


def _are_two(first: str, second: str) -> bool:
    """A hard link outlasts its twin. One name that is seen through two mounts does not."""
    with suppress(OSError):
        status = os.stat(first)
        return status.st_nlink > 1 or not status.st_ino or not os.path.samestat(status, os.stat(second))
    return False


def _is_unchanged(*files: Compared) -> bool:
    return all(file.path and _digest(file.path, Hasher()) == file.digest for file in files)


def _copies(card: Index, library: Index) -> dict[str, Copy]:
    """Judged by content alone: a sidecar beside a saved photo is new by itself, and does not make the photo new."""
    from lookalike.tasks.copies.find import find_duplicates

    groups = find_duplicates(card, _without(library, map(str, card.source.roots)), False, by_content=True)
    return {copy.path: copy for copy in groups.copies if copy.path}


def _without(library: Index, paths: Iterable[str]) -> Index:
    """The images of a card that lies inside the library would otherwise count as the library's own."""
    source = library.source
    assert isinstance(source, Folders)
    inside = [glob.escape(path) for path in paths if source.root_of(path)]
    if not inside:
        return library
    return Index(Folders(source.folders, source.files, [*source.exclude, *inside]), library.directory, library.executor)
