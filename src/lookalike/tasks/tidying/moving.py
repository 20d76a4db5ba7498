"""Carry out a plan: write the journal, look once more, rename, and see that the keeper is still there."""

import errno
import os
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache

from lookalike import progress
from lookalike.arrays import chunked
from lookalike.engine.index import Index
from lookalike.library import runs
from lookalike.library.journal import Entry, Journal
from lookalike.sources.base import Source
from lookalike.sources.holding import HOLDING_NAME
from lookalike.tasks.copies.files import FileRules
from lookalike.tasks.tidying import history, recovery
from lookalike.tasks.tidying.checking import Checker
from lookalike.tasks.tidying.homes import Homes
from lookalike.tasks.tidying.plan import Move, Plan
from lookalike.tasks.tidying.results import MovedFile, Refusal, Tidied

BATCH_FILES = 500
"""Files that share one write of the journal to disk."""
_READ_ONLY = (errno.EACCES, errno.EPERM, errno.EROFS)
_NO_HOME = "Its folder is read-only, or no holding folder can be made on its drive."
_TICK = 0.001


def preview(source: Source, plan: Plan, rules: FileRules) -> Tidied:
    result, homes, real_path, used = Tidied(refused=list(plan.refused)), Homes(source), cache(os.path.realpath), set()
    for move in plan.moves:
        objection = rules.objection(move.file, move.keeper)
        if objection or (home := homes.best(real_path(os.path.dirname(move.path)))) is None:
            result.refused.append(Refusal(move.file.id, objection or _NO_HOME))
        else:
            result.files.append(MovedFile(move.file.id, move.keeper.id, move.bytes, move.path))
            used.add(home)
    result.folders = sorted(os.path.join(home, HOLDING_NAME) for home in used)
    return result


def carry_out(index: Index, plan: Plan, against: Source | None) -> Tidied:
    with runs.one_at_a_time(index.library):
        journals = history.journals_near(index.source)
        recovery.finish_interrupted(index.library, journals)
        earlier: list[Journal | runs.Record] = [*journals, *runs.read(index.library)]
        cut_off = _cut_off(journals)
        # A clock that was set back must not make this run seem the older.
        started = cut_off[0].started if cut_off else max([time.time(), *(each.started + _TICK for each in earlier)])
        mover = _Mover(index, against, 1 + max((each.number for each in earlier), default=0), started)
        mover.result.refused += plan.refused
        advance = progress.stage("Setting files aside", len(plan.moves))
        try:
            for batch in chunked(plan.moves, BATCH_FILES):
                mover.move(batch)
                advance(len(batch))
            for journal in [*cut_off, *mover.journals.values()]:
                journal.note_finished()
        finally:
            mover.close()
    return mover.result


def _cut_off(journals: Sequence[Journal]) -> list[Journal]:
    """Those of the last run, if it did not finish. The next one takes its starting time, and so is undone with it."""
    own = [journal for journal in journals if journal.entries and not journal.is_anothers]
    last = max((journal.started for journal in own), default=0)
    return [journal for journal in own if journal.started == last and not journal.is_finished]


class _Mover:
    def __init__(self, index: Index, against: Source | None, number: int, started: float) -> None:
        self._library, self._is_against = index.library, against is not None
        self._number, self._started = number, started
        self._homes, self._checker = Homes(index.source), Checker(index.source, against)
        self._real_path: Callable[[str], str] = cache(os.path.realpath)
        self.journals: dict[str, Journal] = {}
        self._made: set[str] = set()
        self.result = Tidied()

    def move(self, moves: Sequence[Move]) -> None:
        self._checker.begin(moves)
        while moves:
            by_home: defaultdict[str, list[Move]] = defaultdict(list)
            for move in moves:
                if home := self._homes.best(self._folder_of(move)):
                    by_home[home].append(move)
                else:
                    self._refuse(move, self._checker.objection(move) or _NO_HOME)
            moves = [move for home, some in by_home.items() for move in self._move_into(home, some)]
        self._checker.end()

    def close(self) -> None:
        for journal in self.journals.values():
            recovery.clear_away(self._library, journal)
        self.result.folders = sorted(journal.holding for journal in self.journals.values() if journal.entries)
        self.result.run = self.result.files[0].run if self.result.files else None

    def _folder_of(self, move: Move) -> str:
        return self._real_path(move.path.rpartition(os.sep)[0] + os.sep)

    def _refuse(self, move: Move, reason: str) -> None:
        self.result.refused.append(Refusal(move.file.id, reason))

    def _journal(self, home: str) -> Journal:
        while home not in self.journals:
            try:
                self.journals[home] = Journal.create(home, self._number, self._started)
                runs.add(self._library, self.journals[home])
            except FileExistsError:  # Another user's run has just taken the number.
                self._number += 1
        return self.journals[home]

    def _move_into(self, home: str, moves: list[Move]) -> list[Move]:
        """Gives the moves to try again with another home."""
        prefix = os.path.join(home, "")
        entries = [self._entry(prefix, move) for move in moves]
        try:
            journal = self._journal(home)
            journal.note_moving(entries)
        except OSError as error:
            if error.errno in _READ_ONLY:
                return [self._elsewhere(move, home) for move in moves]
            for move in moves:
                self._refuse(move, f"The journal cannot be written in {home}: {error.strerror}.")
            return []
        again, left = [], []
        for move, entry in zip(moves, entries, strict=True):
            try:
                objection = self._checker.objection(move) or self._rename(move, entry, journal)
            except OSError as error:
                if error.errno == errno.EXDEV:
                    again.append(self._elsewhere(move, home))
                    left.append(entry.path)
                    continue
                objection = f"It cannot be moved: {error.strerror}."
            if objection:
                self._refuse(move, objection)
                left.append(entry.path)
        journal.note_settled(path for path in left if not os.path.lexists(journal.held(path)))
        return again

    def _elsewhere(self, move: Move, home: str) -> Move:
        self._homes.rule_out(self._folder_of(move), home)
        return move

    def _entry(self, prefix: str, move: Move) -> Entry:
        path = os.path.join(self._folder_of(move), move.path.rpartition(os.sep)[2]).removeprefix(prefix)
        keeper = (move.keeper.path or "").removeprefix(prefix)
        other_id = str(move.keeper.id) if self._is_against else None
        return Entry(path.replace(os.sep, "/"), move.bytes, keeper.replace(os.sep, "/"), other_id)

    def _rename(self, move: Move, entry: Entry, journal: Journal) -> str | None:
        held = journal.folder + os.sep + entry.path.replace("/", os.sep)
        if (folder := held.rpartition(os.sep)[0]) not in self._made:
            os.makedirs(folder, exist_ok=True)
            self._made.add(folder)
        os.rename(move.path, held)
        # Of two runs that move each other's keepers at once, at least one sees that here, and steps back.
        if not os.path.lexists(move.keeper.path or ""):
            failure = recovery.bring_back(journal, entry.path)
            return f"Its match, {move.keeper.id}, was moved at the same time. {failure or ''}".strip()
        self.result.files.append(MovedFile(move.file.id, move.keeper.id, move.bytes, move.path, held, journal.number))
        return None
