"""Collect pairwise votes: which pair to ask about next, and the order so far."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy import sparse

from lookalike.algorithms.kemeny.solver import strengths_of
from lookalike.arrays import Array
from lookalike.engine.index import Index
from lookalike.errors import UsageError
from lookalike.library.votes import record_names
from lookalike.library.votes_file import Vote, check_storable, is_storable, table_of
from lookalike.sources.base import PathLike
from lookalike.sources.picture import ImageId
from lookalike.tasks.judgements.aggregate import Consensus, RankedItem, aggregate
from lookalike.tasks.judgements.ballot_box import ballot_box
from lookalike.tasks.judgements.own_votes import as_judgements
from lookalike.tasks.recognition import Recogniser

DEFAULT_JUDGE = "me"
MAX_JUDGE_LENGTH = 100
_VOTES_BEFORE_NEXT_IMAGE = 2
_BUSY_OPPONENT = 0.05
_SEED = 0


def informative_pair(count: int, votes: Array, skipped: Array, random: np.random.Generator) -> tuple[int, int]:
    """Two of `count` images. A row of `votes` is (winner, loser, tie), and one of `skipped` a pair.

    The image with the fewest votes meets the closest in strength that it has met least, since a vote says most
    where the outcome is in doubt. Images join one at a time, against one that has a place, so the votes give
    one connected order at any point, however large the collection.
    """
    winners, losers, ties = votes.T
    asked = np.concatenate([votes[:, :2], skipped])
    is_placed = np.bincount(votes[:, :2].ravel(), minlength=count) > 0
    shown = np.bincount(asked.ravel(), minlength=count)
    # Chance settles equal claims, and only those.
    claims = shown + random.random(count)
    is_settled = not is_placed.any() or shown[is_placed].min() >= _VOTES_BEFORE_NEXT_IMAGE
    first = int(np.where(is_placed | is_settled, claims, np.inf).argmin())

    halves = ties / 2
    entries = np.concatenate([1 - halves, halves]), (np.r_[winners, losers], np.r_[losers, winners])
    wins = sparse.csr_array(entries, (count, count))
    wins.eliminate_zeros()
    strengths = strengths_of(wins)
    meetings = np.bincount(asked[(asked == first).any(axis=1)].ravel(), minlength=count)
    # Strengths differ by less than a few units, so the weights order the concerns.
    costs = 100.0 * meetings + 10 * ~is_placed + np.abs(strengths - strengths[first]) + _BUSY_OPPONENT * claims
    costs[first] = np.inf
    second = int(costs.argmin())
    return (first, second) if random.random() < 0.5 else (second, first)


class Judging:
    """Votes on a collection's images, kept in the library or in a CSV `file`. One object serves many threads."""

    def __init__(self, index: Index, file: PathLike | None = None) -> None:
        self._index, self._box = index, ballot_box(index, file)
        self._skipped: list[tuple[str, str]] = []

    @property
    def path(self) -> Path:
        """A CSV file of the votes, which has today's names when this returns."""
        return self._box.path

    def votes(self) -> list[Vote]:
        """By today's names. Those on images that are no longer in the collection are left out."""
        return self._box.tally().votes

    def export(self) -> bytes:
        """`votes()` as a CSV file. `rank` knows it again, and follows its pictures through later renames."""
        tally = self._box.tally()
        content = table_of(tally.votes)
        with self._index.library.transaction(write=True) as database:
            record_names(database, None, content, tally.names)
        return content

    def _images(self) -> tuple[list[ImageId], dict[str, int]]:
        """The ids that a table can hold, and the place of each by its name there."""
        snapshot = self._index.ready().snapshot

        def listed() -> tuple[list[ImageId], dict[str, int]]:
            ids = [id for id in snapshot.ids() if is_storable(str(id))]
            return ids, {str(id): place for place, id in enumerate(ids)}

        return snapshot.remember("judging", listed)

    def next_pair(self) -> tuple[ImageId, ImageId] | None:
        """The same pair until it is voted on or skipped. None with fewer than two images."""
        ids, places = self._images()
        if len(ids) < 2:
            return None
        votes = [(places.get(vote.winner, -1), places.get(vote.loser, -1), vote.tie) for vote in self.votes()]
        skipped = [(places.get(first, -1), places.get(second, -1)) for first, second in self._skipped]
        random = np.random.default_rng([_SEED, len(votes), len(skipped)])
        first, second = informative_pair(len(ids), _present(votes, 3), _present(skipped, 2), random)
        return ids[first], ids[second]

    def vote(self, winner: ImageId, loser: ImageId, *, tie: bool = False, judge: str = DEFAULT_JUDGE) -> None:
        """On disk on return."""
        self._check_pair(winner, loser)
        recogniser = Recogniser.of(self._index)
        self._box.add(_vote(winner, loser, tie, judge), (recogniser.sight(winner), recogniser.sight(loser)))

    def undo(self, winner: ImageId, loser: ImageId, *, tie: bool = False, judge: str = DEFAULT_JUDGE) -> None:
        """Take back the vote that had these arguments, and no other."""
        self._box.remove(_vote(winner, loser, tie, judge))

    def skip(self, first: ImageId, second: ImageId) -> None:
        """Ask about other pairs first, for as long as this object lasts."""
        self._check_pair(first, second)
        self._skipped.append((str(first), str(second)))

    def consensus(self, time_limit: float = 0.5) -> Consensus:
        """As `aggregate` on the votes, with the collection's own ids."""
        tally = self._box.tally()
        if not tally.votes:
            return Consensus([], 0, 0, True, {}, tally.notes)
        found, (ids, places) = aggregate(as_judgements(tally), time_limit=time_limit), self._images()
        ranking = [RankedItem(ids[places[name]] if name in places else name, rank) for name, rank in found.ranking]
        return replace(found, ranking=ranking)

    def _check_pair(self, first: ImageId, second: ImageId) -> None:
        snapshot = self._index.ready().snapshot
        if snapshot.position(first) == snapshot.position(second):
            raise UsageError("a pair is two different images")


def _present(rows: Sequence[Sequence[int]], width: int) -> Array:
    """Without the rows on images that have left the collection."""
    table = np.array(rows, np.int64).reshape(-1, width)
    present: Array = table[(table >= 0).all(axis=1)]
    return present


def _vote(winner: ImageId, loser: ImageId, tie: bool, judge: str) -> Vote:
    judge = judge.strip()
    if not judge.isprintable() or not 0 < len(judge) <= MAX_JUDGE_LENGTH:
        raise UsageError(f"a judge's name is 1 to {MAX_JUDGE_LENGTH} printable characters")
    vote = Vote(str(winner), str(loser), bool(tie), judge)
    check_storable(vote)
    return vote
