"""Tables of pairwise votes: `winner,loser`, or the two images that were shown and the choice between them."""

from typing import NamedTuple

from lookalike.errors import UsageError
from lookalike.sources.tables.cells import is_no_answer, loosely
from lookalike.sources.tables.headings import columns_with, is_file_name
from lookalike.sources.tables.judgement_columns import CHOICE_NAMES, Roles
from lookalike.sources.tables.table import Table
from lookalike.sources.tables.totals import is_total

OWN_HEADER = ["winner", "loser", "tie", "judge"]
"""The header of the votes that we write, where each name is exactly an image's id."""

_IS_TIE = dict.fromkeys(("1", "1.0", "true", "yes", "y", "x", "tie", "draw"), True) | dict.fromkeys(
    ("0", "0.0", "false", "no", "n", "", "na"), False
)
_LEFT, _RIGHT, _TIE, _NO_ANSWER = range(4)
_WORDS = {
    _LEFT: ("left", "l", "a", "first", "1", "1.0"),
    _RIGHT: ("right", "r", "b", "second", "2", "2.0"),
    _TIE: ("tie", "tied", "draw", "equal", "same", "both", "neither", "no preference", "="),
    _NO_ANSWER: ("skip", "skipped"),
}


class Votes(NamedTuple):
    """One entry for each row of `table`, which has only the rows that hold a vote."""

    table: Table
    winners: list[str]
    losers: list[str]
    is_tie: list[bool]


def is_tie_column(table: Table, column: int) -> list[bool]:
    cells = table.columns[column]
    for cell in dict.fromkeys(cells):
        if cell.casefold() not in _IS_TIE:
            raise table.bad_cell(column, cell, "is not 0, 1, yes, no, true or false")
    return [_IS_TIE[cell.casefold()] for cell in cells]


def has_votes(roles: Roles) -> bool:
    """By the headings alone: a tally of wins and losses may have the same."""
    if roles.named.keys() & {"image", "score", "rank", "wins", "losses"}:
        return False
    found = roles.found
    if roles.choices is not None or roles.named.keys() & {"winner", "loser", "left", "right"}:
        return True
    if (found["winner"] and found["loser"]) or (all(_sides(roles)) and _choice_columns(roles)):
        return True
    is_half_there = found["winner"] or found["loser"] or (found["left"] and found["right"])
    return bool(is_half_there) and not found["image"] and len(roles.with_numbers(found["left"] + found["right"])) < 2


def read_votes(roles: Roles) -> Votes:
    tie = roles.take_if_there("tie")
    is_named = roles.choices is not None or roles.named.keys() & {"left", "right"}
    if is_named or (any(_sides(roles)) and not roles.found["loser"]):
        left, right = (roles.take(role, side) for role, side in zip(("left", "right"), _sides(roles), strict=True))
        return _from_choices(roles, left, right, roles.take("winner", _choice_columns(roles)), tie)
    winner, loser = roles.take("winner"), roles.take("loser")
    table = roles.table if roles.table.header == OWN_HEADER else _answered(roles.table, winner, loser)
    is_tie = [False] * len(table.lines) if tie is None else is_tie_column(table, tie)
    for outcome in set(columns_with(table.header, CHOICE_NAMES)).intersection(roles.unused()):
        ties = {cell for cell in set(table.columns[outcome]) if loosely(cell) in _WORDS[_TIE]}
        if ties:
            roles.use(outcome)
            is_tie = [known or cell in ties for known, cell in zip(is_tie, table.columns[outcome], strict=True)]
    return Votes(table, table.filled(winner), table.filled(loser), is_tie)


def _sides(roles: Roles) -> tuple[list[int], list[int]]:
    """Bare letters and digits are headings of sides only beside a choice; elsewhere they may be judges."""
    header = roles.table.header
    left = roles.found["left"] or columns_with(header, ("a", "1", "first"))
    return left, roles.found["right"] or columns_with(header, ("b", "2", "second"))


def _choice_columns(roles: Roles) -> list[int]:
    return roles.found["winner"] or columns_with(roles.table.header, CHOICE_NAMES)


