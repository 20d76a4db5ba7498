"""People's votes, in a CSV file that `aggregate` and `rank` read."""

import os
import shutil
from codecs import BOM_UTF8
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from lookalike.errors import InputError, StoreError, UsageError
from lookalike.sources.tables.judgements import is_tie_column
from lookalike.sources.tables.table import parse_table, read_text
from lookalike.sources.tables.writing import csv_text
from lookalike.store.bundles import new_name, open_private, sync_folder

FILE_NAME = "votes.csv"


class Vote(NamedTuple):
    """In a tie, the order of `winner` and `loser` means nothing."""

    winner: str
    loser: str
    tie: bool
    judge: str


_HEADER = ",".join(Vote._fields)


def _line(vote: Vote) -> bytes:
    return csv_text([(vote.winner, vote.loser, int(vote.tie), vote.judge)]).encode("utf-8", "surrogateescape")


def _parsed(source: str, text: str) -> list[Vote]:
    header, _, rows = text.partition("\n")
    if text and header.strip() != _HEADER:
        raise InputError(f"{source} does not start with the line {_HEADER}; choose another file for the votes")
    if not rows.strip():
        return []
    table = parse_table(source, text, lambda row: tuple(row) == Vote._fields, _HEADER)
    ties = is_tie_column(table, 2)
    return list(map(Vote, table.filled(0), table.filled(1), ties, table.filled(3)))


def is_storable(name: str) -> bool:
    """A table drops the spaces round a cell, and takes a line break beside a comma for an unclosed quote."""
    return bool(name) and name == name.strip() and not ("\n" in name and "," in name)


class VotesFile:
    """Each change replaces the file whole and is on disk on return, so no crash leaves half a vote."""

    def __init__(self, path: Path) -> None:
        self.path = path.expanduser().resolve()
        if not self.path.parent.is_dir() or not os.access(self.path.parent, os.W_OK):
            raise StoreError(f"cannot keep votes in {self.path.parent}: it is not a folder that can be written")
        self.read()

    def read(self) -> list[Vote]:
        return _parsed(str(self.path), read_text(self.path)) if self.path.exists() else []

    def add(self, vote: Vote) -> None:
        for name in (vote.winner, vote.loser, vote.judge):
            if not is_storable(name):
                raise UsageError(f"the name {name!r} would not read back from a table of votes")

        def appended(content: bytes) -> bytes:
            earlier = content.rstrip(b"\r\n") if content.removeprefix(BOM_UTF8) else _HEADER.encode()
            return earlier + b"\r\n" + _line(vote)

        self._change(appended)

    def remove(self, vote: Vote) -> None:
        """Take out the last line that is this vote. Every other line keeps its bytes."""

        def without(content: bytes) -> bytes:
            before, found, after = content.rpartition(b"\n" + _line(vote))
            if not found:
                raise UsageError("there is no such vote to undo")
            return before + b"\n" + after

        self._change(without)

    def _change(self, change: Callable[[bytes], bytes]) -> None:
        temporary = self.path.with_name(f".{self.path.name}.{new_name()}")
        try:
            with FileLock(self.path.with_name(f".{self.path.name}.lock"), mode=0o600):
                self.read()  # Never add to a file that has become something else.
                exists = self.path.exists()
                content = change(self.path.read_bytes() if exists else b"")
                with open(temporary, "xb", opener=open_private) as file:
                    file.write(content)
                    file.flush()
                    os.fsync(file.fileno())
                if exists:
                    shutil.copymode(self.path, temporary)
                temporary.replace(self.path)
                sync_folder(self.path.parent)
        except OSError as error:
            temporary.unlink(missing_ok=True)
            raise StoreError(f"cannot write {self.path}: {error.strerror}; the earlier votes are kept") from error
