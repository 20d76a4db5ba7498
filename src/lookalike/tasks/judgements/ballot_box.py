"""Where a collection's votes are kept, and which of today's images they are about.

By default that is the library. A user may name a CSV file instead; the library then only records which picture each
name in it stands for, and the file is given today's names when pictures are renamed.
"""

import logging
import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Protocol

from lookalike.engine.index import Index
from lookalike.errors import InputError, StoreError, UsageError
from lookalike.library import votes, votes_file
from lookalike.library.pictures import Sighting
from lookalike.library.votes import CastVote, Names
from lookalike.library.votes_file import Vote, VotesFile, is_storable
from lookalike.sources.ids import ImageId
from lookalike.store.directory import folder_name
from lookalike.tasks.recognition import Recogniser

_TABLES = "votes"
ABSENT = " (absent)"


class Tally(NamedTuple):
    """The `votes` between images that are present, by their ids as text; what these stand for; and how many others."""

    votes: list[Vote]
    names: Names
    set_aside: int

    @property
    def notes(self) -> list[str]:
        note = f"Votes on images that are no longer in the collection are set aside: {self.set_aside:,}."
        return [note] if self.set_aside else []


class BallotBox(Protocol):
    @property
    def path(self) -> Path:
        """A CSV file of the votes, with today's names."""

    def tally(self) -> Tally: ...

    def add(self, vote: Vote, pictures: tuple[Sighting, Sighting]) -> None: ...

    def remove(self, vote: Vote) -> None:
        """The last one that equals this."""


def _name_of(recogniser: Recogniser, picture: Sighting, in_copies: bool) -> str | None:
    id = recogniser.find(picture, in_copies=in_copies)
    return str(id) if id is not None and is_storable(str(id)) else None


