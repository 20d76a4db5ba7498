"""Stored features, found by an image's content. What was extracted once, in any index, need not be again."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from lookalike.arrays import Array, Arrays, take
from lookalike.caching import cached
from lookalike.errors import StoreError
from lookalike.features.base import Extractor
from lookalike.features.summary import SUMMARY
from lookalike.sources.folders import outdated_suffixes
from lookalike.sources.picture import Picture
from lookalike.store.bundles import BundleStore
from lookalike.store.manifest import DELETED, Manifest, Segment


class DigestTable:
    """Finds the rows of an (n, 2) array of digests that equal a given one."""

    def __init__(self, digests: Array) -> None:
        self._digests = digests
        self._order = np.argsort(digests[:, 0], kind="stable")
        self._sorted = digests[self._order, 0]

    def rows(self, digest: bytes) -> list[int]:
        if not digest:
            return []
        first, second = np.frombuffer(digest, np.uint64)
        rows = self._order[self._sorted.searchsorted(first) : self._sorted.searchsorted(first, "right")]
        return list(rows[self._digests[rows, 1] == second].tolist())


class Holder(NamedTuple):
    """A segment of some index. Its files of the `outdated` suffixes were read differently than they are today."""

    store: BundleStore
    segment: Segment
    outdated: tuple[str, ...]


class Lender:
    """An index that is damaged, or is rewritten meanwhile, simply lends nothing."""

    def __init__(self, indexes: Iterable[tuple[BundleStore, Manifest]] = ()) -> None:
        holders = [
            Holder(store, segment, outdated_suffixes(manifest.facts.get("readers")))
            for store, manifest in indexes
            for segment in manifest.segments
            if SUMMARY.key in segment.components
        ]
        self._holders = sorted(holders, key=lambda holder: -len(holder.segment.components))

    @property
    def is_empty(self) -> bool:
        return not self._holders

    @cached
    def _table(self) -> tuple[DigestTable, Array]:
        """The digests of all holders end to end, and where each holder's begin."""
        columns = [np.empty((0, 2), np.uint64)] * (len(self._holders) + 1)
        for number, holder in enumerate(self._holders, 1):
            with suppress(StoreError):
                columns[number] = holder.store.read(holder.segment.components[SUMMARY.key])["digest"].copy()
        return DigestTable(np.concatenate(columns)), np.cumsum(list(map(len, columns)))

    def rows_of(self, digest: bytes) -> list[tuple[Holder, int]]:
        """Those with the most features come first."""
        table, starts = self._table
        found = []
        for overall in table.rows(digest):
            number = int(starts.searchsorted(overall, "right")) - 1
            holder, row = self._holders[number], overall - int(starts[number])
            if holder.segment.states[row] != DELETED:
                found.append((holder, row))
        return found

    def features(self, picture: Picture, extractors: Sequence[Extractor]) -> dict[Extractor, Arrays]:
        """Finished rows, of as many of the extractors as are stored for this file's content."""
        lent: dict[Extractor, Arrays] = {}
        if not self._holders or picture.reader is None:
            return lent
        wanted = [extractor for extractor in extractors if extractor.follows_content]
        for holder, row in self.rows_of(picture.digest):
            if picture.reader.suffixes[0] not in holder.outdated:
                for extractor in wanted:
                    if extractor not in lent and (bundle := holder.segment.components.get(extractor.key)):
                        with suppress(StoreError):
                            lent[extractor] = take(holder.store.mapped(bundle), np.array([row]))
            if len(lent) == len(wanted):
                break
        return lent


NO_LENDER = Lender()
