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
from lookalike.sources.tables.cells import with_one_spelling
from lookalike.sources.tables.files import Workbook, cell_text, read_file
from lookalike.sources.tables.judgement_columns import EXAMPLE, Columns, Roles, option
from lookalike.sources.tables.pairs import OWN_HEADER, has_votes, read_votes
from lookalike.sources.tables.pairs import is_tie_column as is_tie_column
from lookalike.sources.tables.preflib import is_preflib, parse_preflib
from lookalike.sources.tables.ratings import is_tally, read_ratings
from lookalike.sources.tables.table import Row, Table, parse_table

MAX_ITEMS = 200_000
MAX_MATRIX_ENTRIES = 10_000_000
MAX_COUNT = 1e15

Id: TypeAlias = str | int
Source: TypeAlias = "str | os.PathLike[str] | Judgements | Array | Iterable[Any]"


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
    has_exact_names: bool = True  # False for a file that people may have typed, or saved in another encoding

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
    """Read a table, a workbook or a PrefLib file, a square matrix W, or rows in memory.

    Rows are dictionaries, or sequences below a header row, or plain (winner, loser) tuples. `columns` maps
    a role (winner, loser, left, right, count, tie, judge, image, score, rank, wins, losses) to the heading of its
    column, and "choices" to the marks for the left image, the right one and a tie.
    """
    finder = Columns(columns)
    if isinstance(source, Judgements):
        return source
    if isinstance(source, str | os.PathLike):
        return _from_file(os.fspath(source), finder)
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


def _from_file(source: str, finder: Columns) -> Judgements:
    def fits(table: Table) -> bool:
        if not all(map(finder.candidates(table.header).get, finder.named)):
            return False
        roles = Roles(table, finder)
        return has_votes(roles) or bool(set(roles.with_numbers(roles.unexplained())) - set(roles.found["image"]))

    content = read_file(source)
    if isinstance(content, Workbook):
        table = content.table(finder.known, EXAMPLE, fits)
    elif is_preflib(source, content):
        return _from_preflib(source, content)
    else:
        table = parse_table(source, content, finder.known, EXAMPLE)
    return replace(_from_table(table, finder), has_exact_names=table.header == OWN_HEADER)


def _check_size(source: str, size: int) -> None:
    if size > MAX_ITEMS:
        raise InputError(f"{source} has {size:,} items; the limit is {MAX_ITEMS:,}")


def _rows_in_memory(rows: list[Any], finder: Columns) -> Iterator[Row]:
    def text(row: Iterable[Any]) -> list[str]:
        return list(map(cell_text, row))

    if all(isinstance(row, Mapping) for row in rows):
        keys = list({key: None for row in rows for key in row})
        yield 1, text(keys)
        rows = [[row.get(key) for key in keys] for row in rows]
    elif len(rows[0]) == 2 and finder.roles_in(text(rows[0])) < 2 and text(rows[0])[0].lower() != "image":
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
    if not _is_count(counts).all():
        bad = _is_count(counts).argmin()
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
    roles = Roles(table, finder)
    judgements = _from_votes(roles) if has_votes(roles) and not is_tally(roles) else _from_ratings(roles)
    return replace(judgements, notes=[*roles.all_notes(), *judgements.notes])


def _first_lines(items: list[str], numbers: Array, lines: Array) -> dict[Id, int]:
    firsts = np.full(len(items), lines.max())
    np.minimum.at(firsts, numbers, lines)
    return dict(zip(items, firsts.tolist(), strict=True))


def _judges_among(names: Sequence[str] | None, count: int, notes: list[str]) -> tuple[list[str], Array]:
    if names is None:
        return [], np.zeros(count, np.int32)
    return _numbered(with_one_spelling(names, "Judges", notes))


def _from_votes(roles: Roles) -> Judgements:
    table, *sides, is_tie = read_votes(roles)
    count, judge = roles.take_if_there("count"), roles.take_if_there("judge")
    items, numbers = _numbered(sides[0] + sides[1])
    winners, losers = np.split(numbers, 2)
    if len(rows := np.flatnonzero(winners == losers)):
        raise table.error(table.lines[rows[0]], f"{items[winners[rows[0]]]!r} is both the winner and the loser")
    counts = np.ones(len(winners)) if count is None else np.array(table.numbers(count))
    if len(rows := np.flatnonzero(~_is_count(counts))):
        raise table.error(table.lines[rows[0]], f"the count {counts[rows[0]]:g} is not from 0 to {MAX_COUNT:g}")
    judges, authors = _judges_among(None if judge is None else table.words(judge), len(winners), roles.notes)
    return replace(
        _from_pairs(table.source, items, winners, losers, counts, np.array(is_tie)),
        judges=judges,
        authors=authors,
        lines=_first_lines(items, numbers, np.tile(table.lines, 2)),
    )


def _from_ratings(roles: Roles) -> Judgements:
    table, (lines, images, names, values, are_ranks) = roles.table, read_ratings(roles)
    items, numbers = _numbered(images.tolist())
    judges, authors = _judges_among(None if names is None else names.tolist(), len(numbers), roles.notes)
    keys = authors.astype(np.int64) * len(items) + numbers
    keys, firsts, entries = np.unique(keys, return_index=True, return_inverse=True)
    notes = []
    if len(repeats := np.flatnonzero(firsts[entries] != np.arange(len(entries)))):
        line, name = lines[repeats[0]], items[numbers[repeats[0]]]
        repeat = f"{name!r} was already judged on line {lines[firsts[entries[repeats[0]]]]}"
        if names is None and (others := roles.unused()):
            heading = table.header[others[0]]
            advice = f"name the judge column if {heading!r} is one: {option('judge', heading)}"
            raise table.error(line, f"{repeat}; {advice}")
        if are_ranks:
            raise table.error(line, f"{repeat}; one judge gives an image one rank")
        notes.append(f"Repeated ratings are averaged: {len(repeats):,}, the first on line {line}.")
    means = np.bincount(entries, -values if are_ranks else values) / np.bincount(entries)
    lengths = np.bincount(keys // len(items))
    return Judgements(
        table.source,
        items,
        offsets_of(lengths),
        (keys % len(items)).astype(np.int32),
        means,
        np.ones(len(lengths)),
        judges=judges,
        authors=np.arange(len(judges)),
        lines=_first_lines(items, numbers, lines),
        notes=notes,
    )
