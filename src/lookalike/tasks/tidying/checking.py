"""The last look at a file and its keeper before the move."""

import os
from collections.abc import Iterable, Sequence
from itertools import chain

from lookalike import threads
from lookalike.arrays import chunked
from lookalike.errors import InputError
from lookalike.sources.base import Source
from lookalike.sources.picture import pages_of
from lookalike.sources.walk import signature
from lookalike.tasks.copies.files import FileRules
from lookalike.tasks.copies.results import Compared
from lookalike.tasks.tidying.hashing import Hasher
from lookalike.tasks.tidying.plan import Move

GONE = "is no longer there"
_FILES_A_TASK = 16
_THREADED_BYTES = 1 << 16
"""With smaller files, threads spend more time on taking turns than they save."""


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
        read = (threads.parallel_map if is_large else map)(_read_each, chunked(files, _FILES_A_TASK))
        self._read = dict(zip(files, chain.from_iterable(read), strict=True))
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


def _read_each(files: Sequence[Compared]) -> list[Compared | str]:
    hasher = Hasher()
    return [_read_again(file, hasher) for file in files]


def _read_again(file: Compared, hasher: Hasher) -> Compared | str:
    """The file with the signature that it has now, or what is wrong with it, as the end of a sentence."""
    if file.path is None:
        return "is a row of a stack, not a file"
    try:
        digest, status = hasher.read(file.path)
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
