"""Stars of copies around the image to keep. Each copy is verified against that one, so nothing chains."""

import logging
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache, partial
from itertools import groupby, islice
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from lookalike import progress
from lookalike.algorithms.copies.joins import pairs_of
from lookalike.arrays import Array, chunked
from lookalike.errors import InputError
from lookalike.sources.readers.registry import JPEG, reader_for
from lookalike.tasks.copies.evidence import Aligner
from lookalike.tasks.copies.pool import Member, Members, Pool
from lookalike.tasks.copies.standing import Dismissals, Rank, Standing
from lookalike.tasks.copies.verdict import Verdict, verdict_on

_TASK_IMAGES = 64
_TASK_PIXELS = 32_000_000
"""A task is worth sending once it has this many images, or this many pixels."""
_MOST_SIBLINGS = 16
_MOST_COVERS = 4
"""How many of the copies that stay are tried as the cover of another."""
_SAME_CELLS = 1.5
"""The mean difference, in levels, between the thumbnails of an image and of a plain copy."""


class Finding(NamedTuple):
    """A copy's verdict against its keeper. With a `cover`, that image holds all of it, and the reason is about that."""

    verdict: Verdict
    cover: int | None = None


Graph = Mapping[int, Sequence[int]]
Stars = dict[int, dict[int, Finding]]


class _Task(NamedTuple):
    """Whole components of the candidates' graph, with each image in the order in which to try keeping it."""

    graph: Graph
    standings: Mapping[int, Standing]


def components(pool: Pool, pairs: Array) -> Array:
    graph = coo_array((np.ones(len(pairs), np.bool_), pairs_of(pairs)), (len(pool), len(pool)))
    labels: Array = connected_components(graph, directed=False)[1]
    return labels


def confirmed(pool: Pool, sure: Array, doubtful: Array) -> Array:
    """The sure `pair_keys`, and the doubtful ones that they already connect or that stored features confirm.

    Chance links and other shots would join most images into one component, which no two workers can share.
    """
    labels, (first, second) = components(pool, sure), pairs_of(doubtful)
    pairs = np.sort(doubtful[labels[first] != labels[second]])
    chunks = chunked(pairs, _TASK_IMAGES)
    kept, advance = [sure, np.setdiff1d(doubtful, pairs)], progress.stage("Checking candidates", len(pairs))
    for chunk, answers in zip(chunks, pool.executor.map(partial(_have_exact_maps, pool), chunks), strict=True):
        kept.append(chunk[answers])
        advance(len(chunk))
    return np.concatenate(kept)


def _have_exact_maps(pool: Pool, pairs: Array) -> list[bool]:
    aligner = lru_cache(1)(lambda number: Aligner(Member(pool, number)))
    ends = (end.tolist() for end in pairs_of(pairs))
    return [bool(aligner(first).exact_map(Member(pool, second))) for first, second in zip(*ends, strict=True)]


def find_stars(
    pool: Pool, pairs: Array, pixels: Array, standing: Callable[[int], Standing], dismissals: Dismissals
) -> Stars:
    """Among the images of the candidate `pairs`. Against another collection, the stars hold its copies too."""
    numbers, labels = np.union1d(*pairs_of(pairs)), components(pool, pairs)
    usual = np.bincount(labels[numbers], np.log(pixels[numbers])) / np.bincount(labels[numbers]).clip(1)

    def likeliest_first(number: int) -> tuple[bool, bool, bool, bool, Rank]:
        """The oldest JPEG that is not small is usually the one to keep, which spares most second judgements."""
        own, is_small = standing(number), np.log(pixels[number] + 1) < usual[labels[number]]
        is_converted = reader_for(own.file.path or "") is not JPEG
        return number >= pool.first_own, not own.is_chosen, is_small, is_converted, own.rank

    order = sorted(numbers.tolist(), key=likeliest_first)
    place = {number: at for at, number in enumerate(order)}
    neighbours = defaultdict(set)
    for a, b in np.transpose(pairs_of(pairs)).tolist():
        neighbours[a].add(b)
        neighbours[b].add(a)
    graphs: list[dict[int, list[int]]] = []
    component_of = labels.item
    for _, component in groupby(sorted(place, key=component_of), component_of):
        if not graphs or len(graphs[-1]) >= _TASK_IMAGES or pixels[list(graphs[-1])].sum() >= _TASK_PIXELS:
            graphs.append({})
        graphs[-1] |= {number: sorted(neighbours[number], key=place.__getitem__) for number in component}
    tasks = [_Task(graph, {number: standing(number) for number in graph}) for graph in graphs]
    advance = progress.stage("Verifying candidates", len(place))
    stars: Stars = {}
    for graph, found in zip(graphs, pool.executor.map(partial(_stars_of, pool, dismissals), tasks), strict=True):
        stars |= found
        advance(len(graph))
    return stars


def _stars_of(pool: Pool, dismissals: Dismissals, task: _Task) -> Stars:
    return _Grouping(pool, dismissals, task).stars()


