"""Run a method for many queries, in batches. Every task that compares images is written on this."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from lookalike import progress
from lookalike.arrays import chunked
from lookalike.engine.extraction import Extracted, extract
from lookalike.engine.index import report_skipped
from lookalike.engine.snapshot import Snapshot
from lookalike.errors import InputError
from lookalike.features.base import Extractor
from lookalike.methods.base import NO_HITS, Hits, Method, Selection
from lookalike.sources.source import Given, Source, Stack, StackFile

Result = TypeVar("Result")

_BATCH = 64
_BATCH_HITS = 1 << 21


@dataclass(frozen=True)
class Queries:
    """Images of a source by id, to be decoded; or of a snapshot by position, whose features are stored."""

    images: Source | Snapshot
    keys: Sequence[Any]

    def extracted(self, extractors: Sequence[Extractor]) -> Extracted:
        if not isinstance(self.images, Snapshot):
            is_lone = isinstance(self.images, Given) and len(self.images.pictures) == 1
            variants = {each: each.for_queries(is_lone) for each in extractors}
            found = extract(self.images, self.keys, list(dict.fromkeys(variants.values())))
            return replace(found, features={each: found.features[variants[each]] for each in variants if found.ids})
        positions = np.asarray(self.keys)
        return Extracted(list(self.keys), {each: self.images.take(each, positions) for each in extractors})

    @property
    def is_in_memory(self) -> bool:
        if isinstance(self.images, Snapshot):
            return self.images.store.root is None
        return isinstance(self.images, Given | Stack) and not isinstance(self.images, StackFile)


def _keep(key: Any, hits: Hits) -> Hits:
    return hits


def _search_batch(
    snapshot: Snapshot, method: Method, k: int, reduce: Callable[[Any, Hits], Result], batch: Queries
) -> tuple[list[tuple[Any, Result]], dict[str, InputError]]:
    extracted = batch.extracted(method.extractors)
    found = [NO_HITS] * len(extracted.ids)
    if extracted.ids and len(snapshot):
        found = method.search(snapshot, extracted.features, Selection(min(k, len(snapshot))))
    results = [(key, reduce(key, hits)) for key, hits in zip(extracted.ids, found, strict=True)]
    return results, extracted.skipped


def search_reduced(
    snapshot: Snapshot, method: Method, queries: Queries, k: int, reduce: Callable[[Any, Hits], Result]
) -> Iterator[tuple[Any, Result]]:
    """(key, reduce(key, hits)) for each readable query, in order. Long lists are reduced where they arise."""
    count, executor = len(queries.keys), snapshot.executor
    step = min(_BATCH, _BATCH_HITS // max(1, min(k, len(snapshot))))
    if count > 1 and len(snapshot.segments) < executor.slots:
        step = min(step, -(-count // executor.slots))
    step = max(1, step)
    batches = [replace(queries, keys=keys) for keys in chunked(queries.keys, step)]
    task = partial(_search_batch, snapshot, method, k, reduce)
    advance = progress.stage(f"Searching with {method.label}", count if len(batches) > 1 else 0)
    # Queries in memory would travel whole with every task, so only their features go to a cluster.
    run = map if queries.is_in_memory and not executor.is_local else executor.map_batches
    skipped: dict[str, str] = {}
    for results, unread in run(task, batches):
        executor.check_skipped(queries.images, unread)
        skipped |= {id: str(error) for id, error in unread.items()}
        advance(len(results) + len(unread))
        yield from results
    report_skipped(skipped)


def search(snapshot: Snapshot, method: Method, queries: Queries, k: int) -> Iterator[tuple[Any, Hits]]:
    return search_reduced(snapshot, method, queries, k, _keep)
