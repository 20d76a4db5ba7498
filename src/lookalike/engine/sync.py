"""Bring an index up to date with a scan of its source, doing only the work that changed."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np

from lookalike import progress
from lookalike.arrays import Array
from lookalike.engine import building, changes
from lookalike.engine.building import Builder
from lookalike.engine.changes import Row
from lookalike.engine.extraction import ExtractorError
from lookalike.engine.lending import Lender
from lookalike.engine.writer import Recipes, Writer
from lookalike.errors import AccessError, InputError
from lookalike.features.summary import SUMMARY
from lookalike.sources.base import Scan
from lookalike.sources.folders import outdated_suffixes
from lookalike.sources.ids import ImageId, decode_ids
from lookalike.store.manifest import DELETED, GONE, LIVE, OFFLINE, RETRY, FileRecord, Segment


class Sync:
    """A commit swaps a file's old rows for its new ones, so a reader never sees both.

    A file is recorded as done with its last image. A run that is killed inside a long file finds the pages
    that it had committed by their digests.
    """

    def __init__(self, writer: Writer, scan: Scan, removed: Iterable[ImageId]) -> None:
        self._writer, self._source, self._scan, self._removed = writer, writer.source, scan, set(removed)
        self._files, self._facts = scan.files(), {**scan.facts(), "scope": writer.source.scope}
        self._forget_what_readers_outdated()
        self._known = changes.known_files(writer)
        self._is_complete = True
        self._skips: defaultdict[str, dict[str, FileRecord]] = defaultdict(dict)
        # For the next commit:
        self._states: defaultdict[str, dict[int, int]] = defaultdict(dict)
        self._records: dict[str, FileRecord | None] = {}

    def run(self, recipes_for: Callable[[Array], Recipes]) -> None:
        """`recipes_for` is told which images are about to be decoded."""
        known, writer = self._known, self._writer
        changed = {
            file: state for file, state in self._files.items() if file not in known or not known[file].is_current(state)
        }
        for file in self._files.keys() - changed.keys():
            self._show(known[file].rows)
        offline = self._retire(known.keys() - self._files.keys())
        self._plan = plan = changes.plan(writer, changed, known)
        for file in [file for file, count in plan.pending.items() if not count]:
            self._advance(file, 0)
        builder = writer.builder(recipes_for(plan.unseen))
        for segment in writer.executor.map(builder.gathered, building.packed(plan.moves)):
            self._commit(segment)
        self._extract(builder, plan.unseen)
        self._drop_held_elsewhere(offline)
        self._commit(None, scan=self._scan.fingerprint if self._is_complete else "")
        writer.compact(builder)

    def _forget_what_readers_outdated(self) -> None:
        """After an upgrade, or once an extra is installed, a skipped file may be read and others read differently."""
        writer, readers = self._writer, self._facts.get("readers")
        earlier = writer.manifest.facts.get("readers")
        if not writer.manifest.generation or readers is None or readers == earlier:
            return

        def are_outdated(ids: Iterable[ImageId]) -> list[bool]:
            suffixes = outdated_suffixes(earlier)
            return [file.lower().endswith(suffixes) for file in self._source.files_holding(ids)]

        segments = [
            segment.with_state(np.flatnonzero(are_outdated(decode_ids(writer.ids(segment)))), DELETED)
            for segment in writer.manifest.segments
        ]
        records = writer.catalog.files()
        stale = [
            name for name, is_old in zip(records, are_outdated(records), strict=True) if is_old or records[name].reason
        ]
        manifest = writer.manifest.with_segments(segments).with_facts(readers=readers, scan="")
        writer.commit(manifest, dict.fromkeys([*stale, *self._source.files_holding(stale)]))

    def _set(self, rows: Iterable[Row], state: int) -> None:
        for row in rows:
            self._states[row.segment][row.number] = state

    def _show(self, rows: Sequence[Row]) -> None:
        for row in rows:
            self._states[row.segment][row.number] = OFFLINE if row.id in self._removed else LIVE

    def _retire(self, unlisted: set[str]) -> set[str]:
        """Gives the files that are only offline. Their records stay, so that their return costs no reading."""
        offline = self._source.offline(file for file in unlisted if self._known[file].rows)
        for file in unlisted:
            known = self._known[file]
            self._set(known.rows, OFFLINE if file in offline else GONE)
            if file not in offline or any(record.reason for record in known.records.values()):
                self._records |= dict.fromkeys(known.records)
        self._records |= {id: FileRecord(RETRY, reason) for id, reason in self._scan.unreadable.items()}
        return offline

    def _advance(self, file: str, images: int) -> None:
        """Note that some of a changed file's images are in the next commit."""
        if known := self._known.pop(file, None):
            self._set(known.rows, GONE)
            self._show([row for row in known.rows if row in self._plan.kept])
            self._records |= dict.fromkeys(known.records)
        self._plan.pending[file] -= images
        if not self._plan.pending[file]:
            self._records |= {file: FileRecord(self._files[file].signature)} | self._skips.pop(file, {})

    def _extract(self, builder: Builder, todo: Array) -> None:
        executor = self._writer.executor
        advance = progress.stage("Reading images", len(todo))
        while len(todo):
            slots = executor.wide_slots
            step = min(building.SEGMENT_ROWS, -(-len(todo) // slots))
            batches = [todo[start : start + step] for start in range(0, min(len(todo), slots * step), step)]
            left, results = [], executor.map_wide(builder.from_source, batches, advance)
            for batch, (segment, tried, skipped) in zip(batches, results, strict=True):
                executor.check_skipped(self._source, skipped)
                self._commit(segment, skipped)
                left.append(batch[tried:])
            todo = np.concatenate([*left, todo[slots * step :]])

    def _drop_held_elsewhere(self, offline: set[str]) -> None:
        """The files of a renamed subfolder look offline, but their features have gone to their new names."""
        if not offline:
            return
        writer = self._writer
        lender, segments = Lender([(writer.catalog.store, writer.manifest)]), writer.manifest.segments
        digests = {each.name: writer.catalog.store.read(each.components[SUMMARY.key])["digest"] for each in segments}
        retired = {row[1:] for file in offline for row in self._known[file].rows}

        def is_live_elsewhere(row: Row) -> bool:
            same = lender.rows_of(digests[row.segment][row.number].tobytes())
            return any(held.segment.live[at] and (held.segment.name, at) not in retired for held, at in same)

        for file in offline:
            if all(map(is_live_elsewhere, self._known[file].rows)):
                self._set(self._known[file].rows, DELETED)
                self._records |= dict.fromkeys(self._known[file].records.keys() - self._scan.unreadable.keys())

    def _commit(self, new: Segment | None, skipped: Mapping[ImageId, InputError] = {}, scan: str = "") -> None:
        writer = self._writer
        ids = decode_ids(writer.ids(new)) if new else []
        for (id, error), file in zip(skipped.items(), self._source.files_holding(skipped), strict=True):
            may_pass = isinstance(error, AccessError | ExtractorError)
            self._is_complete &= not may_pass
            self._skips[file][str(id)] = FileRecord(RETRY if may_pass else self._files[file].signature, str(error))
        for file, count in Counter(self._source.files_holding([*ids, *skipped])).items():
            self._advance(file, count)
        segments = []
        for segment in writer.manifest.segments:
            if states := self._states.pop(segment.name, None):
                updated = segment.with_state(list(states), list(states.values()))
                if updated.states != segment.states:
                    segments.append(updated)
        if new:
            segments.append(new.with_state([row for row, id in enumerate(ids) if id in self._removed], OFFLINE))
        writer.commit(writer.manifest.with_segments(segments).with_facts(**self._facts, scan=scan), self._records)
        self._records = {}
