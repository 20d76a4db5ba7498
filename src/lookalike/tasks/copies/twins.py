"""Images with the same bytes. One of each is compared with the others, so thousands of copies cost little."""

import logging
from collections import defaultdict
from collections.abc import Collection
from functools import partial

import numpy as np

from lookalike.arrays import Array, chunked
from lookalike.errors import InputError
from lookalike.tasks.copies.grouping import Stars
from lookalike.tasks.copies.pool import Pool
from lookalike.tasks.copies.results import IDENTICAL_BYTES
from lookalike.tasks.copies.verdict import Verdict

_CHUNK = 64


def distinct(pool: Pool, digests: Array) -> tuple[Array, dict[int, list[int]]]:
    """One image for each content, and for each of those, the others with the same bytes that may be listed."""
    order = np.lexsort(digests.T)
    starts = np.flatnonzero(np.r_[True, (np.diff(digests[order], axis=0) != 0).any(axis=1), True])
    numbers, twins, shared = order[starts[:-1]], {}, 0
    for run in np.flatnonzero(np.diff(starts) > 1).tolist():
        same = sorted(
            order[starts[run] : starts[run + 1]].tolist(), key=lambda at: (at >= pool.first_own, pool.modified(at), at)
        )
        others = {_identity(pool, number) for number in same if number < pool.first_own}
        own = [number for number in same[1:] if number >= pool.first_own]
        listed = [number for number in own if not others or _identity(pool, number) not in others]
        numbers[run], twins[same[0]], shared = same[0], listed, shared + len(own) - len(listed)
    changed = _changed(pool, [number for first, others in twins.items() for number in (first, *others)], digests)
    twins = {
        first: [at for at in others if at not in changed] for first, others in twins.items() if first not in changed
    }
    if shared:
        logging.getLogger("lookalike").info(
            "%d images are part of the other collection, so they are not listed", shared
        )
    return numbers, twins


def _identity(pool: Pool, number: int) -> object:
    """Equal for two names of one file, or of one row."""
    status, id = pool.status(number), pool.id(number)
    holder = (status.st_dev, status.st_ino) if status else pool.locate(number)[0].source
    return holder, id if isinstance(id, int) else None


def with_twins(
    pool: Pool, stars: Stars, twins: dict[int, list[int]], digests: Array, dismissed: Collection[frozenset[bytes]]
) -> Stars:
    """An image with the same bytes as a copy is the same kind of copy."""
    whole: Stars = defaultdict(dict)
    for keeper, copies in stars.items():
        for number, verdict in copies.items():
            whole[keeper] |= dict.fromkeys([number, *twins.pop(number, [])], verdict)
    for keeper, same in twins.items():
        may_keep = not pool.is_against or keeper < pool.first_own
        if may_keep and frozenset([digests[keeper].tobytes()]) not in dismissed:
            whole[keeper] |= dict.fromkeys(same, Verdict(IDENTICAL_BYTES, 1.0))
    return whole


def _changed(pool: Pool, numbers: list[int], digests: Array) -> set[int]:
    """Users delete what is listed, so files are read again: the index may be older than they are."""
    files = [(at, digests[at].tobytes()) for at in numbers if pool.locate(at)[0].source.has_files]
    chunks = chunked(files, _CHUNK)
    return {number for found in pool.executor.map(partial(_changed_among, pool), chunks) for number in found}


def _changed_among(pool: Pool, files: list[tuple[int, bytes]]) -> list[int]:
    changed = []
    for number, digest in files:
        try:
            pool.picture(number, digest)
        except InputError as error:
            logging.getLogger("lookalike").warning("Skipped %r: %s", pool.id(number), error)
            changed.append(number)
    return changed
