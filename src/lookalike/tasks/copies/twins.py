"""Images with the same bytes. One of each is compared with the others, so thousands of copies cost little."""

import logging
from collections import defaultdict
from collections.abc import Callable
from functools import partial

import numpy as np

from lookalike.arrays import Array, chunked
from lookalike.errors import InputError
from lookalike.tasks.copies import spare
from lookalike.tasks.copies.grouping import Finding, Stars
from lookalike.tasks.copies.pool import Pool
from lookalike.tasks.copies.results import IDENTICAL_BYTES
from lookalike.tasks.copies.standing import Dismissals, Standing
from lookalike.tasks.copies.verdict import Verdict

Twins = dict[int, list[int]]

_CHUNK = 64
_SAME_BYTES = Verdict(IDENTICAL_BYTES, 1.0, spare.SAME_BYTES, is_covered=True)


def distinct(pool: Pool, numbers: Array, digests: Array, standing: Callable[[int], Standing]) -> tuple[Array, Twins]:
    """One image for each content, and for each of those, the others with the same bytes that may be listed."""
    order = numbers[np.lexsort(digests[numbers].T)]
    starts = np.flatnonzero(np.r_[True, (np.diff(digests[order], axis=0) != 0).any(axis=1), True])
    firsts, twins, shared = order[starts[:-1]], {}, 0
    runs = {run: order[starts[run] : starts[run + 1]].tolist() for run in np.flatnonzero(np.diff(starts) > 1).tolist()}
    changed = _changed(pool, {number: standing(number) for same in runs.values() for number in same})
    for run, same in runs.items():
        same.sort(key=lambda at: (at in changed, at >= pool.first_own, standing(at).order, at))
        others = {standing(number).identity for number in same if number < pool.first_own}
        own = [number for number in same[1:] if number >= pool.first_own and number not in changed]
        listed = [number for number in own if standing(number).identity not in others]
        firsts[run], twins[same[0]], shared = same[0], listed, shared + len(own) - len(listed)
    if shared:
        logging.getLogger("lookalike").info(
            "%d images are part of the other collection, so they are not listed", shared
        )
    return firsts, twins


def with_twins(pool: Pool, stars: Stars, twins: Twins, digests: Array, dismissals: Dismissals) -> Stars:
    """An image with the same bytes as a copy is the same kind of copy, and that copy covers it if it stays."""
    twins = {first: same for first, same in twins.items() if not dismissals.part(*[digests[first].tobytes()] * 2)}
    whole: Stars = defaultdict(dict)
    for keeper, copies in stars.items():
        for number, found in copies.items():
            is_cover = pool.may_keep(number) and (found.cover is None or pool.is_against)
            of_twin = Finding(_SAME_BYTES._replace(kind=found.verdict.kind, score=found.verdict.score), number)
            whole[keeper] |= dict.fromkeys(twins.pop(number, []), of_twin if is_cover else found)
            if number >= pool.first_own:
                whole[keeper][number] = found
    for keeper, same in twins.items():
        if pool.may_keep(keeper):
            whole[keeper] |= dict.fromkeys(same, Finding(_SAME_BYTES, keeper))
    return whole


def _changed(pool: Pool, standings: dict[int, Standing]) -> set[int]:
    """Users delete what is listed, so files are read again: the index may be older than they are."""
    files = [(number, each.file.digest) for number, each in standings.items() if each.file.path]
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
