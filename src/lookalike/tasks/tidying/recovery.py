"""Bring one file back, and finish what a killed run left open."""

import os
from collections.abc import Iterable
from contextlib import suppress

from lookalike.library import runs
from lookalike.library.database import Library
from lookalike.library.journal import Journal
from lookalike.tasks.tidying.history import held_paths
from lookalike.tasks.tidying.renaming import mend, rename_to_free_name


def bring_back(journal: Journal, path: str) -> str | None:
    """Gives a sentence on why the file stays in the holding folder, if it does. A missing folder is made again."""
    held, original = journal.held(path), journal.original(path)
    try:
        if not os.path.lexists(os.path.dirname(original)):
            os.makedirs(os.path.dirname(original), exist_ok=True)
        rename_to_free_name(held, original)
    except FileExistsError:
        return f"Another file has its name now, so it stays at {held}."
    except OSError as error:
        return f"It cannot be moved back ({error.strerror}), so it stays at {held}."
    return None


def finish_interrupted(library: Library, journals: Iterable[Journal]) -> None:
    for journal in journals:
        if journal.is_anothers:
            continue
        if journal.moving or journal.returning:
            _finish(journal)
        if not journal.entries:
            clear_away(library, journal)


def _finish(journal: Journal) -> None:
    held = held_paths(journal)
    for path in held.intersection(journal.returning):
        with suppress(OSError):
            mend(journal.held(path), journal.original(path))
    for path in held.intersection(journal.moving):
        # The run may have been killed before it saw that another one had moved the keeper.
        keeper = journal.entries[path].keeper
        if keeper and not os.path.lexists(journal.original(keeper)) and not bring_back(journal, path):
            held.remove(path)
    journal.note_settled(path for path in [*journal.moving, *journal.returning] if path not in held)


def clear_away(library: Library, journal: Journal) -> None:
    if not journal.entries:
        runs.forget(library, journal.token)
    journal.close()
