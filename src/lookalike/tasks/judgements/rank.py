"""Rank new images by the judgements of the judged images that they match.

With A[new, judged] the share of each match, the votes between new images are A·W·Aᵀ: each judge's preference
between two matches is a vote between the new images that they stand for.
"""

import os
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from lookalike.algorithms.kemeny.solver import Solution, solve, strengths_of
from lookalike.arrays import Array
from lookalike.errors import InputError, UsageError
from lookalike.sources.tables.cells import has_raw_bytes, loosely, some, with_one_spelling
from lookalike.sources.tables.judgements import Id, Judgements, Source, read_judgements
from lookalike.sources.tables.mappings import read_mapping_with_lines
from lookalike.tasks.judgements.aggregate import (
    check_time_limit,
    consensus_of,
    followed_preferences,
    is_everyone,
    is_half,
    notes_on,
    select_judges,
    wins,
)
from lookalike.tasks.judgements.names import Names

MAX_NEW_IMAGES = 5000
GROUP_NAMES = ("group", "configuration", "category", "class", "label", "condition", "set")
_CHUNK = 128


class Neighbour(NamedTuple):
    """A judged image that stands in for a new one, with the method's `score` and its `weight` in the vote."""

    id: Id
    score: float
    weight: float


class RankedImage(NamedTuple):
    """Without `evidence`, no judgement bears on the image, and its rank is a place in the middle."""

    id: Id
    rank: int
    matches: list[Neighbour]
    evidence: bool


class Group(NamedTuple):
    """`spread` is the standard deviation of the images' ranks."""

    group: str
    mean_rank: float
    size: int
    spread: float


class Accuracy(NamedTuple):
    """How well `size` images or groups are ordered. None where the truth or the prediction orders no pair."""

    size: int
    share_of_pairs: float | None
    kendall_tau: float | None


class Truth(NamedTuple):
    images: Accuracy
    groups: Accuracy | None


@dataclass(frozen=True)
class Ballots:
    """The chosen judges' judgements of the judged images, and nothing about the new ones."""

    judgements: Judgements  # its items are the judged ids
    has_judgements: Array  # bool, one a judged id
    new_ids: Sequence[Id]
    judges: str | Sequence[str] | None
    columns: Mapping[str, str | None] | None
    notes: list[str]
    unread: Sequence[Id] = ()

    def only_for(self, read: Container[Id]) -> "Ballots":
        """Without the new images that could not be read. Groups and truth may still name those."""
        unread = [image for image in self.new_ids if image not in read]
        return replace(self, new_ids=[image for image in self.new_ids if image in read], unread=unread)

    @property
    def unranked(self) -> list[Id]:
        return [*self.judgements.items, *self.unread]


@dataclass(frozen=True)
class Ranking:
    """The new images and their groups, best first. Costs are in weighted votes."""

    ranking: list[RankedImage]
    cost: float
    lower_bound: float
    optimal: bool
    groups: list[Group]
    truth: Truth | None
    notes: list[str]

    def to_json(self) -> dict[str, Any]:
        return {name: _as_json(value) for name, value in vars(self).items()}


def _as_json(value: Any) -> Any:
    if isinstance(value, tuple) and hasattr(value, "_asdict"):
        return {name: _as_json(part) for name, part in value._asdict().items()}
    if isinstance(value, list):
        return [_as_json(part) for part in value]
    return value.item() if isinstance(value, np.generic) else value


