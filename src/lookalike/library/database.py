"""The Library: one SQLite file of people's data, for all collections."""

import os
import sqlite3
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from lookalike.errors import StoreError
from lookalike.store.database import transaction
from lookalike.store.directory import data_folder

_FOLDER = "library"
_SCHEMA = """
CREATE TABLE pictures (
    number INTEGER PRIMARY KEY, digest BLOB NOT NULL, fingerprint BLOB NOT NULL, address BLOB NOT NULL,
    UNIQUE (digest, address)
);
CREATE TABLE dismissed (first INTEGER NOT NULL, second INTEGER NOT NULL, PRIMARY KEY (first, second));
CREATE TABLE votes (winner INTEGER NOT NULL, loser INTEGER NOT NULL, tie INTEGER NOT NULL, judge BLOB NOT NULL);
CREATE TABLE names (path BLOB NOT NULL, digest BLOB NOT NULL, pictures TEXT NOT NULL, UNIQUE (path, digest));
CREATE TABLE members (root BLOB NOT NULL, address BLOB NOT NULL, included INTEGER NOT NULL, UNIQUE (root, address));
CREATE TABLE keepers (picture INTEGER NOT NULL UNIQUE, inode TEXT NOT NULL);
CREATE TABLE runs (token TEXT PRIMARY KEY, number INTEGER NOT NULL, started REAL NOT NULL, home BLOB NOT NULL);
CREATE TABLE migrated (root BLOB NOT NULL, files BLOB NOT NULL, UNIQUE (root, files))
"""


class Library:
    """With no `folder`, it lasts as long as this object. `refusal` says why that is not good enough for a decision."""

    def __init__(self, folder: Path | None = None, refusal: str | None = None) -> None:
        self.folder, self._refusal = folder, refusal
        if folder is None:
            self._lock = threading.RLock()
            self._memory = sqlite3.connect(":memory:", check_same_thread=False)
            self._memory.executescript(_SCHEMA)
            weakref.finalize(self, self._memory.close)

    def check_lasts(self) -> None:
        """Call this before storing what a person decided."""
        if self._refusal:
            raise StoreError(self._refusal)

    @contextmanager
    def transaction(self, *, write: bool = False) -> Iterator[sqlite3.Connection]:
        if self.folder is None:
            with self._lock, self._memory:
                yield self._memory
            return
        path = self.folder / "library.sqlite"
        try:
            if write:
                self.folder.mkdir(0o700, parents=True, exist_ok=True)
            with transaction(path, _SCHEMA, write=write) as database:
                yield database
        except (sqlite3.Error, OSError) as error:
            raise StoreError(
                f"cannot use {path} ({error}); it holds votes and other decisions, "
                "so if it is damaged, restore it or move it away"
            ) from error


def open_library(own_index: Path | None = None) -> Library:
    """In the data folder. Where that cannot be written, an index that the user chose takes the library in."""
    fallback = own_index and own_index / _FOLDER
    if fallback and fallback.is_dir():
        return Library(fallback)
    folder = data_folder() / _FOLDER
    with suppress(OSError):
        folder.mkdir(0o700, parents=True, exist_ok=True)
    if os.path.isdir(folder):
        return Library(folder)
    if own_index and os.access(own_index, os.W_OK):
        return Library(fallback)
    return Library(refusal=f"cannot write to {data_folder()}, so this decision would be lost; set LOOKALIKE_HOME")
