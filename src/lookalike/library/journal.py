"""The journal of one run in one holding folder. It lies beside the run's files, so that it travels with them.

The files have the last word: whatever lies in the run's folder is set aside, and can be brought back. The journal adds
which file stayed in its place, which files are missing, and what was under way when a run was killed.
"""

import json
import os
import secrets
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from lookalike.errors import StoreError
from lookalike.sources.holding import run_folder
from lookalike.store.bundles import open_private, sync_folder

_FORMAT = 1


class Entry(NamedTuple):
    """Paths start from the folder that the holding folder is in, and have forward slashes.

    A `keeper` outside that folder has its absolute path, and one in another collection also has its `other_id`.
    """

    path: str
    bytes: int
    keeper: str | None = None
    other_id: str | None = None


class Journal:
    """A JSON object a line. Each step names its files before it touches them, and `settled` closes it.

    `entries` are the files that should be in the run's folder. `moving` and `returning` are those of an open step.
    """

    def __init__(self, home: str, number: int) -> None:
        self.home, self.number = home, number
        self.folder = run_folder(home, number)
        self.holding, self._path = os.path.dirname(self.folder), self.folder + ".jsonl"
        self.started, self.token, self.is_finished = 0.0, "", True
        self.entries: dict[str, Entry] = {}
        self.moving: list[str] = []
        self.returning: list[str] = []
        self.is_anothers = False
        """Whether it belongs to a run that is still going, or to another user."""
        self._descriptor: int | None = None

    @classmethod
    def create(cls, home: str, number: int, started: float) -> "Journal":
        """The run's folder is new and private, so no move into it can replace a file, or show one to other users."""
        journal = cls(home, number)
        with suppress(FileExistsError):
            os.mkdir(journal.holding)
        try:
            os.mkdir(journal.folder, 0o700)
            journal._descriptor = _open_own_file(journal._path, os.O_CREAT | os.O_WRONLY | os.O_APPEND)
            _try_lock(journal._descriptor, is_shared=False)
            journal._append({"format": _FORMAT, "started": started, "token": secrets.token_hex(8)})
            for folder in (journal.holding, home):
                sync_folder(Path(folder))
        except FileExistsError:
            raise  # The folder is another run's.
        except OSError:
            journal.close()
            raise
        return journal

    @classmethod
    def read(cls, home: str, number: int) -> "Journal":
        journal = cls(home, number)
        try:
            with open(journal._path, "rb") as file:
                journal.is_anothers = not _try_lock(file.fileno(), is_shared=True)
                lines = file.read().splitlines()
        except FileNotFoundError:
            lines = []
        except PermissionError:
            lines, journal.is_anothers = [], True
        except OSError as error:
            raise StoreError(f"cannot read the journal {journal._path}: {error.strerror}") from error
        for line in lines:
            with suppress(ValueError, TypeError, KeyError):  # A full disk or a power cut can leave part of a line.
                journal._apply(json.loads(line))
        if not journal.started:
            with suppress(OSError):
                journal.started = os.stat(journal.folder).st_mtime
        return journal

    def note_moving(self, entries: Sequence[Entry]) -> None:
        """On disk on return."""
        self._append({"moving": entries})

    def note_returning(self, paths: Sequence[str]) -> None:
        """A full disk must not stop files from coming back, so this may stay unwritten."""
        with suppress(OSError):
            self._append({"returning": paths})

    def note_settled(self, absent: Iterable[str]) -> None:
        """Close the open step. The `absent` files are this run's no longer. If this is lost, it is worked out again."""
        record = {"settled": list(absent)}
        try:
            self._append(record, is_durable=False)
        except OSError:
            self._apply(record)

    def note_finished(self) -> None:
        with suppress(OSError):
            self._append({"finished": True}, is_durable=False)

    def length(self) -> int:
        """In bytes, on disk now. It grows with every step."""
        return os.path.getsize(self._path)

    def original(self, path: str) -> str:
        return os.path.normpath(os.path.join(self.home, path))

    def held(self, path: str) -> str:
        return os.path.normpath(os.path.join(self.folder, path))

    def close(self) -> None:
        """This also takes away our own empty folders, and the journal once it has nothing more to say."""
        if self._descriptor is not None:
            os.close(self._descriptor)
            self._descriptor = None
        for folder, _, files in os.walk(self.folder, topdown=False):
            if not files:
                with suppress(OSError):
                    os.rmdir(folder)
        if not self.entries:
            with suppress(OSError):
                os.unlink(self._path)
            with suppress(OSError):
                os.rmdir(self.holding)

    def _append(self, record: dict[str, Any], *, is_durable: bool = True) -> None:
        # The line break comes first, to end whatever part of a line an earlier failure left.
        target = self._path if self._descriptor is None else os.dup(self._descriptor)
        with open(target, "ab", opener=_open_own_file) as file:
            file.write(b"\n" + json.dumps(record).encode())
            file.flush()
            if is_durable:
                os.fsync(file.fileno())
        self._apply(record)

    def _apply(self, record: dict[str, Any]) -> None:
        if "format" in record:
            if record["format"] > _FORMAT:
                raise StoreError(f"{self._path} was written by a newer lookalike; upgrade to use it")
            self.started, self.token, self.is_finished = float(record["started"]), str(record["token"]), False
        elif "finished" in record:
            self.is_finished = True
        elif "moving" in record:
            entries = {entry[0]: Entry(*entry) for entry in record["moving"]}
            self.entries |= entries
            self.moving += entries
        elif "returning" in record:
            self.returning += record["returning"]
        else:
            for path in record["settled"]:
                self.entries.pop(path, None)
            self.moving, self.returning = [], []


def _try_lock(descriptor: int, *, is_shared: bool) -> bool:
    """False if a run holds the lock. Where there are no such locks, runs lose no file but may refuse some."""
    if sys.platform != "win32":
        import fcntl

        try:
            fcntl.flock(descriptor, (fcntl.LOCK_SH if is_shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
        except OSError as error:
            return not isinstance(error, BlockingIOError)
    return True


def _open_own_file(path: str, flags: int) -> int:
    """A link in the journal's place would have us write to some other file."""
    return open_private(path, flags | getattr(os, "O_NOFOLLOW", 0))
