"""Stars of copies around the image to keep. Each copy is verified against that one, so nothing chains."""

import logging
from collections import Counter, defaultdict, deque
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache, partial
from itertools import groupby

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from lookalike import progress
from lookalike.algorithms.copies.joins import pairs_of
from lookalike.arrays import Array, chunked
from lookalike.errors import InputError
from lookalike.tasks.copies.pool import Member, Pool
from lookalike.tasks.copies.verdict import Judge, Verdict

Graph = Mapping[int, Sequence[int]]
Stars = dict[int, dict[int, Verdict]]

_TASK_IMAGES = 64
_MEMBERS_HELD = 32
_MOST_SIBLINGS = 16


def _components(pool: Pool, pairs: Array) -> Array:
    graph = coo_array((np.ones(len(pairs), np.bool_), pairs_of(pairs)), (len(pool), len(pool)))
    labels: Array = connected_components(graph, directed=False)[1]
    return labels


def confirmed(pool: Pool, sure: Array, doubtful: Array) -> Array:
    """The sure `pair_keys`, and the doubtful ones that they already connect or that stored features confirm.

    Chance links and other shots would join most images into one component, which no two workers can share.
    """
    components, (first, second) = _components(pool, sure), pairs_of(doubtful)
    pairs = np.sort(doubtful[components[first] != components[second]])
    chunks = chunked(pairs, _TASK_IMAGES)
    kept, advance = [sure, np.setdiff1d(doubtful, pairs)], progress.stage("Checking candidates", len(pairs))
    for chunk, answers in zip(chunks, pool.executor.map(partial(_have_exact_maps, pool), chunks), strict=True):
        kept.append(chunk[answers])
        advance(len(chunk))
    return np.concatenate(kept)


def _have_exact_maps(pool: Pool, pairs: Array) -> list[bool]:
    judge = lru_cache(1)(lambda number: Judge(Member(pool, number)))
    ends = (end.tolist() for end in pairs_of(pairs))
    return [bool(judge(first).exact_map(Member(pool, second))) for first, second in zip(*ends, strict=True)]


def find_stars(pool: Pool, order: Sequence[int], pairs: Array, dismissed: Collection[frozenset[bytes]]) -> Stars:
    """`order` holds the images of the candidate `pairs`, in the order in which to try keeping them."""
    place = {number: at for at, number in enumerate(order)}
    neighbours = defaultdict(set)
    for a, b in np.transpose(pairs_of(pairs)).tolist():
        neighbours[a].add(b)
        neighbours[b].add(a)
    # A task takes whole components, and enough of them to be worth sending.
    tasks: list[dict[int, list[int]]] = []
    component_of = _components(pool, pairs).item
    for _, component in groupby(sorted(place, key=component_of), component_of):
        if not tasks or len(tasks[-1]) >= _TASK_IMAGES:
            tasks.append({})
        tasks[-1] |= {number: sorted(neighbours[number], key=place.__getitem__) for number in component}
    advance = progress.stage("Verifying candidates", len(place))
    stars: Stars = {}
    for graph, found in zip(tasks, pool.executor.map(partial(_stars_of, pool, dismissed), tasks), strict=True):
        stars |= found
        advance(len(graph))
    return stars


def _stars_of(pool: Pool, dismissed: Collection[frozenset[bytes]], graph: Graph) -> Stars:
    member = lru_cache(_MEMBERS_HELD)(partial(Member, pool))
    free, stars = set(graph), {}

    def verdict(judge: Judge, number: int) -> Verdict | None:
        if frozenset((judge.keeper.digest, member(number).digest)) in dismissed:
            return None
        try:
            return judge.verdict(member(number))
        except InputError as error:
            names = pool.id(judge.keeper.number), pool.id(number)
            logging.getLogger("lookalike").warning("Could not compare %r with %r: %s", *names, error)
            return None

    def star(keeper: int) -> tuple[int, dict[int, Verdict]]:
        """Copies are reached through each other. A better one takes over, and those before it are judged again."""
        # Two copies may each be linked only to a third image that shows their picture, such as a collage.
        siblings = [number for near in graph[keeper][:_MOST_SIBLINGS] for number in graph[near][:_MOST_SIBLINGS]]
        queue = deque([*graph[keeper], *list(dict.fromkeys(siblings))[:_MOST_SIBLINGS]])
        judge, former, queued = Judge(member(keeper)), Counter([keeper]), {keeper, *queue}
        copies: dict[int, Verdict] = {}
        seen, again = {keeper}, deque[int]()
        while queue or again:
            number = queue.popleft() if queue else again.popleft()
            if number in seen or number not in free:
                continue
            seen.add(number)
            if not (found := verdict(judge, number)):
                continue
            may_keep = not pool.is_against or number < pool.first_own
            # Preferences can run in a circle, so an image gets only a second chance.
            if found.prefers_second and may_keep and former[number] < 2:
                former[number] += 1
                again += sorted(seen - {number})
                keeper, judge, copies, seen = number, Judge(member(number)), {}, {number}
            else:
                copies[number] = found
            queue += (near for near in graph[number] if near not in queued)
            queued.update(graph[number])
        return keeper, {number: found for number, found in copies.items() if number >= pool.first_own}

    for start in graph:
        while start in free and not (pool.is_against and start >= pool.first_own):
            keeper, copies = star(start)
            if not copies:
                break  # It stays free: verification is not quite symmetric, so it may yet be a later image's copy.
            free -= {keeper, *copies}
            stars[keeper] = copies
    return stars