def prepare(
    judgements: Source,
    judged_ids: Sequence[Id],
    new_ids: Sequence[Id],
    *,
    judges: str | Sequence[str] | None = None,
    columns: Mapping[str, str | None] | None = None,
    time_limit: float = 5.0,
) -> Ballots:
    """Read the judgements, set aside those of the new images, and only then choose the judges."""
    check_time_limit(time_limit)
    if len(new_ids) > MAX_NEW_IMAGES:
        raise InputError(f"there are {len(new_ids):,} new images; at most {MAX_NEW_IMAGES:,} can be ranked")
    everything = read_judgements(judgements, columns)
    notes = list(everything.notes)
    everything = _without_absent(everything, Names(judged_ids, new_ids), notes)
    usable = _about(everything, judged_ids, new_ids)
    if len(usable.members) < len(everything.members):
        notes.append("Judgements that involve new images are set aside: they take no part in the prediction.")
    elif shared := sorted({image for image in new_ids if isinstance(image, str)}.intersection(judged_ids)):
        notes.append(f"Both sets have an image named {some(shared)}; judgements mean the judged one.")
    if len(usable.members):
        usable = select_judges(usable, judges, time_limit)
    has_judgements = _is_compared(usable)
    if not has_judgements.any():
        raise InputError(f"no judgement in {usable.source} compares two of the judged images")
    if unjudged := list(compress(judged_ids, ~has_judgements)):
        notes.append(f"Not used, for lack of judgements: {some(unjudged)}.")
    return Ballots(usable, has_judgements, list(new_ids), judges, columns, notes)


def _without_absent(judgements: Judgements, names: Names, notes: list[str]) -> Judgements:
    """Where no name fits, or one is garbled, the fault is the table's, and is left for `_about` to name."""
    items = judgements.items
    is_absent = np.array([not names.candidates(item) for item in items], np.bool_)
    absent = list(compress(items, is_absent))
    if not absent or is_absent.all() or judgements.titles or any(has_raw_bytes(str(item)) for item in absent):
        return judgements
    notes.append(f"Judgements of images that are in neither set are set aside: {some(absent)}.")
    numbers = np.where(is_absent, -1, np.cumsum(~is_absent) - 1)
    return replace(judgements.about(list(compress(items, ~is_absent)), numbers), lines=judgements.lines)


def _about(judgements: Judgements, wanted: Sequence[Id], others: Sequence[Id]) -> Judgements:
    names = Names(wanted, others)
    items, lines = judgements.items, judgements.lines
    titles = [judgements.titles.get(item, item) for item in items]
    if judgements.titles and any(names.candidates(title) for title in titles):
        items, lines = titles, {title: lines[item] for title, item in zip(titles, items, strict=True)}
    return judgements.about(list(wanted), names.numbers(items, judgements.source, lines))


def _is_compared(judgements: Judgements) -> Array:
    """Which items share a ballot with another."""
    lengths = np.diff(judgements.offsets)
    members = judgements.members[np.repeat((lengths > 1) & (judgements.weights > 0), lengths)]
    return np.bincount(members, minlength=len(judgements.items)) > 0


def rank_matches(
    ballots: Ballots,
    matches: Mapping[Any, Sequence[Neighbour]],
    *,
    groups: str | os.PathLike[str] | Mapping[Any, Any] | None = None,
    truth: "Source | None" = None,
    time_limit: float = 5.0,
) -> Ranking:
    """Rank every new image of `ballots`; one that `matches` lacks has no evidence.

    `groups` (image to group) and `truth` (the new images' own judgements) may cover judged images too.
    """
    check_time_limit(time_limit)
    new_ids, notes = ballots.new_ids, list(ballots.notes)
    # Mistakes in these files should show before the search, which sees neither.
    members = {} if groups is None else _members_of_groups(groups, ballots, notes)
    own_judgements = None if truth is None else _read_truth(truth, ballots, time_limit, notes)

    shares = _shares(ballots, matches)
    votes, strengths = _votes(shares, ballots.judgements)
    if len(ballots.judgements.weights) > 1 and np.diff(ballots.judgements.offsets).max() == 2:
        votes = votes + _implied_votes(votes, shares, consensus_of(ballots.judgements, time_limit))
    solution = solve(votes, time_limit, strengths)
    ranks, has_evidence = solution.ranks, np.diff(shares.indptr) > 0
    ranking = [
        RankedImage(
            new_ids[image],
            int(ranks[image]),
            list(matches.get(new_ids[image], ())),
            bool(has_evidence[image]),
        )
        for image in solution.order
    ]
    summaries = [
        Group(group, float(ranks[images].mean()), len(images), float(ranks[images].std()))
        for group, images in members.items()
    ]
    return Ranking(
        ranking,
        solution.cost,
        solution.lower_bound,
        solution.optimal,
        sorted(summaries, key=lambda summary: (summary.mean_rank, summary.group)),
        _score(ranks, members, own_judgements, time_limit) if own_judgements else None,
        notes + notes_on(solution, new_ids),
    )


