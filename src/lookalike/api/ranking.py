"""`rank`: order new images by the judgements of similar ones."""

from collections.abc import Mapping, Sequence
from typing import Any

from lookalike.api.collection import Collection, CollectionLike, as_collection, as_queries
from lookalike.errors import UsageError
from lookalike.methods.registry import MethodLike, method_named
from lookalike.sources.source import PathLike
from lookalike.sources.tables.judgements import Source
from lookalike.tasks.judgements.neighbours import matches_of
from lookalike.tasks.judgements.own_votes import judgements_of
from lookalike.tasks.judgements.rank import Ranking, prepare, rank_matches
from lookalike.tasks.queries import Images, Target
from lookalike.tasks.search import check_count


def rank(
    new: Collection | Images,
    judged: CollectionLike,
    judgements: "Source | None" = None,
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
) -> Ranking:
    """Match each new image to judged ones, let their order vote, and aggregate the votes by Kemeny-Young.

    Matches are several weighted `neighbours`, or with `one_to_one` an assignment. `groups` maps images to
    groups, and `truth` holds the new images' own judgements, which only score the result. Without `judgements`,
    the votes that were collected on the judged images count.
    """
    if neighbours is not None:
        check_count("neighbours", neighbours)
        if one_to_one:
            raise UsageError("give either neighbours or one-to-one, not both")
    index, chosen = as_collection(judged).engine, method_named(method, **parameters)
    queries, prepared = as_queries(new, target=Target(index, [chosen])), index.ready(chosen)
    read = judgements_of(index, judgements, columns)
    ballots = prepare(
        read, prepared.snapshot.ids(), queries.names, judges=judges, columns=columns, time_limit=time_limit
    )
    matches = matches_of(prepared, queries, ballots.has_judgements, neighbours, one_to_one)
    return rank_matches(ballots.only_for(matches), matches, groups=groups, truth=truth, time_limit=time_limit)
