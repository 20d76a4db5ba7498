"""Headings as people and forms write them, and names that are plainly those of image files."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache

from lookalike.sources.readers.registry import IMAGE_SUFFIXES
from lookalike.sources.tables.cells import loosely

IMAGE_NAMES = (
    *("image", "file", "filename", "path", "filepath", "photo", "picture", "img", "item", "stimulus"),
    *("alternative", "candidate", "name", "id"),
)
VAGUE_NAMES = ("name", "id")
"""These may also stand over the judges, or over the numbers of the rows."""

_ENDING = rf"(?:{'|'.join(map(re.escape, IMAGE_SUFFIXES))})(?:#page=\d+)?"
_FILE_ENDING = re.compile(rf"{_ENDING}\Z", re.IGNORECASE)
_FILE_IN_A_SENTENCE = re.compile(rf"(?<!\S)[\"'(]?+(\S+{_ENDING})(?!\w)", re.IGNORECASE)
_LONGEST_HEADING = 1000  # characters that are looked at


@lru_cache(100_000)
def heading_key(heading: str) -> str:
    """`Image name`, `image_id` and `Score (1-7)` are headings for an image and a score."""
    letters = re.sub(r"\([^()]*\)|[^\w\udc80-\udcff]|_", "", loosely(heading[:_LONGEST_HEADING]))
    return re.sub(r"(?<=...)(?:id|name|file|path|number)$", "", letters)


def words_in(text: str) -> set[str]:
    """`finalRank`, `final_rank2` and `Final rank` have the same words."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text[:_LONGEST_HEADING])
    return set(re.findall(r"(?:[^\W\d_]|[\udc80-\udcff])+", loosely(spaced)))


@cache
def _keys(names: tuple[str, ...]) -> set[str]:
    return set(map(heading_key, names))


def columns_with(header: Sequence[str], names: Sequence[str]) -> list[int]:
    wanted = _keys(tuple(names))
    return [column for column, heading in enumerate(header) if heading_key(heading) in wanted]


def columns_named(header: Sequence[str], names: Sequence[str]) -> list[int]:
    """The columns that have one of the names. The vague ones count only where nothing better does."""
    found = columns_with(header, names)
    return [column for column in found if heading_key(header[column]) not in VAGUE_NAMES] or found


def columns_called(header: Sequence[str], name: str) -> list[int]:
    """The columns that a user means by a heading."""
    return [column for column, heading in enumerate(header) if loosely(heading) == loosely(name)]


def is_file_name(text: str) -> bool:
    return bool(_FILE_ENDING.search(text))


def image_asked_about(heading: str) -> str | None:
    """The image in a form's heading, as in `a.jpg`, `How good? [a]`, `Your rating: a.jpg` or `Is a.jpg good?`."""
    heading = heading[:_LONGEST_HEADING]
    if row_of_grid := re.search(r"\s\[([^\[\]]+)\]\Z", heading):
        return row_of_grid[1].strip()
    if is_file_name(heading):
        return re.split(r"[?:]\s+(?:-\s+)?", heading)[-1]
    inside = _FILE_IN_A_SENTENCE.search(heading)
    return inside[1] if inside else None


def asks_about_images(header: Sequence[str]) -> bool:
    return sum(image_asked_about(heading) is not None for heading in header) > 1
