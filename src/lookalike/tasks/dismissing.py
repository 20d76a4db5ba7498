"""Pairs that people said are not duplicates, in terms of today's images."""

from collections.abc import Sequence
from itertools import product

from lookalike.engine.index import Index
from lookalike.library import dismissals
from lookalike.library.pictures import Sighting
from lookalike.sources.ids import ImageId
from lookalike.tasks.recognition import Recogniser

Digests = frozenset[bytes]
"""Of a pair of images. Two files of the same bytes have only one."""


def dismissed_digests(index: Index, against: Index | None = None) -> set[Digests]:
    return {digests for each in _today(index, against).values() for digests in each}


def dismissed_ids(index: Index, against: Index | None = None) -> list[tuple[ImageId, ImageId]]:
    """The pairs of which both are here today, the oldest first. With `against`, the first is one of its images."""
    found = []
    for pair in dismissals.read(index.library):
        for first, second in (pair, pair[::-1]):
            sides = _ids_today(against or index, first), _ids_today(index, second)
            if ids := next((ids for ids in product(*sides) if against or ids[0] != ids[1]), None):
                found.append(ids)
                break
    return list(dict.fromkeys(found))


def _ids_today(index: Index, picture: Sighting) -> list[ImageId]:
    """A dismissal holds for every file of the picture. The one that still has its name comes first."""
    return sorted(Recogniser.of(index).ids_of(picture), key=lambda id: index.source.address(id) != picture.address)


def dismiss(index: Index, first: ImageId, second: ImageId, against: Index | None = None) -> None:
    """With `against`, the first is an image of that collection."""
    index.library.check_lasts()
    pair = Recogniser.of(against or index).sight(first), Recogniser.of(index).sight(second)
    with index.library.transaction(write=True) as database:
        dismissals.add(database, [pair])


def restore(index: Index, first: ImageId, second: ImageId, against: Index | None = None) -> None:
    """Withdraws every dismissal that bears on the two."""
    index.library.check_lasts()
    digests = frozenset(
        [Recogniser.of(against or index).sight(first).digest, Recogniser.of(index).sight(second).digest]
    )
    pairs = [pair for pair, today in _today(index, against).items() if digests in today]
    with index.library.transaction(write=True) as database:
        dismissals.remove(database, pairs)


def _today(index: Index, against: Index | None) -> dict[dismissals.Pair, set[Digests]]:
    pairs = dismissals.read(index.library)
    recognisers = [Recogniser.of(each) for each in (index, against) if each and pairs]
    for recogniser in recognisers:
        recogniser.complete(picture for pair in pairs for picture in pair)
    return {pair: _digests(pair, recognisers) for pair in pairs}


def _digests(pair: dismissals.Pair, recognisers: Sequence[Recogniser]) -> set[Digests]:
    sides = [{digest for each in recognisers for digest in each.digests_of(picture)} for picture in pair]
    # Telling two files of equal pixels apart says nothing of further files with the bytes of either.
    are_twins = pair[0].digest == pair[1].digest
    return {frozenset(digests) for digests in product(*sides) if are_twins or digests[0] != digests[1]}
