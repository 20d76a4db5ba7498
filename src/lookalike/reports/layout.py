"""A report is rows of pictures and tables. This fits them to a bounded size and says what was left out."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from lookalike import threads
from lookalike.errors import LookalikeError
from lookalike.reports.names import shortened
from lookalike.reports.templating import environment
from lookalike.reports.thumbnails import data_uri, thumbnail
from lookalike.sources.picture import ImageId, Picture

MAX_PICTURES = 600
MAX_TABLE_ROWS = 2000
_SIDE = 200

Finder = Callable[[ImageId], Picture]


class Card(NamedTuple):
    """The image that `find` gives for `id`. The `badge` lies on the picture, and `lines` go below its name."""

    find: Finder
    id: ImageId
    badge: ImageId = ""
    lines: Sequence[str] = ()
    is_lead: bool = False
    outline: list[list[float]] | None = None
    caption: str | None = None

    @property
    def name(self) -> ImageId:
        """Reports get shared, and an absolute path would tell of the machine and its user."""
        name = self.caption or self.id
        return os.path.basename(name) if isinstance(name, str) and os.path.isabs(name) else name

    def within(self, folders: dict[str, str]) -> "Card":
        """With its paths starting from the `short_names` of these folders."""
        caption = shortened(self.id, folders) if isinstance(self.id, str) else None
        return self._replace(caption=caption, lines=[shortened(line, folders) for line in self.lines])


class Row(NamedTuple):
    """Cards that belong together. `total` includes those that were left out."""

    cards: Sequence[Card]
    total: int
    remark: str = ""


class Table(NamedTuple):
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Any]]


@dataclass(frozen=True)
class Report:
    """`rows` is read only as far as it is shown; `row_count` is its length, counted in `unit`."""

    title: str
    summary: str
    rows: Iterable[Row] = ()
    row_count: int = 0
    unit: str = "rows"
    notes: Sequence[str] = ()
    tables: Sequence[Table] = ()
    plot: str = ""

    def render(self) -> str:
        rows = list(_within_limit(self.rows))
        notes = list(self.notes)
        if len(rows) < self.row_count:
            notes.append(
                f"Pictures are shown for the first {len(rows):,} of {self.row_count:,} {self.unit}. "
                "--csv or --json lists them all."
            )
        sources = threads.parallel_map(_source, [card for row in rows for card in row.cards])
        template = environment().get_template("report.html")
        return template.render(
            report=replace(self, rows=rows, notes=notes), next_source=sources.__next__, max_table_rows=MAX_TABLE_ROWS
        )


def _within_limit(rows: Iterable[Row]) -> Iterable[Row]:
    room = MAX_PICTURES
    for row in rows:
        room -= len(row.cards)
        if room < 0:
            return
        yield row


def _source(card: Card) -> str | None:
    """None for an image that is gone or damaged: the rest of the report is still of use."""
    try:
        small = thumbnail(card.find(card.id), _SIDE, card.outline)
    except LookalikeError:
        return None
    return data_uri(small.content, small.media_type)
