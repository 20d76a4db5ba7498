"""What one generation of an index consists of. All of it is immutable; a commit publishes a new Manifest."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lookalike.arrays import Array, Arrays, frozen

IDS = "ids"
"""The component that every segment has."""

DELETED, LIVE, GONE, OFFLINE = 0, 1, 2, 3
"""States of a row. Only a live one is part of the collection.

A gone row's file was deleted or changed; until the next compaction, its features serve a file of the same content.
An offline row's file is on an unplugged drive, or left out by choice; its features stay until it returns.
"""

FEATURES, NAMED_FEATURES, DERIVED = "features", "named features", "derived"
"""Roles of a bundle. Features move with a row; named features not through a rename; the rest is rebuilt."""


class Stamp(NamedTuple):
    size: int
    checksum: int
    modified_ns: int
    changed_ns: int


@dataclass(frozen=True, eq=False)
class Bundle:
    """Named arrays, written once: a folder of .npy files, or `held` in memory."""

    folder: str
    role: str
    files: Mapping[str, Stamp] = field(default_factory=dict)
    held: Arrays | None = None

    @property
    def size(self) -> int:
        held = (self.held or {}).values()
        return sum(stamp.size for stamp in self.files.values()) + sum(array.nbytes for array in held)


@dataclass(frozen=True, eq=False)
class Segment:
    name: str
    states: bytes
    components: Mapping[str, Bundle]
    origin: str = ""
    """Only in format version 1: a description of the block of a stack that the segment covers."""

    def rows_in(self, *states: int) -> Array:
        return np.flatnonzero(np.isin(np.frombuffer(self.states, np.uint8), states))

    @cached_property
    def live(self) -> Array:
        return frozen(np.frombuffer(self.states, np.uint8) == LIVE)

    @cached_property
    def live_count(self) -> int:
        return int(np.count_nonzero(self.live))

    def with_state(self, rows: Array | list[int], state: Array | list[int] | int) -> "Segment":
        states = np.frombuffer(self.states, np.uint8).copy()
        states[rows] = state
        return replace(self, states=states.tobytes())

    def with_components(self, components: Mapping[str, Bundle]) -> "Segment":
        return replace(self, components={**self.components, **components})


@dataclass(frozen=True, eq=False)
class Manifest:
    generation: str = ""
    """A token that no other commit of any index has."""
    segments: tuple[Segment, ...] = ()
    models: Mapping[str, Bundle] = field(default_factory=dict)
    facts: Mapping[str, str] = field(default_factory=dict)
    """About the collection: its kind, the fingerprint of its last scan, the methods used."""

    def with_segments(self, segments: Iterable[Segment], without: Iterable[Segment] = ()) -> "Manifest":
        """Add segments, or replace those of the same name. One with only deleted rows is dropped."""
        by_name = {segment.name: segment for segment in (*self.segments, *segments)}
        for segment in without:
            del by_name[segment.name]
        return replace(self, segments=tuple(each for each in by_name.values() if any(each.states)))

    def with_facts(self, **facts: str) -> "Manifest":
        return replace(self, facts={**self.facts, **facts})

    def bundles(self) -> Iterator[Bundle]:
        yield from self.models.values()
        for segment in self.segments:
            yield from segment.components.values()


RETRY = 0
"""The signature of a file that the next scan must try again."""


class FileRecord(NamedTuple):
    """A file as the last scan saw it. `reason` says why it was skipped, if it was."""

    signature: int
    reason: str | None = None
