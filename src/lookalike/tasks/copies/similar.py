"""Other shots of one scene, and other documents on one form. They are no copies, and never spare."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from lookalike.algorithms.copies import detail
from lookalike.arrays import Array, chunked
from lookalike.engine import searching
from lookalike.engine.queries import StoredQueries
from lookalike.errors import InputError
from lookalike.features.summary import SUMMARY
from lookalike.methods.photos.hamming import Hamming
from lookalike.methods.photos.verification import Verified
from lookalike.tasks.copies.grouping import Finding, Stars
from lookalike.tasks.copies.pool import Member, Pool
from lookalike.tasks.copies.results import SIMILAR
from lookalike.tasks.copies.standing import Dismissals, Standing
from lookalike.tasks.copies.verdict import Verdict

_HITS = 24
_LEAST_INLIERS = 12
"""Unrelated photos hardly ever share this many features under one map."""
_HALF_SCORE_INLIERS = 50
"""The score of a similar shot rises towards 1/2, and is half way there with this many."""
_SHARPNESS_SIDE = 1280
"""The size at which a slightly shaken frame shows."""
_AS_SHARP = 0.95
"""Frames within this share of the sharpest differ only by what they show."""
_CHUNK = 16
_REASON = "It is not a copy of {}, but another picture that overlaps with it."


def add_similar(
    pool: Pool,
    stars: Stars,
    numbers: Array,
    digests: Array,
    dismissals: Dismissals,
    standing: Callable[[int], Standing],
) -> None:
    """Each image that is no copy joins the chosen, the largest, or else the sharpest such image that it overlaps."""
    copies = {number for found in stars.values() for number in found}
    free = {number for number in numbers.tolist() if number not in copies}
    queries = StoredQueries(pool.sides[-1].snapshot, sorted(at - pool.first_own for at in free if at >= pool.first_own))
    shots = {}
    for position, hits in searching.search(pool.sides[0].snapshot, Verified(inner=Hamming()), queries, _HITS):
        number = position + pool.first_own
        inliers = {at: found["inliers"] for at, found in hits.details.items() if at in free and at != number}
        if near := {at: count for at, count in inliers.items() if count >= _LEAST_INLIERS}:
            shots[number] = near
    chunks = chunked(sorted(set(shots).union(*shots.values())), _CHUNK)
    sharpness = {
        at: each for found in pool.executor.map(partial(_sharpness, pool), chunks) for at, each in found.items()
    }
    pixels = pool.column(SUMMARY, "size").prod(axis=1, dtype=float)

    def place_of(number: int) -> tuple[bool, bool, float, float, int]:
        best = max((sharpness[at] for at in shots.get(number, ()) if pixels[at] == pixels[number]), default=0)
        share = 1 if sharpness[number] >= _AS_SHARP * best else sharpness[number] / best
        return number >= pool.first_own, not standing(number).is_chosen, -pixels[number], -share, number

    place = {number: place_of(number) for number in sharpness}

    def is_dismissed(number: int, keeper: int) -> bool:
        contents = [{digests[at].tobytes() for at in (each, *stars.get(each, ()))} for each in (number, keeper)]
        return any(dismissals.part(first, second) for first in contents[0] for second in contents[1])

    joined = set()
    for number in sorted(shots, key=place.__getitem__):
        for keeper in sorted(shots[number], key=place.__getitem__):
            is_ahead = place[keeper] < place[number] and keeper not in joined
            if is_ahead and not (dismissals and is_dismissed(number, keeper)):
                score = 0.5 * shots[number][keeper] / (shots[number][keeper] + _HALF_SCORE_INLIERS)
                stars[keeper][number] = Finding(Verdict(SIMILAR, score, _REASON))
                joined.add(number)
                break


def _sharpness(pool: Pool, numbers: list[int]) -> dict[int, float]:
    found = dict.fromkeys(numbers, 0.0)
    for number in numbers:
        with suppress(InputError):
            found[number] = detail.sharpness(Member(pool, number).grey(_SHARPNESS_SIDE))
    return found
