"""What differs between a scan and the index, and how each difference can be made up most cheaply."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np

from lookalike import progress
from lookalike.arrays import Array, chunked
from lookalike.engine.building import Moved, without_named_features
from lookalike.engine.lending import Lender
from lookalike.engine.writer import Writer
from lookalike.errors import InputError
from lookalike.features.summary import SUMMARY
from lookalike.sources.base import Contents, FileState, Source
from lookalike.sources.ids import ImageId, decode_ids, encode_ids
from lookalike.store.manifest import LIVE, OFFLINE, FileRecord, Segment

_FILES_A_TASK = 64


class Row(NamedTuple):
    id: ImageId
    segment: str
    number: int


@dataclass
class Known:
    """What the index has of one file: its rows, and the records of the file and of its skipped images."""

    rows: list[Row] = field(default_factory=list)
    records: dict[str, FileRecord] = field(default_factory=dict)

    def is_current(self, state: FileState) -> bool:
        records = self.records.values()
        is_accounted_for = bool(self.rows) or any(record.reason for record in records)
        return bool(records) and is_accounted_for and all(each.signature == state.signature for each in records)


def known_files(writer: Writer) -> defaultdict[str, Known]:
    known: defaultdict[str, Known] = defaultdict(Known)
    for segment in writer.manifest.segments:
        numbers = segment.rows_in(LIVE, OFFLINE)
        ids = decode_ids(writer.ids(segment)[numbers])
        for file, id, number in zip(writer.source.files_holding(ids), ids, numbers.tolist(), strict=True):
            known[file].rows.append(Row(id, segment.name, number))
    records = writer.catalog.files()
    for file, (name, record) in zip(writer.source.files_holding(records), records.items(), strict=True):
        known[file].records[name] = record
    return known


@dataclass
class Plan:
    """For the images of the changed files: rows that still serve, rows to copy, and ids to extract, in order."""

    kept: set[Row] = field(default_factory=set)
    moves: list[Moved] = field(default_factory=list)
    unseen: Array = field(default_factory=lambda: encode_ids([]))
    pending: dict[str, int] = field(default_factory=dict)
    """How many images of each changed file are to be copied or extracted."""


def plan(writer: Writer, changed: Mapping[str, FileState], known: Mapping[str, Known]) -> Plan:
    lender, result = Lender([(writer.catalog.store, writer.manifest)]), Plan()
    copied: defaultdict[Segment, dict[ImageId, int]] = defaultdict(dict)
    unseen: list[Sequence[ImageId]] = []
    for file, (ids, digests) in _contents(writer, changed).items():
        own = {row.id: row for row in known[file].rows} if digests and file in known else {}
        new: list[ImageId] = []
        result.pending[file] = len(ids)
        for id, digest in zip(ids, digests, strict=False):
            same = lender.rows_of(digest)
            if any(own.get(id) == (id, holder.segment.name, number) for holder, number in same):
                result.kept.add(own[id])
                result.pending[file] -= 1
            elif same:
                holder, number = same[0]
                copied[holder.segment][id] = number
            else:
                new.append(id)
        unseen.append(new if digests else ids)
    for segment, numbers in copied.items():
        rows = np.array(list(numbers.values()))
        states = np.full(len(rows), LIVE, np.uint8)
        result.moves.append(Moved(without_named_features(segment), rows, encode_ids(numbers), states))
    result.unseen = np.sort(encode_ids(id for ids in unseen for id in ids))
    return result


def _contents(writer: Writer, changed: Mapping[str, FileState]) -> dict[str, Contents]:
    # Only a file of a known size can have known content, so the others are read once, not twice.
    summaries = [each.components[SUMMARY.key] for each in writer.manifest.segments if SUMMARY.key in each.components]
    sizes = {size for summary in summaries for size in np.unique(writer.catalog.store.read(summary)["bytes"]).tolist()}
    chunks = chunked([(file, state.size in sizes) for file, state in changed.items()], _FILES_A_TASK)
    advance = progress.stage("Checking changed files", len(changed))
    found: dict[str, Contents] = {}
    for contents in writer.executor.map_brief(partial(_read_contents, writer.source), chunks):
        found |= contents
        advance(len(contents))
    return found


def _read_contents(source: Source, files: Sequence[tuple[str, bool]]) -> dict[str, Contents]:
    found = {}
    for file, with_digests in files:
        try:
            found[file] = source.contents(file, with_digests=with_digests)
        except InputError:
            found[file] = Contents([file])  # Extraction meets the same fault, and names it.
    return found
