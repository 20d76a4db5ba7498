"""Run a method for many queries, in batches. Every task that compares images is written on this."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, TypeVar

from lookalike import progress
from lookalike.arrays import Array, chunked
from lookalike.engine.notes import report_skipped
from lookalike.engine.queries import Queries
from lookalike.engine.snapshot import Snapshot
from lookalike.errors import InputError
from lookalike.methods.base import NO_HITS, Hits, Method, Selection

Result = TypeVar("Result")

_BATCH = 64
_BATCH_HITS = 1 << 21


def _keep(key: Any, hits: Hits) -> Hits:
    return hits


def _search_batch(
    snapshot: Snapshot, method: Method, selection: Selection, reduce: Callable[[Any, Hits], Result], batch: Queries
) -> tuple[list[tuple[Any, Result]], dict[Any, InputError]]:
    extracted = batch.extracted(method.extractors, snapshot.lender)
    found = [NO_HITS] * len(extracted.ids)
    if extracted.ids and len(snapshot):
        found = method.search(snapshot, extracted.features, selection)
    results = [(key, reduce(key, selection.answer(hits))) for key, hits in zip(extracted.ids, found, strict=True)]
    return results, extracted.skipped


def search_reduced(
    snapshot: Snapshot,
    method: Method,
    queries: Queries,
    k: int,
    reduce: Callable[[Any, Hits], Result],
    within: Array | None = None,
) -> Iterator[tuple[Any, Result]]:
    """(key, reduce(key, hits)) for each readable query, in order. Long lists are reduced where they arise.

    `within` says for each position whether it may be a hit.
    """
    count, executor, k = len(queries.keys), snapshot.executor, min(k, len(snapshot))
    step = min(_BATCH, _BATCH_HITS // max(1, k))
    if count > 1 and len(snapshot.segments) < executor.slots:
        step = min(step, -(-count // executor.slots))
    batches = [queries.only(keys) for keys in chunked(queries.keys, max(1, step))]
    task = partial(_search_batch, snapshot, method, Selection(k, within), reduce)
    advance = progress.stage(f"Searching with {method.label}", count if len(batches) > 1 else 0)
    # Queries in memory would travel whole with every task, so only their features go to a cluster.
    run = map if queries.is_in_memory and not executor.is_local else executor.map_batches
    skipped: dict[Any, str] = {}
    for results, unread in run(task, batches):
        queries.check_skipped(unread, executor)
        skipped |= {id: str(error) for id, error in unread.items()}
        advance(len(results) + len(unread))
        yield from results
    report_skipped(skipped)


def search(
    snapshot: Snapshot, method: Method, queries: Queries, k: int, within: Array | None = None
) -> Iterator[tuple[Any, Hits]]:
    return search_reduced(snapshot, method, queries, k, _keep, within)
