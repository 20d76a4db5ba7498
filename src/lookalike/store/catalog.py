"""The catalogue: the one commit point of an index, and the lock of its one writer."""

import json
import logging
import os
import platform
import sqlite3
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from lookalike.errors import StoreError
from lookalike.store.bundles import BundleStore, DamagedError, damaged, new_name, open_private
from lookalike.store.database import is_corruption, transaction
from lookalike.store.manifest import Bundle, FileRecord, Manifest, Segment, Stamp

FILE_NAME, LOCK_FILE = "catalog.sqlite", "writer.lock"
_SCHEMA = """
CREATE TABLE head (generation TEXT NOT NULL, body TEXT NOT NULL, checksum INTEGER NOT NULL);
CREATE TABLE segments (name TEXT PRIMARY KEY, states BLOB NOT NULL, body TEXT NOT NULL);
CREATE TABLE files (id BLOB PRIMARY KEY, signature INTEGER NOT NULL, reason TEXT) WITHOUT ROWID;
CREATE INDEX skipped ON files (id) WHERE reason IS NOT NULL
"""
_SKIPPED = "FROM files WHERE reason IS NOT NULL"

FileChanges = Mapping[str, FileRecord | None]


class Catalog:
    """An index in memory, and the interface of the stored one."""

    def __init__(self, store: BundleStore) -> None:
        self.store, self.root = store, store.root
        self._manifest = Manifest()
        self._files: dict[str, FileRecord] = {}

    def manifest(self) -> Manifest:
        """The latest commit."""
        return self._manifest

    def files(self, *, skipped_only: bool = False) -> dict[str, FileRecord]:
        return {id: record for id, record in self._files.items() if record.reason or not skipped_only}

    def commit(self, manifest: Manifest, files: FileChanges | None = None) -> Manifest:
        """Publish. `files` holds the records that changed, with None for a file that is gone."""
        for id, record in (files or {}).items():
            if record:
                self._files[id] = record
            else:
                self._files.pop(id, None)
        self._manifest = replace(manifest, generation=new_name())
        return self._manifest

    @contextmanager
    def writing(self, *, rebuild: bool = False) -> Iterator["Catalog"]:
        """Hold the writer's lock, and give the catalogue to commit to.

        With `rebuild` that is an empty draft, which takes this one's place only if the block succeeds.
        """
        if not rebuild:
            yield self
            return
        draft = Catalog(self.store)
        yield draft
        self._replace_by(draft)

    def _replace_by(self, draft: "Catalog") -> None:
        self.commit(draft.manifest(), dict.fromkeys(self.files()) | draft.files())