class LibraryBox:
    """A vote belongs to the collections that hold its pictures, unless those are mere copies of the judged files."""

    def __init__(self, index: Index) -> None:
        if index.library.folder is None:
            raise StoreError("the votes would not be kept; name a file for them (--votes FILE)")
        self._index, self._library = index, index.library
        self._table = index.library.folder / _TABLES / f"{folder_name(index.source.places)}.csv"

    @staticmethod
    def owns(index: Index, path: Path) -> bool:
        """Whether the file is a table that was written from the library, perhaps before a folder was moved."""
        return index.library.folder is not None and path.resolve().parent == index.library.folder / _TABLES

    @property
    def path(self) -> Path:
        content = votes_file.table_of(self.tally().votes)
        try:
            self._table.parent.mkdir(0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise StoreError(f"cannot write {self._table}: {error.strerror}") from error
        file = VotesFile(self._table)
        with file.locked() as before:
            if content != before:
                file.write(content)
        return self._table

    def _by_row(self) -> tuple[dict[int, Vote], Names, int]:
        cast, recogniser = votes.read(self._library), Recogniser.of(self._index)
        pictures = {picture for vote in cast.values() for picture in vote[:2]}
        recogniser.complete(pictures)
        names = {picture: _name_of(recogniser, picture, in_copies=False) for picture in pictures}
        present, set_aside = {}, 0
        for row, vote in cast.items():
            winner, loser = names[vote.winner], names[vote.loser]
            if winner and loser and winner != loser:
                present[row] = Vote(winner, loser, vote.tie, vote.judge)
            elif winner or loser or recogniser.was_here(vote.winner) or recogniser.was_here(vote.loser):
                set_aside += 1
        return present, {name: picture for picture, name in names.items() if name}, set_aside

    def tally(self) -> Tally:
        present, names, set_aside = self._by_row()
        return Tally(list(present.values()), names, set_aside)

    def add(self, vote: Vote, pictures: tuple[Sighting, Sighting]) -> None:
        with self._library.transaction(write=True) as database:
            votes.add(database, [CastVote(*pictures, vote.tie, vote.judge)])
        self._refresh_table()

    def remove(self, vote: Vote) -> None:
        rows = [row for row, other in self._by_row()[0].items() if other == vote]
        if not rows:
            raise UsageError("there is no such vote to undo")
        with self._library.transaction(write=True) as database:
            votes.remove(database, rows[-1])
        self._refresh_table()

    def _refresh_table(self) -> None:
        try:
            _ = self.path
        except StoreError as error:  # The vote itself is stored, so it must not be reported as failed.
            logging.getLogger("lookalike").warning("The table of votes is not up to date: %s", error)


class FileBox:
    def __init__(self, index: Index, path: Path) -> None:
        self._index, self._file = index, VotesFile(path)
        votes_file.read_votes(self._file.path)

    @property
    def path(self) -> Path:
        self.tally()
        return self._file.path

    def tally(self) -> Tally:
        return self._change(lambda content: content, {})

    def add(self, vote: Vote, pictures: tuple[Sighting, Sighting]) -> None:
        self._change(lambda content: votes_file.with_vote(content, vote), dict(zip(vote[:2], pictures, strict=True)))

    def remove(self, vote: Vote) -> None:
        self._change(lambda content: votes_file.without_vote(content, vote), {})

    def _change(self, change: Callable[[bytes], bytes], new_names: Names) -> Tally:
        """Gives the tally from before the change."""
        library, path = self._index.library, self._file.path
        recogniser = Recogniser.of(self._index)
        with self._file.locked() as before:
            written = votes_file.read_votes(path)  # Never add to a file that has become something else.
            recorded = votes.names_in(library, path, before)
            names_written = sorted({name for vote in written for name in vote[:2]})
            pictures = self._pictures(recogniser, names_written, recorded)
            present = todays_names(recogniser, pictures)
            renamed = self._renamed(names_written, pictures, present)
            current = [vote._replace(winner=renamed[vote.winner], loser=renamed[vote.loser]) for vote in written]
            content = change(before if current == written else votes_file.table_of(current))
            names = {**new_names, **{renamed[name]: picture for name, picture in pictures.items()}}
            if content != before or names != recorded:
                with library.transaction(write=True) as database:
                    votes.record_names(database, path, content, names, replaces=before)
            if content != before:
                self._file.write(content)
        counted = [new for old, new in zip(written, current, strict=True) if set(old[:2]) <= present.keys()]
        return Tally(counted, {present[name]: pictures[name] for name in present}, len(written) - len(counted))

    def _renamed(self, names: list[str], pictures: Names, present: dict[str, str]) -> dict[str, str]:
        """An absent picture keeps its name, unless another image has taken it."""
        renamed, taken = {name: present.get(name, name) for name in names}, set(names)
        for name in pictures.keys() - present.keys():
            if _id_named(name, self._index) is not None:
                while renamed[name] in taken:
                    renamed[name] += ABSENT
                taken.add(renamed[name])
        return renamed

    def _pictures(self, recogniser: Recogniser, names: Iterable[str], recorded: Names) -> Names:
        """A name that someone else wrote into the file means the image that has it when it is first seen."""
        pictures = {}
        for name in names:
            if name in recorded:
                pictures[name] = recorded[name]
            elif (id := _id_named(name, self._index)) is not None:
                with suppress(InputError):
                    pictures[name] = recogniser.sight(id)
        return pictures


def todays_names(recogniser: Recogniser, pictures: Names) -> dict[str, str]:
    """From the names in a table to the ids of the images that are present. No two get the same."""
    found = {name: _name_of(recogniser, picture, in_copies=True) for name, picture in pictures.items()}
    # Of two identical files that have become one, the name that it has wins.
    owners = {new: old for old, new in sorted(found.items(), key=lambda item: item[0] == item[1]) if new}
    return {old: new for new, old in owners.items()}


def _id_named(name: str, index: Index) -> ImageId | None:
    id = name if index.source.has_files or not name.isdecimal() else int(name)
    return id if id in index.ready().snapshot else None


def ballot_box(index: Index, path: str | os.PathLike[str] | None) -> BallotBox:
    if path is None or LibraryBox.owns(index, Path(path)):
        return LibraryBox(index)
    return FileBox(index, Path(path))
