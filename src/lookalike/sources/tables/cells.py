"""What one cell says, in the many ways that people type it: a name, a number, or that there is no answer."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence

_RISKY_STARTS = tuple("=+-@\t\r'")
_NUMBER = r"[-+]?(?:(?:[1-9]\d{{0,2}}(?:[{group} '’]\d{{3}})+|\d+)(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)? ?%?"  # noqa: RUF001
_NUMBER_STYLES = {mark: re.compile(_NUMBER.format(mark=mark, group=group)) for mark, group in (".,", ",.")}
# As written by R, pandas, Excel, databases, SPSS and people.
_NO_ANSWER = {"", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "none", ".", "-", "--", "–", "—", "?"}
_RAW_BYTE = re.compile("[\udc80-\udcff]")
_PLAIN_SIGNS = str.maketrans("\u2212\uff0d\uff0e\uff0c\uff05", "--.,%")  # the true minus, and the wide forms
_ZERO_WIDTH = dict.fromkeys(map(ord, "\u200b\u2060\ufeff"))


def spreadsheet_safe(text: str) -> str:
    """Text that no spreadsheet runs as a formula. Reading a table undoes the change."""
    return "'" + text if text.startswith(_RISKY_STARTS) else text


def cleaned(cell: str) -> str:
    cell = cell.strip()
    return cell[1:] if cell.startswith("'") and cell.startswith(_RISKY_STARTS, 1) else cell


def has_raw_bytes(text: str) -> bool:
    """Whether the text holds bytes that are not UTF-8, as Python keeps them in a file's name."""
    return bool(_RAW_BYTE.search(text))


def is_no_answer(cell: str) -> bool:
    return cell.casefold() in _NO_ANSWER


def number(cell: str, decimal_mark: str) -> float:
    """NaN where the cell is no number with that mark. 45% is 0.45."""
    cell = re.sub(r"\s", " ", cell).translate(_PLAIN_SIGNS)
    if not _NUMBER_STYLES[decimal_mark].fullmatch(cell):
        return math.nan
    value = float(re.sub(rf"[^-+\deE{decimal_mark}]", "", cell).replace(",", "."))
    return value / 100 if cell.endswith("%") else value


def is_number(cell: str) -> bool:
    return any(math.isfinite(number(cell, mark)) for mark in _NUMBER_STYLES)


def loosely(text: str) -> str:
    """The text without what typing varies: capitals, kinds of space, the ways to write one letter."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text.translate(_ZERO_WIDTH))
    return " ".join(text.casefold().split())


def word_key(text: str) -> str:
    """The same for the spellings of a judge or a group, with or without a full stop."""
    return loosely(text).removesuffix(".")


def with_one_spelling(
    cells: Sequence[str], kind: str, notes: list[str], key: Callable[[str], str] = word_key
) -> list[str]:
    """Cells with the same `key` get the commonest of their spellings, with a note."""
    counts = Counter(cells)
    distinct = sorted(counts, key=lambda cell: (-counts[cell], cell))
    spellings = {key(cell): cell for cell in reversed(distinct)}
    chosen = {cell: spellings[key(cell)] for cell in distinct}
    if len(spellings) < len(distinct):
        example = next(cell for cell in distinct if chosen[cell] != cell)
        notes.append(f"{kind} spelled alike, as {example!r} and {chosen[example]!r}, are taken as one.")
    return list(map(chosen.__getitem__, cells))


def some(names: Sequence[object]) -> str:
    """The first few names, for a message."""
    return ", ".join(map(repr, names[:5])) + (f" and {len(names) - 5:,} more" if len(names) > 5 else "")
