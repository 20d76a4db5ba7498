"""Tasks that write segments and their components. They run on any worker, and publish nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from lookalike.arrays import Array, Arrays, join, take
from lookalike.engine.executors.base import Advance
from lookalike.engine.extraction import Extracted, extract
from lookalike.engine.lending import Lender
from lookalike.engine.snapshot import component_name
from lookalike.errors import InputError
from lookalike.features.base import Extractor
from lookalike.features.summary import SUMMARY
from lookalike.methods.base import Layout
from lookalike.sources.base import Source
from lookalike.sources.ids import ImageId, decode_ids, encode_ids
from lookalike.store.bundles import BundleStore, new_name
from lookalike.store.manifest import (
    DELETED,
    DERIVED,
    FEATURES,
    IDS,
    LIVE,
    NAMED_FEATURES,
    OFFLINE,
    Bundle,
    Manifest,
    Segment,
)

SEGMENT_ROWS = 16384
SEGMENT_BYTES = 64 << 20
SEGMENT_SECONDS = 20.0


@dataclass(frozen=True, eq=False)
class Moved:
    """Rows of a segment, and the ids and states that they get in a new one."""

    segment: Segment
    rows: Array
    ids: Array
    states: Array

    @classmethod
    def as_they_are(cls, segment: Segment, rows: Array, ids: Array) -> "Moved":
        return cls(segment, rows, ids[rows], np.frombuffer(segment.states, np.uint8)[rows])


@dataclass(frozen=True)
class Builder:
    """`models` is a manifest that holds just the models to build layouts with."""

    store: BundleStore
    source: Source
    extractors: Sequence[Extractor]
    layouts: Sequence[Layout]
    models: Manifest
    lender: Lender

    def _with(self, segment: Segment, name: str, role: str, arrays: Arrays) -> Segment:
        return segment.with_components({name: self.store.write(f"segments/{segment.name}", name, role, arrays)})

    def _with_features(self, segment: Segment, features: Mapping[Extractor, Arrays]) -> Segment:
        for extractor, arrays in features.items():
            role = FEATURES if extractor.follows_content else NAMED_FEATURES
            segment = self._with(segment, extractor.key, role, arrays)
        return segment

    def _bare(self, ids: Array) -> Segment:
        """A segment with nothing but its ids, which are sorted."""
        return self._with(Segment(new_name(), bytes([LIVE]) * len(ids), {}), IDS, DERIVED, {IDS: ids})

    def _extract(self, ids: Array, extractors: Sequence[Extractor], advance: Advance) -> Extracted:
        return extract(self.source, decode_ids(ids), extractors, self.lender, advance, SEGMENT_SECONDS, SEGMENT_BYTES)

    def missing_layouts(self, segment: Segment) -> dict[str, Layout]:
        """Those that can be built now."""
        named = {component_name(layout, self.models): layout for layout in self.layouts}
        return {
            name: layout
            for name, layout in named.items()
            if name and name not in segment.components and layout.extractor.key in segment.components
        }

    def with_layouts(self, segment: Segment) -> Segment:
        for name, layout in self.missing_layouts(segment).items():
            model = self.store.mapped(self.models.models[layout.trainer.key]) if layout.trainer else {}
            features = self.store.read(segment.components[layout.extractor.key])
            segment = self._with(segment, name, DERIVED, layout.build(features, model))
        return segment

    def from_source(self, ids: Array, advance: Advance) -> tuple[Segment | None, int, dict[ImageId, InputError]]:
        """A segment of as many of the first ids as fit. Also: how many were tried, and which were skipped."""
        if not self.extractors:
            return self._bare(ids), len(ids), {}
        extracted = self._extract(ids, self.extractors, advance)
        segment = None
        if extracted.ids:
            segment = self._with_features(self._bare(encode_ids(extracted.ids)), extracted.features)
            extracted.features.clear()
            segment = self.with_layouts(segment)
        return segment, extracted.tried, extracted.skipped

    def missing_extractors(self, segment: Segment) -> list[Extractor]:
        return [extractor for extractor in self.extractors if extractor.key not in segment.components]

    def with_extractors(self, segment: Segment, advance: Advance) -> tuple[list[Segment], dict[ImageId, InputError]]:
        """Add the missing features. Gives the segments that take this one's place, and the images that were lost.

        Costly features fill a segment sooner than its old ones did, so the rows that are done may move out.
        """
        missing, rows = self.missing_extractors(segment), np.flatnonzero(segment.live)
        ids = self.store.read(segment.components[IDS])[IDS]
        extracted = self._extract(ids[rows], [*missing, SUMMARY] if self.source.has_files else missing, advance)
        lost, rest = extracted.skipped, segment.with_state(rows[: extracted.tried], OFFLINE)
        if not extracted.ids:
            return [rest], lost
        rows = ids.searchsorted(encode_ids(extracted.ids))
        features = {each: extracted.features[each] for each in missing}
        if self.source.has_files:
            indexed = self.store.read(segment.components[SUMMARY.key])["digest"][rows]
            is_same = (indexed == extracted.features[SUMMARY]["digest"]).all(axis=1)
            if not is_same.all():
                lost |= {id: InputError("it changed after the last scan") for id in decode_ids(ids[rows[~is_same]])}
                features = {each: take(arrays, np.flatnonzero(is_same)) for each, arrays in features.items()}
                rows = rows[is_same]
        if len(rows) == len(ids):
            return [self._with_features(segment, features)], lost
        if not len(rows):
            return [rest], lost
        done = self._with_features(self.gathered([Moved.as_they_are(segment, rows, ids)]), features)
        return [rest.with_state(rows, DELETED), done], lost

    def gathered(self, moves: Sequence[Moved]) -> Segment:
        """A segment of rows from others, which have the same features. Nothing is decoded."""
        ids, states = np.concatenate([move.ids for move in moves]), np.concatenate([move.states for move in moves])
        order = np.argsort(ids, kind="stable")
        segment = replace(self._bare(ids[order]), states=states[order].tobytes())
        for name, bundle in stored_features(moves[0].segment).items():
            pieces = [take(self.store.read(move.segment.components[name]), move.rows) for move in moves]
            segment = self._with(segment, name, bundle.role, take(join(pieces), order))
        return self.with_layouts(segment)


def stored_features(segment: Segment) -> dict[str, Bundle]:
    return {name: bundle for name, bundle in segment.components.items() if bundle.role != DERIVED}


def without_named_features(segment: Segment) -> Segment:
    kept = {name: bundle for name, bundle in segment.components.items() if bundle.role != NAMED_FEATURES}
    return replace(segment, components=kept)


def feature_bytes(segment: Segment, rows: int) -> float:
    return sum(bundle.size for bundle in stored_features(segment).values()) * rows / len(segment.states)


def packed(moves: Sequence[Moved]) -> list[list[Moved]]:
    """Group moves into the contents of new segments: the same features, and within the size limits."""
    groups: list[list[Moved]] = []
    open_groups: dict[frozenset[str], tuple[list[Moved], float]] = {}
    for whole in moves:
        features = frozenset(stored_features(whole.segment))
        share = max(feature_bytes(whole.segment, 1) / SEGMENT_BYTES, 1 / SEGMENT_ROWS)
        step = max(1, int(1 / share))
        for start in range(0, len(whole.rows), step):
            part = slice(start, start + step)
            move = Moved(whole.segment, whole.rows[part], whole.ids[part], whole.states[part])
            group, filled = open_groups.get(features, ([], 0.0))
            if not group or filled + share * len(move.rows) > 1:
                group, filled = [], 0.0
                groups.append(group)
            group.append(move)
            open_groups[features] = group, filled + share * len(move.rows)
    return groups
