"""SQLite files with a format version, private to their owner."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from lookalike.errors import StoreError
from lookalike.store.bundles import open_private

FORMAT_VERSION = 2


class NewerFormatError(StoreError):
    """A rebuild must not answer this one: it would destroy what a newer release stored."""


@contextmanager
def transaction(path: Path, schema: str, *, write: bool = False) -> Iterator[sqlite3.Connection]:
    """One transaction. Reading a file that was never written gives empty tables.

    The rollback journal is used because, unlike WAL, it lets a reader in when the disk is full.
    """
    if write and not path.exists():
        os.close(open_private(path, os.O_CREAT | os.O_WRONLY))
    with closing(sqlite3.connect(path if path.exists() else ":memory:", 60, isolation_level=None)) as database:
        database.execute("PRAGMA synchronous = EXTRA")
        database.execute("BEGIN IMMEDIATE" if write else "BEGIN")
        (version,) = database.execute("PRAGMA user_version").fetchone()
        if version > FORMAT_VERSION:
            raise NewerFormatError(
                f"{path} has format version {version}, and this lookalike reads up to {FORMAT_VERSION}: "
                "upgrade lookalike, or choose another place with --index"
            )
        if version == 0:
            for statement in schema.split(";"):
                database.execute(statement if write else statement.replace("TABLE", "TEMP TABLE"))
        if write and version < FORMAT_VERSION:
            database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
        yield database
        database.execute("COMMIT")


def is_corruption(error: Exception) -> bool:
    """As opposed to a full disk, a lock or a missing permission."""
    outside = (
        "SQLITE_FULL",
        "SQLITE_IOERR",
        "SQLITE_BUSY",
        "SQLITE_CANTOPEN",
        "SQLITE_READONLY",
        "SQLITE_PERM",
    )
    return not getattr(error, "sqlite_errorname", "").startswith(outside)
