"""Votes, ratings, ranks, PrefLib orders and matrices, all read into one shape: weighted ballots.

A ballot gives scores to some items, and prefers each to those with a lower score. A pairwise vote is a
ballot of two items; all of one judge's ratings are one ballot.
"""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from lookalike.arrays import Array, offsets_of
from lookalike.errors import InputError
from lookalike.sources.tables.judgement_columns import EXAMPLE, Columns, unused
from lookalike.sources.tables.preflib import is_preflib, parse_preflib
from lookalike.sources.tables.table import Row, Table, parse_table, read_text, with_one_spelling

MAX_ITEMS = 200_000
MAX_MATRIX_ENTRIES = 10_000_000
MAX_COUNT = 1e15

Id: TypeAlias = str | int
Source: TypeAlias = "str | os.PathLike[str] | Judgements | Array | Iterable[Any]"

_IS_TIE = dict.fromkeys(("1", "1.0", "true", "yes", "y", "x", "tie", "draw"), True) | dict.fromkeys(
    ("0", "0.0", "false", "no", "n", ""), False
)


@dataclass(frozen=True)
class Judgements:
    """Ballot b gives `scores[offsets[b]:offsets[b + 1]]` to the same span of `members`, higher is better."""

    source: str
    items: Sequence[Id]
    offsets: Array  # int64
    members: Array  # int32 numbers of items
    scores: Array  # float64
    weights: Array  # float64, one a ballot
    judges: Sequence[str] = ()  # empty where the source names none
    authors: Array = field(default_factory=lambda: np.zeros(0, np.int32))  # each ballot's judge, if named
    lines: Mapping[Id, int] = field(default_factory=dict)  # where each item first occurs
    titles: Mapping[Any, str] = field(default_factory=dict)  # PrefLib's names of the alternatives
    notes: Sequence[str] = ()

    def __post_init__(self) -> None:
        _check_size(self.source, len(self.items))

    def by(self, judges: Iterable[str]) -> "Judgements":
        """The ballots of some judges, over the same items."""
        chosen = set(judges)
        is_chosen = np.array([judge in chosen for judge in self.judges])
        return self._only(np.repeat(is_chosen[self.authors], np.diff(self.offsets)))

    def about(self, items: Sequence[Id], numbers: Array) -> "Judgements":
        """Item i becomes `items[numbers[i]]`. Where that number is −1, no trace of the item is left."""
        members = numbers.astype(np.int32)[self.members]
        return replace(self, items=items, members=members, lines={}, titles={})._only(members >= 0)

    def _only(self, is_kept: Array) -> "Judgements":
        """Some entries, without the ballots and judges that are left with none."""
        lengths = np.diff(offsets_of(is_kept)[self.offsets])
        ballots = np.flatnonzero(lengths)
        judges, authors = np.unique(self.authors[ballots if self.judges else []], return_inverse=True)
        return replace(
            self,
            offsets=offsets_of(lengths[ballots]),
            members=self.members[is_kept],
            scores=self.scores[is_kept],
            weights=self.weights[ballots],
            judges=[self.judges[judge] for judge in judges],
            authors=authors,
        )


def read_judgements(source: Source, columns: Mapping[str, str | None] | None = None) -> Judgements:
    """Read a table or PrefLib file, a square matrix W, or rows in memory.

    Rows are dictionaries, or sequences below a header row, or plain (winner, loser) tuples. `columns` maps
    a role (winner, loser, count, tie, judge, image, score, rank) to the heading of its column.
    """
    finder = Columns(columns)
    if isinstance(source, Judgements):
        return source
    if isinstance(source, str | os.PathLike):
        name, text = os.fspath(source), read_text(source)
        if is_preflib(name, text):
            return _from_preflib(name, text)
        return _from_table(parse_table(name, text, finder.known, EXAMPLE), finder)
    if hasattr(source, "tocoo") or (isinstance(source, np.ndarray) and source.dtype.kind in "biuf"):
        return _from_matrix(source)
    if hasattr(source, "itertuples"):  # a pandas frame
        source = [list(source), *source.itertuples(index=False)]
    rows = list(source) if isinstance(source, Iterable) else []
    if not rows or not all(isinstance(row, Mapping | list | tuple | np.ndarray) for row in rows):
        raise InputError("judgements must be a file's path, a square matrix, or one or more rows")
    is_square = all(len(row) == len(rows) and all(isinstance(cell, Real) for cell in row) for row in rows)
    if is_square and not (len(rows) == 2 and isinstance(rows[0], tuple)):
        return _from_matrix(np.array(rows, np.float64))
    return _from_table(Table.of("the rows", _rows_in_memory(rows, finder)), finder)


