"""Judgements for `rank`, in which the votes that lookalike collected follow their pictures."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from lookalike.engine.index import Index
from lookalike.errors import InputError
from lookalike.library import votes
from lookalike.library.votes_file import Vote
from lookalike.sources.tables.judgements import Judgements, Source, read_judgements
from lookalike.tasks.judgements.ballot_box import ABSENT, LibraryBox, Tally, todays_names
from lookalike.tasks.recognition import Recogniser


def as_judgements(tally: Tally) -> Judgements:
    judgements = read_judgements([Vote._fields, *tally.votes])
    return replace(judgements, source="the votes", notes=[*tally.notes, *judgements.notes])


def judgements_of(index: Index, given: "Source | None", columns: Mapping[str, str | None] | None) -> Judgements:
    """With none `given`, the collection's own votes."""
    path = Path(given).expanduser().resolve() if isinstance(given, str | os.PathLike) else None
    if given is None or (path and LibraryBox.owns(index, path) and LibraryBox(index).tally().votes):
        tally = LibraryBox(index).tally()
        if not tally.votes:
            raise InputError("the judged images have no votes; judge them with `lookalike serve`, or give --judgements")
        return as_judgements(tally)
    judgements = read_judgements(given, columns)
    recorded = votes.names_in(index.library, path, path.read_bytes()) if path and path.is_file() else {}
    present = todays_names(Recogniser.of(index), recorded) if recorded else {}
    if not present:
        return judgements
    items = [present.get(str(name), f"{name}{ABSENT}") if name in recorded else name for name in judgements.items]
    lines = {new: judgements.lines.get(old, 0) for old, new in zip(judgements.items, items, strict=True)}
    return replace(judgements, items=items, lines=lines)
