"""Tables of scores or ranks: a row for each rating, a column for each judge or each image, or a tally of wins."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lookalike.arrays import Array
from lookalike.sources.tables.cells import has_raw_bytes, is_no_answer, is_number, loosely, some
from lookalike.sources.tables.direction import are_ranks
from lookalike.sources.tables.headings import asks_about_images, columns_with, image_asked_about, is_file_name, words_in
from lookalike.sources.tables.judgement_columns import FORM_NAMES, Roles, option
from lookalike.sources.tables.table import WRONG_ENCODING, Table
from lookalike.sources.tables.totals import without_total_judges, without_totals
from lookalike.sources.tables.value_columns import named_values, on_one_scale, value_columns, without_summaries


class Ratings(NamedTuple):
    """One entry for each answer. `judges` is None where the table names none."""

    lines: Array
    images: Array  # of str
    judges: Array | None  # of str
    values: Array
    are_ranks: bool


def is_tally(roles: Roles) -> bool:
    """Counts of wins and losses beside each image. Votes between numbered images can have the same headings."""
    found, table = roles.found, roles.table
    if roles.named.keys() & {"wins", "losses"}:
        return True
    if roles.named.keys() & {"winner", "loser"} or found["score"] or found["rank"]:
        return False
    if not roles.with_numbers(found["wins"]) or not roles.with_numbers(found["losses"]):
        return False
    if roles.has_plain_image_column() or _columns_of_files(table) or not (found["winner"] and found["loser"]):
        return True
    wins, losses = (table.header[found[role][0]] for role in ("wins", "losses"))
    others = [column for column in roles.unexplained() if column not in found["wins"] + found["losses"]]
    names = [column for column in others + found["image"] + _unheaded(table) if _is_key(table, column)]
    is_counting = [column for column in names if column in found["image"] or not table.holds(column, is_number)]
    if is_counting and roles.key(found["winner"][0]) != "winner":
        doubt = f"the numbers under {wins!r} and {losses!r} may be counts or images"
        raise roles.doubt(doubt, option("wins", wins), option("winner", wins))
    return False


def read_ratings(roles: Roles) -> Ratings:
    _refuse_a_matrix(roles)
    if is_tally(roles):
        return _from_tally(roles, _take_images(roles))
    if _has_images_in_headings(roles):
        return _from_form(roles)
    image = _take_images(roles)
    judge = roles.take_if_there("judge")
    columns = value_columns(roles, judge is not None)
    roles.use(*columns)
    table = _without_idle_rows(roles.table, [image] if judge is None else [image, judge], columns)
    if len(columns) > 1:
        headings = _proper_text(roles, [table.header[column] for column in columns])
        roles.notes.append(f"Each column is read as one judge: {some(headings)}.")
        return _answers(roles, table, columns, _down(table.filled(image)), _across(headings))
    if judge is not None:
        table = without_total_judges(table, judge, roles.notes)
    judges = None if judge is None else _down(table.words(judge))
    return _answers(roles, table, columns, _down(table.filled(image)), judges)


def _without_idle_rows(table: Table, needed: list[int], values: list[int]) -> Table:
    """A row without an answer need not be complete."""
    is_kept = [True] * len(table.lines)
    for row in {row for column in needed for row, cell in enumerate(table.columns[column]) if not cell}:
        is_kept[row] = not all(is_no_answer(table.columns[column][row]) for column in values)
    return table.only(is_kept)


def _down(cells: Sequence[str]) -> Array:
    return np.array(cells, object).reshape(-1, 1)


def _across(headings: Sequence[str]) -> Array:
    return np.array(headings, object).reshape(1, -1)


def _answers(roles: Roles, table: Table, columns: list[int], images: Array, judges: Array | None) -> Ratings:
    """`images` and `judges` run down the table or across the `columns`."""
    grid = np.array(table.answers(columns)).T
    is_given = ~np.isnan(grid)
    if not is_given.any():
        raise roles.error(f"there is no number under {table.either(columns)}")

    def at_answers(labels: Array) -> Array:
        return np.broadcast_to(labels, grid.shape).ravel().compress(is_given.ravel())

    rated, values = at_answers(images), grid[is_given]
    if unrated := sorted(set(images.ravel()).difference(rated)):
        roles.notes.append(f"Left out, as nobody rated them: {some(unrated)}.")
    authors = None if judges is None else at_answers(judges)
    is_ranked = are_ranks(roles, columns, authors, values)
    if len(columns) == 1 and columns[0] not in roles.found["score"] + roles.found["rank"]:
        meaning = "ranks, lower" if is_ranked else "scores, higher"
        roles.notes.append(f"The column {table.header[columns[0]]!r} is read as {meaning} is better.")
    return Ratings(at_answers(np.array(table.lines)[:, None]), rated, authors, values, is_ranked)


def _from_tally(roles: Roles, image: int) -> Ratings:
    columns, judge = [roles.take("wins"), roles.take("losses")], roles.take_if_there("judge")
    if ties := roles.with_numbers(columns_with(roles.table.header, ("ties", "draws", "drawn")) or roles.found["tie"]):
        columns.append(roles.take("tie", ties))
    table = roles.table
    counts: Array = np.nan_to_num(table.answers(columns))
    if (is_negative := (counts < 0).any(axis=0)).any():
        raise table.error(table.lines[is_negative.argmax()], "a count of wins, losses or ties is below 0")
    has_played: Array = counts.sum(axis=0) > 0
    if unplayed := [name for name, played in zip(table.filled(image), has_played, strict=True) if not played]:
        roles.notes.append(f"Left out, as nobody rated them: {some(unplayed)}.")
    table, counts = table.only(has_played.tolist()), counts[:, has_played]
    roles.notes.append("A tally does not say who beat whom, so images are ordered by their share of wins.")
    shares = (counts[0] + counts[2:].sum(axis=0) / 2) / counts.sum(axis=0)
    judges = None if judge is None else np.array(table.words(judge), object)
    return Ratings(np.array(table.lines), np.array(table.columns[image], object), judges, shares, False)


def _from_form(roles: Roles) -> Ratings:
    """A row for each judge, and a column for each image."""
    header, judge = roles.table.header, _take_respondents(roles)
    table = roles.table = without_total_judges(roles.table, judge, roles.notes)
    asked = [column for column in roles.unused() if image_asked_about(header[column])]
    columns = named_values(roles, asked or roles.unexplained())
    if not columns and asked:
        columns = [column for column in asked if table.holds(column, is_number)] or asked
    if not columns:
        columns = on_one_scale(roles, without_summaries(roles, roles.with_numbers(roles.unexplained())))
        if judge is not None and (named := _named(table, judge)) and 2 * len(set(named)) <= len(named):
            doubt = f"judges have several rows, so {table.either(columns)} may not be images"
            raise roles.doubt(doubt, option("image"), option("score", "*"))
    roles.use(*columns)
    images = [image_asked_about(header[column]) or header[column] for column in columns]
    if twice := [image for image, count in Counter(images).items() if count > 1]:
        doubt = f"several columns ask about {twice[0]!r}"
        raise roles.doubt(doubt, option("score", "TEXT*") + " for those whose headings start with TEXT")
    names = [""] * len(table.lines) if judge is None else _proper_text(roles, table.columns[judge])
    judges = [f"line {line}" if _is_anonymous(name) else name for name, line in zip(names, table.lines, strict=True)]
    roles.notes.append(f"Each column is read as one image: {some(images)}.")
    return _answers(roles, table, columns, _across(images), _down(judges))


def _named(table: Table, column: int) -> list[str]:
    return [cell for cell in table.columns[column] if not _is_anonymous(cell)]


def _is_anonymous(name: str) -> bool:
    return is_no_answer(name) or loosely(name) == "anonymous"


def _proper_text(roles: Roles, names: list[str]) -> list[str]:
    if garbled := list(filter(has_raw_bytes, names)):
        raise roles.error(f"{garbled[0][:80]!r} cannot be read; {WRONG_ENCODING}")
    return names


def _take_respondents(roles: Roles) -> int | None:
    """The column that best tells a form's judges apart."""
    if roles.found["judge"]:
        return roles.take("judge")
    table = roles.table
    candidates = [
        column
        for word in ("name", "email", "mail", "id")
        for column in roles.unused()
        if word in words_in(table.header[column]) and not image_asked_about(table.header[column])
    ]
    named = [column for column in candidates + _unheaded(table) if _named(table, column)]
    distinct = [column for column in named if _is_key(table, column) and not table.holds(column, is_number)]
    return roles.take("judge", (distinct or named)[:1]) if named else None


