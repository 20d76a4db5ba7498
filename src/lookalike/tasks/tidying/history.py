"""Find the runs that bear on a collection, wherever its folders are now and however they were opened then."""

import os
from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from lookalike.engine.index import Index
from lookalike.library import runs
from lookalike.library.journal import Entry, Journal
from lookalike.sources.base import Source
from lookalike.sources.holding import HOLDING_NAME, run_numbers
from lookalike.sources.walk import has_image_suffix, is_passed_over
from lookalike.tasks.tidying.results import MovedFile, Run


class Part(NamedTuple):
    """What one journal has of a collection, by the paths in that journal. People also move files `back` by hand."""

    journal: Journal
    held: dict[str, MovedFile]
    missing: dict[str, MovedFile]
    back: list[str]


def journals_near(source: Source) -> list[Journal]:
    """Those of the holding folders in the collection's folders, below them, and above them."""
    homes = {str(folder) for root in source.roots for folder in root.parents}
    for root in source.roots:
        for folder, subfolders, _ in os.walk(root):
            if HOLDING_NAME in subfolders:
                homes.add(folder)
            subfolders[:] = [name for name in subfolders if not is_passed_over(name)]
    return [Journal.read(home, number) for home in sorted(homes) for number in sorted(run_numbers(home))]


def held_paths(journal: Journal) -> set[str]:
    """The files in a run's folder, less those that a file manager has left there. No link is followed."""
    found = set()
    for folder, _, names in () if os.path.islink(journal.folder) else os.walk(journal.folder):
        prefix = os.path.join(folder, "")[len(journal.folder) + 1 :].replace(os.sep, "/")
        for name in names:
            if prefix + name in journal.entries or (has_image_suffix(name) and not is_passed_over(name)):
                found.add(prefix + name)
    return found


class Scope:
    """The paths that count as a collection's. A list of files changes with each run, so there it is their folders."""

    def __init__(self, source: Source) -> None:
        self._prefixes = tuple(os.path.join(root, "") for root in source.roots)
        self._beside = {str(root.parent) for root in source.roots if not root.is_dir() and has_image_suffix(root.name)}

    def __contains__(self, path: str) -> bool:
        return path.startswith(self._prefixes) or os.path.dirname(path) in self._beside


def parts_of(source: Source, journals: Iterable[Journal]) -> Iterator[Part]:
    scope = Scope(source)
    for journal in journals:
        if journal.is_anothers:
            continue
        part, held = Part(journal, {}, {}, []), held_paths(journal)
        under_way = {*journal.moving, *journal.returning}
        for path in sorted(held | journal.entries.keys()):
            if (original := journal.original(path)) not in scope:
                continue
            if path in held:
                entry = journal.entries.get(path) or Entry(path, os.lstat(journal.held(path)).st_size)
                part.held[path] = _described(source, journal, entry)
            elif os.path.isfile(original) and os.path.getsize(original) == journal.entries[path].bytes:
                part.back.append(path)
            elif path not in under_way:
                part.missing[path] = _described(source, journal, journal.entries[path])
        yield part


def _described(source: Source, journal: Journal, entry: Entry) -> MovedFile:
    def id_of(path: str) -> str:
        return str(source.id_at(journal.original(path).replace(os.sep, "/")))

    keep = entry.other_id or (id_of(entry.keeper) if entry.keeper else None)
    places = journal.original(entry.path), journal.held(entry.path)
    return MovedFile(id_of(entry.path), keep, entry.bytes, *places, journal.number)


def lost_runs(index: Index, journals: Iterable[Journal]) -> list[runs.Record]:
    """Those whose journal is nowhere to be found, although its place is in the collection."""
    scope, tokens = Scope(index.source), {journal.token for journal in journals}
    return [
        record
        for record in runs.read(index.library)
        if record.token not in tokens and str(Path(record.home, HOLDING_NAME)) in scope
    ]


def runs_of(source: Source) -> list[Run]:
    """The latest first. Nothing is written."""
    found: dict[float, Run] = {}
    for journal, held, missing, _ in parts_of(source, journals_near(source)):
        if held or missing:
            started = datetime.fromtimestamp(journal.started).astimezone()
            run = found.setdefault(journal.started, Run(journal.number, started))
            run.number = max(run.number, journal.number)
            run.files += held.values()
            run.missing += missing.values()
            run.folders = sorted({*run.folders, journal.holding})
    return [found[started] for started in sorted(found, reverse=True)]
