"""Which columns of a table of ratings hold the scores or ranks, among totals, counts and bookkeeping."""

import re
from collections.abc import Sequence

import numpy as np

from lookalike.arrays import Array
from lookalike.sources.tables.cells import is_number, loosely, some
from lookalike.sources.tables.direction import RANK_WORDS
from lookalike.sources.tables.headings import words_in
from lookalike.sources.tables.judgement_columns import LOSS_WORDS, WIN_WORDS, Roles, option
from lookalike.sources.tables.table import Table
from lookalike.sources.tables.totals import STATISTICS, TOTALS, is_sum_or_mean

_DOUBTFUL_NAMES = ("position", "place", "mark")
"""These may also be where an image was shown or taken, or a judge's name."""
_LONGEST_SCALE = 10  # of the usual rating scales; counts, ages and sizes go past it
_ROWS_TO_SEE = 100
_OPPOSITE = -0.5  # a correlation below which two columns are more likely for and against than two judges
_MEASURE_WORDS = {
    *(*WIN_WORDS, *LOSS_WORDS, *RANK_WORDS, *TOTALS),
    *("std", "stdev", "dev", "deviation", "variance", "error", "errors", "count", "shown", "games", "elo", "order"),
}


def named_values(roles: Roles, likely: list[int]) -> list[int]:
    """The columns that the user named for scores or ranks. `*` alone is those of the `likely` that hold numbers."""
    for role in roles.named.keys() & {"score", "rank"}:
        if roles.named[role] == "*":
            return without_summaries(roles, roles.with_numbers(likely))
        return [column for column in roles.found[role] if column in roles.unused() or "*" not in roles.named[role]]
    return []


def value_columns(roles: Roles, has_judge: bool) -> list[int]:
    """One column of scores or ranks, or in a table without a column of judges, one for each judge."""
    table, found, others = roles.table, roles.found, roles.unexplained()
    if roles.named.keys() & {"score", "rank"}:
        columns = named_values(roles, others)
        is_clear = len(columns) == 1 or (len(columns) > 1 and not has_judge)
    elif columns := found["score"] + found["rank"]:
        others = [column for column in others if column not in columns]
        judges = without_summaries(roles, roles.with_numbers(others), columns)
        if not has_judge and len(judges) > 1 and all(_sums_up(table, column, judges) for column in columns):
            return judges
        if len(columns) == 1 and roles.key(columns[0]) in _DOUBTFUL_NAMES:
            columns = columns + without_summaries(roles, others, columns)
        is_clear = len(columns) == 1
    else:
        columns = without_summaries(roles, others or roles.unused())
        if not has_judge and others and len(numbers := roles.with_numbers(columns)) > 1:
            return on_one_scale(roles, _of_judges(roles, numbers))
        is_clear = len(columns) == 1
    if not is_clear:
        doubt = f"ambiguous columns: the score or rank may be {table.either(columns)}"
        options = [option("score"), option("rank")]
        if len(columns) > 1 and not has_judge:
            options.append(option("score", "*") + " if each is a judge")
        raise roles.doubt(doubt if columns else "no column holds the score or rank", *options)
    return columns


def without_summaries(roles: Roles, columns: list[int], beside: Sequence[int] = ()) -> list[int]:
    """Without totals and means, and the deviations and counts that come with them, unless nothing else is there."""
    has_total = any(roles.key(column) in TOTALS for column in (*columns, *beside))
    summaries = TOTALS | STATISTICS if has_total else {"count", "votes"}
    return [column for column in columns if roles.key(column) not in summaries] or ([] if beside else columns)


def _sums_up(table: Table, total: int, parts: list[int]) -> bool:
    """Whether a column with a heading such as `mean` is worked out from the others."""
    if not table.holds(total, is_number) or not words_in(table.header[total]) & TOTALS:
        return False
    rows = np.array([*table.answers([total]), *table.answers(parts)]).T[:_ROWS_TO_SEE]
    return all(np.isnan(row[0]) or is_sum_or_mean(row[0], row[1:].tolist()) for row in rows)


def _of_judges(roles: Roles, columns: list[int]) -> list[int]:
    """Refuses columns that count or measure something, where each would be taken for a judge."""
    headings, grid = [roles.table.header[column] for column in columns], np.array(roles.table.answers(columns))
    # A word that all headings share, as in `rank_ann,rank_bob`, says what the judges gave.
    measures = {frozenset(words_in(heading) & _MEASURE_WORDS) for heading in headings}
    if len(measures) > 1 or _are_steps_of_a_scale(headings, grid) or _are_opposites(grid):
        doubt = f"the columns {some(headings)} may be judges, or count votes or measure different things"
        raise roles.doubt(doubt, option("score", "*") + " if they are judges", option("score"), option("rank"))
    return columns


def _are_steps_of_a_scale(headings: list[str], grid: Array) -> bool:
    """Headings from 1 to 5 may number the judges, or stand over the count of votes for each step."""
    is_numbered = all(re.fullmatch(r"[\d.]+ ?(?:stars?|★)?", loosely(heading)) for heading in headings)
    if not is_numbered or len(headings) > _LONGEST_SCALE + 1:
        return False
    is_off_scale = ((grid == 0) | (grid > _LONGEST_SCALE)).any()
    return bool(is_off_scale or np.ptp(np.nansum(grid, axis=0)) == 0 or not is_number(headings[0]))


def _are_opposites(grid: Array) -> bool:
    """Wins and losses run against each other under any headings. Two judges who did would leave no consensus."""
    both = grid[:, ~np.isnan(grid).any(axis=0)]
    if len(both) != 2 or both.shape[1] < 3 or not np.ptp(both, axis=1).all():
        return False
    return bool(np.corrcoef(both / np.abs(both).max(axis=1, keepdims=True))[0, 1] < _OPPOSITE)


def on_one_scale(roles: Roles, columns: list[int]) -> list[int]:
    """Refuses a column of counts or sizes among ratings."""
    table = roles.table
    tops = {column: np.nanmax(np.abs(table.answers([column]))) for column in columns}
    if 0 < len(large := [column for column in columns if tops[column] > _LONGEST_SCALE]) < len(columns):
        small = [table.header[column] for column in columns if column not in large]
        doubt = f"{table.either(large)} has larger numbers than {some(small)}, and may not hold ratings"
        raise roles.doubt(doubt, option("score", "*") + " to use them all", option("score", "NAME,NAME") + " for some")
    return columns