def _is_key(table: Table, column: int) -> bool:
    return len(set(table.columns[column]) - {""}) == len(table.lines)


def _unheaded(table: Table) -> list[int]:
    """The first column, if it has no heading."""
    return [] if table.header[0] else [0]


def _columns_of_files(table: Table) -> list[int]:
    return [column for column in range(len(table.header)) if table.holds(column, is_file_name)]


def _take_images(roles: Roles) -> int:
    """The rows of totals go at once, as they would disturb every later look at the numbers."""
    table, candidates = roles.table, roles.found["image"]
    files = _columns_of_files(table)
    if roles.has_plain_image_column():
        files = [column for column in files if column in candidates]
    image = roles.take("image", files or candidates or _unheaded(table))
    values = roles.with_numbers(roles.unexplained())
    roles.table = without_totals(table, image, values, "image" in roles.named, roles.notes)
    return image


def _has_images_in_headings(roles: Roles) -> bool:
    table, found = roles.table, roles.found
    if roles.has_plain_image_column() or _columns_of_files(table):
        return False
    if asks_about_images(table.header):
        return True
    values = named_values(roles, roles.unexplained()) or found["score"] + found["rank"]
    if len(values or without_summaries(roles, roles.with_numbers(roles.unexplained()))) < 2:
        return False
    if values and not roles.named.keys() & {"score", "rank"}:
        return False
    if found["judge"] or columns_with(table.header, FORM_NAMES):
        return True
    if not found["image"] and not _unheaded(table):
        return bool(values)
    first = table.header[(found["image"] or [0])[0]]
    raise roles.doubt(
        f"the rows under {first!r} may be images, with a column for each judge, or judges",
        option("image", first),
        option("judge", first),
    )


def _refuse_a_matrix(roles: Roles) -> None:
    """Read as ratings, the votes against each image would count for it."""
    table = roles.table
    first = [] if 0 in roles.found["judge"] else table.columns[0]
    if len(first) > 1 and set(table.header[1:]) >= set(first) and not roles.named.keys() & {"score", "rank"}:
        raise roles.doubt(
            "rows and columns have the same names, as in a matrix of votes; list those as winner,loser,count",
            option("score", "*") + " if these are ratings",
        )
