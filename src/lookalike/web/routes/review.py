"""The Duplicates tab: its totals and groups, the choice of a keeper, and moves."""

from collections.abc import Callable
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query, Response
from fastapi.concurrency import run_in_threadpool

from lookalike.errors import UsageError
from lookalike.sources.picture import Picture
from lookalike.tasks.review import acting, overview
from lookalike.tasks.review.review import Review
from lookalike.tasks.tidying import undo
from lookalike.tasks.tidying.results import Tidied
from lookalike.web.messages import MAX_PAGE, Call, Count, Received, Start, answer
from lookalike.web.routes.images import Side, thumbnail_of

router = APIRouter()


@router.get("/review")
async def listing(
    call: Received,
    similar: bool = False,
    list: overview.ListName = "all",
    kind: str = "",
    recheck: bool = False,
    edition: str = "",
    since: int = -1,
) -> Response:
    site, folder = call.site, "".join(call.all("folder")[-1:])

    def listed(review: Review) -> Response:
        if recheck:
            review.recheck_all()
        stamp = {"edition": review.edition, "version": review.version}
        if (edition, since) == (review.edition, review.version):
            return answer(stamp)
        site.note_moves(review)
        totals = overview.totals(review) | {"dismissed": len(site.collection.dismissed())}
        changed = review.changed_since(since) if edition == review.edition else []
        facts = {"totals": totals, "changed": changed, "why_not_move": site.why_not_move}
        return answer(stamp | facts | overview.listing(review, list, kind, folder))

    return await site.desks[similar].read(call.request, listed)


@router.get("/review/groups")
async def groups(
    call: Received, key: Annotated[list[int], Query(max_length=MAX_PAGE)], similar: bool = False, images: Count = 50
) -> Response:
    def described(review: Review) -> Response:
        review.recheck(key)
        known = {each: review.entries[each].to_json(images) for each in key if each in review.entries}
        found = [{"key": each} | known.get(each, {"images": [], "total": 0, "present": 0}) for each in key]
        return answer({"edition": review.edition, "groups": found})

    return await call.site.desks[similar].read(call.request, described)


@router.post("/keep")
async def keep(call: Received, similar: bool = False, undo: bool = False) -> Response:
    id = call.id("id")
    await call.site.desks[similar].act(lambda review: acting.choose(review, id, undo=undo))
    return answer({"chosen": not undo})


def _moves(tidied: Tidied) -> dict[str, Any]:
    files = [file.to_json() for file in tidied.files[:MAX_PAGE]]
    refused = [each._asdict() for each in tidied.refused]
    facts = {"count": len(tidied.files), "bytes": tidied.bytes, "folders": tidied.folders, "run": tidied.run}
    return facts | {"files": files, "refused": refused}


async def _move(call: Call, similar: bool, move: Callable[[Review], Tidied]) -> Response:
    site = call.site
    if site.why_not_move:
        raise HTTPException(403, site.why_not_move)

    def moved(review: Review) -> Tidied:
        tidied = move(review)
        review.follow_decisions()
        site.note_moves(review)
        return tidied

    return answer(_moves(await site.desks[similar].act(moved)))


@router.get("/spare")
async def spare(call: Received, similar: bool = False) -> Response:
    tidied, plan = await call.site.desks[similar].read(call.request, acting.spare_plan)
    return answer(_moves(tidied) | {"plan": plan})


@router.post("/spare")
async def move_spare(call: Received, plan: str, similar: bool = False) -> Response:
    return await _move(call, similar, lambda review: acting.set_spare_aside(review, plan))


@router.post("/aside")
async def set_aside(call: Received, similar: bool = False) -> Response:
    return await _move(call, similar, lambda review: acting.set_aside(review, call.ids("id"), call.id("keep")))


@router.post("/restore")
async def restore(call: Received, run: int, similar: bool = False) -> Response:
    return await _move(call, similar, lambda review: undo.undo(review.index, run, call.all("id") or None))


@router.get("/aside")
async def runs(call: Received, similar: bool = False, count: Start = 60) -> Response:
    """The first `count` files, by their runs."""
    decisions = await call.site.desks[similar].read(call.request, lambda review: review.decisions)
    listed, room = [], count
    for run in decisions.runs:
        if room > 0:
            listed.append(run.to_json() | {"count": len(run.files), "files": [f.to_json() for f in run.files[:room]]})
        room -= len(run.files)
    return answer({"total": count - room, "runs": listed})


@router.get("/aside/thumbnail")
async def held_picture(call: Received, run: int, similar: bool = False, side: Side = 256) -> Response:
    id = call.id("id")
    decisions = await call.site.desks[similar].read(call.request, lambda review: review.decisions)
    held = (file.held for each in decisions.runs if each.number == run for file in each.files if file.id == id)
    if (path := next(held, None)) is None:
        raise UsageError(f"run {run} does not hold {id}")
    return await run_in_threadpool(thumbnail_of, call, lambda: Picture.of_file(path), side)
