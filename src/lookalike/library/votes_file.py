"""Votes as a CSV file that `aggregate` and `rank` read."""

import os
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from lookalike.errors import InputError, StoreError, UsageError
from lookalike.sources.tables.judgements import is_tie_column
from lookalike.sources.tables.table import parse_table, read_text
from lookalike.sources.tables.writing import csv_text
from lookalike.store.bundles import replace_file


class Vote(NamedTuple):
    """In a tie, the order of `winner` and `loser` means nothing."""

    winner: str
    loser: str
    tie: bool
    judge: str


_HEADER = ",".join(Vote._fields)


def _line(vote: Vote) -> bytes:
    return csv_text([(vote.winner, vote.loser, int(vote.tie), vote.judge)]).encode("utf-8", "surrogateescape")


def table_of(votes: Iterable[Vote]) -> bytes:
    return _HEADER.encode() + b"\r\n" + b"".join(map(_line, votes))


def with_vote(content: bytes, vote: Vote) -> bytes:
    earlier = content.rstrip(b"\r\n") if content.removeprefix(BOM_UTF8) else _HEADER.encode()
    return earlier + b"\r\n" + _line(vote)


def without_vote(content: bytes, vote: Vote) -> bytes:
    """Takes out the last line that is this vote. Every other line keeps its bytes."""
    before, found, after = content.rpartition(b"\n" + _line(vote))
    if not found:
        raise UsageError("there is no such vote to undo")
    return before + b"\n" + after


def is_storable(name: str) -> bool:
    """A table drops the spaces round a cell, and takes a line break beside a comma for an unclosed quote."""
    return bool(name) and name == name.strip() and not ("\n" in name and "," in name)


def check_storable(vote: Vote) -> None:
    for name in (vote.winner, vote.loser, vote.judge):
        if not is_storable(name):
            raise UsageError(f"the name {name!r} would not read back from a table of votes")


def read_votes(path: Path) -> list[Vote]:
    text = read_text(path) if path.exists() else ""
    header, _, rows = text.partition("\n")
    if text and header.strip() != _HEADER:
        raise InputError(f"{path} does not start with the line {_HEADER}; choose another file for the votes")
    if not rows.strip():
        return []
    table = parse_table(str(path), text, lambda row: tuple(row) == Vote._fields, _HEADER)
    return list(map(Vote, table.filled(0), table.filled(1), is_tie_column(table, 2), table.filled(3)))


class VotesFile:
    """Each change replaces the file whole and is on disk on return, so no crash leaves half a vote."""

    def __init__(self, path: Path) -> None:
        self.path = path.expanduser().resolve()
        if not self.path.parent.is_dir() or not os.access(self.path.parent, os.W_OK):
            raise StoreError(f"cannot keep votes in {self.path.parent}: it is not a folder that can be written")

    @contextmanager
    def locked(self) -> Iterator[bytes]:
        """Gives the file's content, and keeps other writers out. Call `write` inside the block."""
        try:
            with FileLock(self.path.with_name(f".{self.path.name}.lock"), mode=0o600):
                yield self.path.read_bytes() if self.path.exists() else b""
        except OSError as error:
            raise StoreError(f"cannot write {self.path}: {error.strerror}; the earlier votes are kept") from error

    def write(self, content: bytes) -> None:
        replace_file(self.path, content)
