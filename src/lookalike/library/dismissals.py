"""Pairs of pictures that someone said are not duplicates. That holds in whichever collection they meet."""

import sqlite3
from collections.abc import Iterable

from lookalike.library.database import Library
from lookalike.library.pictures import Sighting, by_number, number_of

Pair = tuple[Sighting, Sighting]


def read(library: Library) -> list[Pair]:
    """The oldest first."""
    with library.transaction() as database:
        pairs = database.execute("SELECT first, second FROM dismissed ORDER BY rowid").fetchall()
        pictures = by_number(database) if pairs else {}
    return [(pictures[first], pictures[second]) for first, second in pairs]


def add(database: sqlite3.Connection, pairs: Iterable[Pair]) -> None:
    database.executemany("INSERT OR IGNORE INTO dismissed VALUES (?, ?)", _numbered(database, pairs))


def remove(database: sqlite3.Connection, pairs: Iterable[Pair]) -> None:
    database.executemany("DELETE FROM dismissed WHERE first = ? AND second = ?", _numbered(database, pairs))


def _numbered(database: sqlite3.Connection, pairs: Iterable[Pair]) -> list[tuple[int, int]]:
    return [(number_of(database, first), number_of(database, second)) for first, second in pairs]
