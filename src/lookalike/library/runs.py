"""Where `tidy` has left journals. A journal goes when its holding folder is emptied, and this record shows the gap."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from lookalike.errors import StoreError
from lookalike.library.database import Library
from lookalike.library.journal import Journal


class Record(NamedTuple):
    token: str
    number: int
    started: float
    home: str


def read(library: Library) -> list[Record]:
    """Nothing if the library cannot be read: files come back without it."""
    with suppress(StoreError), library.transaction() as database:
        rows = database.execute("SELECT token, number, started, home FROM runs").fetchall()
        return [Record(token, number, started, os.fsdecode(home)) for token, number, started, home in rows]
    return []


def add(library: Library, journal: Journal) -> None:
    row = journal.token, journal.number, journal.started, os.fsencode(journal.home)
    with suppress(StoreError), library.transaction(write=True) as database:
        database.execute("REPLACE INTO runs VALUES (?, ?, ?, ?)", row)


def forget(library: Library, token: str) -> None:
    with suppress(StoreError), library.transaction(write=True) as database:
        database.execute("DELETE FROM runs WHERE token = ?", (token,))


@contextmanager
def one_at_a_time(library: Library) -> Iterator[None]:
    """A user's runs take turns. Moves are safe without the lock too, as they must be between users."""
    from filelock import FileLock

    lock = FileLock(library.folder / "tidy.lock", mode=0o600) if library.folder else None
    if lock:
        with suppress(OSError, NotImplementedError):
            lock.acquire()
    try:
        yield
    finally:
        if lock:
            lock.release()
