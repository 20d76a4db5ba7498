"""Stars of copies around the image to keep. Each copy is verified against that one, so nothing chains."""

import logging
from collections import Counter, defaultdict, deque
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache, partial

import numpy as np

from lookalike import progress
from lookalike.arrays import Array
from lookalike.errors import InputError
from lookalike.tasks.copies.pool import Member, Pool
from lookalike.tasks.copies.verdict import Judge, Verdict

Graph = Mapping[int, Sequence[int]]
Stars = dict[int, dict[int, Verdict]]

_TASK_IMAGES = 64
_MEMBERS_HELD = 32
_SURE_VOTES = 16
_MOST_SIBLINGS = 16


def without_chance_links(pool: Pool, first: Array, second: Array, votes: Array) -> tuple[Array, Array]:
    """A few chance links would join most candidates into one component, which no two workers can share."""
    weak = np.flatnonzero(votes < _SURE_VOTES)
    weak = weak[np.argsort(first[weak], kind="stable")]
    chunks = [weak[start : start + _TASK_IMAGES] for start in range(0, len(weak), _TASK_IMAGES)]
    tasks = [np.c_[first[chunk], second[chunk]].tolist() for chunk in chunks]
    kept, advance = np.ones(len(votes), np.bool_), progress.stage("Checking candidates", len(weak))
    for chunk, answers in zip(chunks, pool.executor.map(partial(_may_match, pool), tasks), strict=True):
        kept[chunk] = answers
        advance(len(chunk))
    return first[kept], second[kept]


def _may_match(pool: Pool, pairs: list[list[int]]) -> list[bool]:
    judge = lru_cache(1)(lambda number: Judge(Member(pool, number)))
    return [judge(first).may_match(Member(pool, second)) for first, second in pairs]


def find_stars(pool: Pool, order: Array, first: Array, second: Array, dismissed: Collection[frozenset[bytes]]) -> Stars:
    """`order` holds the images by preference, and `first` and `second` the candidate pairs."""
    neighbours = defaultdict(set)
    for a, b in zip(first.tolist(), second.tolist(), strict=True):
        if a != b:
            neighbours[a].add(b)
            neighbours[b].add(a)
    place = {number: at for at, number in enumerate(order[np.isin(order, list(neighbours))].tolist())}
    # A task takes whole components, and enough of them to be worth sending.
    tasks: list[dict[int, list[int]]] = []
    seen = set()
    for start in place:
        if start not in seen:
            seen.add(start)
            component = [start]
            for number in component:
                component += (new := neighbours[number] - seen)
                seen |= new
            if not tasks or len(tasks[-1]) >= _TASK_IMAGES:
                tasks.append({})
            by_place = partial(sorted, key=place.__getitem__)
            tasks[-1] |= {number: by_place(neighbours[number]) for number in by_place(component)}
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
            logging.getLogger("lookalike").warning("Could not compare %s with %s: %s", *names, error)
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