class _Grouping:
    def __init__(self, pool: Pool, dismissals: Dismissals, task: _Task) -> None:
        self._pool, self._dismissals = pool, dismissals
        self._graph, self._standings = task
        self._members = Members(pool)
        self._aligner: Aligner | None = None
        self._verdicts: dict[tuple[int, int], Verdict | None] = {}
        self._free = set(task.graph)
        self._loose: dict[int, int] = {}
        """Copies that nothing in their group covers, with their keeper. A later keeper that does takes them."""

    def stars(self) -> Stars:
        stars: Stars = {}
        for start in self._graph:
            while start in self._free and self._pool.may_keep(start):
                keeper, copies = self._star(start)
                if not copies:
                    break  # It stays free: verification is not quite symmetric, so it may yet be a later image's copy.
                self._free -= {keeper, *copies}
                for number in copies.keys() & self._loose.keys():
                    del stars[self._loose.pop(number)][number]
                stars[keeper] = self._covered(keeper, copies)
                covers = {found.cover for found in stars[keeper].values()}
                loose = (at for at, found in stars[keeper].items() if found.cover is None and at not in covers)
                self._loose |= {number: keeper for number in loose if not copies[number].is_covered}
        return stars

    def _verdict(self, keeper: int, number: int) -> Verdict | None:
        was_refused = (number, keeper) in self._verdicts and self._verdicts[number, keeper] is None
        if was_refused and self._members[keeper].size.prod() == self._members[number].size.prod():
            return None  # At one size, the order makes no difference.
        if (keeper, number) not in self._verdicts:
            if not self._aligner or self._aligner.keeper.number != keeper:
                self._aligner = Aligner(self._members[keeper])
            try:
                self._verdicts[keeper, number] = verdict_on(self._aligner, self._members[number])
            except InputError as error:
                names = self._pool.id(keeper), self._pool.id(number)
                logging.getLogger("lookalike").warning("Could not compare %r with %r: %s", *names, error)
                self._verdicts[keeper, number] = None
        return self._verdicts[keeper, number]

    def _is_dismissed(self, number: int, others: Sequence[int]) -> bool:
        digest = self._standings[number].file.digest
        return any(self._dismissals.part(digest, self._standings[other].file.digest) for other in others)

    def _takes_over(self, keeper: int, number: int, verdict: Verdict) -> bool:
        """A person's choice wins, then the better image, then the file's rank among equals."""
        old, new = self._standings[keeper], self._standings[number]
        lead = new.is_chosen - old.is_chosen or verdict.lead
        return self._pool.may_keep(number) and (lead > 0 if lead else new.rank < old.rank)

    def _star(self, keeper: int) -> tuple[int, dict[int, Verdict]]:
        """Copies are reached through each other. A better one takes over, and those before it are judged again."""
        graph = self._graph
        # Two copies may each be linked only to a third image that shows their picture, such as a collage.
        siblings = [number for near in graph[keeper][:_MOST_SIBLINGS] for number in graph[near][:_MOST_SIBLINGS]]
        queue = deque([*graph[keeper], *list(dict.fromkeys(siblings))[:_MOST_SIBLINGS]])
        former, queued = Counter([keeper]), {keeper, *queue}
        copies: dict[int, Verdict] = {}
        seen, again = {keeper}, deque[int]()
        while queue or again:
            number = queue.popleft() if queue else again.popleft()
            if number in seen or not (number in self._free or number in self._loose):
                continue
            seen.add(number)
            if self._dismissals and self._is_dismissed(number, [keeper, *copies]):
                continue
            found = self._verdict(keeper, number)
            if not found or (number in self._loose and not found.is_covered):
                continue
            # Preferences can run in a circle, so an image gets only a second chance.
            if self._takes_over(keeper, number, found) and former[number] < 2 and number in self._free:
                former[number] += 1
                again += sorted(seen - {number})
                keeper, copies, seen = number, {}, {number}
            else:
                copies[number] = found
            queue += (near for near in graph[number] if near not in queued)
            queued.update(graph[number])
        return keeper, copies

    def _covered(self, keeper: int, copies: dict[int, Verdict]) -> dict[int, Finding]:
        """Each copy with its cover: the keeper if that holds all of it, or else a copy that does and that stays."""
        findings = {number: Finding(verdict) for number, verdict in copies.items()}
        may_go = [number for number in copies if self._may_go(number)]
        if self._may_cover(keeper):
            findings |= {number: Finding(copies[number], keeper) for number in may_go if copies[number].is_covered}
        staying = [number for number, found in findings.items() if found.cover is None]
        if len(staying) < 2:
            return findings
        looks = {number: (self._members[number].size.prod(), self._members[number].thumbnail) for number in staying}
        staying.sort(key=lambda number: (-looks[number][0], self._standings[number].rank))
        covers = {at: looks[at][1].astype(np.int16) for at in staying if self._may_cover(at)}
        needed = set()
        for number in filter(self._may_go, staying):
            alike = (
                at
                for at, cells in covers.items()
                if at != number and np.abs(cells - looks[number][1]).mean() < _SAME_CELLS
            )
            for cover in islice(alike, 0 if number in needed else _MOST_COVERS):
                found = self._verdict(cover, number) if looks[cover][0] >= looks[number][0] else None
                if found and found.is_covered and not self._takes_over(cover, number, found):
                    findings[number] = Finding(copies[number]._replace(reason=found.reason, lead=0), cover)
                    needed.add(cover)
                    covers.pop(number, None)
                    break
        return findings

    def _may_go(self, number: int) -> bool:
        """Against another collection no own file covers another, so the rules on files can wait for the listing."""
        standing = self._standings[number]
        if self._pool.is_against:
            return number >= self._pool.first_own and not standing.is_chosen
        return standing.rank.can_go and not standing.is_chosen

    def _may_cover(self, number: int) -> bool:
        return self._pool.may_keep(number) and not self._standings[number].rank.is_unreliable