class StoredCatalog(Catalog):
    root: Path

    @contextmanager
    def _transaction(self, *, write: bool = False) -> Iterator[sqlite3.Connection]:
        try:
            with transaction(self.root / FILE_NAME, _SCHEMA, write=write) as database:
                yield database
        except (sqlite3.Error, ValueError, TypeError, zlib.error) as error:
            if is_corruption(error):
                raise damaged(self.root, f"its catalogue: {error}") from error
            raise StoreError(f"cannot use the index in {self.root}: {error}; its last commit stands") from error

    def manifest(self) -> Manifest:
        with self._transaction() as database:
            return self._read(database)

    def _read(self, database: sqlite3.Connection) -> Manifest:
        head = database.execute("SELECT generation, body, checksum FROM head").fetchone()
        if head is None:
            return Manifest()
        generation, body, checksum = head
        if generation == (known := self._manifest).generation:
            return known
        rows = database.execute("SELECT name, states, body FROM segments").fetchall()
        if checksum != _checksum([(generation, body), *rows, *_skipped(database)]):
            raise ValueError("wrong checksum")
        segments = []
        for name, states, text in rows:
            origin, components = json.loads(text)
            segments.append(Segment(name, zlib.decompress(states), _bundles(components), origin))
        facts, models = json.loads(body)
        self._manifest = manifest = Manifest(generation, tuple(segments), _bundles(models), facts)
        return manifest

    def files(self, *, skipped_only: bool = False) -> dict[str, FileRecord]:
        with self._transaction() as database:
            rows = database.execute(f"SELECT id, signature, reason {_SKIPPED if skipped_only else 'FROM files'}")
            return {os.fsdecode(id): FileRecord(signature, reason) for id, signature, reason in rows}

    def commit(self, manifest: Manifest, files: FileChanges | None = None) -> Manifest:
        manifest = replace(manifest, generation=new_name())
        with self._transaction(write=True) as database:
            before, after = set(self._read(database).segments), set(manifest.segments)
            (checksum,) = database.execute("SELECT coalesce(sum(checksum), 0) FROM head").fetchone()
            gone = database.execute("SELECT generation, body FROM head").fetchall()
            database.execute("DELETE FROM head")
            for segment in before - after:
                (row,) = database.execute("SELECT name, states, body FROM segments WHERE name = ?", (segment.name,))
                database.execute("DELETE FROM segments WHERE name = ?", (segment.name,))
                gone.append(row)
            added = [_segment_row(segment) for segment in manifest.segments if segment not in before]
            database.executemany("INSERT INTO segments VALUES (?, ?, ?)", added)
            head = manifest.generation, json.dumps([manifest.facts, _plain(manifest.models)])
            gone += _skipped(database)
            _write_files(database, files or {})
            checksum += _checksum([head, *added, *_skipped(database)]) - _checksum(gone)
            database.execute("INSERT INTO head VALUES (?, ?, ?)", (*head, checksum))
        self._manifest = manifest
        return manifest

    @contextmanager
    def writing(self, *, rebuild: bool = False) -> Iterator[Catalog]:
        try:
            with self.lock():
                try:
                    self.store.sweep(self.manifest())
                except DamagedError:
                    if not rebuild:
                        raise
                try:
                    with super().writing(rebuild=rebuild) as catalog:
                        yield catalog
                finally:
                    with suppress(StoreError):
                        self.store.sweep(self.manifest())
        except OSError as error:
            raise StoreError(
                f"cannot write the index in {self.root}: {error.strerror or error}; "
                "its last commit stands, and the next run goes on from there"
            ) from error

    def _replace_by(self, draft: Catalog) -> None:
        try:
            super()._replace_by(draft)
        except DamagedError:
            self.discard()
            self.commit(draft.manifest(), draft.files())

    def discard(self) -> None:
        """Forget every commit. The caller holds the lock."""
        for name in (FILE_NAME, f"{FILE_NAME}-journal"):
            (self.root / name).unlink(missing_ok=True)

    @contextmanager
    def lock(self) -> Iterator[None]:
        from filelock import FileLock, Timeout

        lock, holder = FileLock(self.root / LOCK_FILE, mode=0o600), self.root / "writer.txt"
        try:
            lock.acquire(timeout=0.2)
        except Timeout:
            who = "another process"
            with suppress(OSError):
                who = holder.read_text() or who
            logging.getLogger("lookalike").warning("Waiting for %s, which is writing to %s", who, self.root)
            lock.acquire()
        try:
            # On a full disk the writer must still get to sweep.
            with suppress(OSError), open(holder, "w", opener=open_private) as file:
                file.write(f"process {os.getpid()} on {platform.node()}")
            yield
        finally:
            holder.unlink(missing_ok=True)
            lock.release()


def _checksum(rows: Iterable[Iterable[str | bytes]]) -> int:
    """SQLite does not notice a changed byte inside a value. A sum lets a commit touch only its own rows."""
    return sum(zlib.crc32(b"".join(each.encode() if isinstance(each, str) else each for each in row)) for row in rows)


def _skipped(database: sqlite3.Connection) -> list[tuple[bytes, str]]:
    """Damage to the other records of files costs a second look at them, but to these it would hide a file."""
    return database.execute(f"SELECT id, reason {_SKIPPED}").fetchall()


def _plain(bundles: Mapping[str, Bundle]) -> dict[str, Any]:
    return {name: [bundle.folder, bundle.role, bundle.files] for name, bundle in bundles.items()}


def _bundles(plain: dict[str, Any]) -> dict[str, Bundle]:
    return {
        name: Bundle(folder, role, {key: Stamp(*stamp) for key, stamp in files.items()})
        for name, (folder, role, files) in plain.items()
    }


def _segment_row(segment: Segment) -> tuple[str, bytes, str]:
    return (
        segment.name,
        zlib.compress(segment.states),
        json.dumps([segment.origin, _plain(segment.components)]),
    )


def _write_files(database: sqlite3.Connection, files: FileChanges) -> None:
    # Ids are stored as bytes, since a file's name need not be valid text.
    records = sorted((os.fsencode(id), record) for id, record in files.items())
    database.executemany("DELETE FROM files WHERE id = ?", ((id,) for id, record in records if not record))
    database.executemany("REPLACE INTO files VALUES (?, ?, ?)", ((id, *record) for id, record in records if record))
