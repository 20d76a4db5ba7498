"""Bring the index of a folder up to date, doing only the work that changed."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial

import numpy as np

from lookalike import progress
from lookalike.arrays import chunked
from lookalike.engine import building
from lookalike.engine.building import Builder, Moved
from lookalike.engine.snapshot import decode_ids, encode_ids
from lookalike.engine.writer import Recipes, Writer
from lookalike.errors import AccessError, InputError
from lookalike.features.summary import SUMMARY
from lookalike.sources.readers.registry import HEIC
from lookalike.sources.source import Source
from lookalike.sources.walk import Listing, settle
from lookalike.store.manifest import DELETED, RETRY, SPARE, FileRecord, Segment

_HASH_CHUNK = 64


def scan_fingerprint(listing: Listing) -> str:
    return f"{listing.fingerprint} heif={HEIC.is_installed}"


def _digests(source: Source, ids: Sequence[str]) -> dict[str, bytes]:
    digests = {}
    for id in ids:
        with suppress(InputError):  # Extraction will name the file.
            digests[id] = source.picture(id).digest
    return digests


class FolderSync:
    """Each commit swaps a file's old row for its new one, so a reader never sees both or a gap."""

    def __init__(self, writer: Writer, listing: Listing) -> None:
        self.writer, self.listing = writer, listing
        self.signatures = dict(zip(listing.ids, listing.signatures, strict=True))
        known = writer.catalog.files()
        # What could not be read without HEIC support gets another try with it.
        self.skip_mark = int(HEIC.is_installed)
        self.changed = [
            id
            for id, signature in self.signatures.items()
            if (record := known.get(id)) is None
            or record.signature != (signature ^ self.skip_mark if record.reason else signature)
        ]
        self.pending: dict[str, FileRecord | None] = dict.fromkeys(known.keys() - self.signatures.keys())
        self.pending |= {id: FileRecord(RETRY, reason) for id, reason in listing.unreadable.items()}
        self.rows = {
            id: (segment.name, row)
            for segment in writer.manifest.segments
            for row, id in zip(
                np.flatnonzero(segment.live).tolist(),
                decode_ids(writer.ids(segment)[segment.live]),
                strict=True,
            )
        }
        self.pending |= dict.fromkeys(self.rows.keys() - self.signatures.keys() - self.pending.keys())
        self.changed += (
            self.signatures.keys()
            - self.rows.keys()
            - set(self.changed)
            - {id for id, record in known.items() if record.reason}
        )
        self.is_complete = True

    def run(self, recipes_for: Callable[[Sequence[str]], Recipes]) -> None:
        """`recipes_for` is told which files are about to be decoded."""
        settle(self.listing.latest_change_ns)
        touched, moves, unseen = self._recognise()
        builder = self.writer.builder(recipes_for(unseen))
        for segment in self.writer.executor.map(builder.gathered, building.packed(moves)):
            self._commit(segment, decode_ids(self.writer.ids(segment)))
        self._extract(builder, sorted(unseen, key=os.fsencode))
        self._commit(None, (), touched, scan_fingerprint(self.listing) if self.is_complete else "")
        self.writer.compact(builder)

    def _recognise(self) -> tuple[list[str], list[Moved], list[str]]:
        """Split the changed files: same content as before, content seen under another name, and new."""
        writer = self.writer
        summaries = {
            segment.name: (segment, writer.catalog.store.read(segment.components[SUMMARY.key]))
            for segment in writer.manifest.segments
        }
        # Only a file of a known size can have known content, so the others are read once, not twice.
        known_sizes = {size for _, summary in summaries.values() for size in summary["bytes"].tolist()}
        sizes = dict(zip(self.listing.ids, self.listing.sizes, strict=True))
        suspects = [id for id in self.changed if sizes[id] in known_sizes]
        advance = progress.stage("Checking changed files", len(suspects))
        chunks = chunked(suspects, _HASH_CHUNK)
        digests: dict[str, bytes] = {}
        for chunk, found in zip(chunks, writer.executor.map(partial(_digests, writer.source), chunks), strict=True):
            digests |= found
            advance(len(chunk))

        wanted = np.frombuffer(b"".join(digests.values()), np.uint64)[::2]
        holders = {}
        for segment, summary in summaries.values():
            usable = np.frombuffer(segment.states, np.uint8) != DELETED
            for row in np.flatnonzero(usable & np.isin(summary["digest"][:, 0], wanted)).tolist():
                holders[summary["digest"][row].tobytes()] = segment, row
        touched, unseen, by_holder = [], [], defaultdict(list)
        for id in self.changed:
            digest = digests.get(id, b"")
            name, row = self.rows.get(id, ("", 0))
            if name and summaries[name][1]["digest"][row].tobytes() == digest:
                touched.append(id)
            elif digest in holders:
                by_holder[holders[digest][0]].append((holders[digest][1], id))
            else:
                unseen.append(id)
        moves = []
        for segment, pairs in by_holder.items():
            rows, ids = zip(*pairs, strict=True)
            moves.append(Moved(building.without_named_features(segment), np.array(rows), encode_ids(ids)))
        return touched, moves, unseen

    def _extract(self, builder: Builder, todo: list[str]) -> None:
        executor = self.writer.executor
        advance = progress.stage("Reading images", len(todo))
        while todo:
            slots = executor.wide_slots
            step = min(building.SEGMENT_ROWS, -(-len(todo) // slots))
            batches = [todo[start : start + step] for start in range(0, min(len(todo), slots * step), step)]
            left: list[str] = []
            results = executor.map_wide(builder.from_files, batches, advance)
            for batch, (segment, tried, skipped) in zip(batches, results, strict=True):
                executor.check_skipped(builder.source, skipped)
                for id, error in skipped.items():
                    may_pass = isinstance(error, AccessError)
                    self.is_complete &= not may_pass
                    signature = RETRY if may_pass else self.signatures[id] ^ self.skip_mark
                    self.pending[id] = FileRecord(signature, str(error))
                self._commit(segment, [id for id in batch[:tried] if id not in skipped])
                left += batch[tried:]
            todo[: slots * step] = left

    def _commit(
        self, segment: Segment | None, added: Iterable[str], touched: Iterable[str] = (), scan: str = ""
    ) -> None:
        files = self.pending | {id: FileRecord(self.signatures[id]) for id in added}
        retired = defaultdict(list)
        for id in files.keys() & self.rows.keys():
            name, row = self.rows.pop(id)
            retired[name].append(row)
        manifest = self.writer.manifest
        segments = [
            old.with_state(np.array(retired[old.name]), SPARE) for old in manifest.segments if old.name in retired
        ]
        files |= {id: FileRecord(self.signatures[id]) for id in touched}
        manifest = manifest.with_segments([*segments, segment] if segment else segments)
        self.writer.commit(manifest.with_facts(kind="folder", scan=scan), files)
        self.pending = {}
