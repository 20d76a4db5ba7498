"""How people's data names a picture."""

import os
import sqlite3
from collections.abc import Mapping
from typing import NamedTuple

from lookalike.library.database import Library

UNKNOWN = b""


class Sighting(NamedTuple):
    """A picture as it was when someone decided about it.

    Its `digest` finds it under any name, and its `fingerprint` after an edit of its metadata. Its `address` tells it
    from identical files. What format version 1 did not record is `UNKNOWN`.
    """

    digest: bytes
    fingerprint: bytes
    address: str


def number_of(database: sqlite3.Connection, picture: Sighting) -> int:
    """The picture's row, which is added if it is new."""
    key = picture.digest, os.fsencode(picture.address)
    insert = "INSERT OR IGNORE INTO pictures (digest, address, fingerprint) VALUES (?, ?, ?)"
    database.execute(insert, (*key, picture.fingerprint))
    (number,) = database.execute("SELECT number FROM pictures WHERE digest = ? AND address = ?", key).fetchone()
    return int(number)


def by_number(database: sqlite3.Connection) -> dict[int, Sighting]:
    rows = database.execute("SELECT number, digest, fingerprint, address FROM pictures")
    return {
        number: Sighting(digest, fingerprint, os.fsdecode(address)) for number, digest, fingerprint, address in rows
    }


def add_fingerprints(library: Library, fingerprints: Mapping[Sighting, bytes]) -> None:
    rows = [(new, picture.digest, os.fsencode(picture.address)) for picture, new in fingerprints.items()]
    with library.transaction(write=True) as database:
        database.executemany("UPDATE pictures SET fingerprint = ? WHERE digest = ? AND address = ?", rows)
