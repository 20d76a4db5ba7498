"""Which column of a table of judgements may play which role, by its heading or by the user's word."""

import re
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase

from lookalike.errors import InputError, UsageError
from lookalike.sources.tables.cells import has_raw_bytes, is_number, loosely, some
from lookalike.sources.tables.headings import (
    IMAGE_NAMES,
    VAGUE_NAMES,
    asks_about_images,
    columns_called,
    columns_named,
    columns_with,
    heading_key,
    image_asked_about,
    is_file_name,
    words_in,
)
from lookalike.sources.tables.table import WRONG_ENCODING, Table


def _side(*marks: str) -> tuple[str, ...]:
    """`left`, `image_left`, `Left photo`, `Option A`, `stimulus1` and so on."""
    things = (*IMAGE_NAMES, "option", "stim", "model", "object", "player")
    return (marks[0], *(name for mark in marks for thing in things for name in (thing + mark, mark + thing)))


def _counted(words: Sequence[str]) -> list[str]:
    """`wins`, `n_wins`, `Number of wins`, `win count` and so on."""
    counts = ("", "n", "num", "number of", "count", "total", "times", "votes")
    return [name for word in words for count in counts for name in (count + word, word + count)]


WIN_WORDS = ("wins", "win", "won", "winner", "chosen", "preferred", "better", "likes", "upvotes", "up", "for", "yes")
LOSS_WORDS = (
    *("losses", "loss", "lose", "lost", "loser", "rejected", "worse", "dislikes", "downvotes", "down", "against"),
    "no",
)
ROLES = {
    "winner": ("winner", "win", "better", "preferred", "chosen"),
    "loser": ("loser", "lose", "worse", "rejected"),
    "left": _side("left", "a", "1", "first"),
    "right": _side("right", "b", "2", "second"),
    "count": ("count", "counts", "votes", "weight", "times", "n", "frequency"),
    "tie": ("tie", "tied", "is tie", "draw", "equal"),
    "judge": (
        *("judge", "rater", "voter", "user", "participant", "subject", "reviewer", "annotator", "worker"),
        *("respondent", "person", "observer"),
    ),
    "image": IMAGE_NAMES,
    "score": ("score", "rating", "beauty", "stars", "points", "grade", "mark", "value", "mos", "mean", "average"),
    "rank": ("rank", "ranking", "position", "place", "placing"),
    "wins": ("w", *_counted(WIN_WORDS)),
    "losses": ("l", *_counted(LOSS_WORDS)),
}
CHOICES = "choices"
"""The one key of `columns` that names no heading: the cells that stand for the left image, the right and a tie."""
CHOICE_NAMES = (
    *("choice", "selected", "selection", "pick", "picked", "preference", "response", "answer", "vote", "result"),
    "outcome",
)
FORM_NAMES = ("timestamp", "email", "email address", "start time", "completion time", "submission date")
"""What a form adds to its questions."""
EXAMPLE = "winner,loser or judge,image,score; name other columns with options such as --image-column"

_BOOKKEEPING = (
    *FORM_NAMES,
    *VAGUE_NAMES,
    *("no", "nr", "number", "index", "row", "trial", "session", "block", "age", "gender", "sex", "country"),
    *("width", "height", "size", "bytes", "year", "progress", "status", "finished", "rt", "seconds", "url", "title"),
    *("group", "category", "class", "label", "condition", "set", "type", "description", "caption", "unnamed 0"),
)
_BOOKKEEPING_WORDS = {"comment", "comments", "note", "notes", "remark", "remarks", "date", "time", "duration"}
_TELLING_ROLES = ("winner", "loser", "left", "right", "count", "tie", "judge", "image", "score", "rank")


