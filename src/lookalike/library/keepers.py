"""Pictures that someone chose to keep. That holds in whichever collection they appear."""

import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

from lookalike.library.database import Library
from lookalike.library.pictures import Sighting, by_number, number_of


class Choice(NamedTuple):
    """The `inode` tells the chosen file from identical ones after a rename. It is 0 where there is none."""

    picture: Sighting
    inode: int


def read(library: Library) -> list[Choice]:
    """The oldest first."""
    with library.transaction() as database:
        rows = database.execute("SELECT picture, inode FROM keepers ORDER BY rowid").fetchall()
        pictures = by_number(database) if rows else {}
    return [Choice(pictures[number], int(inode)) for number, inode in rows]


def add(database: sqlite3.Connection, choice: Choice) -> None:
    # As text, because an inode may not fit in SQLite's signed integers.
    database.execute("REPLACE INTO keepers VALUES (?, ?)", (number_of(database, choice.picture), str(choice.inode)))


def remove(database: sqlite3.Connection, choices: Iterable[Choice]) -> None:
    numbers = [(number_of(database, choice.picture),) for choice in choices]
    database.executemany("DELETE FROM keepers WHERE picture = ?", numbers)
