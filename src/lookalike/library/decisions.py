"""What people decided about a collection. It is not derived data, so it has a file that no rebuild touches."""

import os
import sqlite3
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from lookalike.errors import StoreError
from lookalike.store.database import transaction

_SCHEMA = """
CREATE TABLE members (id BLOB PRIMARY KEY, included INTEGER NOT NULL);
CREATE TABLE dismissed (first BLOB, second BLOB, PRIMARY KEY (first, second))
"""


class Decisions:
    """With no `root` they last as long as this object."""

    def __init__(self, root: Path | None) -> None:
        self._path = root / "decisions.sqlite" if root else None
        if not root:
            self._memory = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
            self._memory.executescript(_SCHEMA)
            weakref.finalize(self, self._memory.close)

    @contextmanager
    def _transaction(self, *, write: bool = False) -> Iterator[sqlite3.Connection]:
        if not self._path:
            yield self._memory
            return
        try:
            with transaction(self._path, _SCHEMA, write=write) as database:
                yield database
        except (sqlite3.Error, OSError, TypeError, ValueError) as error:
            raise StoreError(
                f"cannot use {self._path} ({error}); it holds dismissed pairs and images added or removed by "
                "hand, so if it is damaged, restore it or move it away"
            ) from error

    def members(self, *, included: bool) -> list[str]:
        """The ids that were added, or removed, by hand."""
        with self._transaction() as database:
            rows = database.execute("SELECT id FROM members WHERE included = ? ORDER BY id", (included,))
            return [os.fsdecode(id) for (id,) in rows]

    def set_members(self, ids: Iterable[str], *, included: bool | None) -> None:
        """None withdraws the decision."""
        keys = [(os.fsencode(id),) for id in ids]
        with self._transaction(write=True) as database:
            database.executemany("DELETE FROM members WHERE id = ?", keys)
            if included is not None:
                database.executemany(f"REPLACE INTO members VALUES (?, {int(included)})", keys)

    def dismissed(self) -> set[frozenset[bytes]]:
        """Pairs of content digests, which outlast renames."""
        with self._transaction() as database:
            return {frozenset(pair) for pair in database.execute("SELECT first, second FROM dismissed")}

    def set_dismissed(self, first: bytes, second: bytes, *, dismissed: bool) -> None:
        with self._transaction(write=True) as database:
            if dismissed:
                database.execute("REPLACE INTO dismissed VALUES (?, ?)", sorted((first, second)))
            else:
                database.execute("DELETE FROM dismissed WHERE (first, second) = (?, ?)", sorted((first, second)))
