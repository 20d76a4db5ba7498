"""Images that were added to a collection, or left out of it, by hand. These go by name, as they are about files."""

import os
import sqlite3
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from lookalike.library.database import Library
from lookalike.sources.base import Source
from lookalike.sources.ids import ImageId


class Members(NamedTuple):
    added: list[ImageId]
    removed: list[ImageId]


def read(library: Library, source: Source) -> Members:
    with library.transaction() as database:
        rows = database.execute("SELECT root, address, included FROM members ORDER BY address").fetchall()
    members, roots = Members([], []), _roots(source) if rows else set()
    for root, address, included in rows:
        if root in roots and (id := source.id_at(os.fsdecode(address))) is not None:
            (members.added if included else members.removed).append(id)
    return members


def decide(database: sqlite3.Connection, source: Source, ids: Iterable[ImageId], *, included: bool | None) -> None:
    """None withdraws the decision. An image from outside the roots is recorded for the first of them."""
    addresses, roots = [source.address(id) for id in ids], _roots(source)
    deciding = [root for (root,) in database.execute("SELECT DISTINCT root FROM members") if root in roots]
    earlier = ((root, os.fsencode(address)) for root in deciding for address in addresses)
    database.executemany("DELETE FROM members WHERE root = ? AND address = ?", earlier)
    if included is not None:
        first = min(roots)
        rows = ((os.fsencode(source.root_of(each) or first), os.fsencode(each), included) for each in addresses)
        database.executemany("REPLACE INTO members VALUES (?, ?, ?)", rows)


def follow_move(database: sqlite3.Connection, old_root: Path, new_root: Path) -> None:
    """The old root keeps its decisions too, in case it was only unplugged and the new one is its backup."""
    old, new = os.fsencode(old_root.as_posix()), os.fsencode(new_root.as_posix())
    rows = database.execute("SELECT address, included FROM members WHERE root = ?", (os.fsencode(old_root),))
    for address, included in rows.fetchall():
        moved = new + address[len(old) :] if address.startswith((old + b"/", old + b"#")) else address
        database.execute("INSERT OR IGNORE INTO members VALUES (?, ?, ?)", (os.fsencode(new_root), moved, included))


def _roots(source: Source) -> set[bytes]:
    """An array has no root, and a library of its own."""
    return set(map(os.fsencode, source.roots)) or {b""}