def _answered(table: Table, first: int, second: int) -> Table:
    """Without a row of totals, and without the pairs that R or a database marks as missing."""
    names = {*table.columns[first], *table.columns[second]}
    among_files = any(map(is_file_name, names))
    missing = {name for name in names if is_no_answer(name) and (among_files or not name)}
    if not missing:
        return table

    def is_vote(one: str, other: str) -> bool:
        if other in missing and (one in missing or is_total(one)):
            return False
        # One empty side is a slip, which is reported with its line.
        return not (one and other and (one in missing or other in missing))

    return table.only(list(map(is_vote, table.columns[first], table.columns[second])))


def _from_choices(roles: Roles, left: int, right: int, choice: int, tie: int | None) -> Votes:
    table = _answered(roles.table, left, right)
    lefts, rights = table.filled(left), table.filled(right)
    sides = _chosen_sides(table, left, right, choice, roles.choices)
    if tie is not None:
        sides = [_TIE if is_tie else side for side, is_tie in zip(sides, is_tie_column(table, tie), strict=True)]
    # An image against itself checks the judge's attention, and says nothing about the images.
    is_vote = [side != _NO_ANSWER and one != other for side, one, other in zip(sides, lefts, rights, strict=True)]
    rows = [row for row, kept in enumerate(is_vote) if kept]
    return Votes(
        table.only(is_vote),
        [rights[row] if sides[row] == _RIGHT else lefts[row] for row in rows],
        [lefts[row] if sides[row] == _RIGHT else rights[row] for row in rows],
        [sides[row] == _TIE for row in rows],
    )


def _chosen_sides(table: Table, left: int, right: int, choice: int, choices: str | None) -> list[int]:
    """A column holds either the winners' names or marks for the sides, and is read in the way that fits all of it."""
    cells, is_by_name = table.columns[choice], choices is not None and loosely(choices) == "names"
    marks = {word: side for side, words in _WORDS.items() for word in words}
    marks |= {loosely(table.header[left]): _LEFT, loosely(table.header[right]): _RIGHT}
    undecided = {mark: side for mark, side in marks.items() if side in (_TIE, _NO_ANSWER)}
    if choices is not None:
        marks = undecided if is_by_name else undecided | _given_marks(choices)
    meant = {cell: marks.get(loosely(cell), _NO_ANSWER if is_no_answer(cell) else None) for cell in set(cells)}
    by_mark = list(map(meant.__getitem__, cells))

    def side_named(cell: str, one: str, other: str) -> int | None:
        if cell in (one, other):
            return (one, other).index(cell)
        if meant[cell] in (_TIE, _NO_ANSWER):
            return meant[cell]
        alike = [side for side, name in enumerate((one, other)) if loosely(name) == loosely(cell)]
        return alike[0] if len(alike) == 1 else None

    by_name = list(map(side_named, cells, table.columns[left], table.columns[right]))
    readings = [by_name, by_mark] if choices is None else [by_name if is_by_name else by_mark]
    whole = [[side for side in reading if side is not None] for reading in readings if None not in reading]
    if not whole:
        row = min(readings, key=lambda reading: reading.count(None)).index(None)
        raise table.error(
            table.lines[row],
            f"{cells[row][:80]!r} in the column {table.header[choice]!r} is not one of the two images, or a side as in "
            "the other rows; give the marks for left, right and a tie, as in --choices 0,1 or --choices 1,2,0",
        )
    if whole[0] != whole[-1] and any(cell[:1].isdecimal() for cell in meant):
        doubt = f"the numbers under {table.header[choice]!r} may be images or sides"
        raise table.error(table.header_line, f"{doubt}; give --choices names or --choices 1,2")
    return whole[0]


def _given_marks(choices: str) -> dict[str, int]:
    marks = [loosely(mark) for mark in choices.split(",")]
    if len(marks) not in (2, 3) or len(set(marks)) < len(marks):
        raise UsageError(f"the choices are LEFT,RIGHT or LEFT,RIGHT,TIE or the word names, not {choices!r}")
    return dict(zip(marks, (_LEFT, _RIGHT, _TIE), strict=False))