class Columns:
    """What the user said about the columns. `named` maps a role to a heading."""

    def __init__(self, named: Mapping[str, str | None] | None) -> None:
        self.named = {role: name for role, name in (named or {}).items() if name is not None}
        self.choices = self.named.pop(CHOICES, None)
        if unknown := sorted(self.named.keys() - ROLES.keys()):
            raise UsageError(f"{unknown[0]!r} is not a column's role; the roles are {', '.join(ROLES)}")
        if {"score", "rank"} <= self.named.keys():
            raise UsageError("name a column of scores or one of ranks, not both")

    def known(self, header: Sequence[str]) -> int:
        """Headings that name images count for less than any role, as a row of votes names images too."""
        return 2 * self.roles_in(header) or int(asks_about_images(header))

    def roles_in(self, header: Sequence[str]) -> int:
        found = self.candidates(header)
        roles = sum(bool(found[role]) for role in {*_TELLING_ROLES, *self.named} if "*" not in self.named.get(role, ""))
        is_tally = bool(found["wins"] and found["losses"])
        return roles + is_tally + bool(columns_with(header, FORM_NAMES)) + bool(columns_with(header, CHOICE_NAMES))

    def candidates(self, header: Sequence[str]) -> dict[str, list[int]]:
        found = {role: columns_called(header, name) for role, name in self.named.items()}
        taken = {column for columns in found.values() for column in columns}
        for role in self.named.keys() & {"score", "rank"}:
            found[role] = found[role] or _several(header, self.named[role], taken)
            if self.named[role] != "*":
                taken.update(found[role])
        for role, names in ROLES.items():
            found.setdefault(role, [column for column in columns_named(header, names) if column not in taken])
        if "losses" not in self.named and not any("yes" in words_in(header[column]) for column in found["wins"]):
            # Elsewhere, `No.` stands over the numbers of the rows.
            found["losses"] = [column for column in found["losses"] if heading_key(header[column]) != "no"]
        return found


def _several(header: Sequence[str], names: str, taken: set[int]) -> list[int]:
    """Headings joined by commas, in which `*` stands for any text. None at all if one of them is missing."""
    patterns = [re.sub(r"[\[?]", r"[\g<0>]", loosely(name)) for name in names.split(",")]
    free = {column: loosely(heading) for column, heading in enumerate(header) if heading and column not in taken}
    found = [{column for column in free if fnmatchcase(free[column], pattern)} for pattern in patterns]
    return sorted(set().union(*found)) if all(found) else []


def option(role: str, heading: str = "NAME") -> str:
    return f"--{role}-column {heading if heading.isalnum() else repr(heading)}"


class Roles:
    """The roles in one table, as its reader hands them out, and the notes on what it assumed."""

    def __init__(self, table: Table, columns: Columns) -> None:
        self.table, self.named, self.choices = table, columns.named, columns.choices
        self.found = columns.candidates(table.header)
        self.notes: list[str] = []
        self._used: set[int] = set()
        if any(is_file_name(name) and table.holds(column, is_file_name) for column, name in enumerate(table.header)):
            raise self.error(f"{table.separator.join(table.header)[:80]!r} is not a header such as {EXAMPLE}")
        for role, name in self.named.items():
            if not self.found[role]:
                cause = f"; {WRONG_ENCODING}" if any(map(has_raw_bytes, table.header)) else ""
                raise self.error(f"there is no column {name!r} among {table.header[:20]}{cause}")

    def error(self, message: str) -> InputError:
        return self.table.error(self.table.header_line, message)

    def doubt(self, message: str, *options: str) -> InputError:
        return self.error(f"{message}; give {' or '.join(options)}")

    def use(self, *columns: int) -> None:
        if self._used.intersection(columns):
            raise self.error("one column is named for two roles")
        self._used.update(columns)

    def take(self, role: str, candidates: Sequence[int] | None = None) -> int:
        candidates = self.found[role] if candidates is None else candidates
        column = self.table.only_column(candidates, role, f"give {option(role)}")
        self.use(column)
        return column

    def take_if_there(self, role: str) -> int | None:
        return self.take(role) if self.found[role] else None

    def unused(self) -> list[int]:
        return [column for column, heading in enumerate(self.table.header) if heading and column not in self._used]

    def unexplained(self) -> list[int]:
        """The unused columns that hold something, and that their heading does not mark as bookkeeping."""
        header = self.table.header
        explained = {*columns_with(header, _BOOKKEEPING), *self.found["judge"]}
        return [
            column
            for column in self.unused()
            if column not in explained
            and not words_in(header[column]) & _BOOKKEEPING_WORDS
            and not self.table.is_empty(column)
            and not self._numbers_the_rows(column)
        ]

    def _numbers_the_rows(self, column: int) -> bool:
        cells = self.table.columns[column]
        is_counting = all(cell == str(row) for row, cell in enumerate(cells, 1))
        return column == 0 and is_counting and not image_asked_about(self.table.header[0])

    def with_numbers(self, columns: Sequence[int]) -> list[int]:
        return [column for column in columns if self.table.holds(column, is_number)]

    def key(self, column: int) -> str:
        return heading_key(self.table.header[column])

    def has_plain_image_column(self) -> bool:
        """Whether the user or an unmistakable heading says where the images are."""
        return "image" in self.named or any(self.key(column) not in VAGUE_NAMES for column in self.found["image"])

    def all_notes(self) -> list[str]:
        unused = [self.table.header[column] for column in self.unused()]
        return self.notes + ([f"Columns not used: {some(unused)}."] if unused else [])
