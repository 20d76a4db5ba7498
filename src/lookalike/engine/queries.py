"""The kinds of query: pictures that have to be read, and stored images, which are never decoded again."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np

from lookalike.engine.executors.base import Executor
from lookalike.engine.extraction import Extracted, extract
from lookalike.engine.lending import NO_LENDER, Lender
from lookalike.engine.snapshot import Snapshot
from lookalike.errors import InputError
from lookalike.features.base import Extractor
from lookalike.sources.base import Source


class Queries(Protocol):
    @property
    def keys(self) -> Sequence[Any]: ...

    @property
    def is_in_memory(self) -> bool: ...

    def only(self, keys: Sequence[Any]) -> "Queries": ...

    def extracted(self, extractors: Sequence[Extractor], lender: Lender = NO_LENDER) -> Extracted:
        """Its `ids` are the keys of the queries that could be read."""

    def check_skipped(self, skipped: Mapping[Any, InputError], executor: Executor) -> None:
        """Raise where going on without these queries would be wrong."""


@dataclass(frozen=True)
class PictureQueries:
    """Images of a source, by id. One whose content the collection holds gets its stored features."""

    source: Source
    keys: Sequence[Any]

    @property
    def is_in_memory(self) -> bool:
        return not self.source.roots

    def only(self, keys: Sequence[Any]) -> Queries:
        return replace(self, keys=keys)

    def extracted(self, extractors: Sequence[Extractor], lender: Lender = NO_LENDER) -> Extracted:
        variants = {each: each.for_queries(self.source.is_lone) for each in extractors}
        found = extract(self.source, self.keys, list(variants.values()), lender)
        return replace(found, features={each: found.features[variants[each]] for each in variants if found.ids})

    def check_skipped(self, skipped: Mapping[Any, InputError], executor: Executor) -> None:
        """A folder's unreadable files are named and passed over, but each image that was handed in gets an answer."""
        executor.check_skipped(self.source, skipped)
        if skipped and self.is_in_memory:
            key = min(skipped)
            raise InputError(f"cannot read {self.source.picture(key).id or 'the image'}: {skipped[key]}")


@dataclass(frozen=True)
class StoredQueries:
    """Images of a snapshot that has the features, by position."""

    snapshot: Snapshot
    keys: Sequence[Any]

    @property
    def is_in_memory(self) -> bool:
        return self.snapshot.store.root is None

    def only(self, keys: Sequence[Any]) -> Queries:
        return replace(self, keys=keys)

    def extracted(self, extractors: Sequence[Extractor], lender: Lender = NO_LENDER) -> Extracted:
        positions = np.asarray(self.keys)
        return Extracted(list(self.keys), {each: self.snapshot.take(each, positions) for each in extractors})

    def check_skipped(self, skipped: Mapping[Any, InputError], executor: Executor) -> None:
        """None is ever skipped."""
