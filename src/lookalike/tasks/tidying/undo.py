"""Bring back the files of a run, or single files. A file that cannot come back stays in the holding folder."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from lookalike import progress
from lookalike.engine.index import Index
from lookalike.errors import UsageError
from lookalike.library import runs
from lookalike.sources.base import PathLike
from lookalike.sources.holding import HOLDING_NAME
from lookalike.sources.ids import ImageId
from lookalike.tasks.tidying import history, recovery
from lookalike.tasks.tidying.history import Part
from lookalike.tasks.tidying.results import MovedFile, Refusal, Tidied

_MISSING = "It is no longer in the holding folder. If that was emptied into the bin, look for it there."
_LOST = "The files of run {} are no longer there: the holding folder was emptied, or its drive is unplugged."
_NOT_HELD = "It is not among the files that are set aside."


def undo(index: Index, run: int | None, files: Sequence[ImageId | PathLike] | None) -> Tidied:
    result = Tidied()
    with runs.one_at_a_time(index.library):
        journals = history.journals_near(index.source)
        lost = history.lost_runs(index, journals)
        recovery.finish_interrupted(index.library, journals)
        parts = list(history.parts_of(index.source, journals))
        for part in parts:
            if part.back:
                part.journal.note_settled(part.back)
                recovery.clear_away(index.library, part.journal)
        parts = [part for part in parts if part.held or part.missing]
        if run is not None:
            starts = {journal.started for journal in journals if journal.number == run}
            parts = [part for part in parts if part.journal.started in starts]
            lost = [record for record in lost if record.number == run]
            if not parts and not lost:
                raise UsageError(f"run {run} holds no files of this collection; see `lookalike tidy --history`")
        if files is not None:
            parts, lost = _of_files(index, parts, files, result), []
        elif run is None:
            last = max([0.0, *(part.journal.started for part in parts), *(record.started for record in lost)])
            parts = [part for part in parts if part.journal.started == last]
            lost = [record for record in lost if record.started == last]
        _restore(index, parts, result)
        for record in lost:
            result.refused.append(Refusal(os.path.join(record.home, HOLDING_NAME), _LOST.format(record.number)))
            runs.forget(index.library, record.token)
    return result


def _of_files(index: Index, parts: list[Part], names: Iterable[ImageId | PathLike], result: Tidied) -> list[Part]:
    """A name is an id, the file's own path, or its path in a holding folder. Of several runs, the latest counts."""
    by_place: dict[str | None, MovedFile] = {}
    for part in sorted(parts, key=lambda part: part.journal.started):
        by_place |= {file.path: file for file in part.missing.values() if file.path not in by_place}
        by_place |= {place: file for file in part.held.values() for place in (file.path, file.held)}
    wanted = set()
    for name in names:
        given = Path(str(name)).expanduser()
        places = [*(root / given for root in index.source.roots), given.parent.resolve() / given.name]
        if known := [by_place[place] for place in map(os.path.normpath, places) if place in by_place]:
            wanted.add(known[0])
        else:
            result.refused.append(Refusal(str(name), _NOT_HELD))

    def only_wanted(files: dict[str, MovedFile]) -> dict[str, MovedFile]:
        return {path: file for path, file in files.items() if file in wanted}

    narrowed = (part._replace(held=only_wanted(part.held), missing=only_wanted(part.missing)) for part in parts)
    return [part for part in narrowed if part.held or part.missing]


def _restore(index: Index, parts: Sequence[Part], result: Tidied) -> None:
    advance = progress.stage("Bringing files back", sum(len(part.held) for part in parts))
    for journal, held, missing, _ in parts:
        journal.note_returning([path for path, file in held.items() if not os.path.lexists(file.path)])
        for path, file in held.items():
            if failure := recovery.bring_back(journal, path):
                result.refused.append(Refusal(file.id, failure))
            else:
                result.files.append(file)
            advance(1)
        # A missing file is reported once, so that the next undo goes on to the run before.
        result.refused += (Refusal(file.id, _MISSING) for file in missing.values())
        journal.note_settled([*missing, *(path for path in held if not os.path.lexists(journal.held(path)))])
        recovery.clear_away(index.library, journal)
    result.folders = sorted({part.journal.holding for part in parts})
    if len({part.journal.started for part in parts}) == 1:
        result.run = max(part.journal.number for part in parts)
