"""What people have decided about a collection's copies by now, in any process."""

from contextlib import suppress
from typing import NamedTuple

from lookalike.engine.index import Index
from lookalike.library import runs
from lookalike.library.journal import Journal
from lookalike.sources.ids import ImageId
from lookalike.tasks.dismissing import Digests, dismissed_digests
from lookalike.tasks.tidying.history import runs_of
from lookalike.tasks.tidying.keeping import chosen_ids
from lookalike.tasks.tidying.results import MovedFile, Run


class Decisions(NamedTuple):
    """`journals` changes whenever one of the user's runs does."""

    dismissed: set[Digests]
    chosen: set[ImageId]
    runs: list[Run]
    held: dict[ImageId, MovedFile]
    journals: dict[str, int] | None


def read_decisions(index: Index, earlier: Decisions | None = None) -> Decisions:
    """Looking for runs walks the whole collection, so the `earlier` ones stand unless a journal has changed."""
    journals = _journal_sizes(index)
    if earlier and earlier.journals == journals:
        found, held = earlier.runs, earlier.held
    else:
        found = [run for run in runs_of(index.source) if run.files] if index.source.has_files else []
        held = {file.id: file for run in reversed(found) for file in run.files}
    return Decisions(dismissed_digests(index), set(chosen_ids(index)), found, held, journals)


def _journal_sizes(index: Index) -> dict[str, int]:
    sizes = {}
    for record in runs.read(index.library):
        with suppress(OSError):
            sizes[record.token] = Journal(record.home, record.number).length()
    return sizes