def _check_size(source: str, size: int) -> None:
    if size > MAX_ITEMS:
        raise InputError(f"{source} has {size:,} items; the limit is {MAX_ITEMS:,}")


def _rows_in_memory(rows: list[Any], finder: Columns) -> Iterator[Row]:
    def text(row: Iterable[Any]) -> list[str]:
        return ["" if cell is None else str(cell) for cell in row]

    if all(isinstance(row, Mapping) for row in rows):
        keys = list({key: None for row in rows for key in row})
        yield 1, text(keys)
        rows = [[row.get(key) for key in keys] for row in rows]
    elif finder.known(text(rows[0])) < 2 and len(rows[0]) == 2 and text(rows[0])[0].lower() != "image":
        yield 1, ["winner", "loser"]
    elif not finder.known(text(rows[0])):
        raise InputError(f"rows other than (winner, loser) need a header row such as {EXAMPLE}")
    yield from enumerate(map(text, rows), 1)


def _from_preflib(source: str, text: str) -> Judgements:
    """Each line of orders is a judge, named by its number among those lines."""
    profile = parse_preflib(source, text)
    _check_size(source, profile.size)
    members = np.array(profile.alternatives, np.int32) - 1
    lines = np.zeros(profile.size, np.int64)
    lines[members[::-1]] = np.repeat(profile.lines, profile.lengths)[::-1]
    return Judgements(
        source,
        range(1, profile.size + 1),
        offsets_of(profile.lengths),
        members,
        -np.array(profile.places, np.float64),
        np.array(profile.counts, np.float64),
        judges=[str(number + 1) for number in range(len(profile.counts))],
        authors=np.arange(len(profile.counts)),
        lines=dict(enumerate(lines.tolist(), 1)),
        titles=profile.names,
        notes=profile.notes,
    )


def _from_matrix(matrix: Any) -> Judgements:
    if len(matrix.shape) != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"a matrix of votes must be square, not of the shape {matrix.shape}")
    _check_size("the matrix", matrix.shape[0])
    is_sparse = hasattr(matrix, "tocoo")
    if (matrix.nnz if is_sparse else np.count_nonzero(matrix)) > MAX_MATRIX_ENTRIES:
        raise InputError(f"a matrix of votes may have {MAX_MATRIX_ENTRIES:,} entries other than 0")
    if is_sparse:
        entries = matrix.tocoo()
        winners, losers, counts = entries.row, entries.col, entries.data
    else:
        winners, losers = np.nonzero(matrix)
        counts = np.asarray(matrix)[winners, losers]
    for bad in np.flatnonzero(~_is_count(counts))[:1]:
        raise InputError(f"W[{winners[bad]}, {losers[bad]}] is {counts[bad]}, not from 0 to {MAX_COUNT:g}")
    return _from_pairs("the matrix", range(matrix.shape[0]), winners, losers, counts, winners == losers)


def _is_count(counts: Array) -> Array:
    return (counts >= 0) & (counts <= MAX_COUNT)


def _from_pairs(
    source: str, items: Sequence[Id], winners: Array, losers: Array, counts: Array, is_tie: Array
) -> Judgements:
    members, scores = np.empty(2 * len(counts), np.int32), np.ones(2 * len(counts))
    members[::2], members[1::2], scores[1::2] = winners, losers, is_tie
    return Judgements(source, items, 2 * np.arange(len(counts) + 1), members, scores, counts.astype(float))


