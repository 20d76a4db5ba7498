"""Whether higher or lower is better. Taking one for the other reverses the order, so a doubt is refused."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import repeat

import numpy as np

from lookalike.arrays import Array
from lookalike.sources.tables.cells import loosely, some
from lookalike.sources.tables.headings import words_in
from lookalike.sources.tables.judgement_columns import LOSS_WORDS, ROLES, Roles, option

_SCORE_WORDS = {*ROLES["score"], "rate", "scores", "ratings", "liking", "wins", "votes"}
RANK_WORDS = {*ROLES["rank"], "ranks", "ranked", "rang", "platz"}
_LOW_WORDS = {*LOSS_WORDS, "order", "errors", "error", "distance", "note"} - {"no"}
_BEST = r"(?:the )?(?:best|better|top|most|first|favou?rite|excellent|very good)"
_LOW_IS_BEST = re.compile(rf"(?:(?<![\d.,-])1|\blow(?:er|est)?)(?: ?[=:(] ?| is | being | for | ){_BEST}")
_HIGH_IS_BEST = re.compile(rf"(?:(?<![\d.,])(?:[2-9]|10+)|\bhigh(?:er|est)?)(?: ?[=:(] ?| is | being | for ){_BEST}")


def are_ranks(roles: Roles, columns: Sequence[int], judges: Array | None, values: Array) -> bool:
    """`values` are the numbers in the `columns`, and `judges` has the judge who gave each."""
    if roles.named.keys() & {"score", "rank"}:
        return "rank" in roles.named
    headings = [roles.table.header[column] for column in columns]

    def all_have(words: set[str]) -> bool:
        return all(words_in(heading) & words for heading in headings)

    def refusal(reason: str) -> Exception:
        name = headings[0] if len(headings) == 1 else "*"
        doubt = f"the numbers under {some(headings)} may be scores (high is best) or ranks (low is best), as {reason}"
        return roles.doubt(doubt, option("score", name), option("rank", name))

    is_rank_column = set(columns) <= set(roles.found["rank"])
    contrary = _HIGH_IS_BEST if is_rank_column else _LOW_IS_BEST
    if all_have(RANK_WORDS) and not is_rank_column and _count_places(judges, values):
        is_rank_column, contrary = True, _HIGH_IS_BEST
    if any(contrary.search(loosely(heading)) for heading in headings):
        raise refusal("the heading points both ways")
    if is_rank_column:
        return True
    is_score_column = set(columns) <= set(roles.found["score"])
    if all_have(RANK_WORDS if is_score_column else RANK_WORDS | _LOW_WORDS):
        raise refusal("the heading suggests ranks")
    if not is_score_column and not all_have(_SCORE_WORDS) and _count_places(judges, values):
        raise refusal("they count the images from 1")
    return False


def _count_places(judges: Array | None, values: Array) -> bool:
    """Whether most judges' numbers are places: 1, 2, 3, 4, or with a tie 1, 2, 2, 4 or 1, 2.5, 2.5, 4."""
    by_judge: dict[str, list[float]] = defaultdict(list)
    for judge, value in zip(repeat("") if judges is None else judges, values.tolist(), strict=False):
        by_judge[judge].append(value)
    verdicts = []
    for given in map(np.sort, by_judge.values()):
        if given[0] < given[-1]:
            first, last = np.searchsorted(given, given) + 1, np.searchsorted(given, given, "right")
            verdicts.append(np.array_equal(given, first) or np.array_equal(given, (first + last) / 2))
    return 2 * sum(verdicts) > len(verdicts)