def _shares(ballots: Ballots, matches: Mapping[Any, Sequence[Neighbour]]) -> sparse.csr_array:
    """A[new, judged]. Each row sums to 1, or to 0 for an image without evidence."""
    numbers = {image: number for number, image in enumerate(ballots.judgements.items)}
    if strangers := matches.keys() - set(ballots.new_ids):
        raise UsageError(f"{strangers.pop()!r} has matches but is not a new image")
    shares = sparse.lil_array((len(ballots.new_ids), len(numbers)))
    for row, image in enumerate(ballots.new_ids):
        neighbours = matches.get(image, ())
        if not all(match.id in numbers and 0 <= match.weight < np.inf for match in neighbours):
            raise UsageError(f"the matches of {image!r} must be judged images with weights of 0 or more")
        useful = [match for match in neighbours if match.weight and ballots.has_judgements[numbers[match.id]]]
        total = sum(match.weight for match in useful)
        for match in useful:
            shares[row, numbers[match.id]] += match.weight / total
    return shares.tocsr()


def _votes(shares: sparse.csr_array, judgements: Judgements) -> tuple[sparse.csr_array, Array]:
    """A·W·Aᵀ, and the matches' mean strength, which decides what the votes leave open."""
    if len(judgements.weights) == 1:
        # One ballot may be too long to list its pairs: compare the images' shares of each score instead.
        levels = np.unique(judgements.scores, return_inverse=True)[1]
        shape = (shares.shape[1], levels.max() + 1)
        by_level = shares @ sparse.csr_array((np.ones(len(levels)), (judgements.members, levels)), shape)
        strengths = by_level @ (np.arange(shape[1]) - levels.mean())
        votes = np.empty((len(strengths),) * 2)
        for start in range(0, len(votes), _CHUNK):
            chunk = by_level[start : start + _CHUNK].toarray()
            votes[:, start : start + _CHUNK] = by_level[:, 1:] @ chunk.cumsum(axis=1)[:, :-1].T
        votes *= judgements.weights[0]
    else:
        judged_wins = wins(judgements)
        votes, strengths = (shares @ judged_wins @ shares.T).toarray(), shares @ strengths_of(judged_wins)
    # An image's matches also compare with each other, which is no vote between two images.
    np.fill_diagonal(votes, 0)
    return sparse.csr_array(votes), strengths


def _implied_votes(votes: sparse.csr_array, shares: sparse.csr_array, judged: Solution) -> sparse.csr_array:
    """Pairwise votes leave most pairs unasked. Each such pair gets one vote, from the judged images' consensus."""
    ranks, islands = shares @ judged.ranks, judged.islands[shares.argmax(axis=1)]
    has_evidence = np.diff(shares.indptr) > 0
    is_implied = (ranks[:, None] < ranks - 1e-9) & (islands[:, None] == islands) & has_evidence[:, None]
    is_implied[(votes + votes.T).nonzero()] = False
    return sparse.csr_array(is_implied) * (votes.data.mean() if votes.nnz else 1.0)


