"""The last look at a file and its keeper before the move."""

import errno
import hashlib
import os
from collections.abc import Iterable, Sequence

from lookalike import threads
from lookalike.errors import InputError
from lookalike.sources.base import Source
from lookalike.sources.picture import pages_of
from lookalike.sources.readers.original import DIGEST_BYTES
from lookalike.sources.walk import signature
from lookalike.tasks.copies.files import FileRules
from lookalike.tasks.copies.results import Compared
from lookalike.tasks.tidying.plan import Move

GONE = "is no longer there"
_READ_BYTES = 1 << 18
_THREADED_BYTES = 1 << 17
"""Smaller files are hashed sooner than a thread can be handed one."""


def file_digest(path: str) -> tuple[bytes, os.stat_result]:
    """Of any file's bytes, read now, with its status from before the reading. A pipe in its place does not block."""
    descriptor = os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0) | getattr(os, "O_NONBLOCK", 0))
    try:
        status, digest = os.fstat(descriptor), hashlib.sha256()
        unread = status.st_size
        while unread > 0:
            if not (chunk := os.read(descriptor, min(unread + 1, _READ_BYTES))):
                raise OSError(errno.EIO, "the file ends early", path)
            digest.update(chunk)
            unread -= len(chunk)
    finally:
        os.close(descriptor)
    return digest.digest()[:DIGEST_BYTES], status


class Checker:
    """Both files are hashed again, because on cards, shares and Windows an edit can leave a file's times as they were.

    That is done a batch at a time. Their signatures then vouch for the moment between the hashing and each move.
    """

    def __init__(self, source: Source, against: Source | None) -> None:
        self._rules = FileRules(source, against)
        self._read: dict[Compared, Compared | str] = {}
        self._folder_times: dict[str, int | None] = {}

    def begin(self, moves: Sequence[Move]) -> None:
        files = list(dict.fromkeys(file for move in moves for file in (move.file, move.keeper)))
        is_large = sum(move.bytes for move in moves) > _THREADED_BYTES * len(moves)
        read = threads.parallel_map(_read_again, files) if is_large else map(_read_again, files)
        self._read = dict(zip(files, read, strict=True))
        if any(self._folder_times.get(folder, time) != time for folder, time in _folder_times(files).items()):
            self._rules.look_again()

    def end(self) -> None:
        """Our own moves are no reason to list a folder again."""
        self._folder_times |= _folder_times(self._read)

    def objection(self, move: Move) -> str | None:
        file, keeper = self._read[move.file], self._read[move.keeper]
        if isinstance(file, str):
            return f"It {file}."
        if isinstance(keeper, str):
            return f"Its match, {move.keeper.id}, {keeper}."
        return self._rules.objection(file, keeper)


def _read_again(file: Compared) -> Compared | str:
    """The file with the signature that it has now, or what is wrong with it, as the end of a sentence."""
    if file.path is None:
        return "is a row of a stack, not a file"
    try:
        digest, status = file_digest(file.path)
        if digest != file.digest and ("#page=" not in str(file.id) or file.digest not in pages_of(file.path)):
            return "has changed since it was compared"
    except FileNotFoundError:
        return GONE
    except (OSError, InputError):
        return "can no longer be read"
    return Compared(file.id, file.path, file.digest, signature(status))


def _folder_times(files: Iterable[Compared]) -> dict[str, int | None]:
    times: dict[str, int | None] = {}
    for folder in {file.path.rpartition(os.sep)[0] for file in files if file.path}:
        try:
            times[folder] = os.stat(folder + os.sep).st_mtime_ns
        except OSError:
            times[folder] = None
    return times
