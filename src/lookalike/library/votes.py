"""Votes between pictures, and which picture each name in a table of votes stood for."""

import json
import os
import sqlite3
from codecs import BOM_UTF8
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from lookalike.library.database import Library
from lookalike.library.pictures import Sighting, by_number, number_of
from lookalike.sources.picture import content_digest

Names = Mapping[str, Sighting]


class CastVote(NamedTuple):
    winner: Sighting
    loser: Sighting
    tie: bool
    judge: str


def read(library: Library) -> dict[int, CastVote]:
    """The votes of all collections by their rows, the oldest first."""
    with library.transaction() as database:
        rows = database.execute("SELECT rowid, winner, loser, tie, judge FROM votes ORDER BY rowid").fetchall()
        pictures = by_number(database) if rows else {}
    return {
        row: CastVote(pictures[winner], pictures[loser], bool(tie), os.fsdecode(judge))
        for row, winner, loser, tie, judge in rows
    }


def add(database: sqlite3.Connection, votes: Iterable[CastVote]) -> None:
    for winner, loser, tie, judge in votes:
        row = number_of(database, winner), number_of(database, loser), tie, os.fsencode(judge)
        database.execute("INSERT INTO votes VALUES (?, ?, ?, ?)", row)


def remove(database: sqlite3.Connection, row: int) -> None:
    database.execute("DELETE FROM votes WHERE rowid = ?", (row,))


def names_in(library: Library, path: Path, content: bytes) -> Names:
    """As recorded for this very content, here or in an export; for an edited file, as last recorded for its path."""
    query = """
        SELECT pictures FROM names WHERE path = :path OR (path = x'' AND digest = :digest)
        ORDER BY digest = :digest DESC, path = :path DESC, rowid DESC LIMIT 1
    """
    with library.transaction() as database:
        found = database.execute(query, {"path": os.fsencode(path), "digest": _digest(content)}).fetchone()
        pictures = by_number(database) if found else {}
    return {name: pictures[number] for name, number in json.loads(found[0]).items()} if found else {}


def record_names(
    database: sqlite3.Connection, path: Path | None, content: bytes, names: Names, replaces: bytes = b""
) -> None:
    """Call this before the file is written. The record of what it `replaces` stays, in case the writing fails.

    An export has no `path`, and is known by its content alone.
    """
    stored_path, digest = os.fsencode(path or ""), _digest(content)
    if path:
        database.execute("DELETE FROM names WHERE path = ? AND digest != ?", (stored_path, _digest(replaces)))
    numbers = {name: number_of(database, picture) for name, picture in names.items()}
    database.execute("REPLACE INTO names VALUES (?, ?, ?)", (stored_path, digest, json.dumps(numbers)))


def _digest(content: bytes) -> bytes:
    """A download has a byte order mark, for the sake of spreadsheets."""
    return content_digest(content.removeprefix(BOM_UTF8))