def _members_of_groups(
    groups: str | os.PathLike[str] | Mapping[Any, Any], ballots: Ballots, notes: list[str]
) -> dict[str, list[int]]:
    lines: Mapping[Any, int] = {}
    source = "the groups"
    if not isinstance(groups, Mapping):
        source = os.fspath(groups)
        groups, lines = read_mapping_with_lines(groups, GROUP_NAMES)
    numbers = Names(ballots.new_ids, ballots.unranked).numbers(groups, source, lines)
    values = with_one_spelling(list(map(str, groups.values())), "Groups", notes)
    group_of: dict[int, str] = {}
    for image, group in zip(numbers.tolist(), values, strict=True):
        if group_of.setdefault(image, group) != group and image >= 0:
            raise InputError(f"{source}: {ballots.new_ids[image]!r} is in {group_of[image]!r} and {group!r}")
    members: dict[str, list[int]] = {}
    for image in sorted(group_of.keys() - {-1}):
        members.setdefault(group_of[image], []).append(image)
    if ungrouped := [image for number, image in enumerate(ballots.new_ids) if number not in group_of]:
        notes.append(f"In no group: {some(ungrouped)}.")
    return members


def _read_truth(truth: Source, ballots: Ballots, time_limit: float, notes: list[str]) -> Judgements:
    """The new images' judgements by the judges who voted, where those can be told."""
    own = _about(read_judgements(truth, ballots.columns), ballots.new_ids, ballots.unranked)
    notes += [f"Truth: {note}" for note in own.notes if note not in notes]
    if not is_everyone(ballots.judges) and len(own.members):
        voters = {loosely(judge) for judge in ballots.judgements.judges}
        if not own.judges:
            notes.append("The truth names no judges, so all of it is used.")
        elif same := [judge for judge in own.judges if loosely(judge) in voters]:
            own = own.by(same)
        else:
            own = select_judges(own, ballots.judges, time_limit)
            if is_half(ballots.judges):
                notes.append(f"The truth has other judges, so its own {ballots.judges} half is used.")
    is_compared = _is_compared(own)
    if not is_compared.any():
        raise InputError(f"no judgement in {own.source} compares two of the new images")
    if unscored := list(compress(ballots.new_ids, ~is_compared)):
        notes.append(f"Not scored, for lack of judgements in the truth: {some(unscored)}.")
    return own


def _score(ranks: Array, members: dict[str, list[int]], own: Judgements, time_limit: float) -> Truth:
    """The images' share counts the judges' own preferences; the other scores are against their consensus."""
    is_scored = _is_compared(own)
    scored = np.flatnonzero(is_scored)
    numbers = np.where(is_scored, np.cumsum(is_scored) - 1, -1)
    among_scored = own.about(list(compress(own.items, is_scored)), numbers)
    true_ranks = np.zeros(len(ranks))
    true_ranks[scored] = consensus_of(among_scored, time_limit).ranks
    agreed, stated = (float(part.sum()) for part in followed_preferences(own, ranks))
    images = _accuracy(ranks[scored], true_ranks[scored])
    images = images._replace(share_of_pairs=agreed / stated if stated else None)
    kept = [kept for group in members.values() if (kept := [image for image in group if is_scored[image]])]
    means = [np.array([each[group].mean() for group in kept]) for each in (ranks, true_ranks)]
    return Truth(images, _accuracy(*means) if kept else None)


def _accuracy(predicted: Array, true: Array) -> Accuracy:
    """Kendall's τ-b, and the share of the truly ordered pairs that are predicted, a tie counting half."""
    balance = predicted_pairs = true_pairs = 0.0
    for first in range(len(true)):
        predicted_signs, true_signs = (np.sign(each[first:] - each[first]) for each in (predicted, true))
        balance += float(predicted_signs @ true_signs)
        predicted_pairs += int(np.count_nonzero(predicted_signs))
        true_pairs += int(np.count_nonzero(true_signs))
    share = (1 + balance / true_pairs) / 2 if true_pairs else None
    tau = balance / (predicted_pairs * true_pairs) ** 0.5 if predicted_pairs and true_pairs else None
    return Accuracy(len(true), share, tau)