def _numbered(cells: Sequence[str]) -> tuple[list[str], Array]:
    """The distinct cells, sorted so that the rows' order decides nothing, and each cell's number."""
    distinct = sorted(set(cells))
    numbers = {cell: number for number, cell in enumerate(distinct)}
    return distinct, np.fromiter(map(numbers.__getitem__, cells), np.int32, len(cells))


def _from_table(table: Table, finder: Columns) -> Judgements:
    roles, notes = finder.assign(table)
    judges: list[str] = []
    authors: Array = np.zeros(len(table.lines), np.int32)
    if "judge" in roles:
        judges, authors = _numbered(with_one_spelling(table.filled(roles["judge"]), "Judges", notes))
    names = [table.filled(roles[role]) for role in ("winner", "loser", "image") if role in roles]
    items, numbers = _numbered([name for column in names for name in column])
    if "winner" in roles:
        judgements = _from_votes(table, roles, items, *np.split(numbers, 2))
    else:
        judgements = _from_ratings(table, roles, items, numbers, authors)
        authors = np.arange(len(judges))
    lines = np.full(len(items), table.lines[-1])
    np.minimum.at(lines, numbers, np.tile(table.lines, len(names)))
    return replace(
        judgements,
        judges=judges,
        authors=authors,
        lines=dict(zip(items, lines.tolist(), strict=True)),
        notes=[*notes, *judgements.notes],
    )


def _from_votes(table: Table, roles: dict[str, int], items: list[str], *sides: Array) -> Judgements:
    winners, losers = sides
    for row in np.flatnonzero(winners == losers)[:1]:
        raise table.error(table.lines[row], f"{items[winners[row]]!r} is both the winner and the loser")
    counts = np.array(table.numbers(roles["count"])) if "count" in roles else np.ones(len(winners))
    for row in np.flatnonzero(~_is_count(counts))[:1]:
        raise table.error(table.lines[row], f"the count {counts[row]:g} is not from 0 to {MAX_COUNT:g}")
    is_tie = np.zeros(len(winners), bool)
    if "tie" in roles:
        is_tie[:] = is_tie_column(table, roles["tie"])
    return _from_pairs(table.source, items, winners, losers, counts, is_tie)


def is_tie_column(table: Table, column: int) -> list[bool]:
    cells = table.columns[column]
    for cell in dict.fromkeys(cells):
        if cell.casefold() not in _IS_TIE:
            raise table.bad_cell(column, cell, "is not 0, 1, yes, no, true or false")
    return [_IS_TIE[cell.casefold()] for cell in cells]


def _from_ratings(table: Table, roles: dict[str, int], items: list[str], numbers: Array, authors: Array) -> Judgements:
    is_ranked = "rank" in roles
    scores = -np.array(table.numbers(roles["rank"])) if is_ranked else np.array(table.numbers(roles["score"]))
    keys = authors.astype(np.int64) * len(items) + numbers
    keys, firsts, entries = np.unique(keys, return_index=True, return_inverse=True)
    notes = []
    if len(repeats := np.flatnonzero(firsts[entries] != np.arange(len(entries)))):
        line, name = table.lines[repeats[0]], items[numbers[repeats[0]]]
        repeat = f"{name!r} was already judged on line {table.lines[firsts[entries[repeats[0]]]]}"
        if "judge" not in roles and (others := unused(table, list(roles.values()))):
            raise table.error(line, f"{repeat}; name the judge column if {table.header[others[0]]!r} is one")
        if is_ranked:
            raise table.error(line, f"{repeat}; one judge gives an image one rank")
        notes.append(f"Repeated ratings are averaged: {len(repeats):,}, the first on line {line}.")
    means = np.bincount(entries, scores) / np.bincount(entries)
    lengths = np.bincount(keys // len(items))
    members = (keys % len(items)).astype(np.int32)
    weights = np.ones(len(lengths))
    return Judgements(table.source, items, offsets_of(lengths), members, means, weights, notes=notes)
