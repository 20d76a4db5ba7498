"""One consensus order from many people's judgements."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from lookalike.algorithms.kemeny.solver import Solution, solve, solve_scores
from lookalike.algorithms.kemeny.tally import agreement_of, wins_of
from lookalike.arrays import Array
from lookalike.errors import InputError, UsageError
from lookalike.sources.tables.cells import loosely, some
from lookalike.sources.tables.judgements import Id, Judgements, Source, read_judgements
from lookalike.tasks.judgements.names import with_checked_names

HALVES = ("strong", "weak")


class RankedItem(NamedTuple):
    id: Id
    rank: int


@dataclass(frozen=True)
class Consensus:
    """The `ranking`, best first, overrules `cost` votes; no order overrules fewer than `lower_bound`.

    `agreement` is the share of each judge's strict preferences that the ranking follows.
    """

    ranking: list[RankedItem]
    cost: float
    lower_bound: float
    optimal: bool
    agreement: dict[str, float]
    notes: list[str]

    def to_json(self) -> dict[str, Any]:
        return vars(self) | {"ranking": [item._asdict() for item in self.ranking]}


def aggregate(
    judgements: Source,
    *,
    judges: str | Sequence[str] | None = None,
    time_limit: float = 5.0,
    columns: Mapping[str, str | None] | None = None,
) -> Consensus:
    """The Kemeny-Young order: the one that overrules the fewest pairwise preferences.

    `judgements` is a table, workbook or PrefLib file, a square matrix W, or rows. `judges` is "all", "strong" (the half
    that agrees most with everyone's consensus), "weak" (the rest), or names. `columns` maps a role such as
    "score" to a heading. The search ends at a proof, or after `time_limit` seconds.
    """
    check_time_limit(time_limit)
    time_limit /= 2 if is_half(judges) else 1
    chosen = select_judges(with_checked_names(read_judgements(judgements, columns)), judges, time_limit)
    solution = consensus_of(chosen, time_limit)
    ranks = solution.ranks.tolist()
    return Consensus(
        [RankedItem(chosen.items[item], ranks[item]) for item in solution.order.tolist()],
        solution.cost,
        solution.lower_bound,
        solution.optimal,
        judges_agreement(chosen, solution.ranks),
        [*chosen.notes, *notes_on(solution, chosen.items)],
    )


def check_time_limit(seconds: float) -> None:
    if not 0 <= seconds < math.inf:
        raise UsageError(f"the time limit must be 0 or more seconds, not {seconds}")


def wins(judgements: Judgements) -> sparse.csr_array:
    ballots = judgements.offsets, judgements.members, judgements.scores, judgements.weights
    return wins_of(len(judgements.items), *ballots)


def consensus_of(judgements: Judgements, time_limit: float) -> Solution:
    size = len(judgements.items)
    if len(judgements.weights) == 1 and judgements.weights[0] and len(judgements.members) == size:
        # One complete ballot is its own consensus, and may be too long to list its pairs.
        by_item = np.argsort(judgements.members)
        if np.array_equal(judgements.members[by_item], np.arange(size)):
            return solve_scores(judgements.scores[by_item])
    return solve(wins(judgements), time_limit)


def followed_preferences(judgements: Judgements, ranks: Array) -> tuple[Array, Array]:
    """For each ballot, the weight of its strict preferences that `ranks` follow, and of all of them."""
    agreed, stated = agreement_of(judgements.offsets, judgements.members, judgements.scores, ranks)
    return agreed * judgements.weights, stated * judgements.weights


def judges_agreement(judgements: Judgements, ranks: Array) -> dict[str, float]:
    """Judges who prefer nothing to anything are left out."""
    if not judgements.judges:
        return {}
    agreed, stated = (np.bincount(judgements.authors, part) for part in followed_preferences(judgements, ranks))
    return {judgements.judges[judge]: float(agreed[judge] / stated[judge]) for judge in np.flatnonzero(stated).tolist()}


def is_everyone(judges: str | Sequence[str] | None) -> bool:
    return judges is None or (isinstance(judges, str) and loosely(judges) == "all")


def is_half(judges: str | Sequence[str] | None) -> bool:
    return isinstance(judges, str) and loosely(judges) in HALVES


def select_judges(judgements: Judgements, judges: str | Sequence[str] | None, time_limit: float) -> Judgements:
    """The ballots of a subset. Given in a sequence, "all", "strong" and "weak" are plain names."""
    if judges is None or is_everyone(judges):
        return judgements
    if not judgements.judges:
        raise InputError(f"cannot choose judges: there is no judge column in {judgements.source}")
    if is_half(judges):
        if len(judgements.judges) < 2:
            raise InputError(f"cannot choose the {judges} half: there is one judge in {judgements.source}")
        shares = judges_agreement(judgements, consensus_of(judgements, time_limit).ranks)
        best_first = sorted(judgements.judges, key=lambda judge: -shares.get(judge, -1.0))
        middle = (len(best_first) + 1) // 2
        is_strong = loosely(str(judges)) == "strong"
        return judgements.by(best_first[:middle] if is_strong else best_first[middle:])
    known = {loosely(judge): judge for judge in judgements.judges}
    if isinstance(judges, str):
        judges = [judges] if loosely(judges) in known else judges.split(",")
    names = [name for judge in judges if (name := str(judge).strip())]
    if not names:
        raise UsageError("name at least one judge, or choose all, strong or weak")
    if unknown := [name for name in names if loosely(name) not in known]:
        raise UsageError(f"no judge {some(unknown)} in {judgements.source}; it has {some(judgements.judges)}")
    return judgements.by(known[loosely(name)] for name in names)


def notes_on(solution: Solution, items: Sequence[Id]) -> list[str]:
    """What a reader of the order should know about its limits."""
    notes = []
    sizes = np.bincount(solution.islands)
    if len(sizes) > 1 and (sizes == 1).any():
        alone = list(compress(items, sizes[solution.islands] == 1))
        notes.append(f"No vote is for or against {some(alone)}: the place in the order is unknown.")
    if (sizes > 1).sum() > 1:
        firsts = np.unique(solution.islands, return_index=True)[1][sizes > 1]
        notes.append(
            f"{len(firsts):,} sets of items were never compared with each other (those of "
            f"{some([items[item] for item in firsts])}): the order between the sets is unknown."
        )
    if not solution.optimal:
        gap = solution.cost - solution.lower_bound
        notes.append(f"Not proven optimal within the time limit: the best order costs at most {gap:,.6g} less.")
    return notes
