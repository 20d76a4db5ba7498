"""`rank`: order new images by the judgements of similar ones."""

from collections.abc import Mapping, Sequence
from typing import Any

from lookalike.api.collection import Collection
from lookalike.api.pairs import CollectionLike, as_collection, as_queries
from lookalike.errors import InputError, UsageError
from lookalike.methods.registry import MethodLike
from lookalike.sources.source import PathLike
from lookalike.sources.tables.judgements import Source
from lookalike.tasks.judgements import neighbours as neighbouring
from lookalike.tasks.judgements import rank as voting
from lookalike.tasks.search import Images, check_count


def rank(
    new: Collection | Images,
    judged: CollectionLike,
    judgements: Source,
    *,
    method: MethodLike = "appearance",
    neighbours: int | None = None,
    one_to_one: bool = False,
    judges: str | Sequence[str] | None = None,
    groups: PathLike | Mapping[Any, Any] | None = None,
    truth: "Source | None" = None,
    columns: Mapping[str, str | None] | None = None,
    time_limit: float = 5.0,
    **parameters: Any,
) -> voting.Ranking:
    """Match each new image to judged ones, let their order vote, and aggregate the votes by Kemeny-Young.

    Matches are several weighted `neighbours`, or with `one_to_one` an assignment. `groups` maps images to
    groups, and `truth` holds the new images' own judgements, which only score the result.
    """
    if neighbours is not None:
        check_count("neighbours", neighbours)
        if one_to_one:
            raise UsageError("give either neighbours or one-to-one, not both")
    queries, ready = as_queries(new), as_collection(judged).ready(method, **parameters)
    ballots = voting.prepare(
        judgements, ready.snapshot.ids(), queries.names, judges=judges, columns=columns, time_limit=time_limit
    )
    if one_to_one:
        matches = neighbouring.assigned(ready, queries, ballots.has_judgements)
    else:
        matches = neighbouring.nearest(ready, queries, ballots.has_judgements, neighbours)
    if not matches:
        raise InputError("no new image could be read")
    return voting.rank_matches(ballots.only_for(matches), matches, groups=groups, truth=truth, time_limit=time_limit)
